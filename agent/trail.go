package agent

import (
	"context"
	"slices"

	"nightjar/agent/event"
	"nightjar/agent/role"
	"nightjar/agent/testrun"
)

// trustedFailures lists the red tests of a fix that the model did not write. Its own are too unsure to search by.
func (c *cycle) trustedFailures() []string {
	if c.Plan.Kind != role.Fix {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Red.Failing), c.Tests.IsGenerated)
}

// trace finds the code that a fix's failing tests run, since a fault may lie far below the function that shows it.
func (c *cycle) trace(ctx context.Context) error {
	failing := c.trustedFailures()
	tracer, ok := c.tools.runner.(testrun.Tracer)
	if !ok || len(failing) == 0 || c.Command.Reports || len(c.step().Symbols) != 1 {
		return nil
	}
	// Tracing slows tests several times over.
	tests, limit := failing, c.tools.team.Language.Traits().Slack/3+8*c.Pace
	if c.Suite.Elapsed <= slowSuite {
		tests, limit = slices.Concat(failing, c.Suite.Passing()), limit+8*c.Suite.Elapsed
	}
	var ran testrun.Coverage
	_, err := c.sandboxed(ctx, c.RedTree, func(testrun.Runner) (_ testrun.Report, err error) {
		ran, err = tracer.Trace(ctx, min(limit, c.Settings.Limits.Time), failing, testrun.Files(tests))
		return testrun.Report{}, err
	})
	if err != nil {
		return role.UnlessRefused(err)
	}
	team, b, err := c.convene(ctx, c.RedTree, role.Implementer, 0)
	if err != nil {
		return err
	}
	if c.Trail, err = team.Follow(ctx, b, ran); len(c.Trail.Suspects) > 0 {
		c.Emit(event.Notice("the failing tests run " + count(len(c.Trail.Suspects), "function") + "; the likeliest is `" + c.Trail.Suspects[0].Name + "`"))
	}
	return err
}

// ask has the model answer for the function whose turn it is. It stays with one to confirm a fix, or to mend a slip.
func (c *cycle) ask(ctx context.Context, team *role.Team, b role.Brief) ([]role.Change, error) {
	last := c.Change.Focus
	if c.Standing != nil {
		last = c.Jury[c.Jury.find(c.Standing.Key)].Focus
	}
	if stays := c.Standing != nil || c.Failure != nil && c.Failure.Mechanical; stays && last.Name != "" && len(c.Trail.Suspects) > 0 {
		b.Step = b.Step.At(last)
	} else {
		b.Step = c.Trail.Turn(b.Step, c.CodeAttempts)
	}
	return team.Implement(ctx, b, c.Change.Code)
}
