package python

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"nightjar/agent/edit"
	"nightjar/agent/example"
	"nightjar/agent/language"
	"nightjar/agent/repomap"
	"nightjar/agent/syntax"
)

// Tests made from examples have names that start so.
const (
	examplePrefix = "test_example_"
	loosePrefix   = "test_example_reported_"
)

// testFile assembles a test module in the project's framework.
type testFile struct {
	python
	request  language.TestRequest
	written  language.Written
	unittest bool
	subject  string
	// bodies are tests given as a name and unindented statements.
	names, bodies []string
	// whole are definitions taken as they are.
	whole []string
	// imports are the model's, and certain those that have been seen to work.
	imports, certain []syntax.Import
	// settled lists the calls whose results the task states firmly.
	settled []string
}

func (f *testFile) add(prefix, body string) {
	n := 1
	for slices.Contains(f.names, fmt.Sprint(prefix, n)) {
		n++
	}
	f.names, f.bodies = append(f.names, fmt.Sprint(prefix, n)), append(f.bodies, body)
}

func (f *testFile) assertion(e example.Example) (body string) {
	switch {
	case e.Runs:
		body = e.Call + "  # must not raise\n"
	case e.Raises != "" && f.unittest:
		body = fmt.Sprintf("with self.assertRaises(%s):\n    %s\n", e.Raises, e.Call)
	case e.Raises != "":
		body = fmt.Sprintf("with pytest.raises(%s):\n    %s\n", e.Raises, e.Call)
	case example.IsDecimal(e.Value) && f.unittest:
		body = fmt.Sprintf("self.assertAlmostEqual(%s, %s)\n", e.Call, e.Value)
	case example.IsDecimal(e.Value):
		body = fmt.Sprintf("assert %s == pytest.approx(%s)\n", e.Call, e.Value)
	case f.unittest:
		body = fmt.Sprintf("self.assertEqual(%s, %s)\n", e.Call, e.Value)
	case e.Value == "None" || e.Value == "True" || e.Value == "False":
		body = fmt.Sprintf("assert %s is %s\n", e.Call, e.Value)
	default:
		body = fmt.Sprintf("assert %s == %s\n", e.Call, e.Value)
	}
	return e.Setup + body
}

func (f *testFile) addExample(e example.Example) {
	if body := f.assertion(e); e.Loose {
		f.add(loosePrefix, body)
	} else {
		f.add(examplePrefix, body)
		f.settled = append(f.settled, e.Call)
	}
	f.written.Note(f.names[len(f.names)-1], e)
}

// maxGenerated bounds the loose asserts taken from one answer: each is another chance to be wrong.
const maxGenerated = 4

// addGenerated takes the tests of a model's answer. It leaves out whatever
// defines or imports the code under test, which must come from the project.
func (f *testFile) addGenerated(reply *syntax.Module, underTest []string, isForeign func(syntax.Import) bool) {
	var setup, asserts []string
	var script string
	hasTests, seen := false, map[string]int{}
	for range reply.Tests() {
		hasTests = true
	}
	for _, s := range reply.Statements {
		code := reply.Code(s)
		switch {
		case slices.Contains(underTest, s.Name) || s.Kind == syntax.MainGuard || s.Kind == syntax.Docstring:
		case s.Kind == syntax.Imports:
			for _, i := range s.Imports {
				if !slices.Contains(underTest, i.Binds()) && !isForeign(i) {
					f.imports = append(f.imports, i)
				}
			}
		case s.Kind == syntax.Function && f.unittest && strings.HasPrefix(s.Name, "test") && len(s.Params) == 0 && s.Body > s.Line:
			f.add(s.Name+"_", edit.Reindent(reply.Text(s.Body, s.End), ""))
		case s.Kind == syntax.Function && strings.HasPrefix(s.Name, "test"):
			// A repeated name would hide the earlier test, and an example's would borrow its rank.
			name := strings.Replace(s.Name, examplePrefix, "test_case_", 1)
			if seen[name]++; seen[name] > 1 {
				name = fmt.Sprintf("%s_%d", name, seen[name])
			}
			f.whole = append(f.whole, strings.Replace(code, "def "+s.Name, "def "+name, 1))
		case s.IsDefinition() || hasTests && s.Kind == syntax.Assign:
			f.whole = append(f.whole, code)
		case hasTests || s.Kind == syntax.Other && slices.Contains(s.Uses, "print"):
		case s.Kind == syntax.Assert && !slices.Contains(asserts, code) && !f.repeatsExample(code):
			asserts, script = append(asserts, code), script+code
		case s.Kind != syntax.Assert:
			setup, script = append(setup, code), script+code
		}
	}
	prefix := "test_" + strings.ToLower(f.subject) + "_"
	if len(setup) > 0 {
		f.add(prefix, script)
		return
	}
	for _, code := range asserts[:min(len(asserts), maxGenerated)] {
		f.add(prefix, code)
	}
}

// repeatsExample reports whether an assertion is about a call that an example has settled.
func (f *testFile) repeatsExample(code string) bool {
	plain := strings.NewReplacer(" ", "", `"`, "'")
	return slices.ContainsFunc(f.settled, func(call string) bool { return strings.Contains(plain.Replace(code), plain.Replace(call)) })
}

func (f *testFile) source() string {
	var parts []string
	for i, name := range f.names {
		if f.unittest {
			parts = append(parts, fmt.Sprintf("    def %s(self):\n%s", name, edit.Reindent(f.bodies[i], "        ")))
		} else {
			parts = append(parts, fmt.Sprintf("def %s():\n%s", name, edit.Reindent(f.bodies[i], "    ")))
		}
	}
	if f.unittest && len(parts) > 0 {
		parts = []string{fmt.Sprintf("class %sCases(unittest.TestCase):\n%s", language.Pascal(f.subject), strings.Join(parts, "\n"))}
	}
	return strings.Join(append(parts, f.whole...), "\n\n")
}

// newTestPath returns an unused path beside the project's tests. Where there
// are none yet it also returns the package file that lets a bare `pytest` or
// `python -m unittest` import the project.
func newTestPath(repo *repomap.Map, s language.Subject) (file, packageFile string) {
	dir := repo.TestDir()
	if dir == "" {
		if dir = "tests"; !repo.Has("tests/__init__.py") {
			packageFile = "tests/__init__.py"
		}
	}
	module := path.Base(strings.ReplaceAll(repomap.ModuleOf(s.File), ".", "/"))
	stem := path.Join(dir, "test_"+module)
	if name := strings.ToLower(strings.Trim(s.Leaf(), "_")); name != module {
		stem += "_" + name
	}
	file = stem + ".py"
	for n := 2; repo.Has(file); n++ {
		file = fmt.Sprintf("%s_%d.py", stem, n)
	}
	return file, packageFile
}
