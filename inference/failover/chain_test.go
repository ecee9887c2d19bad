package failover

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"nightjar/inference"
)

// fake fails with each of its errors in turn, and then with its lasting one, which may be nil.
type fake struct {
	errs    []error
	lasting error
	cost    float64
	window  int
	asked   []inference.Request
}

func (f *fake) Window() int { return max(f.window, 1000) }

func (f *fake) Generate(_ context.Context, req inference.Request) (inference.Reply, error) {
	f.asked = append(f.asked, req)
	err := f.lasting
	if len(f.errs) > 0 {
		err, f.errs = f.errs[0], f.errs[1:]
	}
	return inference.Reply{Usage: inference.Usage{Cost: f.cost}}, err
}

func fault(kind inference.FaultKind, wait time.Duration) error {
	f := &inference.Fault{Kind: kind, Err: errors.New("it failed")}
	if wait > 0 {
		f.Until = time.Now().Add(wait)
	}
	return f
}

// chainOf names its providers a, b, c.
func chainOf(models ...*fake) *Chain {
	c := &Chain{Patience: 30 * time.Minute}
	for i, m := range models {
		c.Order = append(c.Order, &Provider{Name: string(rune('a' + i)), Model: m})
	}
	return c
}

func expect(t *testing.T, c *Chain, req inference.Request, name string) inference.Reply {
	t.Helper()
	reply, err := c.Generate(t.Context(), req)
	if err != nil || reply.Model != name {
		t.Fatalf("%s answered with %v, want %s", reply.Model, err, name)
	}
	return reply
}

// outlast waits as the agent does, and returns the first result that is not a rest.
func outlast(t *testing.T, c *Chain) (waited time.Duration, err error) {
	for start := time.Now(); ; {
		_, err := c.Generate(t.Context(), inference.Request{})
		resting, ok := errors.AsType[*inference.RestingError](err)
		if !ok {
			return time.Since(start), err
		}
		time.Sleep(time.Until(resting.Until))
	}
}

func TestPassingFaultsAreRetriedAndPaidFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, start := &fake{errs: []error{fault(inference.Busy, 8*time.Second), fault(inference.Broken, 0)}, cost: 1}, time.Now()
		reply := expect(t, chainOf(a, &fake{}), inference.Request{Budget: new(10.0)}, "a")
		if took := time.Since(start); took < 9*time.Second || reply.Usage.Cost != 3 || *a.asked[2].Budget != 8 {
			t.Errorf("it took %s and cost %v, with %v left for the last try", took, reply.Usage.Cost, *a.asked[2].Budget)
		}
	})
}

func TestThePreferredProviderIsBackAfterItsReset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := &fake{errs: []error{fault(inference.Busy, time.Hour)}, window: 8000}, &fake{}
		c, notices := chainOf(a, b), ""
		c.Notify = func(text string) { notices += text + "\n" }
		expect(t, c, inference.Request{MaxTokens: 4000}, "b")
		time.Sleep(time.Hour - time.Second)
		if expect(t, c, inference.Request{}, "b"); c.Window() != 1000 || b.asked[0].MaxTokens != 500 {
			t.Errorf("the window is %d, and b was asked for %d tokens", c.Window(), b.asked[0].MaxTokens)
		}
		time.Sleep(time.Second)
		if expect(t, c, inference.Request{}, "a"); len(a.asked) != 2 || !strings.Contains(notices, "resting it until") || !strings.Contains(notices, "a answers again") {
			t.Errorf("a was asked %d times:\n%s", len(a.asked), notices)
		}
	})
}

func TestHowLongItWaits(t *testing.T) {
	for name, c := range map[string]struct {
		models      func() []*fake
		proven      bool
		least, most time.Duration
		works       bool
	}{
		"for the earliest reset": {models: func() []*fake {
			return []*fake{{errs: []error{fault(inference.Busy, 5*time.Hour)}}, {lasting: errors.New("no file")}, {errs: []error{fault(inference.Busy, 2*time.Hour)}}}
		}, least: 2 * time.Hour, most: 2 * time.Hour, works: true},
		"not for next month": {models: func() []*fake { return []*fake{{lasting: fault(inference.Busy, 600*time.Hour)}} }},
		"not for a key": {models: func() []*fake {
			return []*fake{{lasting: fault(inference.Unusable, 0)}, {lasting: errors.New("no file")}}
		}},
		"not for what never worked": {models: func() []*fake { return []*fake{{lasting: fault(inference.Broken, 0)}} }, most: 2 * time.Second},
		"through an outage":         {models: func() []*fake { return []*fake{{lasting: fault(inference.Broken, 0)}} }, proven: true, least: 30 * time.Minute, most: 36 * time.Minute},
		"through a rate limit":      {models: func() []*fake { return []*fake{{lasting: fault(inference.Busy, 0)}} }, least: 30 * time.Minute, most: 36 * time.Minute},
		"for a server to restart":   {models: func() []*fake { return []*fake{{lasting: fault(inference.Absent, 0)}} }, proven: true, least: time.Minute, most: 2 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			chain := chainOf(c.models()...)
			chain.Order[0].health.proven = c.proven
			if waited, err := outlast(t, chain); waited < c.least || waited > c.most || (err == nil) != c.works {
				t.Errorf("%s: got %v after %s", name, err, waited)
			}
		})
	}
}

