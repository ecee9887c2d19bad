package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nightjar/agent/event"
	"nightjar/agent/role"
	"nightjar/agent/testrun"
)

func (c *cycle) plan(ctx context.Context) (phase, error) {
	team, b, err := c.convene(ctx, c.Checkpoint, "", c.Refusals+c.Rollbacks)
	if err != nil {
		return "", err
	}
	made, err := team.Plan(ctx, b, c.Suite)
	if err != nil {
		return "", err
	}
	if made.Kind != role.Docs && len(c.Packages) == 0 {
		if c.Packages, err = c.wantedPackages(ctx); err != nil {
			return "", err
		} else if len(c.Packages) > 0 {
			c.note("the task names " + strings.Join(c.Packages, ", ") + ", installed for its tests; add that to the project's dependencies")
			c.equipped = false
			return baseline, nil
		}
	}
	for _, step := range made.Steps {
		if err := c.checkUnclaimed(step.File); err != nil {
			return "", err
		}
	}
	c.Plan = made
	if err := c.reenact(ctx); err != nil {
		return "", err
	}
	if err := c.pinpoint(ctx); err != nil {
		return "", err
	}
	planned := event.Planned{Kind: string(c.Plan.Kind)}
	for _, step := range c.Plan.Steps {
		planned.Steps = append(planned.Steps, step.String())
	}
	c.Emit(planned)
	c.stepProgress = stepProgress{}
	return c.beginRound(), nil
}

// checkUnclaimed refuses to create a file that the user has and git does not:
// the work would miss its contents, and a merge overwrites an ignored file unasked.
func (c *cycle) checkUnclaimed(files ...string) error {
	for _, file := range files {
		if info, _ := os.Lstat(filepath.Join(c.Dir, file)); info != nil && info.Size() > 0 && !slices.Contains(c.Workspace.Files(), file) {
			return &role.Failure{Hopeless: true, Reason: file + " is in your checkout, but is not a committed plain file; commit it, or name another"}
		}
	}
	return nil
}

// beginRound returns to the checkpoint, and to the first phase of the step.
func (c *cycle) beginRound() phase {
	c.roundProgress = roundProgress{RedTree: c.Checkpoint}
	switch {
	case len(c.Plan.Steps) == 0:
		return plan
	case c.Plan.Kind.HasTests():
		return writeTests
	}
	return implement
}

func (c *cycle) writeTests(ctx context.Context) (phase, error) {
	team, b, err := c.convene(ctx, c.Checkpoint, role.TestWriter, c.TestAttempts)
	if err != nil {
		return "", err
	}
	enough := 2
	if c.ExamplesPass {
		enough, b.Step.UserTests = 1<<30, nil
	} else if c.oneExampleServes() {
		enough = 1
	}
	tests, err := team.WriteTests(ctx, b, enough)
	if tests.Generated > 0 || err != nil {
		c.TestAttempts++
	}
	c.Tests = tests
	return proveRed, err
}

// oneExampleServes reports that the model is not to add to a single example, thin proof though it is.
// Given a report, it tends to assert the bug as if that were wanted; so a fix has the suite for its
// other tests where there is one, and a pinpointed step has only its documentation.
func (c *cycle) oneExampleServes() bool {
	step := c.step()
	passing, _, _ := c.Suite.Count()
	lastRound := c.Rollbacks > 0 && c.Rollbacks == c.Settings.MaxRollbacks-1
	return len(step.Symbols) > 0 && step.Symbols[0].Illustrated || step.Pinpointed || len(step.Symptoms) > 0 || c.Plan.Kind == role.Fix && passing > 0 || lastRound
}

func (c *cycle) proveRed(ctx context.Context) (phase, error) {
	team, b, err := c.convene(ctx, c.Checkpoint, role.TestWriter, c.TestAttempts)
	if err != nil {
		return "", err
	}
	if err := c.checkUnclaimed(slices.Collect(maps.Keys(c.Tests.Files))...); err != nil {
		return "", err
	}
	if _, exists := slices.BinarySearch(c.Workspace.Files(), c.Tests.Path); exists && c.Tests.Scope == "" {
		return "", fmt.Errorf("new tests would replace %s", c.Tests.Path)
	}
	tests, red, err := c.runRed(ctx, team, b)
	if errors.Is(err, role.ErrNotRed) {
		return c.notRed()
	} else if err != nil {
		return "", err
	}
	c.Tests, c.Red = tests, red
	if c.RedTree, err = c.Workspace.Apply(ctx, c.Checkpoint, tests.Files); err != nil {
		return "", err
	}
	if c.Plan.Kind == role.TestsOnly {
		c.Candidate = c.RedTree
		return mutate, nil
	}
	c.Refusals, c.Failure = 0, nil
	return implement, c.trace(ctx)
}

