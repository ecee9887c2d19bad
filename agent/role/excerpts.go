package role

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"nightjar/agent/example"
	"nightjar/agent/repomap"
	"nightjar/agent/syntax"
)

// optionalChars bounds the code that a small window shows beyond what a step must change.
// Reading is only a few times faster than writing on a CPU.
const optionalChars = 2400

// excerpt is code for a prompt.
type excerpt struct {
	File, Code string
	optional   bool
	// name is the top-level definition that it shows.
	name string
}

// scene is the code around a step, as it is checked out.
type scene struct {
	step    Step
	repo    *repomap.Map
	modules map[string]*syntax.Module
	// constructor is the name of the method that makes an object.
	constructor string
	// budget bounds the optional code, in bytes.
	budget int
	// documenting reports that documentation is the work, and so is shown however long it is.
	documenting bool
}

func (t *Team) look(ctx context.Context, step Step) (scene, error) {
	repo, err := t.ownMap(ctx)
	if err != nil {
		return scene{}, err
	}
	sc := scene{step: step, repo: repo, constructor: t.Language.Traits().Constructor, budget: min(max(optionalChars, t.Model.Window()/2), 10*optionalChars)}
	if sc.modules, err = t.parseFiles(ctx, step.files()...); err != nil {
		return scene{}, err
	}
	if m := sc.modules[step.File]; m != nil && m.Unreadable() {
		return scene{}, &Failure{Hopeless: true, Reason: step.File + " is not valid " + t.Language.Traits().Name + " to begin with: " + syntaxError(m)}
	}
	// What the symbols use from other files of the project is context too.
	var imported []string
	for _, s := range sc.used() {
		if sc.modules[s.File] == nil {
			imported = append(imported, s.File)
		}
	}
	more, err := t.parseFiles(ctx, imported...)
	maps.Copy(sc.modules, more)
	return sc, err
}

func (sc scene) find(s Symbol) (*syntax.Module, syntax.Statement, bool) {
	m := sc.modules[s.File]
	if m == nil {
		return nil, syntax.Statement{}, false
	}
	statement, ok := m.Find(s.Name)
	return m, statement, ok
}

// Used lists the project's functions that a step's symbols call.
func (t *Team) Used(ctx context.Context, step Step) ([]Symbol, error) {
	sc, err := t.look(ctx, step)
	return slices.DeleteFunc(sc.used(), func(s Symbol) bool {
		_, found, _ := sc.find(s)
		return found.Kind != syntax.Function
	}), err
}

// used lists the project's definitions and constants that the step's existing symbols read.
func (sc scene) used() []Symbol {
	var used []Symbol
	for _, s := range sc.step.Symbols {
		m, statement, _ := sc.find(s)
		for _, name := range statement.Uses {
			if _, ok := m.Find(name); ok {
				used = append(used, Symbol{File: s.File, Name: name})
			} else if _, ok := m.Find(s.top() + "." + name); ok {
				used = append(used, Symbol{File: s.File, Name: s.top() + "." + name})
			} else if found := sc.repo.Lookup(name); (m.Binds(name) || slices.Contains(m.Free, name)) && len(found) > 0 && found[0].Name == name {
				used = append(used, symbolOf(found[0]))
			}
		}
	}
	return used
}

// sources shows the step's symbols whole, and as much as fits of what they
// use and the task mentions. Stubs are left out: a weak model copies them.
func (sc scene) sources() []excerpt {
	var (
		shown    []Symbol
		excerpts []excerpt
		budget   = sc.budget
	)
	show := func(s Symbol, optional bool) {
		m, statement, ok := sc.find(s)
		if !ok || statement.Stub || slices.ContainsFunc(shown, func(o Symbol) bool { return o.File == s.File && (o.Name == s.Name || o.Name == s.top()) }) {
			return
		}
		code := whole(m, s.Name)
		if m.HasManual(statement) && !sc.documenting {
			code = skeleton(m, statement) + m.Text(statement.DocEnd+1, statement.End)
		}
		// One long guess must not crowd out the others.
		if optional && (len(code) > budget || len(code) > sc.budget/3 && slices.ContainsFunc(sc.step.Related, s.Is)) {
			code = skeleton(m, statement)
		} else {
			shown = append(shown, s)
		}
		if s.isMethod() {
			code = enclose(m, s.top(), statement, code)
		}
		if optional && (len(code) > budget || slices.ContainsFunc(excerpts, func(e excerpt) bool { return e.File == s.File && e.Code == code })) {
			return
		} else if optional {
			budget -= len(code)
		}
		excerpts = append(excerpts, excerpt{File: s.File, Code: code, optional: optional, name: s.top()})
	}
	for _, s := range sc.step.Symbols {
		show(s, false)
	}
	for _, s := range sc.step.Context {
		show(s, !slices.Contains(sc.step.Remove, s.Name))
	}
	for _, s := range sc.step.Symbols {
		show(Symbol{File: s.File, Name: s.top() + "." + cmp.Or(sc.constructor, s.top())}, true)
		if m, _, _ := sc.find(s); s.isMethod() && m != nil && m.Braces {
			if fields := fieldsOf(m, s.top()); fields != "" && len(fields) <= budget {
				excerpts = append(excerpts, excerpt{File: s.File, Code: fields, optional: true, name: s.top()})
			}
		}
	}
	best := sc.step.Related[:min(len(sc.step.Related), 4)]
	for _, s := range slices.Concat(best, sc.used(), sc.step.Related[len(best):]) {
		show(s, true)
	}
	return excerpts
}

