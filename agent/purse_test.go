package agent

import (
	"path/filepath"
	"sync"
	"testing"
	"time"

	"nightjar/inference"
	"nightjar/store"
)

func TestCallsAtOnceUseMaxCostAndNoMore(t *testing.T) {
	journal, err := store.Open(filepath.Join(t.TempDir(), "journal.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	crew := &Crew{}
	for range 4 {
		crew.Agents = append(crew.Agents, &Agent{Store: journal, Settings: Settings{MaxCost: 10.5}, crew: crew})
	}
	aDollar := func(budget *float64, _ bool) (inference.Reply, error) {
		if *budget < 1 {
			return inference.Reply{}, &inference.Fault{Kind: inference.Unaffordable}
		}
		time.Sleep(5 * time.Millisecond)
		return inference.Reply{Usage: inference.Usage{Cost: 1}}, nil
	}
	var agents sync.WaitGroup
	for _, a := range crew.Agents {
		agents.Go(func() {
			for err := error(nil); err == nil; {
				_, err = a.pay(aDollar)
			}
		})
	}
	agents.Wait()
	if spent, err := crew.Agents[0].spent(); spent != 10 || err != nil {
		t.Errorf("spent $%g, %v", spent, err)
	}
}
