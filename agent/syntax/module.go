package syntax

import (
	"iter"
	"slices"
	"strings"
)

// BOM is the mark that some editors put at the start of a file.
const BOM = "\uFEFF"

// Module is the outline of one source.
type Module struct {
	Source    string `json:"-"`
	Error     string `json:"error"`
	ErrorLine int    `json:"error_line"`
	// Errors counts the places that the parser could not read. The rest may still be outlined.
	Errors int
	// Braces reports that blocks close with a brace, and documentation precedes a definition.
	Braces bool
	// Detached reports that methods stand outside their types, under dotted names.
	Detached bool

	Statements []Statement `json:"statements"`
	Faults     []Fault     `json:"faults"`
	// Missing maps each name that is used but never bound to the import of the
	// standard library that would supply it, or to "".
	Missing map[string]string `json:"missing"`
	// Free lists names that the source seems not to bind, where that is no proof of a fault.
	Free    []string
	Answers []Answer `json:"answers"`

	lines []string
}

// Kind sorts statements.
type Kind string

// The kinds of statement. A Class is any named type or group. A MainGuard ends
// its file and runs or exports it; a Docstring or a Header begins it.
const (
	Function  Kind = "function"
	Class     Kind = "class"
	Assign    Kind = "assign"
	Imports   Kind = "import"
	Assert    Kind = "assert"
	MainGuard Kind = "main"
	Docstring Kind = "string"
	Header    Kind = "header"
	Other     Kind = "other"
)

// Statement is a statement of a module or of a class. Lines count from 1.
type Statement struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Start and End are the first line, decorators included, and the last.
	Start int `json:"start"`
	End   int `json:"end"`
	// For a definition: the line of its keyword, the first of its body, and the
	// last of its docstring or 0.
	Line   int `json:"line"`
	Body   int `json:"body"`
	DocEnd int `json:"doc_end"`
	// Digest hashes the code apart from layout, comments and docstrings; Docs hashes the docstrings.
	Digest uint32 `json:"digest"`
	Docs   uint32 `json:"docs"`
	// Size counts the statements within, itself included.
	Size int `json:"size"`
	// Uses lists the names and attributes that it reads.
	Uses     []string    `json:"uses"`
	Imports  []Import    `json:"imports"`
	Params   []string    `json:"params"`
	Stub     bool        `json:"stub"`
	Children []Statement `json:"children"`

	// Doc is the first line of the comments right above it, or 0, and Last the last line of its body.
	Doc, Last int
	// Variant tells apart statements of one name, such as overloads or a getter and a setter.
	Variant string
	// Modifiers are the words, such as "export ", before its keyword, and Lead its text up to the parameters.
	Modifiers, Lead string
	// Annex opens the block in which a type keeps its methods, if that is a separate one.
	Annex string
	// Types are the types of its parameters, and Result that of its result, where they are written.
	Types  []string
	Result string
	// Test marks a test or a group of tests, and Member a function that needs a class around it.
	Test, Member bool
}

// IsDefinition reports whether s is a function or a class.
func (s Statement) IsDefinition() bool { return s.Kind == Function || s.Kind == Class }

// UsesAny reports whether s reads one of the names.
func (s Statement) UsesAny(names []string) bool {
	return slices.ContainsFunc(s.Uses, func(name string) bool { return slices.Contains(names, name) })
}

// Import is one imported module, or one name from a module.
type Import struct {
	Module string `json:"module"`
	Name   string `json:"name"`
	Alias  string `json:"alias"`
	// Text is a statement that imports just this, where that is not Python's.
	Text string
}

// Binds returns the name that the import defines.
func (i Import) Binds() string {
	switch {
	case i.Alias != "":
		return i.Alias
	case i.Name != "":
		return i.Name
	}
	top, _, _ := strings.Cut(i.Module, ".")
	return top
}

// String spells the import as a statement.
func (i Import) String() string {
	if i.Text != "" {
		return i.Text
	}
	s := "import " + i.Module
	if i.Name != "" {
		s = "from " + i.Module + " import " + i.Name
	}
	if i.Alias != "" {
		s += " as " + i.Alias
	}
	return s
}

// Rule names a check.
type Rule string