func TestAProviderThatWasGivenUpGetsASecondChance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := chainOf(&fake{errs: []error{fault(inference.Unusable, 0)}}, &fake{})
		expect(t, c, inference.Request{}, "b")
		expect(t, c, inference.Request{}, "b")
		time.Sleep(secondChance)
		expect(t, c, inference.Request{}, "a")
	})
}

func TestFaultsOfOneRequest(t *testing.T) {
	for _, kind := range []inference.FaultKind{inference.Declined, inference.Unaffordable} {
		c := chainOf(&fake{errs: []error{fault(kind, 0)}}, &fake{})
		expect(t, c, inference.Request{}, "b")
		expect(t, c, inference.Request{}, "a")
	}
	if reply := expect(t, chainOf(&fake{lasting: fault(inference.Declined, 0)}), inference.Request{Prefill: "def"}, ""); reply.Text != "def" {
		t.Errorf("a declined request got %q", reply.Text)
	}
	if _, err := chainOf(&fake{lasting: fault(inference.Unaffordable, 0)}).Generate(t.Context(), inference.Request{}); kindOf(err) != inference.Unaffordable {
		t.Errorf("got %v", err)
	}
	overflow, b := &inference.OverflowError{}, &fake{}
	if _, err := chainOf(&fake{lasting: overflow}, b).Generate(t.Context(), inference.Request{}); !errors.Is(err, overflow) || len(b.asked) > 0 {
		t.Errorf("got %v", err)
	}
}

func TestAnOverflowCanWaitForALargerWindow(t *testing.T) {
	for window, waits := range map[int]bool{8000: true, 1000: false} {
		overflow := &inference.OverflowError{}
		_, err := chainOf(&fake{lasting: fault(inference.Busy, time.Hour), window: window}, &fake{lasting: overflow}).Generate(t.Context(), inference.Request{})
		if _, resting := errors.AsType[*inference.RestingError](err); resting != waits || !errors.Is(err, overflow) {
			t.Errorf("beside a window of %d: got %v", window, err)
		}
	}
}

func TestRolesAndEscalation(t *testing.T) {
	c, strong := chainOf(&fake{}), &fake{}
	c.Roles, c.Stronger = map[string]*Provider{"planner": {Name: "small", Model: &fake{}}}, &Provider{Name: "strong", Model: strong}
	expect(t, c, inference.Request{Asker: "implementer"}, "a")
	expect(t, c, inference.Request{Asker: "planner"}, "small")
	expect(t, c, inference.Request{Asker: "planner", Escalated: true}, "strong")
	strong.lasting = fault(inference.Unaffordable, 0)
	expect(t, c, inference.Request{Asker: "planner", Escalated: true}, "small")
}

func TestCancellingEndsAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		b := &fake{}
		if _, err := chainOf(&fake{lasting: fault(inference.Busy, 9*time.Second)}, b).Generate(ctx, inference.Request{}); !errors.Is(err, ctx.Err()) || len(b.asked) > 0 {
			t.Errorf("got %v", err)
		}
	})
}

func TestOneBadRequestDoesNotStopTheRun(t *testing.T) {
	refusal := &inference.Fault{Ambiguous: true, Err: errors.New("HTTP 400")}
	c := chainOf(&fake{errs: []error{refusal, nil, refusal}})
	if reply, err := c.Generate(t.Context(), inference.Request{Prefill: "x"}); err != nil || reply.Text != "x" {
		t.Errorf("got %+v, %v", reply, err)
	}
	expect(t, c, inference.Request{}, "a")
	if _, err := chainOf(&fake{lasting: refusal}).Generate(t.Context(), inference.Request{}); !errors.Is(err, refusal) {
		t.Errorf("a provider that refuses everything gave %v", err)
	}
}

func TestTooSmallAShareDoesNotFailOver(t *testing.T) {
	c := chainOf(&fake{lasting: fault(inference.Unaffordable, 0)}, &fake{})
	if _, err := c.Generate(t.Context(), inference.Request{Share: true}); kindOf(err) != inference.Unaffordable {
		t.Errorf("got %v", err)
	}
	expect(t, c, inference.Request{}, "b")
}
