package role

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nightjar/agent/edit"
	"nightjar/agent/language"
	"nightjar/agent/syntax"
	"nightjar/agent/testrun"
)

// minAssertions is the least that generated tests must assert to count as proof.
const minAssertions = 2

const (
	assertLesson = "Each test must call the code and assert on its result."
	brokenLesson = "Tests must use only names that exist and results that are certain."
)

// ErrNotRed reports tests that all pass before any change.
var ErrNotRed = errors.New("the tests pass without any change")

var testFaults = map[syntax.Rule]string{
	syntax.NoAssertion:       "asserts nothing",
	syntax.ConstantAssertion: "has an assertion that does not depend on the code",
	syntax.Skip:              "is skipped",
	syntax.Exit:              "exits the test runner",
}

// ReviewTests drops the generated tests that prove nothing, and those named in
// drop. It returns a *Failure where too little is left.
func (t *Team) ReviewTests(ctx context.Context, b Brief, tests Tests, drop ...string) (Tests, error) {
	m, err := t.parse(ctx, syntax.Source{File: tests.Path, Text: tests.Files[tests.Path]})
	if err != nil {
		return tests, err
	}
	reach := b.Step.waysIn()
	scope, scoped := m.Find(tests.Scope)
	for name, s := range m.Named() {
		if !s.Test && !strings.HasPrefix(strings.ToLower(s.Name), "test") && tests.isOwn(testrun.ID(tests.Path, name)) && (m.Braces || name == s.Name) && s.UsesAny(reach) {
			reach = append(reach, s.Name) // a helper or a fixture
		}
	}
	objection, assertions := "there are no tests", 0
	tests.Examples, tests.Generated = 0, 0
	inTest := map[syntax.Fault]bool{}
	for name, s := range m.Tests() {
		if !tests.isOwn(testrun.ID(tests.Path, name)) {
			continue
		}
		why, asserted := "", 0
		owner, _ := m.Find(strings.TrimSuffix(name, "."+s.Name) + ".setUp")
		if !s.UsesAny(reach) && !owner.UsesAny(reach) && !slices.ContainsFunc(s.Params, func(p string) bool { return slices.Contains(reach, p) }) {
			why = "does not use " + b.Step.Names()
		}
		if len(b.Step.Symptoms) > 0 && tests.isStated(name) { // it has been seen to reach the bug
			why = ""
		}
		for _, used := range s.Uses {
			if _, undefined := m.Missing[used]; undefined && !m.Braces {
				why = fmt.Sprintf("uses `%s`, which is never defined", used)
			}
		}
		for _, f := range m.Faults {
			if f.Line < s.Start || f.Line > s.End {
				continue
			}
			if inTest[f] = true; f.Rule == syntax.Assertion {
				asserted++
			} else if testFaults[f.Rule] != "" && (f.Rule != syntax.NoAssertion || !tests.isStated(name)) { // a crash fails it
				why = testFaults[f.Rule]
			}
		}
		switch {
		case why != "":
			objection, drop = fmt.Sprintf("`%s` %s", s.Name, why), append(drop, name)
		case slices.Contains(drop, name):
		case tests.isStated(name):
			tests.Examples, assertions = tests.Examples+1, assertions+minAssertions
		default:
			tests.Generated, assertions = tests.Generated+1, assertions+asserted
			objection = "one assertion is too little proof"
		}
	}
	for _, f := range m.Faults {
		if !inTest[f] && (!scoped || scope.Start <= f.Line && f.Line <= scope.End) && (f.Rule == syntax.Skip || f.Rule == syntax.Exit) {
			return tests, refuse(TestWriter, assertLesson, "the test file %s", testFaults[f.Rule])
		}
	}
	if assertions < minAssertions && len(tests.User) == 0 {
		return tests, refuse(TestWriter, assertLesson, "%s", objection)
	}
	if tests.Examples+tests.Generated == 0 {
		tests.Written = language.Written{}
	} else if len(drop) > 0 {
		if m, err = t.parse(ctx, syntax.Source{File: tests.Path, Text: edit.Remove(m, drop)}); err != nil {
			return tests, err
		}
		tests.Files = maps.Clone(tests.Files)
		tests.Files[tests.Path] = t.Language.Complete(tests.Path, m, nil)
	}
	return tests, nil
}

// Scaffold returns the tests' files with a placeholder for each name that is
// still to be written, so that the tests can be collected and seen to fail one by one.
func (t *Team) Scaffold(ctx context.Context, b Brief, tests Tests) (map[string]string, error) {
	files := maps.Collect(maps.All(tests.Files))
	if len(b.Step.Symbols) == 0 || !b.Kind.HasRed() {
		return files, nil
	}
	sc, err := t.look(ctx, b.Step)
	if err != nil {
		return nil, err
	}
	subjects, err := t.subjects(ctx, sc)
	if err != nil {
		return nil, err
	}
	olds := map[string]*syntax.Module{}
	for i, s := range subjects {
		m, _, exists := sc.find(b.Step.Symbols[i])
		olds[s.File], files[s.File] = m, cmp.Or(files[s.File], m.Source)
		if stub := t.Language.Stub(s); !exists && !m.Binds(s.Name) && stub != "" { // an earlier step may have written it after all
			old, err := t.parse(ctx, syntax.Source{File: s.File, Text: files[s.File]})
			if err != nil {
				return nil, err
			}
			reply, err := t.parse(ctx, syntax.Source{File: s.File, Text: stub, Fragment: true})
			if err != nil {
				return nil, err
			}
			files[s.File] = edit.Merge(old, reply, edit.Options{Accept: func(string, bool) bool { return true }, Wanted: sc.underTest(), Owner: s.Top(), Methods: sc.methods()})
		}
	}
	return files, t.finish(ctx, sc, olds, files, true)
}

