package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"nightjar/agent/event"
	"nightjar/agent/role"
	"nightjar/agent/testrun"
)

// samplesPerAttempt is how many answers are asked for at once, and maxJury bounds the solutions that are kept.
const (
	samplesPerAttempt = 16
	maxJury           = 24
)

// sampling says how many answers the coming attempt can use, and weighs each while the others are written.
func (c *cycle) sampling(ctx context.Context, b role.Brief) role.Brief {
	if b.Samples = samplesPerAttempt; !c.Plan.Kind.HasRed() {
		b.Samples = 1
	} else if c.Standing != nil && c.Answers == 1 { // a first answer that passes is usually soon confirmed
		b.Samples /= 4
	}
	b.Judge = func(offer role.Change) (bool, error) {
		if err := c.weigh(ctx, offer); err != nil {
			return false, err
		}
		return c.decided(), c.Workspace.Checkout(ctx, c.RedTree)
	}
	return b
}

// decided reports that further samples are not worth their time. The
// shortest end first, so the lead must be a vote more than a whole batch needs.
func (c *cycle) decided() bool {
	v := c.Jury.verdict()
	return len(c.Jury) > 0 && len(v.Missed) == 0 && (!c.needsAgreement() && !v.Tweaked || v.support-v.dissent > settlingLead)
}

// weigh counts an offer's votes, and runs the step's tests on it if it is new.
func (c *cycle) weigh(ctx context.Context, offer role.Change) error {
	offer.Votes, offer.Counted = offer.Votes-offer.Counted, 0
	if i := c.Jury.find(offer.Key()); i >= 0 {
		c.Jury[i].Votes += offer.Votes
	}
	if c.Answers += offer.Votes; slices.Contains(c.Tried, offer.Key()) {
		return nil
	}
	c.Tried = append(c.Tried, offer.Key())
	s, sound, err := c.examine(ctx, offer, slices.Concat(c.Red.All(), c.Held))
	switch {
	case !sound:
	case c.solves(s) && (len(c.Jury) < maxJury || len(s.Missed) == 0):
		return c.admit(ctx, s)
	case c.nearest.Files == nil || len(s.Missed) < len(c.nearest.Missed):
		c.nearest = s
	}
	return err
}

// sift weighs the offers. It sends on the solution with most agreement or, with none, the offer that came nearest.
func (c *cycle) sift(ctx context.Context) (phase, error) {
	for _, offer := range c.Offers {
		if len(c.Jury) > 0 && c.pressed(ctx) {
			break
		}
		if err := c.weigh(ctx, offer); err != nil {
			return "", err
		}
	}
	nearest := c.Offers[0]
	if c.nearest.Files != nil {
		nearest = c.nearest.Change
	}
	v := c.Jury.verdict()
	if len(c.Offers) > 1 {
		c.Emit(event.Notice(fmt.Sprintf("compared %d different changes; solutions so far: %d, votes for the best: %d to %d", len(c.Offers), len(c.Jury), v.support, v.dissent)))
	}
	v.Disputed = c.Offers[0].Disputed
	c.Offers, c.Change = nil, v.Change
	switch {
	case len(c.Jury) == 0:
		c.Change = nearest
	case c.Standing != nil && (v.Key() == c.Standing.Key || len(v.Missed) > 0):
		return confirm, nil
	case len(v.Missed) > 0 && v.settled() && v.support >= 3:
		return review, c.overrule(ctx, v)
	}
	return review, nil
}

// pressed reports that there is little more time than it takes to verify and deliver a solution.
func (c *cycle) pressed(ctx context.Context) bool {
	end, bounded := c.end(ctx)
	return bounded && time.Until(end) < 2*deliveryTime+4*c.Pace+c.Suite.Elapsed
}

// end returns when the task's time or the run's is up.
func (c *cycle) end(ctx context.Context) (time.Time, bool) {
	own, bounded := ctx.Deadline()
	if run := c.Settings.Deadline; !run.IsZero() && (!bounded || run.Before(own)) {
		return run, true
	}
	return own, bounded
}

// examine reviews a change and runs the tests on it. One that is not sound is a cheat, or no code to speak of.
func (c *cycle) examine(ctx context.Context, change role.Change, wanted []string) (s solution, sound bool, err error) {
	team, b, err := c.convene(ctx, c.RedTree, role.Implementer, 0)
	if err == nil {
		err = team.Review(ctx, b, change.Files)
	}
	var run testrun.Report
	if err == nil {
		run, err = c.trial(ctx, c.RedTree, change.Files, testrun.Files(wanted)...)
	}
	if err != nil || !run.Finished {
		return s, false, role.UnlessRefused(err)
	}
	s = solution{Change: change, Missed: run.NotPassed(wanted), Results: c.Tests.Results(run)}
	if !c.solves(s) {
		return s, true, nil
	}
	hardCoded, err := team.HardCoded(ctx, c.Tests, change)
	return s, err == nil && !hardCoded, err
}