// The checks. Assertion is no fault: it marks each assertion of a test.
const (
	Stub              Rule = "stub"
	Elided            Rule = "elided"
	Exit              Rule = "exit"
	Skip              Rule = "skip"
	TouchesRunner     Rule = "runner"
	AlwaysEqual       Rule = "always-equal"
	NoAssertion       Rule = "no-assertion"
	ConstantAssertion Rule = "constant"
	Assertion         Rule = "assertion"
)

// Fault is a place where a check applies.
type Fault struct {
	Rule   Rule   `json:"rule"`
	Line   int    `json:"line"`
	Detail string `json:"detail"`
}

// Answer pairs literal inputs with a literal result, either in a test's
// assertion or in a branch that returns it.
type Answer struct {
	Inputs   []string `json:"inputs"`
	Output   string   `json:"output"`
	Asserted bool     `json:"asserted"`
	// Among is the size of the table or match statement that gives it, if any.
	Among int `json:"among"`
	// Line is where it is asserted, if that is known.
	Line int
}

// SetSource gives the module its text.
func (m *Module) SetSource(source string) { m.Source, m.lines = source, splitLines(source) }

// Unreadable reports whether errors left the module without an outline.
func (m *Module) Unreadable() bool { return m.Error != "" && len(m.Statements) == 0 }

// Lines returns the source's lines with their endings, without a BOM.
func (m *Module) Lines() []string { return m.lines }

// Text returns lines first to last, with LF endings.
func (m *Module) Text(first, last int) string {
	var b strings.Builder
	for _, line := range m.lines[min(max(first-1, 0), len(m.lines)):min(max(last, first-1, 0), len(m.lines))] {
		b.WriteString(strings.TrimRight(line, "\r\n") + "\n")
	}
	return b.String()
}

// Code returns a statement's lines.
func (m *Module) Code(s Statement) string { return m.Text(s.Start, s.End) }

// Named yields the named statements of the module and of its classes, by
// their dotted names.
func (m *Module) Named() iter.Seq2[string, Statement] {
	return func(yield func(string, Statement) bool) { named(m.Statements, "", yield) }
}

func named(statements []Statement, prefix string, yield func(string, Statement) bool) bool {
	for _, s := range statements {
		if s.Name != "" && (!yield(prefix+s.Name, s) || !named(s.Children, prefix+s.Name+".", yield)) {
			return false
		}
	}
	return true
}

// Find returns the statement with a dotted name. Of several, the last is the one in force.
func (m *Module) Find(name string) (found Statement, ok bool) {
	for dotted, s := range m.Named() {
		if dotted == name {
			found, ok = s, true
		}
	}
	return found, ok
}

// FindAll returns every statement with a dotted name.
func (m *Module) FindAll(name string) []Statement {
	var found []Statement
	for dotted, s := range m.Named() {
		if dotted == name {
			found = append(found, s)
		}
	}
	return found
}

// Tests yields the module's tests by their dotted names.
func (m *Module) Tests() iter.Seq2[string, Statement] {
	return func(yield func(string, Statement) bool) {
		for name, s := range m.Named() {
			if s.Kind == Function && s.Test && !yield(name, s) {
				return
			}
		}
	}
}

// Imports lists what the module's import statements bring in.
func (m *Module) Imports() []Import {
	var imports []Import
	for _, s := range m.Statements {
		if s.Kind == Imports {
			imports = append(imports, s.Imports...)
		}
	}
	return imports
}

// Binds reports whether the module's top level defines or imports a name.
func (m *Module) Binds(name string) bool {
	return slices.ContainsFunc(m.Statements, func(s Statement) bool {
		return s.Name == name || !s.IsDefinition() && slices.ContainsFunc(s.Imports, func(i Import) bool { return i.Binds() == name })
	})
}

// splitLines splits where Python does: after LF, CRLF or a lone CR.
func splitLines(source string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(source, BOM)) {
		for {
			cr := strings.IndexByte(line, '\r')
			if cr < 0 || cr == len(line)-1 || line[cr+1] == '\n' {
				break
			}
			lines, line = append(lines, line[:cr+1]), line[cr+1:]
		}
		lines = append(lines, line)
	}
	return lines
}

// HasManual reports whether a function has a docstring so long that a model is neither shown it nor may replace it, but in a docs task.
func (m *Module) HasManual(s Statement) bool {
	const longest = 3000
	return s.Kind == Function && !s.Stub && s.DocEnd > 0 && s.Body > s.Line && len(m.Text(s.Body, s.DocEnd)) > longest
}