// Red is the proof that a step's tests fail for want of the work.
type Red struct {
	// Failing lists the tests that must turn green, and Passing those that must stay so.
	Failing, Passing []string
}

// All lists every test that must pass.
func (r Red) All() []string { return slices.Concat(r.Failing, r.Passing) }

// ownFaults are the exceptions that, raised in a test's own lines, show a broken test.
var ownFaults = []string{"NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "SyntaxError", "ReferenceError"}

// misuses reports whether an exception in a test's own lines shows that it calls existing code
// wrongly. A fix that passed such a test would bend the code to the model's idea of it.
func (b Brief) misuses(exception string) bool {
	return b.Kind == Fix && (exception == "AttributeError" || exception == "TypeError") && !strings.Contains(b.Task, exception)
}

// ProveRed judges a run of a step's tests before any change, and returns them
// without the broken ones. For a tests-only task it is the failing tests that
// go. It returns ErrNotRed or a *Failure where they prove nothing.
func (t *Team) ProveRed(ctx context.Context, b Brief, tests Tests, run testrun.Report, scaffolded bool) (Tests, Red, error) {
	if !run.Finished && (b.Kind != Fix || run.Exceeded == "") { // a bug may well be a hang
		return tests, Red{}, refuse(TestWriter, "Tests must finish quickly and leave the test runner alone.", "%s", Unfinished(run))
	}
	if tests.Whole {
		red, err := proveOpaqueRed(b, tests, run)
		return tests, red, err
	} else if len(run.Diagnostics) > 0 && !slices.ContainsFunc(run.IDs(func(c testrun.Case) bool { return c.Status != testrun.Errored }), tests.includes) {
		return t.judgeBuild(ctx, b, tests, run, scaffolded)
	}
	var (
		red       Red
		drop      []string
		objection *Failure
	)
	for _, id := range run.IDs(func(testrun.Case) bool { return true }) {
		c, name := run.Cases[id], testrun.Name(id)
		switch own := tests.isOwn(id); {
		case name == "" && c.Bad() && slices.Contains(tests.Paths(), id):
			return tests, Red{}, refuse(TestWriter, "Tests must load without errors.", "%s cannot be loaded: %s", id, clip(c.Message))
		case !tests.includes(id):
		case own && c.Status == testrun.Passed && slices.Contains(tests.Loose, Symbol{Name: name}.leaf()):
			drop = append(drop, name)
		case c.Status == testrun.Passed:
			red.Passing = append(red.Passing, id)
		case own && (c.Status == testrun.Errored || c.Status == testrun.Skipped || b.Kind == TestsOnly ||
			c.File == tests.Path && (slices.Contains(ownFaults, c.Error) || tests.IsGenerated(id) && b.misuses(c.Error))):
			drop = append(drop, name)
			objection = refuse(TestWriter, brokenLesson, "`%s` is broken: %s", name, clip(c.Message))
		case c.Bad():
			red.Failing = append(red.Failing, id)
		}
	}
	if len(drop) > 0 {
		dropped := func(id string) bool { return tests.isOwn(id) && slices.Contains(drop, testrun.Name(id)) }
		red.Failing, red.Passing = slices.DeleteFunc(red.Failing, dropped), slices.DeleteFunc(red.Passing, dropped)
		var err error
		tests, err = t.ReviewTests(ctx, b, tests, drop...)
		if _, refused := errors.AsType[*Failure](err); refused && objection != nil {
			return tests, red, objection
		} else if refused {
			return tests, red, ErrNotRed
		} else if err != nil {
			return tests, red, err
		}
	}
	switch {
	case len(red.All()) == 0:
		return tests, red, refuse(TestWriter, assertLesson, "the test runner collected none of the tests")
	case len(red.Failing) == 0 && b.Kind != TestsOnly:
		return tests, red, ErrNotRed
	}
	return tests, red, nil
}

// Unfinished says how a run ended early.
func Unfinished(run testrun.Report) string {
	where := ""
	if ids := run.IDs(func(c testrun.Case) bool { return c.Status == testrun.Unfinished }); len(ids) > 0 {
		where = " in `" + testrun.Name(ids[0]) + "`"
	}
	if run.Exceeded != "" {
		return fmt.Sprintf("the tests ran into the %s limit%s", run.Exceeded, where)
	}
	return fmt.Sprintf("the test runner ended early%s, with status %d", where, run.ExitCode)
}
