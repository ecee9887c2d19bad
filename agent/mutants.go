package agent

import (
	"context"
	"fmt"

	"nightjar/agent/role"
	"nightjar/agent/syntax"
)

// catch is how a step's tests fared against wrong versions of its code.
type catch struct{ caught, tried int }

// catchMutants runs the step's tests on wrong versions of the candidate's code, for as long as there is time.
func (c *cycle) catchMutants(ctx context.Context) (catch, error) {
	team, b, err := c.convene(ctx, c.Candidate, role.TestWriter, 0)
	if err != nil {
		return catch{}, err
	}
	source, err := c.Workspace.Read(b.Step.File)
	if err != nil {
		return catch{}, err
	}
	mutants, err := team.Language.Mutants(ctx, syntax.Source{File: b.Step.File, Text: source}, b.Step.Leaves())
	if err != nil {
		return catch{}, err
	}
	var score catch
	try := c.trial
	if c.Plan.Kind == role.TestsOnly { // the score is the whole proof, so a slow run must not pass for a catch
		try = c.runTestsWith
	}
	for _, mutant := range mutants {
		if c.Plan.Kind.HasRed() && c.pressed(ctx) {
			return catch{}, nil
		}
		run, err := try(ctx, c.Candidate, map[string]string{b.Step.File: mutant}, c.Tests.Paths()...)
		if role.UnlessRefused(err) != nil {
			return catch{}, err
		}
		if len(run.Diagnostics) > 0 { // the compiler caught it, not the tests
			continue
		}
		if score.tried++; len(run.NotPassed(c.Red.All())) > 0 {
			score.caught++
		}
	}
	return score, nil
}

func (s catch) of(step role.Step) string {
	return fmt.Sprintf("the new tests caught %d of %d wrong versions of %s", s.caught, s.tried, step.Names())
}

// mutate proves the tests of a tests-only task by the wrong versions of the code that they catch.
func (c *cycle) mutate(ctx context.Context) (phase, error) {
	score, err := c.catchMutants(ctx)
	if err != nil {
		return "", err
	}
	if score.caught == 0 || 2*score.caught < score.tried {
		f := &role.Failure{Reason: score.of(c.step()), Audience: role.TestWriter, Lesson: "Assert exact results, and cover each branch."}
		c.keep(float64(score.caught), f)
		return "", f
	}
	c.note(score.of(c.step()))
	return verify, nil
}

// doubtTests tests the tests of new code, where the model wrote some of them. It returns what is amiss, or "".
func (c *cycle) doubtTests(ctx context.Context) (string, error) {
	if c.Tests.Generated == 0 || c.Tests.Whole || c.Plan.Kind != role.Feature || !c.tools.team.Language.Owns(c.step().File) {
		return "", nil
	}
	score, err := c.catchMutants(ctx)
	if err != nil || score.tried == 0 {
		return "", role.UnlessRefused(err)
	}
	if score.tried > 1 && 2*score.caught < score.tried {
		return "the tests pass, but " + score.of(c.step()) + "; give more examples", nil
	}
	c.note(score.of(c.step()))
	return "", nil
}
