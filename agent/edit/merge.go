package edit

import (
	"cmp"
	"slices"
	"strings"

	"nightjar/agent/syntax"
)

// Options say which parts of a reply belong in a file.
type Options struct {
	// Accept reports whether a top-level name of the reply may be added to the
	// file, or replace the one that exists there.
	Accept func(name string, exists bool) bool
	// Rewrite, if set, reports whether an existing method may be replaced, given its dotted name.
	Rewrite func(method string) bool
	// Wanted lists names to take even if nothing in the reply uses them.
	Wanted []string
	// Owner is the class that takes a method given without its class.
	Owner string
	// Methods lists the methods of Owner that were asked for.
	Methods []string
	// DocsOnly takes only the comments above definitions, where documentation is written there.
	DocsOnly bool
	// Script keeps the reply's top-level calls and its __main__ block, which
	// are otherwise taken for examples of use.
	Script bool
}

// Merge returns old's source with the definitions of reply in place of those
// of the same name, and its new ones added. Classes merge member by member.
// What the reply leaves out stays, so nothing can be elided.
func Merge(old, reply *syntax.Module, opts Options) string {
	m := merger{old: old, reply: reply, Options: opts}
	var (
		added, methods, taken []syntax.Statement
		seen                  = map[string]bool{}
	)
	owner := m.owner()
	for _, s := range wanted(old, reply, opts) {
		if members := m.strayMembers(s); owner.Kind == syntax.Class && len(members) > 0 {
			methods, taken = append(methods, members...), append(taken, members...)
			continue
		}
		before, exists := m.counterpart(old.Statements, s)
		if top, _, _ := strings.Cut(s.Name, "."); top != "" && (seen[s.Name+s.Variant] || !opts.Accept(top, exists) ||
			exists && top != s.Name && !m.mayRewrite(s.Name)) {
			continue
		}
		seen[s.Name+s.Variant], taken = true, append(taken, s)
		if !exists {
			added = append(added, s)
		} else if m.replace(before, s) && len(added) > 0 {
			// What precedes a changed statement may be needed to define it.
			m.splices = append(m.splices, insertAfter(commentStart(old, before)-1, m.join(added)+gapOf(old)))
			added = nil
		}
	}
	if len(methods) > 0 && !seen[opts.Owner+owner.Variant] {
		m.mergeMembers(owner, methods)
	}
	imports := importSplices(old, neededImports(old, reply, taken))
	m.appendAll(added, len(imports) > 0)
	return apply(old, append(imports, m.splices...))
}

func (m *merger) mayRewrite(method string) bool { return m.Rewrite == nil || m.Rewrite(method) }

// isDemo reports whether a definition is a test, or a main function that only shows the rest in use.
func isDemo(in *syntax.Module, s syntax.Statement, opts Options) bool {
	return in.Braces && (s.Test || s.Name == "main" && !opts.Script && !slices.Contains(opts.Wanted, s.Name))
}

// wanted drops a reply's imports, tests and examples of use.
func wanted(old, reply *syntax.Module, opts Options) []syntax.Statement {
	demos := []string{"print"}
	var kept []syntax.Statement
	for _, s := range reply.Statements {
		keep := false
		switch s.Kind {
		case syntax.Function, syntax.Class:
			keep = !strings.HasPrefix(strings.ToLower(s.Name), "test") || slices.Contains(opts.Wanted, s.Name) || old.Binds(s.Name)
			keep, demos = keep && !isDemo(reply, s, opts), append(demos, s.Name)
		case syntax.Assign:
			keep = opts.Script || old.Binds(s.Name) || slices.Contains(opts.Wanted, s.Name) || isNeeded(reply, s.Name, 0)
			if !keep {
				demos = append(demos, s.Name)
			}
		case syntax.MainGuard:
			keep = opts.Script && !reply.Braces
		case syntax.Other:
			keep = (opts.Script || !s.UsesAny(demos) && !reply.Braces) &&
				!slices.ContainsFunc(old.Statements, func(o syntax.Statement) bool { return o.Digest == s.Digest })
		}
		if keep {
			kept = append(kept, s)
		}
	}
	return kept
}

// isNeeded reports whether a definition reads a variable, directly or through a few others.
func isNeeded(m *syntax.Module, name string, depth int) bool {
	return depth < 3 && slices.ContainsFunc(m.Statements, func(s syntax.Statement) bool {
		return slices.Contains(s.Uses, name) && (s.IsDefinition() || s.Kind == syntax.Assign && isNeeded(m, s.Name, depth+1))
	})
}

// neededImports returns the reply's imports that the taken code uses and the file lacks.
func neededImports(old, reply *syntax.Module, taken []syntax.Statement) []string {
	var have, need []string
	for _, i := range old.Imports() {
		have = append(have, i.String())
	}
	for _, s := range reply.Statements {
		for _, i := range s.Imports {
			name := i.Binds()
			used := i.Module == "__future__" || name == "*" && !reply.Braces ||
				slices.ContainsFunc(taken, func(t syntax.Statement) bool { return slices.Contains(t.Uses, name) })
			submodule := i.Name == "" && name != i.Module && i.Alias == ""
			_, defined := reply.Find(name)
			if s.Kind == syntax.Imports && used && !defined && !slices.Contains(have, i.String()) && (submodule || !old.Binds(name)) {
				need = append(need, i.String())
			}
		}
	}
	return need
}

