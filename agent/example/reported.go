package example

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// cue matches the words that lead to the result that a report wants.
	cue = regexp.MustCompile("(?i)\\b(?:(?:should|must|ought to|supposed to)\\s+(?:be|return|give|yield)|expect(?:ed|ing)?|wanted|instead of|rather than)" +
		"(?:\\s+to (?:get|see))?(?:\\s+(?:the|an?)\\s+(?:integer|number|string|list|value))?[:\\s]+`?")
	// bare matches a result that is shown as it prints, such as 1.2.0 or 13th.
	bare   = regexp.MustCompile(`^[\w.+:/-]*\d(?:[\w.+:/-]*\w)?`)
	source = regexp.MustCompile(`^ (?:from|back|here)\b`)
)

// Reported reads the report of a bug that quotes one call and, anywhere, says what that should
// give. It returns that as an example in the usual form, or "" if the report has one already.
func Reported(text string, names []string) string {
	text = strings.ReplaceAll(text, ">>> ", "")
	if slices.ContainsFunc(slices.Concat(Find(text, names), Composed(text, names)), func(e Example) bool { return !e.Loose }) {
		return ""
	}
	call, end := "", 0
	for _, at := range callee.FindAllStringIndex(text, -1) {
		if at[0] < end {
			continue
		}
		n := chain(text[at[1]-1:])
		end = at[1] - 1 + n
		if n <= len("()") { // it is unclosed, or only names the function
			continue
		} else if call != "" && call != text[at[0]:end] || midway.MatchString(text[max(0, at[0]-8):at[0]]) {
			return ""
		}
		call = text[at[0]:end]
	}
	var wanted []string
	for _, at := range cue.FindAllStringIndex(text, -1) {
		rest := text[at[1]:]
		whole := func(value string) bool {
			return value != "" && (boundary.MatchString(rest[len(value):]) || source.MatchString(rest[len(value):]))
		}
		if value := LiteralAt(rest); whole(value) {
			wanted = append(wanted, call+" == "+value)
		} else if value := bare.FindString(rest); whole(value) {
			wanted = append(wanted, "str("+call+") == "+strconv.Quote(value))
		} else {
			return "" // it wants something else too, and which of them the call shows is unclear
		}
	}
	if wanted = slices.Compact(wanted); len(wanted) != 1 || len(Find(wanted[0], names))+len(Composed(wanted[0], names)) == 0 {
		return ""
	}
	return wanted[0]
}
