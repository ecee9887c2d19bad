package python

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"nightjar/agent/example"
	"nightjar/agent/repomap"
	"nightjar/agent/syntax"
)

var speaksOfPrinting = regexp.MustCompile(`(?i)\bprint(?:s|ed|ing)?\s`)

// addDoctest makes tests of what a text's >>> prompts show beyond the plain calls that are known already.
// Inputs that build on one another become one test. It counts only if it fails at first, since it may show the bug itself.
func (f *testFile) addDoctest(ctx context.Context, text string, known []example.Example) error {
	if speaksOfPrinting.MatchString(text) { // an output may then be no result
		return nil
	}
	session := example.Doctest(text)
	var bodies []string
	for _, x := range session {
		if x.Value == "" {
			bodies = append(bodies, x.Source+"\n")
		} else if !slices.ContainsFunc(known, func(e example.Example) bool { return e.Call == x.Source }) {
			if strings.ContainsAny(example.Unbracketed(x.Source), " ,") {
				x.Source = "(" + x.Source + ")"
			}
			bodies = append(bodies, f.assertion(example.Example{Call: x.Source, Value: x.Value}))
		}
	}
	if slices.ContainsFunc(session, func(x example.Exchange) bool { return x.Value == "" }) {
		bodies = []string{strings.Join(bodies, "")}
	}
	modules, err := f.Parse(ctx, syntax.Fragments("", bodies...)...)
	for i, m := range modules {
		if m.Error == "" && f.standsAlone(m) && strings.Contains(bodies[i], "assert") && !slices.Contains(f.bodies, bodies[i]) {
			f.add(examplePrefix, bodies[i])
			f.written.Note(f.names[len(f.names)-1], example.Example{Loose: true})
		}
	}
	return err
}

// standsAlone reports whether code uses the step's subjects, and beside them only the standard library.
func (f *testFile) standsAlone(m *syntax.Module) bool {
	subjects := f.request.UnderTest()
	for name, line := range m.Missing {
		if line == "" && name != "self" && name != repomap.ModuleOf(f.request.Subjects[0].File) && !slices.Contains(subjects, name) {
			return false
		}
	}
	return slices.ContainsFunc(m.Statements, func(s syntax.Statement) bool { return s.UsesAny([]string{f.request.Subjects[0].Leaf()}) })
}
