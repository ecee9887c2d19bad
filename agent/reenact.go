package agent

import (
	"context"
	"slices"
	"time"

	"nightjar/agent/event"
	"nightjar/agent/example"
	"nightjar/agent/role"
	"nightjar/agent/testrun"
)

// reenactTime bounds the search for a call that shows a reported bug.
const reenactTime = 15 * time.Second

// reenact turns the report of a bug into tests, where some call does what the report says happens.
func (c *cycle) reenact(ctx context.Context) error {
	evaluator, ok := c.tools.runner.(testrun.Evaluator)
	if !ok || c.task.Repair != nil {
		return nil
	}
	team, b, err := c.convene(ctx, c.Checkpoint, role.TestWriter, 0)
	if err != nil {
		return err
	}
	step, err := team.Reenact(ctx, b, c.Plan, func(trials []example.Trial) (outcomes []example.Outcome, err error) {
		_, err = c.sandboxed(ctx, c.Checkpoint, func(testrun.Runner) (_ testrun.Report, err error) {
			outcomes, err = evaluator.Evaluate(ctx, min(reenactTime, c.Settings.Limits.Time), trials)
			return testrun.Report{}, err
		})
		return outcomes, err
	})
	if err != nil || len(step.Symptoms) == 0 {
		return role.UnlessRefused(err)
	}
	for _, e := range step.Symptoms {
		found := "the bug shows in a call, and the report is read as: " + e.String()
		c.Emit(event.Notice(found))
		c.note(found)
	}
	c.Plan.Kind, c.Plan.Steps = role.Fix, []role.Step{step}
	return nil
}

// doubtSymptoms says why the tests that a report became are too little proof, or returns "".
func (c *cycle) doubtSymptoms() string {
	switch step := c.step(); {
	case onlyRuns(step):
		return "the reported call no longer crashes, but nothing says what it should give"
	case len(step.Symptoms) > 0 && example.AsksMore(c.task.Text):
		return "the reported call is fixed, but the task seems to ask for more; make that a task of its own"
	}
	return ""
}

// onlyRuns reports that a step's proof is no more than that some calls stop crashing.
func onlyRuns(step role.Step) bool {
	return len(step.Symptoms) > 0 && !slices.ContainsFunc(step.Symptoms, func(e example.Example) bool { return !e.Runs })
}
