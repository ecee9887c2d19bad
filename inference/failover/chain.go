// Package failover makes one model of several. It retries a provider's passing
// faults, goes on to the next while that one cools down, and comes back after.
package failover

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"nightjar/inference"
)

// A call gets quickRetries more tries at one provider, after pauses that double
// from firstPause. It waits for a stated reset only within longestPause.
// One that took longer than slowFailure to fail gets none.
const (
	quickRetries = 2
	firstPause   = 500 * time.Millisecond
	longestPause = 10 * time.Second
	slowFailure  = 2 * time.Minute
)

// Provider is a model in a chain. An error of its that is neither an
// *inference.Fault nor an *inference.OverflowError makes it unusable.
type Provider struct {
	Name string
	inference.Model

	health health
}

// Chain is an inference.Model that asks the first of its providers that can answer.
type Chain struct {
	// Order must not be empty. Roles, by Request.Asker, come before it, and
	// Stronger before those for an escalated request.
	Order    []*Provider
	Roles    map[string]*Provider
	Stronger *Provider
	// Patience is how long a provider that states no reset is waited for.
	Patience time.Duration
	// Notify, if set, is told of each retry and each change of provider.
	Notify func(string)

	mu sync.Mutex // guards each provider's health
}

// Window is that of the first provider in Order that is not cooling down.
func (c *Chain) Window() int {
	now := time.Now()
	at := slices.IndexFunc(c.Order, func(p *Provider) bool { return c.healthOf(p).ready(now) })
	return c.Order[max(at, 0)].Window()
}

// Generate implements inference.Model. It returns an *inference.RestingError
// when it is worth waiting for a provider, and any other error when it is not.
// An overflow comes joined with one if a provider with a larger window is
// resting, for a caller that cannot shrink the prompt.
func (c *Chain) Generate(ctx context.Context, req inference.Request) (inference.Reply, error) {
	var (
		reply inference.Reply
		spent inference.Usage
	)
	window := c.Window()
	err := c.firstOf(ctx, c.route(req), req.Share, func(p *Provider) (err error) {
		req := req
		if own := p.Window(); own < window {
			req.MaxTokens = min(req.MaxTokens, own/2)
		}
		reply, err = askSurely(req, func(req inference.Request) (inference.Reply, error) {
			if req.Budget != nil {
				req.Budget = new(*req.Budget - spent.Cost)
			}
			reply, err := p.Generate(ctx, req)
			spent = spent.Add(reply.Usage)
			return reply, err
		})
		if err == nil {
			reply.Model = p.Name
			c.answered(p)
		}
		return err
	})
	// What nobody will answer is the task's failure, and must not stop the queue.
	if errors.Is(err, errDeclined) {
		reply.Text, err = req.Prefill, nil
	}
	reply.Usage = spent
	return reply, err
}

// askSurely settles an ambiguous fault with a trivial question. If that is answered
// and the request fails again, only the request is given up, or it would stop every run.
func askSurely(req inference.Request, ask func(inference.Request) (inference.Reply, error)) (inference.Reply, error) {
	ambiguous := func(err error) bool {
		fault, ok := errors.AsType[*inference.Fault](err)
		return ok && fault.Ambiguous
	}
	reply, err := ask(req)
	if !ambiguous(err) {
		return reply, err
	}
	trivial := inference.Request{Messages: []inference.Message{{Role: inference.User, Content: "Say OK."}}, MaxTokens: 16, Budget: req.Budget}
	if _, down := ask(trivial); down != nil {
		return reply, err
	}
	if reply, err = ask(req); ambiguous(err) {
		err = &inference.Fault{Kind: inference.Declined, Err: err}
	}
	return reply, err
}

// Prepare calls check on the providers of Order until one passes. It fails
// only if none of them can work, now or after a rest.
func (c *Chain) Prepare(ctx context.Context, check func(*Provider) error) error {
	err := c.firstOf(ctx, c.Order, false, check)
	if _, resting := errors.AsType[*inference.RestingError](err); resting {
		return nil
	}
	return err
}

