package agent

import (
	"context"
	"slices"
	"sync/atomic"

	"nightjar/agent/event"
	"nightjar/agent/task"
	"nightjar/store"
)

// Crew works on one project, which no other may be working on. Each of its agents takes one task at a time.
type Crew struct {
	Queue
	Agents []*Agent
	// Emit takes the events that belong to no task.
	Emit event.Sink
	// Between, if set, is called before the first task and after each, while no branch moves. It may queue more.
	Between func(context.Context) error

	// turn is held by whoever chooses a commit to build on, or moves a branch. It guards warned.
	turn   chan struct{}
	warned bool
	// landed holds the suite's results for the last task that was done.
	landed atomic.Pointer[landing]
	purse  purse
}

// result is how a cycle's run ended.
type result struct {
	*cycle
	err error
}

// Work takes each task that Next would return to a final state.
// It reads the task files again after each one. An error means that
// ctx ended or the environment failed; the tasks in hand then stay pending.
func (w *Crew) Work(ctx context.Context, only string) error {
	w.turn = make(chan struct{}, 1)
	for _, a := range w.Agents {
		a.crew = w
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	d := &dispatch{Crew: w, only: only, idle: slices.Clone(w.Agents), results: make(chan result)}
	err := d.fill(ctx)
	for err == nil && len(d.inHand) > 0 {
		if err = d.collect(); err == nil {
			err = d.fill(ctx)
		}
	}
	if err == nil {
		return w.Store.Prune()
	}
	for stop(err); len(d.inHand) > 0; {
		_ = d.collect() // the first error is the cause of the rest
	}
	_ = w.Store.Suspend(false) // a task left running resumes just the same
	return err
}

// dispatch is the state of one call of Work.
type dispatch struct {
	*Crew
	schedule
	only    string
	idle    []*Agent
	results chan result
	// hopeful lists the tasks that may get a further pass.
	hopeful []string
}

// fill gives the idle agents whatever tasks may begin now.
func (d *dispatch) fill(ctx context.Context) error {
	if err := d.between(ctx); err != nil {
		return err
	}
	tasks, err := d.Tasks()
	if err != nil {
		return err
	}
	if err := d.WriteMarkers(tasks); err != nil {
		d.Emit(event.Notice("cannot mark " + task.ListFile + ": " + err.Error()))
	}
	for len(d.idle) > 0 {
		c := &cycle{Agent: d.idle[0]}
		if next := d.next(tasks, d.only); next >= 0 {
			c.task = tasks[next]
		} else if len(d.inHand) > 0 {
			break
		} else if d.hopeful, err = c.takeUpAgain(tasks, d.hopeful); err != nil || c.earlier == nil {
			return err
		}
		d.idle, d.inHand = d.idle[1:], append(d.inHand, c.task)
		go func() { d.results <- result{c, c.run(ctx)} }()
	}
	return nil
}

// collect waits until an agent is idle again.
func (d *dispatch) collect() error {
	r := <-d.results
	d.idle = slices.Insert(d.idle, 0, r.Agent) // its workspace is the nearest to the branch
	d.inHand = slices.DeleteFunc(d.inHand, func(t store.Task) bool { return t.ID == r.task.ID })
	if r.Hopeful {
		d.hopeful = append(d.hopeful, r.task.ID)
	}
	if r.task.State == store.Pending {
		d.redone = append(d.redone, r.task.ID)
	}
	return r.err
}

func (w *Crew) between(ctx context.Context) error {
	if w.Between == nil {
		return nil
	}
	if err := w.takeTurn(ctx); err != nil {
		return err
	}
	defer func() { <-w.turn }()
	return w.Between(ctx)
}

func (w *Crew) takeTurn(ctx context.Context) error {
	select {
	case w.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// takeTurn waits for the turn, unless the cycle has it.
func (c *cycle) takeTurn(ctx context.Context) (err error) {
	if !c.hasTurn {
		err = c.crew.takeTurn(ctx)
		c.hasTurn = err == nil
	}
	return err
}

func (c *cycle) passTurn() {
	if c.hasTurn {
		c.hasTurn = false
		<-c.crew.turn
	}
}

// awaitTurn has the cycle hold the turn in just the phases that need it.
func (c *cycle) awaitTurn(ctx context.Context) error {
	if c.Phase == baseline || c.Outcome.State == store.Done {
		return c.takeTurn(ctx)
	}
	c.passTurn()
	return nil
}
