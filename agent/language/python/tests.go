package python

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"nightjar/agent/example"
	"nightjar/agent/language"
	"nightjar/agent/repomap"
	"nightjar/agent/syntax"
)

func (p python) NewTests(r language.TestRequest) (language.TestFile, error) {
	r.Framework = p.style(r.Repo, r.Framework)
	return &testFile{python: p, request: r, unittest: r.Framework == "unittest", subject: strings.Trim(r.Subjects[0].Leaf(), "_")}, nil
}

// style returns "unittest" for a project whose tests are all written for
// that, since its user may run them without pytest. It reads a few of them.
func (p python) style(repo *repomap.Map, runner string) string {
	style, tests := runner, repo.Tests()
	for _, file := range tests[:min(len(tests), 8)] {
		if source := p.Text(file); !strings.Contains(source, "TestCase") || strings.Contains(source, "pytest") {
			return runner
		}
		style = "unittest"
	}
	return style
}

// AddExamples takes those that are valid Python.
func (f *testFile) AddExamples(ctx context.Context, text string) (int, error) {
	if err := f.addSymptoms(ctx); err != nil {
		return 0, err
	}
	var tops, leaves, sources []string
	for _, s := range f.request.Subjects {
		tops, leaves = append(tops, s.Top()), append(leaves, s.Leaf())
	}
	found := example.Find(text, tops)
	if f.request.Sole {
		found = append(found, example.Composed(text, tops)...)
	}
	found = slices.DeleteFunc(found, func(e example.Example) bool { return e.Value+e.Raises == "" || f.isSymptom(e) })
	for i, e := range found {
		found[i].Call, found[i].Value = example.Capitalised(e.Call), example.Capitalised(e.Value)
		sources = append(sources, e.Call+"\n"+e.Value+e.Raises)
	}
	modules, err := f.Parse(ctx, syntax.Fragments("", sources...)...)
	for i, m := range modules {
		if m.Error == "" && m.Statements[0].UsesAny(leaves) && f.canImport(m, found[i].Raises) {
			f.addExample(found[i])
		}
	}
	if err == nil {
		err = f.addDoctest(ctx, text, found)
	}
	return len(f.names), err
}

// addSymptoms makes a test of each, and moves the imports of its set-up to the top of the file.
func (f *testFile) addSymptoms(ctx context.Context) error {
	var setups []string
	for _, e := range f.request.Symptoms {
		setups = append(setups, e.Setup)
	}
	modules, err := f.Parse(ctx, syntax.Fragments("", setups...)...)
	for i, m := range modules {
		e := f.request.Symptoms[i]
		e.Setup = ""
		for _, s := range m.Statements {
			if s.Kind == syntax.Imports {
				f.certain = append(f.certain, s.Imports...)
			} else {
				e.Setup += m.Code(s)
			}
		}
		f.addExample(e)
	}
	return err
}

func (f *testFile) isSymptom(e example.Example) bool {
	return slices.ContainsFunc(f.request.Symptoms, func(s example.Example) bool { return s.Call == e.Call })
}

// canImport reports whether each name that code uses, but for one, has a known home.
func (f *testFile) canImport(m *syntax.Module, except string) bool {
	for name, line := range m.Missing {
		if _, local := f.request.Home(name); line == "" && !local && name != except && name != repomap.ModuleOf(f.request.Subjects[0].File) {
			return false
		}
	}
	return true
}

// Prompt asks for bare asserts where a plain function allows, since they are the shortest.
func (f *testFile) Prompt(short bool) language.Prompt {
	s := f.request.Subjects[0]
	if short && !s.Class && !s.IsMethod() {
		return language.Prompt{Wanted: "assert statements", Opening: "assert " + s.Name + "(", Stops: []string{"\n\n\n", "\ndef "}, MaxTokens: 160}
	}
	p := language.Prompt{Wanted: "short " + f.request.Framework + " tests", Opening: "def test_", Stops: []string{"\nif __name__"}, MaxTokens: 400}
	if f.unittest {
		p.Opening = fmt.Sprintf("class Test%s(unittest.TestCase):\n    def test_", language.Pascal(s.Leaf()))
	}
	return p
}

var testStart = regexp.MustCompile(`(?m)^assert |^\s*def test`)

func (f *testFile) AddAnswer(ctx context.Context, code string, truncated bool) error {
	if starts := testStart.FindAllStringIndex(code, -1); truncated && len(starts) > 0 {
		code = code[:starts[len(starts)-1][0]] // the tests before the last one are whole
	}
	reply, err := language.ParseValid(ctx, f, "", code)
	if err != nil {
		return err
	}
	f.addGenerated(reply, f.request.UnderTest(), func(i syntax.Import) bool {
		_, local := f.request.Repo.FileOf(i.Module)
		top, _, _ := strings.Cut(i.Module, ".")
		return !local && !f.isStandard(top) && top != f.request.Framework
	})
	return nil
}

func (f *testFile) Write(ctx context.Context) (language.Written, error) {
	m, err := language.ParseValid(ctx, f, "", f.source())
	if err != nil {
		return language.Written{}, err
	}
	file, packageFile := newTestPath(f.request.Repo, f.request.Subjects[0])
	f.written.Path, f.written.Files = file, map[string]string{file: f.header(m) + "\n" + m.Source}
	if packageFile != "" {
		f.written.Files[packageFile] = ""
	}
	return f.written, nil
}

// header imports each name that the tests lack. The standard library, the test
// framework and the project each get a group, as import sorters want.
func (f *testFile) header(m *syntax.Module) string {
	var groups [3][]string
	for name, line := range m.Missing {
		group := 0
		if own := slices.IndexFunc(f.imports, func(i syntax.Import) bool { return i.Binds() == name }); own >= 0 {
			if line = f.imports[own].String(); !f.isStandard(f.imports[own].Module) {
				group = 2
			}
		}
		if d, ok := f.request.Home(name); ok {
			line, group = f.Import("", d), 2
		} else if name == repomap.ModuleOf(f.request.Subjects[0].File) {
			line, group = "import "+name, 2
		} else if strings.Contains(line+" ", " pytest ") {
			group = 1
		}
		if i := slices.IndexFunc(f.certain, func(i syntax.Import) bool { return i.Binds() == name }); i >= 0 {
			if line, group = f.certain[i].String(), 2; f.isStandard(f.certain[i].Module) {
				group = 0
			}
		}
		if line != "" {
			groups[group] = append(groups[group], line+"\n")
		}
	}
	var header strings.Builder
	for _, group := range groups {
		slices.SortFunc(group, func(a, b string) int { return cmp.Or(cmp.Compare(b[0], a[0]), cmp.Compare(a, b)) }) // import, then from
		if len(group) > 0 {
			header.WriteString(strings.Join(group, "") + "\n")
		}
	}
	return header.String()
}