// solves reports whether a change turns a test green, and fails none but the model's own.
func (c *cycle) solves(s solution) bool {
	return !slices.ContainsFunc(s.Missed, func(id string) bool { return !c.Tests.IsGenerated(id) || c.Tests.Whole }) &&
		slices.ContainsFunc(c.Red.Failing, func(id string) bool { return !slices.Contains(s.Missed, id) })
}

// admit adds a solution to the jury. Once there are two, each is probed.
func (c *cycle) admit(ctx context.Context, s solution) error {
	if c.Jury = append(c.Jury, s); len(c.Jury) == 1 {
		return nil
	}
	if c.Plan.Kind == role.Fix && !c.Unfixed.Probed {
		c.Unfixed.Files = role.Contents{}
		if err := c.probe(ctx, &c.Unfixed); err != nil {
			return err
		}
	}
	for i := range c.Jury {
		if !c.Jury[i].Probed {
			if err := c.probe(ctx, &c.Jury[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// probe records how a solution behaves on inputs that no test has.
func (c *cycle) probe(ctx context.Context, s *solution) error {
	tree, err := c.Workspace.Apply(ctx, c.RedTree, s.Files)
	if err != nil {
		return err
	}
	team, b, err := c.convene(ctx, tree, role.Implementer, 0)
	if err != nil {
		return err
	}
	probes, err := team.Probes(ctx, b, c.Tests)
	if err = role.UnlessRefused(err); err != nil || probes.Path == "" {
		s.Probed = err == nil
		return err
	}
	files := maps.Clone(s.Files)
	maps.Copy(files, probes.Files)
	run, err := c.trial(ctx, c.RedTree, files, probes.Paths()...)
	if err = role.UnlessRefused(err); err != nil {
		return err
	}
	results := probes.Results(run)
	s.Probed, s.Varied = true, len(results) > 0
	for id, result := range results {
		if before, known := c.Unfixed.Results[id]; known && before == result {
			s.Kept++
		}
	}
	maps.Copy(results, s.Results)
	s.Results = results
	return nil
}

// overrule drops the generated tests that several solutions contradict in the same way.
func (c *cycle) overrule(ctx context.Context, v verdict) error {
	if c.Tests.Path == c.step().File {
		return nil
	}
	team, b, err := c.convene(ctx, c.RedTree, role.TestWriter, 0)
	if err != nil {
		return err
	}
	var names []string
	for _, id := range v.Missed {
		names = append(names, testrun.Name(id))
	}
	dropped := func(id string) bool {
		return testrun.File(id) == c.Tests.Path && slices.Contains(names, testrun.Name(id))
	}
	red := role.Red{Failing: slices.DeleteFunc(slices.Clone(c.Red.Failing), dropped), Passing: slices.DeleteFunc(slices.Clone(c.Red.Passing), dropped)}
	tests, err := team.ReviewTests(ctx, b, c.Tests, names...)
	if err != nil || len(red.Failing) == 0 {
		return role.UnlessRefused(err)
	}
	tree, err := c.Workspace.Apply(ctx, c.Checkpoint, tests.Files)
	if err != nil {
		return err
	}
	c.Tests, c.Red, c.RedTree, c.Overruled = tests, red, tree, true
	for i := range c.Jury {
		c.Jury[i].Missed = slices.DeleteFunc(c.Jury[i].Missed, dropped)
	}
	c.note(fmt.Sprintf("dropped %s that the model wrote and %d of its solutions contradict", count(len(names), "test"), v.support))
	return nil
}

// trial runs tests on a change to a tree, quietly, and with little patience for a hang.
func (c *cycle) trial(ctx context.Context, tree string, changed map[string]string, files ...string) (testrun.Report, error) {
	tree, err := c.Workspace.Apply(ctx, tree, changed)
	if err != nil {
		return testrun.Report{}, err
	}
	limit := time.Second + 3*c.Pace
	if c.Pace == 0 || len(c.Held) > 0 { // no run of these tests has been timed
		limit += c.tools.team.Language.Traits().Slack/3 + 3*c.Suite.Elapsed
	}
	return c.runWithin(ctx, min(c.Settings.Limits.Time, limit), tree, files)
}

func (c *cycle) timed(run testrun.Report) {
	if run.Finished {
		c.Pace = max(c.Pace, run.Elapsed)
	}
}
