package agent

import (
	"context"
	"slices"
	"time"

	"nightjar/agent/role"
	"nightjar/agent/testrun"
)

// Small edits are tried for tweakTime, and those that pass are put to the suite
// for a third as long. At most maxTweaks of them are compared.
const (
	tweakTime = 45 * time.Second
	maxTweaks = 12
)

// tweaks looks once, after the model's likeliest fix has failed, for the small edits that pass the step's tests.
func (c *cycle) tweaks(ctx context.Context, team *role.Team, b role.Brief) (offers []role.Change, err error) {
	if c.Tweaked || c.CodeAttempts == 0 || c.Standing != nil || len(c.trustedFailures()) == 0 {
		return nil, nil
	}
	tweaks, err := team.Tweaks(ctx, b, c.Trail)
	if err == nil && len(tweaks.Edits) > 0 {
		tweaks.Edits, err = c.screen(ctx, tweaks, slices.DeleteFunc(c.Red.All(), c.Tests.IsGenerated))
	}
	if err = role.UnlessRefused(err); err != nil {
		return nil, err
	}
	c.Tweaked = true
	start := time.Now()
	for _, e := range tweaks.Edits {
		offer, sound := tweaks.Change(e), true
		if time.Since(start)+c.Suite.Elapsed < tweakTime/3 {
			if sound, err = c.sparesSuite(ctx, offer); err != nil {
				return nil, err
			}
		}
		if sound {
			offers = append(offers, offer)
		}
		if len(offers) == maxTweaks {
			break
		}
	}
	return offers, c.Workspace.Checkout(ctx, c.RedTree)
}

// sparesSuite reports whether the tests that passed before a change still do.
func (c *cycle) sparesSuite(ctx context.Context, change role.Change) (bool, error) {
	if passing, _, _ := c.Suite.Count(); passing == 0 {
		return true, nil
	}
	tree, err := c.Workspace.Apply(ctx, c.RedTree, change.Files)
	if err != nil {
		return false, err
	}
	run, err := c.runWithin(ctx, min(c.Settings.Limits.Time, time.Second+3*(c.Pace+c.Suite.Elapsed)), tree, nil)
	return err == nil && len(run.Regressions(c.Suite)) == 0, role.UnlessRefused(err)
}

func (c *cycle) screen(ctx context.Context, tweaks role.Tweaks, wanted []string) (passing []testrun.Edit, err error) {
	if screener, ok := c.tools.runner.(testrun.Screener); ok && !c.Command.Reports {
		_, err = c.sandboxed(ctx, c.RedTree, func(testrun.Runner) (_ testrun.Report, err error) {
			passing, err = screener.Screen(ctx, tweakTime, tweaks.Edits, wanted)
			return testrun.Report{}, err
		})
		return passing, err
	}
	start := time.Now()
	for _, e := range tweaks.Edits {
		if time.Since(start) >= tweakTime {
			break
		}
		run, err := c.trial(ctx, c.RedTree, tweaks.Change(e).Files, testrun.Files(wanted)...)
		if role.UnlessRefused(err) != nil {
			return nil, err
		} else if err == nil && len(run.NotPassed(wanted)) == 0 {
			passing = append(passing, e)
		}
	}
	return passing, nil
}