// runRed runs the step's tests before any change, until those that are left compile.
func (c *cycle) runRed(ctx context.Context, team *role.Team, b role.Brief) (tests role.Tests, red role.Red, err error) {
	tests, scaffold := c.Tests, true
	for {
		files := tests.Files
		if err := c.Workspace.Checkout(ctx, c.Checkpoint); err != nil {
			return tests, red, err
		} else if scaffold {
			if files, err = team.Scaffold(ctx, b, tests); err != nil {
				return tests, red, err
			}
		}
		run, err := c.runTestsWith(ctx, c.Checkpoint, files, tests.Paths()...)
		if err == nil {
			c.timed(run)
			tests, red, err = team.ProveRed(ctx, b, tests, run, scaffold)
		}
		if errors.Is(err, role.ErrScaffold) {
			scaffold = false
		} else if !errors.Is(err, role.ErrRunAgain) {
			return tests, red, err
		}
	}
}

// notRed handles tests that pass before any change. Where they are the user's,
// the work may be there already, or the model must find what is missing.
func (c *cycle) notRed() (phase, error) {
	if c.Tests.Generated > 0 || c.ExamplesPass {
		return "", &role.Failure{Reason: role.ErrNotRed.Error() + ", so the task may be done already", Audience: role.TestWriter,
			Lesson: "Test the behaviour that the task adds or corrects, which the code lacks now."}
	}
	if s := append(slices.Clip(c.step().Symbols), role.Symbol{})[0]; s.Requested && !s.New || s.Illustrated {
		return "", &role.Failure{Satisfied: true,
			Reason: fmt.Sprintf("`%s` exists and passes the task's examples already, so nothing was changed", s.Name)}
	}
	c.ExamplesPass = true
	return writeTests, nil
}

func (c *cycle) implement(ctx context.Context) (phase, error) {
	team, b, err := c.convene(ctx, c.RedTree, role.Implementer, c.CodeAttempts)
	if err != nil {
		return "", err
	}
	c.nearest = solution{}
	if c.Offers, err = c.tweaks(ctx, team, b); err != nil || len(c.Offers) > 0 {
		return sift, err
	}
	if c.explores() {
		b.Step = c.Trail.Around(b.Step)
		c.Change, err = c.explore(ctx, team, b)
	} else if c.Offers, err = c.ask(ctx, team, c.sampling(ctx, b)); len(c.Offers) > 0 {
		c.Change = c.Offers[0]
	}
	if _, refused := errors.AsType[*role.Failure](err); err == nil || refused {
		c.CodeAttempts++
		if c.Standing == nil {
			c.task.Evidence.Attempts++
		}
	}
	if len(c.Offers) > 1 || c.Change.Votes > 0 && (len(c.Jury) > 0 || c.Tests.Generated > 0) {
		return sift, err
	}
	c.Offers, c.Answers = nil, c.Answers+c.Change.Votes-c.Change.Counted
	return review, err
}

func (c *cycle) review(ctx context.Context) (phase, error) {
	team, b, err := c.convene(ctx, c.RedTree, role.Implementer, 0)
	if err != nil {
		return "", err
	}
	if err := team.Review(ctx, b, c.Change.Files); err != nil {
		return "", c.disputed(err)
	}
	if err := c.checkUnclaimed(slices.Collect(maps.Keys(c.Change.Files))...); err != nil {
		return "", err
	}
	if c.Candidate, err = c.Workspace.Apply(ctx, c.RedTree, c.Change.Files); err != nil || c.Plan.Kind.HasTests() {
		return proveGreen, err
	}
	return verify, nil
}

// disputed turns a refusal into the implementer's objection, where it made one instead of code.
func (c *cycle) disputed(err error) error {
	if _, refused := errors.AsType[*role.Failure](err); refused && c.Change.Disputed && c.Failure != nil {
		return c.Failure
	}
	return err
}

