package example

import (
	"regexp"
	"slices"
	"strings"
)

// piece is a statement that a text quotes, or the words between two.
type piece struct {
	text string
	code bool
}

var (
	// binding matches a statement that only prepares for others.
	binding = regexp.MustCompile(`^(?:import \w|from [\w.]+ import |(?:def|class|for|with|del) .*[:\]]|@\w|[\pL_][\w., ]*(?:\[.*\])? ?[-+|]?=[^=])`)
	calling = regexp.MustCompile(`^[(\[]?(?:\S+ (?:not )?in )?` + dotted.String() + `\(`)
	// resultLead matches the words after which a call is only how a result is shown.
	resultLead = regexp.MustCompile("(?i)\\b(?:returns?|returned|gives?(?: me)?|gave|yields?|prints?|got|gets?|be|is|instead of|rather than|expected|actual|output)[:\\s`]*$")
	opensCall  = regexp.MustCompile(`^` + callee.String())
	operator   = regexp.MustCompile(`^ (?:[-+*/%<>&|]|[=!<>]=) `)
	toReturn   = regexp.MustCompile("^`? (?:to|would) ")
)

// pieces parts the Python in a text from its words: doctests, blocks, spans in backticks, and bare calls.
func pieces(text string) (all []piece) {
	add := func(text string, code bool) {
		if last := len(all) - 1; !code && last >= 0 && !all[last].code {
			all[last].text += text
		} else {
			all = append(all, piece{text, code})
		}
	}
	isResult := func(after string) bool {
		if len(all) == 0 || toReturn.MatchString(after) {
			return false
		}
		last := all[len(all)-1]
		return !last.code && resultLead.MatchString(last.text[max(0, len(last.text)-24):])
	}
	fenced, prompted := false, false
	for lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n"); len(lines) > 0; {
		line, n := strings.TrimSpace(lines[0]), 1
		block := fenced || strings.HasPrefix(lines[0], "    ") || strings.HasPrefix(lines[0], "\t")
		switch {
		case strings.HasPrefix(line, "```"):
			fenced, prompted = !fenced, false
		case strings.HasPrefix(line, "Traceback ("):
			n = deeper(lines)
		case strings.HasPrefix(line, ">>> "), !prompted && block && (binding.MatchString(line) || calling.MatchString(line) && !isResult("")):
			var code, comment string
			code, n = statementAt(lines)
			code, comment = cutComment(code)
			prompted = strings.HasPrefix(line, ">>> ")
			add(strings.TrimSpace(code), true)
			add(". "+strings.TrimPrefix(comment, "#")+"\n", false)
		case line == "":
			prompted = false
			add("\n", false)
		case prompted || fenced:
			add(line+"\n", false)
		default:
			inline(line+"\n", add, isResult)
		}
		lines = lines[n:]
	}
	return all
}

// deeper counts the first line and those after it that are indented further.
func deeper(lines []string) int {
	indent := len(lines[0]) - len(strings.TrimLeft(lines[0], " \t"))
	n := slices.IndexFunc(lines[1:], func(line string) bool { return len(line)-len(strings.TrimLeft(line, " \t")) <= indent })
	if n < 0 {
		return len(lines)
	}
	return n + 1
}

// statementAt returns the statement that opens some lines, without prompts, and how many it takes.
func statementAt(lines []string) (code string, n int) {
	margin := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " \t"))]
	code, prompted := strings.CutPrefix(lines[0][len(margin):], ">>> ")
	for n = 1; n < len(lines); n++ {
		line := strings.TrimPrefix(lines[n], margin)
		more, continued := strings.CutPrefix(line+" ", "... ")
		if !prompted {
			continued = line != "" && strings.ContainsAny(line[:1], " \t)]}") || strings.HasPrefix(lines[n-1][len(margin):], "@")
		}
		if !continued || !strings.HasPrefix(lines[n], margin) {
			break
		}
		code += "\n" + strings.TrimRight(more, " ")
	}
	return code, n
}

var inlineStart = regexp.MustCompile("`[^`]+`|" + quotation + "|" + callee.String())

// inline parts a line of prose.
func inline(line string, add func(string, bool), isResult func(after string) bool) {
	for at := inlineStart.FindStringIndex(line); at != nil; at = inlineStart.FindStringIndex(line) {
		start, end := at[0], at[1]
		add(line[:start], false)
		var statements []string
		if line[start] == '`' {
			statements = strings.Split(line[start+1:end-1], "; ")
		} else if n := expression(line[start:]); line[end-1] == '(' && n > 0 {
			if end = start + n; !midway.MatchString(line[max(0, start-8):start]) {
				statements = []string{line[start:end]}
			}
		}
		if len(statements) == 0 || !binding.MatchString(statements[0]) && (!isCall(statements[0]) || isResult(line[end:])) {
			statements = nil
			add(line[start:end], false)
		}
		for _, s := range statements {
			add(s, true)
		}
		line = line[end:]
	}
	add(line, false)
}

// isCall tells a call from "f()", which only names a function.
func isCall(code string) bool {
	name, empty := strings.CutSuffix(code, "()")
	return calling.MatchString(code) && (!empty || strings.ContainsAny(name, "(."))
}

// expression returns the length of the call that text starts with, and of what operators join to it.
func expression(text string) (end int) {
	for next := 0; ; {
		n := len(LiteralAt(text[next:]))
		if at := opensCall.FindStringIndex(text[next:]); at != nil && Bracketed(text[next+at[1]-1:]) > 0 {
			for n = at[1] - 1; Bracketed(text[next+n:]) > 0; {
				n += chain(text[next+n:])
			}
		}
		if n == 0 {
			return end
		}
		end = next + n
		if next = end + len(operator.FindString(text[end:])); next == end {
			return end
		}
	}
}
