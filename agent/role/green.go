package role

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nightjar/agent/syntax"
	"nightjar/agent/testrun"
)

// slips are the exceptions that point at a line to mend rather than at wrong logic.
var slips = slices.Concat(ownFaults, []string{"AttributeError", "TypeError"})

// ProveGreen returns a *Failure unless a run shows each of the tests with the
// given ids as passed.
func ProveGreen(step Step, tests Tests, ids []string, run testrun.Report) *Failure {
	failing := run.NotPassed(ids)
	if len(failing) == 0 && run.Finished {
		return nil
	}
	if !run.Finished {
		f := &Failure{Reason: Unfinished(run), Audience: Implementer}
		f.Lesson = fmt.Sprintf("%s must return promptly on every input: with an earlier attempt %s.", step.Names(), f.Reason)
		return f
	}
	if i := slices.IndexFunc(failing, func(id string) bool { return run.Cases[id].Status != testrun.Failed }); i >= 0 && len(run.Diagnostics) > 0 {
		d := run.Diagnostics[max(0, slices.IndexFunc(run.Diagnostics, func(d testrun.Diagnostic) bool { return d.File == step.File }))]
		f := &Failure{Reason: "it does not compile: " + describeDiagnostic(d), Audience: Implementer, Mechanical: true}
		f.Lesson, f.Disputable = fmt.Sprintf("An earlier attempt at %s did not compile: %s.", step.Names(), clip(d.Message)), d.File == tests.Path && d.File != step.File && tests.Generated > 0
		return f
	}
	// The user's evidence is the surest thing to tell the model.
	id := failing[max(0, slices.IndexFunc(failing, func(id string) bool { return !tests.IsGenerated(id) }))]
	c, ran := run.Cases[id]
	if !ran {
		c, ran = run.Cases[testrun.File(id)]
	}
	f := &Failure{Audience: Implementer, Reason: describe(id, c)}
	f.Lesson = fmt.Sprintf("In an earlier attempt at %s, %s.", step.Names(), f.Reason)
	switch {
	case !ran || c.Status == testrun.Skipped:
		f.Reason = fmt.Sprintf("`%s` did not run", id)
		f.Lesson = "The code must let every test run."
	case c.Module != "":
		f.Package, _, _ = strings.Cut(c.Module, ".")
		f.Reason = fmt.Sprintf("the module `%s` is not installed", c.Module)
		f.Lesson, f.General = fmt.Sprintf("`%s` is not installed; use the standard library.", f.Package), true
	case c.File != testrun.File(id) && slices.Contains(slips, c.Error):
		f.Mechanical = true
	case tests.IsGenerated(id):
		// Passing this test on to the next implementer would teach it what may be a mistake.
		f.Disputable, f.Audience = true, TestWriter
		f.Lesson = "Test only short inputs whose result follows directly from the task."
	}
	return f
}

// describe says how a test failed, by its own line where that tells the most.
func describe(id string, c testrun.Case) string {
	message := clip(c.Message)
	if actual, ok := strings.CutPrefix(message, "AssertionError: assert "); ok {
		if left, _, found := strings.Cut(actual, " == "); found {
			return fmt.Sprintf("`%s` failed, as the result was %s", clip(c.Code), left)
		}
		message = actual
	}
	return fmt.Sprintf("`%s` failed: %s", clip(cmp.Or(c.Code, id)), message)
}

// HardCoded reports whether a source answers each of the tests' literal inputs
// with a branch or a table entry of its own. That may be right, so it is a doubt, not a fault.
func (t *Team) HardCoded(ctx context.Context, tests Tests, change Change) (bool, error) {
	changed := slices.DeleteFunc(slices.Collect(maps.Keys(change.Files)), func(file string) bool { return !t.outlines(file) })
	modules, err := t.parseFiles(ctx, slices.Concat(tests.Paths(), changed)...)
	if err != nil {
		return false, err
	}
	var cases, answers []syntax.Answer
	for _, file := range changed {
		answers = append(answers, modules[file].Answers...)
	}
	for _, path := range tests.Paths() {
		scope, scoped := modules[path].Find(tests.Scope)
		for _, a := range modules[path].Answers {
			if !scoped || scope.Start <= a.Line && a.Line <= scope.End {
				cases = append(cases, a)
			}
		}
	}
	cases = slices.DeleteFunc(cases, func(a syntax.Answer) bool { return !a.Asserted })
	for _, asked := range cases {
		if !slices.ContainsFunc(answers, func(given syntax.Answer) bool {
			return !given.Asserted && given.Output == asked.Output && given.Among <= len(cases) &&
				slices.ContainsFunc(given.Inputs, func(input string) bool { return slices.Contains(asked.Inputs, input) })
		}) {
			return false, nil
		}
	}
	return len(cases) > 1, nil
}

// UserOf returns a source that imports or reads a name, which may be dotted, or "".
func (t *Team) UserOf(ctx context.Context, name string) (string, error) {
	name = Symbol{Name: name}.leaf()
	for _, file := range t.Tree.Files() {
		if !t.outlines(file) {
			continue
		}
		source, err := t.Tree.Read(file)
		if err != nil {
			return "", err
		} else if !strings.Contains(source, name) {
			continue
		}
		m, err := t.parse(ctx, syntax.Source{File: file, Text: source})
		if err != nil {
			return "", err
		}
		if _, own := m.Find(name); !own && slices.ContainsFunc(m.Statements, func(s syntax.Statement) bool {
			return slices.Contains(s.Uses, name) || slices.ContainsFunc(s.Imports, func(i syntax.Import) bool { return i.Name == name })
		}) {
			return file, nil
		}
	}
	return "", nil
}
