package tweak

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// negate turns a test of Python's into its opposite.
func (b *body) negate(i int) {
	switch text := b.text(i); {
	case !b.python || b.text(i+1) == "not" || b.text(i-1) == "not":
	case text == "in":
		b.replace(i, i, "not in")
	case slices.Contains([]string{"is", "if", "elif", "while", "and", "or"}, text):
		b.replace(i, i, text+" not")
	}
}

// borrow puts another of the function's attributes, texts or numbers in place of one, or self for an object.
func (b *body) borrow(i int) {
	kind := func(j int) string {
		switch text := b.text(j); {
		case name.MatchString(text) && b.text(j-1) == "." && b.text(j+1) == "(":
			return "method"
		case name.MatchString(text) && b.text(j-1) == ".":
			return "attribute"
		case isText(text) && len(text) < 24:
			return "text"
		case strings.Trim(text, "0123456789.") == "" && text != ".":
			return "number"
		case (text == "self" || b.isVariable(j)) && b.text(j+1) == ".":
			return "object"
		}
		return ""
	}
	const reach = 200 // tokens
	for j, own := max(0, i-reach), kind(i); own != "" && j < min(len(b.tokens), i+reach); j++ {
		if kind(j) == own {
			b.replace(i, i, b.text(j))
		}
	}
}

func isText(token string) bool { return len(token) > 1 && strings.ContainsAny(token[:1], `"'`) }

var (
	special = regexp.MustCompile(`\\[wdsWDS]|\d+|[*+?^$]|[-_./,:; ]|%[a-z]`)
	instead = map[string][]string{
		"*": {"+", "?", "*?"}, "+": {"*", "", "+?"}, "?": {"", "*"}, "^": {""}, "$": {""},
		`\w`: {`\S`, `\d`}, `\d`: {`\w`, `\d+`}, `\s`: {`\s+`, `\s*`}, `\S`: {`\w`},
		"%d": {"%s", "%x", "%02d"}, "%s": {"%r"}, "%r": {"%s"},
	}
)

// retext changes a separator, or one mark of a pattern or a format, in a short text.
func (b *body) retext(i int) {
	t := b.tokens[i]
	if !isText(t.text) || len(t.text) > 80 || strings.Count(t.text, " ") > 2 {
		return
	}
	if inner := t.text[1 : len(t.text)-1]; len(inner) < 3 && !name.MatchString(inner) {
		for _, other := range []string{"", " ", ",", ", ", ".", "-", "_", "/", ":", ";", "=", "&"} {
			b.add(t.start+1, t.end()-1, other)
		}
	}
	for _, at := range special.FindAllStringIndex(t.text, -1) {
		part := t.text[at[0]:at[1]]
		others := instead[part]
		if n, err := strconv.Atoi(part); err == nil {
			others = []string{strconv.Itoa(n + 1), strconv.Itoa(max(n-1, 0))}
		}
		for _, other := range others {
			b.add(t.start+at[0], t.start+at[1], other)
		}
	}
}

// supply adds to a variable of Python's a conversion or a check that is often forgotten.
func (b *body) supply(i int) {
	if text := b.text(i); b.python && b.isVariable(i) && b.text(i-1) != "\n" && b.text(i-1) != "for" && i > 0 && !slices.Contains([]string{"=", "(", "."}, b.text(i+1)) {
		for _, form := range []string{"-@", "abs(@)", "int(@)", "str(@)", "list(@)", "len(@)", "sorted(@)", "reversed(@)", "@.lower()", "@.strip()", "@.items()", "@.copy()", "@[1:]", "@[:-1]", "@ is not None"} {
			b.replace(i, i, strings.Replace(form, "@", text, 1))
		}
	}
}

// keepResult assigns or returns the result of a call that stands alone.
func (b *body) keepResult(i int) {
	last := b.operandEnd(i)
	if !b.python || i > 0 && b.text(i-1) != "\n" || b.text(last) != ")" || b.text(last+1) != "\n" {
		return
	}
	b.replace(i, i, "return "+b.text(i))
	for j := i; j < last; j++ {
		if b.isVariable(j) {
			b.replace(i, i, b.text(j)+" = "+b.text(i))
		}
	}
}
