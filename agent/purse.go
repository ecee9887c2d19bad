package agent

import (
	"errors"
	"fmt"
	"sync"

	"nightjar/inference"
)

// spentSetting holds a run's name and the dollars that it has spent.
const spentSetting = "spent"

// purse keeps calls that are made at once within max_cost, by setting a share of the rest aside for each.
type purse struct {
	// sole is locked by a call that needs all that is left, and read-locked by the others.
	sole sync.RWMutex

	mu       sync.Mutex // guards the rest, and spentSetting
	calls    int
	reserved float64
}

// paidCall asks the model within a budget, which is nil where there is no max_cost, and may be only a share.
type paidCall func(budget *float64, share bool) (inference.Reply, error)

// pay makes the call with a share of the money, or if that is too little with all of it.
func (a *Agent) pay(call paidCall) (inference.Reply, error) {
	p, shares := &a.crew.purse, len(a.crew.Agents)
	p.sole.RLock()
	reply, err := a.payShare(shares, call)
	p.sole.RUnlock()
	if fault, ok := errors.AsType[*inference.Fault](err); !ok || fault.Kind != inference.Unaffordable || shares == 1 {
		return reply, err
	}
	p.sole.Lock()
	defer p.sole.Unlock()
	again, err := a.payShare(1, call)
	again.Usage = again.Usage.Add(reply.Usage)
	return again, err
}

func (a *Agent) payShare(shares int, call paidCall) (inference.Reply, error) {
	p := &a.crew.purse
	p.mu.Lock()
	spent, err := a.spent()
	share := (a.Settings.MaxCost - spent - p.reserved) / float64(shares-p.calls)
	p.calls, p.reserved = p.calls+1, p.reserved+share
	p.mu.Unlock()

	var reply inference.Reply
	if err == nil && a.Settings.MaxCost > 0 {
		reply, err = call(new(share), shares > 1)
	} else if err == nil {
		reply, err = call(nil, false)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls, p.reserved = p.calls-1, p.reserved-share
	if reply.Usage.Cost > 0 {
		err = errors.Join(err, a.spend(reply.Usage.Cost))
	}
	return reply, err
}

func (a *Agent) spent() (dollars float64, err error) {
	ledger, err := a.Store.Setting(spentSetting)
	_, _ = fmt.Sscanf(ledger, a.runName()+" %g", &dollars) // another run's leaves zero
	return dollars, err
}

func (a *Agent) spend(dollars float64) error {
	spent, err := a.spent()
	if err != nil {
		return err
	}
	return a.Store.SetSetting(spentSetting, fmt.Sprint(a.runName(), " ", spent+dollars))
}
