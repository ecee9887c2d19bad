// Package example finds the calls and results that a text states, and spells
// their literals for a language.
package example

import (
	"regexp"
	"slices"
	"strings"
)

// Example is a call and its result, as a task or a docstring states them.
type Example struct {
	// Setup holds the statements to run before the call.
	Setup, Call string
	// Value is the literal result, or "" for a call that fails. Raises may then name the exception.
	Value, Raises string
	// Runs reports that the call need only not fail.
	Runs bool
	// Loose reports wording such as "f(1) returns 2", which may describe a bug
	// as well as what is wanted.
	Loose bool
}

func (e Example) String() string {
	switch {
	case e.Runs:
		return e.Call + " raises nothing"
	case e.Value == "":
		return e.Call + " raises " + e.Raises
	}
	return e.Call + " == " + e.Value
}

const identifier = `[\pL_][\pL\pN_]*`

// maker matches what stands before the bracket of a typed language's literal.
const maker = `(?:(?:\[\]|map\[\w+\])+\w+|&?vec!|&|Some|Ok|(?:List|Set|Map)\.of|\w+Of|new \w+(?:\[\])+ ?)`

const stringPattern = `[rb]?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')`

var (
	stringLiteral = regexp.MustCompile(`^` + stringPattern)
	scalar        = regexp.MustCompile(`^(?:` + stringPattern + `|-?\d[\d_]*(?:\.\d+)?(?:e-?\d+)?\b|(?:True|False|true|false|None|nil|null|undefined)\b)`)
	literalToken  = regexp.MustCompile(`^\s*(?:` + scalar.String()[1:] + `|` + maker + `[({\[]|` + identifier + `\s*[=:]|set\(\)|[-,:()\[\]{}])\s*`)
	made          = regexp.MustCompile(`^(` + maker + `)[({\[]`)
	dotted        = regexp.MustCompile(identifier + `(?:\.` + identifier + `)*`)
	// verdict matches what stands between a call and its result.
	verdict = regexp.MustCompile("^[`; \t]*(?:(?:#|//)\\s*)?(?:(==>|===?|=>|->|=|→|➞)|" +
		"(?:(?i:(should|must|to|will)\\s+)?(?i:(?:be\\s+equal\\s+to|is|be|equals?|returns?|gives?|yields?)|((?:raises?|throws?)(?:\\s+an?)?|panics?)))|(#|//))[`: \t]*")
	anError    = regexp.MustCompile(`^an error\b`)
	member     = regexp.MustCompile(`^\.` + identifier)
	doctestGap = regexp.MustCompile(`^[ \t]*\n[ \t]*(?:(?://+|\*)[ \t]*)?`)
	// correction matches what turns the result just given into the wrong one.
	correction = regexp.MustCompile("^[`,; \t]*(?i:instead of|rather than|not|(?:(?:but|when)\\s+)?(?:it\\s+)?(?:should|must)\\s+(?:be|return|give)|" +
		"(?:(?:\\.|but)\\s+)?(?:(?:I|we)\\s+)?expected)[`: \t]+")
	// operand matches the end of a text after which a call is only part of an expression.
	operand   = regexp.MustCompile(`(?:[=!]=|[\d)] ?[+*/%])[ \t]*$`)
	exception = regexp.MustCompile(`^[A-Z]\w*(?:Error|Exception|Iteration)\b|^Error\b`)
	// boundary matches what may follow a whole result, unlike "2 items" or "2 + x".
	boundary = regexp.MustCompile("^(?:[ \t]*(?:$|[\n;`)#]|//|\"\"\"|'''|[.,](?:\\s|$))|\\s+(?:and|but|while|whereas|because|since|so|instead|rather|not)\\b|\\s+\\([\\pL])")
)

// Find finds calls of the named functions with literal arguments and a stated result.
func Find(text string, names []string) []Example {
	return find(text, names, func(_, name, args string) bool {
		return slices.Contains(names, name) && (args == "" || IsLiteral(args))
	})
}

