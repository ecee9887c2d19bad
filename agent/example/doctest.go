package example

import (
	"regexp"
	"strings"
)

// failure matches an output or a comment that tells of an exception.
var failure = regexp.MustCompile(`^(?:Traceback|[\w.]*(?:Error|Exception)\b)|^#.*(?:(?i:raise)|Error|Exception|\+SKIP)`)

// Exchange is one input of a Python doctest. Value is its output where that is a literal.
type Exchange struct{ Source, Value string }

// Doctest returns the inputs after the >>> prompts of a text, but for those that are to fail or be skipped.
func Doctest(text string) (session []Exchange) {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for len(lines) > 0 {
		source, prompted := strings.CutPrefix(strings.TrimSpace(lines[0]), ">>> ")
		if lines = lines[1:]; !prompted {
			continue
		}
		var output []string
		for ; len(lines) > 0; lines = lines[1:] {
			line := strings.TrimSpace(lines[0])
			if more, continued := strings.CutPrefix(line+" ", "... "); continued && output == nil {
				source += "\n" + strings.TrimRight(more, " ")
			} else if line == "" || strings.HasPrefix(line, ">>>") || line == `"""` || line == "'''" || strings.HasPrefix(line, "```") {
				break
			} else {
				output = append(output, line)
			}
		}
		value := strings.Join(output, " ")
		source, comment := cutComment(source)
		if failure.MatchString(value) || failure.MatchString(comment) {
			continue
		}
		// Printed or abridged text is no value, and a backslash reads differently in a docstring.
		if LiteralAt(value) != value || strings.Contains(source, "print(") || strings.Contains(value, "...") || strings.Contains(source+value, `\`) {
			value = ""
		}
		session = append(session, Exchange{strings.TrimSpace(source), value})
	}
	return session
}

// cutComment parts code from the comment that ends its last line.
func cutComment(code string) (_, comment string) {
	for i := strings.LastIndexByte(code, '\n') + 1; i < len(code); i += max(1, len(stringLiteral.FindString(code[i:]))) {
		if code[i] == '#' {
			return code[:i], code[i:]
		}
	}
	return code, ""
}

// Unbracketed returns an expression without what its brackets hold.
func Unbracketed(code string) string {
	var outer strings.Builder
	for i := 0; i < len(code); i += max(1, Bracketed(code[i:])) {
		outer.WriteByte(code[i])
	}
	return outer.String()
}
