package example

import (
	"regexp"
	"slices"
	"strings"
)

var (
	callee   = regexp.MustCompile(dotted.String() + `\(`)
	typeName = regexp.MustCompile(`\b(?:str|bytes|int|float|bool|list|tuple|set|dict)\b`)
	// midway matches the end of a text in which an expression, or a doctest's input, has begun.
	midway = regexp.MustCompile(`(?:\.|[\w)\]'"] ?[-+*/%<>&|^]+ ?|\b(?:not|in) |>>> )$`)
	// unsteady matches a call whose result changes from run to run, or is not what is shown.
	unsteady = regexp.MustCompile(`\b(?:print|input|now|utcnow|today|time|random|uuid\d)\(`)
	// textual matches a call that gives a string, which a report may show without its quotes.
	textual = regexp.MustCompile(`^(?:\w+\.)*(?:str|repr|format|dumps)\(`)
)

// Composed finds the examples in which one call stands inside another, as in `len(f(date(2020, 1, 1))) == 3`,
// and those that call a method of a named class. It leaves those after a prompt to [Doctest].
func Composed(text string, names []string) []Example {
	found := find(text, names, func(before, name, args string) bool {
		if midway.MatchString(before[max(0, len(before)-8):]) {
			return false
		} else if IsLiteral(args) {
			class, _, isMethod := strings.Cut(name, ".")
			return isMethod && slices.Contains(names, class)
		}
		return callee.MatchString(args) && IsLiteral(typeName.ReplaceAllString(callee.ReplaceAllString(args, "("), "None"))
	})
	return slices.DeleteFunc(found, func(e Example) bool {
		return unsteady.MatchString(e.Call) || textual.MatchString(e.Call) && !stringLiteral.MatchString(e.Value) ||
			strings.Contains(e.Call, "Decimal(") && IsDecimal(e.Value) // which no float equals
	})
}
