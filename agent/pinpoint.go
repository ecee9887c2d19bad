package agent

import (
	"context"
	"errors"
	"slices"

	"nightjar/agent/event"
	"nightjar/agent/role"
)

// pinpoint turns a fix whose report names no code to the first likely definition that
// fails the examples of its own documentation, or to one below it that does so too.
func (c *cycle) pinpoint(ctx context.Context) error {
	if c.Plan.Kind != role.Fix || len(c.Plan.Steps) != 1 || !c.step().Guessed || len(c.step().UserTests) > 0 {
		return nil
	}
	var tried []role.Symbol
	found := ""
	for suspects := slices.Concat(c.step().Symbols, c.step().Related); len(suspects) > 0; {
		s := suspects[0]
		if suspects = suspects[1:]; slices.ContainsFunc(tried, func(o role.Symbol) bool { return o.File == s.File && o.Name == s.Name }) {
			continue
		}
		tried = append(tried, s)
		step := role.Step{File: s.File, Symbols: []role.Symbol{s}, Context: c.step().Context, Guessed: true, Pinpointed: true}
		fails, err := c.belies(ctx, step)
		if fails {
			c.Plan.Steps[0], found = step, "the report names no code, and "+step.String()+" fails an example of its own documentation"
			suspects, err = c.tools.team.Used(ctx, step)
		}
		if err != nil {
			return err
		}
	}
	if found != "" {
		c.Emit(event.Notice(found))
		c.note(found)
	}
	return nil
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