func (c *Chain) route(req inference.Request) []*Provider {
	wanted := slices.Concat([]*Provider{c.Roles[req.Asker]}, c.Order)
	if req.Escalated {
		wanted = slices.Insert(wanted, 0, c.Stronger)
	}
	var route []*Provider
	for _, p := range wanted {
		if p != nil && !slices.Contains(route, p) {
			route = append(route, p)
		}
	}
	return route
}

var errDeclined = errors.New("the request was declined")

// firstOf makes the call at each provider that is ready, until one succeeds or needs more than a share of the money.
func (c *Chain) firstOf(ctx context.Context, route []*Provider, share bool, call func(*Provider) error) error {
	var (
		problems []error
		resting  *inference.RestingError
		// restingWindow is the largest among the providers that rest.
		restingWindow int
		declined      bool
	)
	for i, p := range route {
		h := c.healthOf(p)
		if h.ready(time.Now()) {
			err := retry(ctx, h.retries(), func() error { return call(p) }, func(err error) {
				c.notify("%s: %v; trying again", p.Name, err)
			})
			if _, tooLong := errors.AsType[*inference.OverflowError](err); tooLong && restingWindow > p.Window() {
				return errors.Join(err, resting)
			} else if err == nil || tooLong || share && kindOf(err) == inference.Unaffordable {
				return err
			} else if ctx.Err() != nil {
				return ctx.Err()
			}
			h = c.failed(p, err)
			declined = declined || kindOf(err) == inference.Declined
			if i < len(route)-1 || kindOf(err) == inference.Declined {
				c.notify("%s: %v%s", p.Name, err, h.outlook())
			}
		}
		problem := fmt.Errorf("%s: %w", p.Name, h.err)
		problems = append(problems, problem)
		if !h.resting() {
			continue
		}
		if restingWindow = max(restingWindow, p.Window()); resting == nil || h.until.Before(resting.Until) {
			resting = &inference.RestingError{Until: h.until, Reason: problem.Error()}
		}
	}
	switch {
	case resting != nil:
		return resting
	case declined:
		return errDeclined
	case len(problems) == 1:
		if _, classed := errors.AsType[*inference.Fault](problems[0]); !classed { // it names its own subject
			return errors.Unwrap(problems[0])
		}
		return problems[0]
	}
	return fmt.Errorf("no model can work:\n%w", errors.Join(problems...))
}

// retry repeats a call that fails in a way that may pass within seconds.
func retry(ctx context.Context, retries int, call func() error, announce func(error)) error {
	for n := 0; ; n++ {
		start := time.Now()
		err := call()
		fault, _ := errors.AsType[*inference.Fault](err)
		if fault == nil || !passing(fault.Kind) || n == retries || ctx.Err() != nil || time.Since(start) > slowFailure {
			return err
		}
		pause := max(firstPause<<n+rand.N(firstPause/2), time.Until(fault.Until))
		if pause > longestPause {
			return err
		}
		announce(err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (c *Chain) healthOf(p *Provider) health {
	c.mu.Lock()
	defer c.mu.Unlock()
	return p.health
}

func (c *Chain) answered(p *Provider) {
	c.mu.Lock()
	back := p.health.err != nil
	p.health = health{proven: true}
	c.mu.Unlock()
	if back {
		c.notify("%s answers again", p.Name)
	}
}

// failed returns p's health after a failure. One that concerns only the request is not kept.
func (c *Chain) failed(p *Provider, err error) health {
	if kind := kindOf(err); kind == inference.Declined || kind == inference.Unaffordable {
		return health{err: err}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Without its monotonic reading, a rest goes on while the machine sleeps.
	p.health = p.health.after(err, time.Now().Round(0), c.Patience)
	return p.health
}

func (c *Chain) notify(format string, args ...any) {
	if c.Notify != nil {
		c.Notify(fmt.Sprintf(format, args...))
	}
}
