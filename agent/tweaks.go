package agent

import (
	"context"
	"slices"
	"time"

	"nightjar/agent/role"
	"nightjar/agent/testrun"
	"nightjar/agent/tweak"
)

// Small edits are tried for tweakTime, and at most maxTweaks of those that pass are compared.
const (
	tweakTime = 45 * time.Second
	maxTweaks = 12
)

// tweaks looks once, after the model's likeliest fix has failed, for the small
// edits that pass the step's tests. The model's own tests are too unsure to search by.
func (c *cycle) tweaks(ctx context.Context, team *role.Team, b role.Brief) (offers []role.Change, err error) {
	wanted := slices.DeleteFunc(c.Red.All(), c.Tests.IsGenerated)
	trusted := slices.ContainsFunc(c.Red.Failing, func(id string) bool { return !c.Tests.IsGenerated(id) })
	if c.Plan.Kind != role.Fix || c.Tweaked || c.CodeAttempts == 0 || c.Standing != nil || !trusted {
		return nil, nil
	}
	source, edits, err := team.Tweaks(ctx, b)
	if err == nil && len(edits) > 0 {
		edits, err = c.screen(ctx, source, edits, wanted)
	}
	if err = role.UnlessRefused(err); err != nil {
		return nil, err
	}
	c.Tweaked = true
	for _, e := range edits[:min(len(edits), maxTweaks)] {
		offers = append(offers, role.Change{Files: role.Contents{b.Step.File: e.Apply(source)}, Tweaked: true})
	}
	return offers, c.Workspace.Checkout(ctx, c.RedTree)
}

func (c *cycle) screen(ctx context.Context, source string, edits []tweak.Edit, wanted []string) (passing []tweak.Edit, err error) {
	if screener, ok := c.tools.runner.(testrun.Screener); ok && !c.Command.Reports {
		_, err = c.sandboxed(ctx, c.RedTree, func(testrun.Runner) (_ testrun.Report, err error) {
			passing, err = screener.Screen(ctx, tweakTime, c.step().File, edits, wanted)
			return testrun.Report{}, err
		})
		return passing, err
	}
	for start := time.Now(); len(edits) > 0 && time.Since(start) < tweakTime; edits = edits[1:] {
		run, err := c.trial(ctx, c.RedTree, map[string]string{c.step().File: edits[0].Apply(source)}, testrun.Files(wanted))
		if role.UnlessRefused(err) != nil {
			return nil, err
		} else if err == nil && len(run.NotPassed(wanted)) == 0 {
			passing = append(passing, edits[0])
		}
	}
	return passing, nil
}
