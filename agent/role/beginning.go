package role

import (
	"cmp"
	"context"
	"strings"

	"nightjar/agent/edit"
	"nightjar/agent/example"
	"nightjar/agent/language"
	"nightjar/agent/syntax"
)

// beginning is the code that the answer must start with. It fixes the name and
// saves writing the signature again; every other retry is left free, in case
// the change belongs elsewhere.
func (t *Team) beginning(b Brief, sc scene) string {
	s, traits := b.Step.Symbols[0], t.Language.Traits()
	m, statement, exists := sc.find(s)
	subject, start := language.Subject{Name: s.Name}, t.opening(s)
	switch {
	case b.Kind == Docs && traits.DocStart != "":
		return subject.Fill(traits.DocStart)
	case s.Signature != "" && !exists && b.Attempt%3 != 2:
		return s.Signature + " {\n"
	case b.Attempt%2 == 1 && !statement.Stub || b.Step.Script || len(b.Step.Symbols) > 1 || exists && m.Braces && (statement.Kind != syntax.Function || len(m.FindAll(s.Name)) > 1):
		return ""
	case s.Class || statement.Kind == syntax.Class:
		return subject.Fill(traits.Class)
	case exists && b.Kind != Docs && (statement.Stub || b.Kind == Fix) && opening(m, statement) != "":
		if !statement.Stub {
			statement.Doc = 0 // it is shown, and stays
		}
		start = edit.Reindent(briefOpening(m, statement), "")
	case exists:
		start = cmp.Or(statement.Lead, start)
		if !m.Braces && statement.Start < statement.Line { // a decorator decides the first parameter
			start = edit.Reindent(m.Text(statement.Start, statement.Line-1), "") + start
		}
	case s.Params != "" && !s.isMethod() && !traits.Compiled:
		start = strings.TrimSuffix(start, "(") + s.Params
	}
	if s.isMethod() && traits.Enclosure != "" && statement.Name != s.Name {
		return subject.Fill(traits.Enclosure) + edit.Reindent(start, "    ")
	}
	return start
}

// withEarlierDoc extends a beginning with the docstring of the last attempt, which each sample would otherwise write again.
func (t *Team) withEarlierDoc(ctx context.Context, b Brief, start, previous string) (string, error) {
	if start == "" || previous == "" || !b.Kind.HasRed() || !strings.HasPrefix(previous, start) {
		return start, nil
	}
	m, err := t.parse(ctx, syntax.Source{File: b.Step.File, Text: previous, Fragment: true})
	if err != nil {
		return "", err
	}
	if f, ok := m.Find(b.Step.Symbols[0].Name); ok && !m.Braces && f.DocEnd > 0 && strings.HasPrefix(opening(m, f), start) {
		return opening(m, f), nil
	}
	return start, nil
}

// longestRewrite bounds the lines of a function that may be written afresh.
const longestRewrite = 30

// specification returns the opening of a function to fix, in the attempts that
// are to write it afresh, since a model that sees a bug tends to copy it. The
// function must be short, and documented with an example.
func (sc scene) specification(b Brief) string {
	s := b.Step.Symbols[0]
	m, f, exists := sc.find(s)
	if b.Kind != Fix || b.Attempt < 2 || b.Attempt%4 == 0 || len(b.Step.Symbols) > 1 || s.isMethod() || b.Step.Guessed ||
		!exists || f.Stub || f.Kind != syntax.Function || m.HasManual(f) || f.End-max(f.Body, f.DocEnd) > longestRewrite {
		return ""
	}
	if text := opening(m, f); len(example.Find(example.WithCalls(text, s.Name), []string{s.Name})) > 0 {
		return text
	}
	return ""
}