func (c *cycle) proveGreen(ctx context.Context) (phase, error) {
	wanted := slices.Concat(c.Red.All(), c.Held)
	run, err := c.runTests(ctx, c.Candidate, testrun.Files(wanted)...)
	if err != nil {
		return "", err
	}
	c.timed(run)
	if f := role.ProveGreen(c.step(), c.Tests, wanted, run); f != nil {
		turned := len(c.Red.Failing) - len(run.NotPassed(c.Red.Failing))
		if f.Package != "" {
			remedy := "add it to the project's dependencies"
			if c.tools.team.Language.Traits().Packages {
				remedy = "name it in [project] packages"
			}
			c.keep(0.01, &role.Failure{Reason: fmt.Sprintf("the code needs the package `%s`; %s to allow that", f.Package, remedy)})
		} else if turned > 0 {
			c.keep(float64(turned)/float64(len(c.Red.Failing)+1), f)
		}
		return "", f
	}
	if hardCoded, err := c.tools.team.HardCoded(ctx, c.Tests, c.Change); err != nil || !hardCoded {
		return verify, err
	}
	f := &role.Failure{Reason: "the code answers each test's input with a branch of its own", Audience: role.Implementer,
		Lesson: "Write code that works for any input, with no special case for the examples."}
	c.keep(0.02, f)
	return "", f
}

// keep remembers the candidate if it is the best so far.
func (c *cycle) keep(score float64, unproven *role.Failure) {
	if c.Best.Tree == "" || score > c.Best.Score {
		c.Best = attempt{Tree: c.Candidate, Score: score, Unproven: unproven.Reason}
		if unproven.Disputable {
			c.Best.Unproven += " (the model wrote that test, so it may be the one at fault)"
		}
	}
}

func (c *cycle) note(text string) {
	if evidence := &c.task.Evidence; !slices.Contains(evidence.Notes, text) {
		evidence.Notes = append(evidence.Notes, text)
	}
}

func (c *cycle) checkpoint(ctx context.Context) (phase, error) {
	if c.Overruled && c.Tests.Examples == 0 {
		c.Unconfirmed = fmt.Sprintf("only the model's own tests prove %s, and some of those were wrong; give an example", c.step().Names())
	}
	c.Unconfirmed = cmp.Or(c.Unconfirmed, c.doubtSymptoms())
	evidence := &c.task.Evidence
	if c.Plan.Kind == role.TestsOnly {
		evidence.Proved = append(evidence.Proved, c.Red.Passing...)
	}
	evidence.Proved = append(evidence.Proved, c.Red.Failing...)
	evidence.After = tally(c.Verified)
	if origin := c.Tests.Origin(); origin != "" && !slices.Contains(c.Origins, origin) {
		c.Origins = append(c.Origins, origin)
	}
	c.Checkpoint, c.Suite, c.Held = c.Candidate, c.Verified, append(c.Held, c.Red.All()...)
	if c.Step+1 < len(c.Plan.Steps) {
		c.Step, c.stepProgress = c.Step+1, stepProgress{}
		return c.beginRound(), nil
	}
	var err error
	c.Outcome, err = c.conclusion(ctx)
	return c.closingPhase(), err
}

func (c *cycle) rollBack(context.Context) (phase, error) {
	f := c.Failure
	lesson := f.Lesson
	if len(c.Plan.Steps) > 0 && lesson != "" {
		if err := c.Store.Learn(string(f.Audience), lesson, c.step().Subjects(f.General)); err != nil {
			return "", err
		}
		if evidence := &c.task.Evidence; !slices.Contains(evidence.Lessons, lesson) {
			evidence.Lessons = append(evidence.Lessons, lesson)
		}
	}
	c.Emit(event.RolledBack{Lesson: lesson})
	c.task.Evidence.Rollbacks++
	if c.Rollbacks++; c.Rollbacks >= c.Settings.MaxRollbacks {
		c.Hopeful = len(c.Plan.Steps) > 0
		return c.escalate(fmt.Sprintf("gave up after %s; last, %s", count(c.Rollbacks, "rollback"), f.Reason)), nil
	}
	if c.Step < len(c.Plan.Steps) {
		c.refocus()
	}
	return c.beginRound(), nil
}
