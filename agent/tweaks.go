package agent

import (
	"context"
	"slices"
	"time"

	"nightjar/agent/role"
	"nightjar/agent/testrun"
)

// Small edits are tried for tweakTime, as are the model's versions of up to maxGaps lines, and
// those that pass are put to the suite for a third as long. At most maxTweaks of them are compared.
const (
	tweakTime = 45 * time.Second
	maxGaps   = 24
	maxTweaks = 12
)

// tweaks looks once for the small edits that pass the step's tests: after the model's
// likeliest fix has failed, or before it where a local model would have much to read.
func (c *cycle) tweaks(ctx context.Context, team *role.Team, b role.Brief) ([]role.Change, error) {
	early := c.Settings.Free && len(c.Trail.Suspects) > 1
	if c.Tweaked || c.CodeAttempts == 0 && !early || c.Standing != nil || len(c.trustedFailures()) == 0 {
		return nil, nil
	}
	tweaks, err := team.Tweaks(ctx, b, c.Trail)
	var passing, foreseen []testrun.Edit
	if err == nil {
		passing, err = c.sound(ctx, tweaks, tweaks.Edits)
	}
	// Almost any other line stops a crash, so the model's would be no better than these.
	if err == nil && c.Settings.Free && (len(passing) == 0 || !onlyRuns(b.Step)) {
		foreseen, err = c.refill(ctx, team, b, tweaks, passing)
	}
	if err = role.UnlessRefused(err); err != nil {
		return nil, err
	}
	c.Tweaked = true
	var offers []role.Change
	for _, e := range slices.Concat(foreseen, passing) {
		offers = append(offers, tweaks.Change(e))
	}
	return offers[:min(len(offers), maxTweaks)], c.Workspace.Checkout(ctx, c.RedTree)
}

// refill has the model write lines again: those that the passing edits touch, or else the likeliest to be at fault.
func (c *cycle) refill(ctx context.Context, team *role.Team, b role.Brief, tweaks role.Tweaks, passing []testrun.Edit) ([]testrun.Edit, error) {
	const linesAtOnce = 4
	start, most := time.Now(), maxGaps
	if len(passing) > 0 {
		most = linesAtOnce
	}
	for gaps := range slices.Chunk(tweaks.Gaps(passing, most), linesAtOnce) {
		var edits []testrun.Edit
		for _, gap := range gaps {
			if end, bounded := c.end(ctx); time.Since(start) > tweakTime || bounded && time.Until(end) < tweakTime {
				break
			}
			more, err := team.Refill(ctx, b, tweaks, gap)
			if err != nil {
				return nil, err
			}
			edits = append(edits, more...)
		}
		slices.SortStableFunc(edits, func(a, b testrun.Edit) int { return len(a.Text) - len(b.Text) })
		if found, err := c.sound(ctx, tweaks, edits); err != nil || len(found) > 0 {
			return found[:min(len(found), maxTweaks/2)], err
		}
	}
	return nil, nil
}

// sound returns the first edits that pass the step's tests and, as far as there is time to tell, the suite.
func (c *cycle) sound(ctx context.Context, tweaks role.Tweaks, edits []testrun.Edit) (sound []testrun.Edit, err error) {
	if len(edits) == 0 {
		return nil, nil
	}
	if edits, err = c.screen(ctx, tweaks, edits); err != nil {
		return nil, err
	}
	start := time.Now()
	for _, e := range edits {
		spares := true
		if time.Since(start)+c.Suite.Elapsed < tweakTime/3 {
			if spares, err = c.sparesSuite(ctx, tweaks.Change(e)); err != nil {
				return nil, err
			}
		}
		if spares {
			sound = append(sound, e)
		}
		if len(sound) == maxTweaks {
			break
		}
	}
	return sound, c.Workspace.Checkout(ctx, c.RedTree)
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

func (c *cycle) screen(ctx context.Context, tweaks role.Tweaks, edits []testrun.Edit) (passing []testrun.Edit, err error) {
	wanted := slices.DeleteFunc(c.Red.All(), c.Tests.IsGenerated)
	if screener, ok := c.tools.runner.(testrun.Screener); ok && !c.Command.Reports {
		_, err = c.sandboxed(ctx, c.RedTree, func(testrun.Runner) (_ testrun.Report, err error) {
			passing, err = screener.Screen(ctx, tweakTime, edits, wanted)
			return testrun.Report{}, err
		})
		return passing, err
	}
	start := time.Now()
	for _, e := range edits {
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
