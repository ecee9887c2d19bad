package role

import (
	"context"
	"slices"

	"nightjar/agent/example"
)

// maxSymptoms bounds the calls that become tests.
const maxSymptoms = 4

// Evaluate runs calls in the sandbox, and returns an outcome for each.
type Evaluate func([]example.Trial) ([]example.Outcome, error)

// candidate is a trial of one of the project's definitions.
type candidate struct {
	example.Trial
	subject Symbol
}

// Reenact looks for calls that do what the report of a bug says happens: those that it quotes,
// or else calls made up from its values. It returns a step with their Symptoms, if there are any.
func (t *Team) Reenact(ctx context.Context, b Brief, plan Plan, evaluate Evaluate) (Step, error) {
	step := plan.Steps[0]
	if !plan.mayBeReport(b.Task) {
		return step, nil
	}
	repo, err := t.ownMap(ctx)
	if err != nil {
		return step, err
	}
	candidates, err := t.quotedCalls(ctx, repo, b.Task, step)
	if err == nil && len(candidates) == 0 && plan.Kind == Fix {
		candidates, err = t.guessedCalls(ctx, repo, b.Task, step)
	}
	if err != nil || len(candidates) == 0 {
		return step, err
	}
	trials := make([]example.Trial, len(candidates))
	for i, c := range candidates {
		trials[i] = c.Trial
	}
	outcomes, err := evaluate(trials)
	for i, o := range outcomes {
		c := candidates[i]
		symptom, ok := c.Symptom(o)
		repeats := func(e example.Example) bool { return e.Value == symptom.Value || e.Call == symptom.Call }
		if n := len(step.Symptoms); !ok || n == maxSymptoms || n > 0 && !step.has(c.subject) || slices.ContainsFunc(step.Symptoms, repeats) {
			continue
		}
		step.File, step.Symbols, step.Symptoms = c.subject.File, []Symbol{c.subject}, append(step.Symptoms, symptom)
	}
	if len(step.Symptoms) > 0 {
		step.Guessed, step.Context = false, nil
	}
	return step, err
}

// mayBeReport reports whether a plan is for one complaint about existing code, with no test or sure example yet.
func (p Plan) mayBeReport(task string) bool {
	step := p.Steps[0]
	return (p.Kind == Fix || p.Kind == Feature && !wish.MatchString(task)) &&
		len(step.Symbols) == 1 && !step.Symbols[0].New && len(step.UserTests) == 0 && !example.States(task, step.tops()) &&
		!slices.ContainsFunc(p.Steps[1:], func(s Step) bool { return !s.Symbols[0].Illustrated })
}