// find returns the calls that are wanted and have a stated result. One of the names loses its module.
func find(text string, names []string, wanted func(before, name, args string) bool) []Example {
	var found []Example
	for _, at := range dotted.FindAllStringIndex(text, -1) {
		name, rest := text[at[0]:at[1]], text[at[1]:]
		if leaf := name[strings.LastIndexByte(name, '.')+1:]; slices.Contains(names, leaf) {
			name = leaf
		}
		n := Bracketed(rest)
		if n == 0 || rest[0] != '(' || !wanted(text[:at[0]], name, rest[1:n-1]) {
			continue
		}
		if operand.MatchString(text[max(0, at[0]-4):at[0]]) {
			continue
		}
		end := chain(rest)
		call, rest := name+rest[:end], rest[end:]
		e, ok := result(rest, strings.HasSuffix(text[:at[0]], ">>> "))
		if e.Call = call; ok && !slices.ContainsFunc(found, func(o Example) bool { return o.Call == e.Call && o.Value == e.Value }) {
			found = append(found, e)
		}
	}
	return found
}

// chain returns the length of the arguments that text starts with, and of the methods and attributes that follow.
func chain(text string) int {
	end := Bracketed(text)
	for method := member.FindString(text[end:]); method != ""; method = member.FindString(text[end:]) {
		end += len(method)
		end += Bracketed(text[end:])
	}
	return end
}

// result reads the result that follows a call.
func result(rest string, doctest bool) (e Example, ok bool) {
	if gap := doctestGap.FindString(rest); doctest && gap != "" {
		rest = rest[len(gap):]
	} else if v := verdict.FindStringSubmatch(rest); v != nil {
		rest, e.Loose = rest[len(v[0]):], v[1]+v[2]+v[4] == ""
		if v[3] != "" || anError.MatchString(rest) {
			e.Raises = exception.FindString(rest)
			return e, e.Raises != "" || !strings.HasPrefix(strings.ToLower(v[3]), "raise")
		}
	} else {
		return e, false
	}
	if e.Value = LiteralAt(rest); e.Value == "" {
		return e, false
	}
	rest = rest[len(e.Value):]
	if c := correction.FindString(rest); c != "" && LiteralAt(rest[len(c):]) != "" {
		// "gives 5 instead of 6" reports a bug, and "should give 5 instead of 6" does not.
		contrast := strings.Contains(c, "instead") || strings.Contains(c, "rather")
		if strings.Contains(c, "not") || contrast && !e.Loose {
			return e, true
		}
		e.Value, e.Loose = LiteralAt(rest[len(c):]), false
		rest = rest[len(c)+len(e.Value):]
	}
	return e, boundary.MatchString(rest)
}

// LiteralAt returns the literal that text starts with, or "".
func LiteralAt(text string) string {
	start := 0
	if m := made.FindStringSubmatch(text); m != nil {
		start = len(m[1])
	}
	if n := Bracketed(text[start:]); n > 0 && IsLiteral(text[:start+n]) {
		return text[:start+n]
	}
	return scalar.FindString(text)
}

// IsLiteral reports whether text holds only literals, keyword arguments and their punctuation.
func IsLiteral(text string) bool {
	values := 0
	for text != "" {
		token := literalToken.FindString(text)
		if token == "" {
			return false
		}
		if text = text[len(token):]; !strings.ContainsAny(token[len(strings.TrimRight(token, " \t\n"))-1:], "=:") {
			values++
		}
	}
	return values > 0
}

// Bracketed returns the length of the balanced brackets that text starts with, or 0.
func Bracketed(text string) int {
	depth := 0
	for i := 0; i < min(len(text), 2000); i++ {
		switch c := text[i]; {
		case strings.IndexByte("([{", c) >= 0:
			depth++
		case depth == 0:
			return 0
		case strings.IndexByte(")]}", c) >= 0:
			if depth--; depth == 0 {
				return i + 1
			}
		case c == '"' || c == '\'':
			i += max(0, len(stringLiteral.FindString(text[i:]))-1)
		}
	}
	return 0
}