// interfaces shows how the step's symbols are called, and not how they work,
// so that tests follow the task rather than the code.
func (sc scene) interfaces() []excerpt {
	var excerpts []excerpt
	for _, s := range sc.step.Symbols {
		m, statement, exists := sc.find(s)
		var code string
		for _, top := range m.FindAll(s.top()) {
			code += skeleton(m, top)
		}
		if exists && statement.Name == s.Name && s.isMethod() { // it stands apart from its type
			code += skeleton(m, statement)
		} else if !exists && s.Signature != "" {
			code += s.Signature + "\n"
		}
		if code = withoutExamples(code, s.leaf()); code != "" {
			excerpts = append(excerpts, excerpt{File: s.File, Code: code, optional: len(code) > optionalChars})
		}
	}
	return excerpts
}

// withoutExamples drops a docstring's examples: they are tests already, and a model would only copy them.
func withoutExamples(code, name string) string {
	var kept strings.Builder
	prompted := false
	for line := range strings.Lines(code) {
		text := strings.TrimSpace(line)
		isResult := prompted && example.LiteralAt(text) == text
		prompted = strings.HasPrefix(text, ">>>")
		if strings.Contains(text, `"""`) || !prompted && !isResult && len(example.Find(text, []string{name})) == 0 {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// opening returns a definition up to the end of its docstring.
func opening(m *syntax.Module, s syntax.Statement) string {
	if s.Body <= s.Line {
		return ""
	}
	if s.DocEnd > 0 {
		return m.Text(s.Start, s.DocEnd)
	} else if m.Braces {
		return strings.TrimRight(m.Text(cmp.Or(s.Doc, s.Start), s.Body-1), "\n") + "\n"
	}
	last := s.Body - 1
	for last > s.Line && strings.HasPrefix(strings.TrimSpace(m.Text(last, last))+"#", "#") {
		last--
	}
	return m.Text(s.Start, last)
}

// briefOpening returns a definition's opening, without a docstring that is a whole manual.
func briefOpening(m *syntax.Module, s syntax.Statement) string {
	if m.HasManual(s) {
		s.DocEnd = 0
	}
	return opening(m, s)
}

// skeleton returns a definition's opening, and for a class its fields and its methods' signatures.
func skeleton(m *syntax.Module, s syntax.Statement) string {
	code := briefOpening(m, s)
	if code == "" {
		return m.Code(s)
	}
	for _, member := range s.Children {
		if member.Kind == syntax.Assign {
			code += m.Code(member)
		} else if member.Kind == syntax.Function && (member.Name[0] != '_' || member.Name == "__init__") && !strings.Contains(member.Modifiers, "private") {
			member.DocEnd, member.Doc = 0, 0
			if code += strings.Replace(opening(m, member), " {\n", "\n", 1); m.Braces && member.Body <= member.Line {
				code += m.Code(member)
			}
		}
	}
	if m.Braces && s.Kind == syntax.Function {
		return strings.TrimSuffix(code, " {\n") + "\n"
	} else if m.Braces {
		return code + "}\n"
	}
	return code
}

// whole returns a definition with its documentation, and with its overloads or other parts.
func whole(m *syntax.Module, name string) string {
	all := m.FindAll(name)
	if !m.Braces {
		all = all[len(all)-1:]
	}
	var code strings.Builder
	for _, s := range all {
		code.WriteString(m.Text(cmp.Or(s.Doc, s.Start), s.End))
	}
	return code.String()
}

// enclose puts the code of a method in the class that holds it, if one does.
func enclose(m *syntax.Module, class string, method syntax.Statement, code string) string {
	for _, s := range m.FindAll(class) {
		if s.Start <= method.Start && method.End <= s.End && m.Braces {
			return m.Text(s.Line, max(s.Line, s.Body-1)) + code + "}\n"
		} else if !m.Braces {
			return "class " + class + ":\n" + code
		}
	}
	return code
}

// fieldsOf returns the declarations of a type's data.
func fieldsOf(m *syntax.Module, class string) string {
	var code strings.Builder
	for _, s := range m.FindAll(class) {
		s.Children = slices.DeleteFunc(slices.Clone(s.Children), func(c syntax.Statement) bool { return c.Kind != syntax.Assign })
		if s.Doc = 0; s.Body == 0 || len(s.Children) > 0 || strings.Contains(m.Text(s.Line, s.Line), "(") {
			code.WriteString(skeleton(m, s))
		}
	}
	return code.String()
}