type merger struct {
	old, reply *syntax.Module
	Options
	splices []splice
}

// counterpart finds the statement that s replaces. Of several, it prefers one that has a member of s.
func (m *merger) counterpart(among []syntax.Statement, s syntax.Statement) (found syntax.Statement, exists bool) {
	for _, o := range slices.Backward(among) {
		if s.Name == "" || o.Name != s.Name || o.Variant != s.Variant {
			continue
		}
		if slices.ContainsFunc(s.Children, func(c syntax.Statement) bool { _, shared := m.counterpart(o.Children, c); return shared }) {
			return o, true
		} else if !exists {
			found, exists = o, true
		}
	}
	return found, exists
}

// replace puts s in the place of before, and reports whether they differ.
func (m *merger) replace(before, s syntax.Statement) bool {
	if before.Test && m.old.Braces || before.Digest == s.Digest && (before.Docs == s.Docs || s.Kind == syntax.Function && s.DocEnd+s.Doc == 0) {
		return false
	}
	indent := indentOf(m.old.Code(before))
	// A remark of the model's does not replace documentation, but a new version of that does.
	revised := before.Doc > 0 && s.Kind == syntax.Function && before.Docs != s.Docs && s.Start-s.Doc >= before.Start-before.Doc &&
		slices.Equal(firstWords(m.old.Text(before.Doc, before.Start-1)), firstWords(m.reply.Text(s.Doc, s.Start-1)))
	if s.Doc > 0 && (m.DocsOnly || revised) {
		m.splices = append(m.splices, splice{cmp.Or(before.Doc, before.Start), before.Start - 1, Reindent(m.reply.Text(s.Doc, s.Start-1), indent)})
	}
	if before.Kind == syntax.Class && s.Kind == syntax.Class && before.Body > before.Line && (s.Body > s.Line || len(s.Children) > 0 && s.Children[0].Start > s.Line) {
		m.mergeHead(before, s, indent)
		m.mergeMembers(before, s.Children)
		return true
	}
	if m.old.Braces && (m.DocsOnly || before.Digest == s.Digest) {
		return false
	}
	code := m.reply.Code(s)
	if line := m.reply.Text(s.Line, s.Line); s.Modifiers == "" && before.Modifiers != "" {
		code = strings.Replace(code, line, indentOf(line)+before.Modifiers+strings.TrimLeft(line, " \t"), 1)
	}
	if before.IsDefinition() && s.Kind == before.Kind && s.Start == s.Line {
		before.Start = before.Line // its decorators stay
	}
	if before.Kind == syntax.Function && s.Kind == syntax.Function && before.DocEnd > 0 && (s.DocEnd == 0 || !m.DocsOnly && m.old.HasManual(before)) &&
		before.Body > before.Line && s.Body > s.Line {
		doc := Reindent(m.old.Text(before.Body, before.DocEnd), indentOf(m.reply.Text(s.Body, s.Body)))
		code = m.reply.Text(s.Start, s.Body-1) + doc + m.reply.Text(max(s.Body, s.DocEnd+1), s.End)
	}
	m.splices = append(m.splices, splice{before.Start, before.End, Reindent(code, indent)})
	return true
}

func firstWords(text string) []string {
	words := strings.Fields(text)
	return words[:min(len(words), 3)]
}

// appendAll adds statements at the end of the file, but before the tests or the main block that close it.
func (m *merger) appendAll(added []syntax.Statement, afterImports bool) {
	if len(added) == 0 {
		return
	}
	if i := slices.IndexFunc(m.old.Statements, func(s syntax.Statement) bool { return s.Kind == syntax.MainGuard || s.Test && s.Kind == syntax.Class }); i >= 0 {
		m.splices = append(m.splices, insertAfter(commentStart(m.old, m.old.Statements[i])-1, m.join(added)+gapOf(m.old)))
		return
	}
	lines, gap := m.old.Lines(), len(gapOf(m.old))
	for i := len(lines) - 1; i >= 0 && gap > 0 && strings.TrimSpace(lines[i]) == ""; i-- {
		gap--
	}
	if len(lines) == 0 && !afterImports {
		gap = 0
	}
	m.splices = append(m.splices, insertAfter(len(lines), strings.Repeat("\n", gap)+m.join(added)))
}

func (m *merger) join(statements []syntax.Statement) string {
	var out strings.Builder
	for i, s := range statements {
		if i > 0 && (s.Kind != syntax.Assign || statements[i-1].Kind != syntax.Assign) {
			out.WriteString(gapOf(m.old))
		}
		out.WriteString(m.added(s))
	}
	return out.String()
}

// commentStart returns the first line of a statement with the comments right above it.
func commentStart(m *syntax.Module, s syntax.Statement) int {
	line := cmp.Or(s.Doc, s.Start)
	for line > 2 && !m.Braces && strings.HasPrefix(m.Lines()[line-2], "#") {
		line--
	}
	return line
}
