//go:build llama

package llama

import (
	"math"
	"slices"
	"testing"
	"time"
)

func TestSamplerFollowsTheProbabilities(t *testing.T) {
	logits := []float32{0, float32(math.Log(3)), -10}
	for temperature, want := range map[float64]float64{0: 1, 0.5: 0.9, 1: 0.75} {
		const draws = 10_000
		s, counts := newSampler(temperature, 1, 0), make([]float64, len(logits))
		for range draws {
			id, _ := s.pick(logits)
			counts[id]++
		}
		if math.Abs(counts[1]/draws-want) > 0.02 || counts[2] > 0 {
			t.Errorf("at temperature %v drew %v", temperature, counts)
		}
	}
	if _, err := newSampler(0, 0, 0).pick([]float32{float32(math.NaN())}); err == nil {
		t.Error("picked a token from damaged logits")
	}
}

func TestThreadsGiveWayToLoad(t *testing.T) {
	for _, c := range []struct {
		most, cpus int
		load       float64
		want       int
	}{{2, 2, 0.2, 2}, {2, 2, 0.5, 1}, {2, 2, 2, 1}, {8, 16, 6, 8}, {8, 8, 3, 5}, {4, 4, -1, 4}} {
		if got := threadsFor(c.most, c.cpus, c.load); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestReconcileKeepsWholeCharacters(t *testing.T) {
	l := &lexicon{pieces: []string{"ab", "\xc3", "\xa9!", "</think>The"}}
	if kept, rest := l.reconcile([]tokenID{0, 1, 2, 3}, "abé!\n</think>"); !slices.Equal(kept, []tokenID{0, 1, 2}) || rest != "\n</think>" {
		t.Errorf("kept %v, with %q left", kept, rest)
	}
	if kept, rest := l.reconcile([]tokenID{0, 1, 2}, "abé?"); !slices.Equal(kept, []tokenID{0}) || rest != "é?" {
		t.Errorf("kept %v, with %q left", kept, rest)
	}
}

func TestDraftsFollowTheLongestMatchWhileTheyPay(t *testing.T) {
	var prompt []tokenID
	for id := range tokenID(100) {
		prompt = append(prompt, id)
	}
	draft := func(written []tokenID, odds *odds) *branch {
		b := &branch{lanes: []*lane{{written: written, limit: 100}}}
		(&drafter{costs: newCosts(false)}).draft(prompt, b.lanes, []*branch{b}, odds)
		return b
	}
	odds := newOdds()
	if b := draft(prompt[:40], odds); b.drafted < 15 || b.guess.tokens[0] != 40 {
		t.Errorf("a long match drafted %d of %v", b.drafted, b.guess.tokens)
	}
	if b := draft(prompt[7:8], odds); b.drafted != 0 {
		t.Errorf("one token drafted %d", b.drafted)
	}
	for range 20 {
		odds.observe(maxMatch, false)
	}
	if b := draft(prompt[:40], odds); b.drafted != 0 {
		t.Errorf("drafted %d after many misses", b.drafted)
	}
}

func TestCostsLearnTheMachine(t *testing.T) {
	for name, perRow := range map[string]float64{"short of arithmetic": 0.8, "short of bandwidth": 0.1} {
		c, steps := newCosts(false), func(rows int) float64 { return 1 + perRow*float64(rows-1) }
		sizes := []int{1, 2, 1, 4, 1, 7, 16, 1, 24}
		for _, rows := range slices.Repeat(sizes, 60) {
			c.observe(rows, time.Duration(steps(rows)*float64(50*time.Millisecond)))
		}
		c.observe(16, time.Minute)
		for _, rows := range sizes {
			if got := c.of(rows); math.Abs(got/steps(rows)-1) > 0.2 {
				t.Errorf("%s, %d rows cost %.2f steps, not %.2f", name, rows, got, steps(rows))
			}
		}
	}
}

func TestALoopEndsUnlessItIsCopied(t *testing.T) {
	loop := slices.Repeat([]tokenID{1, 2, 3}, loopSpan)
	if !looping(loop, []tokenID{1, 2, 3}) || looping(loop, loop) || looping(append(loop, 4), nil) {
		t.Error("loops are misjudged")
	}
}
