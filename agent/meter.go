package agent

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"nightjar/agent/event"
	"nightjar/inference"
)

// siftTime is about what it takes to test a batch of samples and commit one.
const siftTime = 15 * time.Second

// meter is the model as one task uses it: within the run's budget, and at the task's expense.
type meter struct{ *cycle }

func (m meter) Window() int { return m.Model.Window() }

func (m meter) Generate(ctx context.Context, req inference.Request) (inference.Reply, error) {
	req.Escalated = m.Escalated
	reply, err := m.pay(func(budget *float64, share bool) (inference.Reply, error) {
		req.Budget, req.Share = budget, share
		return m.generate(ctx, req)
	})
	evidence, usage := &m.task.Evidence, reply.Usage
	evidence.TokensRead += usage.Read
	evidence.TokensWritten += usage.Written
	evidence.Cost += usage.Cost
	if reply.Model != "" && !slices.Contains(evidence.Models, reply.Model) {
		evidence.Models = append(evidence.Models, reply.Model)
	}
	return reply, err
}

// generate lets the model write on while the request's own functions see to each sample, here on the task's goroutine.
func (m meter) generate(ctx context.Context, req inference.Request) (reply inference.Reply, err error) {
	var enough atomic.Bool
	own, samples := req, make(chan string, max(req.Samples, 1))
	end, bounded := m.end(ctx)
	req.Enough = func() bool { return enough.Load() || bounded && time.Until(end) < siftTime }
	if own.Ended != nil {
		req.Ended = func(answer string) { samples <- answer }
	}
	go func() {
		defer close(samples)
		reply, err = m.Model.Generate(ctx, req)
	}()
	for {
		waited := m.waiting()
		answer, more := <-samples
		if waited(); !more {
			return reply, err
		}
		if ctx.Err() == nil && (len(m.Jury) == 0 || !m.pressed(ctx)) {
			own.Ended(answer)
			enough.Store(own.Enough())
		}
	}
}

// waiting counts the time until its result is called as the model's or the tests', and not nightjar's own.
func (c *cycle) waiting() (over func()) {
	start := time.Now()
	return func() { c.waited += time.Since(start) }
}

// rest waits for a provider by the wall clock, which unlike a timer runs on while the machine sleeps.
func (c *cycle) rest(ctx context.Context, resting *inference.RestingError) {
	c.Emit(event.Notice(resting.Error()))
	for until := resting.Until.Round(0); ctx.Err() == nil && time.Now().Before(until); {
		time.Sleep(min(time.Until(until), 200*time.Millisecond))
	}
}
