package agent

import (
	"context"
	"errors"
	"slices"

	"nightjar/agent/event"
	"nightjar/agent/role"
)

// pinpoint turns a fix whose report names no code to the first likely definition that
// fails the examples of its own documentation. One below it that does so too is fixed first.
func (c *cycle) pinpoint(ctx context.Context) error {
	if c.Plan.Kind != role.Fix || len(c.Plan.Steps) != 1 || !c.step().Guessed || len(c.step().UserTests) > 0 {
		return nil
	}
	var (
		tried []role.Symbol
		steps []role.Step
	)
	for suspects := slices.Concat(c.step().Symbols, c.step().Related); len(suspects) > 0; {
		s := suspects[0]
		if suspects = suspects[1:]; slices.ContainsFunc(tried, s.Is) {
			continue
		}
		tried = append(tried, s)
		step := role.Step{File: s.File, Symbols: []role.Symbol{s}, Context: c.step().Context, Guessed: true, Pinpointed: true}
		fails, err := c.belies(ctx, step)
		if fails {
			steps = slices.Insert(steps, 0, step)
			suspects, err = c.tools.team.Used(ctx, step)
		}
		if err != nil {
			return err
		}
	}
	if len(steps) == 0 {
		return nil
	}
	for _, caller := range steps[1:] {
		caller.Symbols[0].Illustrated = true // it may be right once the first is
	}
	found := "the report names no code, and " + steps[0].String() + " fails an example of its own documentation"
	c.Emit(event.Notice(found))
	c.note(found)
	c.Unpinned, c.Plan.Steps = c.Plan.Steps, steps
	return nil
}

// refocus turns a step that was rolled back to the next guess, if it was one. A pinpointed step gets a second round first.
func (c *cycle) refocus() {
	switch step := c.step(); {
	case len(step.Symptoms) > 0 && len(c.Red.Failing) == 0: // they made no test
		c.Plan.Steps[c.Step].Symptoms = nil
	case step.Pinpointed && c.Step == 0 && c.Rollbacks == 2:
		c.Plan.Steps, c.Tweaked = c.Unpinned, false
	case step.Guessed && len(step.Related) > 0:
		c.Plan.Steps[c.Step], c.Tweaked = step.Refocused(), false
	}
}

// belies reports whether a step's code fails an example of its documentation.
func (c *cycle) belies(ctx context.Context, step role.Step) (bool, error) {
	team, b, err := c.convene(ctx, c.Checkpoint, role.TestWriter, 0)
	if err != nil || team.Allows(step.File) != nil {
		return false, err
	}
	b.Task, b.Step = "", step
	if c.Tests, err = team.WriteTests(ctx, b, 0); err == nil {
		_, _, err = c.runRed(ctx, team, b)
	}
	if errors.Is(err, role.ErrNotRed) {
		return false, nil
	}
	return err == nil, role.UnlessRefused(err)
}
