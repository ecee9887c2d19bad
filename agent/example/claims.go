package example

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// claims are a report's words, parted into the clauses that say what happens and those that say what should.
type claims struct{ actual, wanted []string }

// quotation matches a quoted text, but not the apostrophes of English.
const quotation = `(?:\b[rb])?"[^"\n]*"|(?:\b[rb]|\B)'[^'\n]*'\B`

var (
	// turn matches a quotation, or the words that lead to what is wanted, to what happens, or to the other of the two.
	turn = regexp.MustCompile("`[^`\n]*`|" + quotation + `|:\s*\n\s*|(?i:` +
		`\b(should|ought to|must|supposed to|meant to|expect(?:ed|ing)?|want(?:ed)?|hoping for|used to|(?:correct|right) (?:answer|result|value|output)|` +
		`(?:docs?|documentation|readme|spec|specification|standard|rfc(?: \d+)?) (?:says?|shows?|gives?|promises?|requires?|calls for))\b|` +
		`\b(instead of|rather than|not|never)\b|(n't\b)|` +
		`(\b(?:but|got|gives|gave|returns|yields|prints|shows|raises|throws|actual(?:ly)?|currently|instead|however|whereas|while|yet|from|for|when|since|because|so)\b|[.!?;]\s|\n\s*\n))`)
	// filler matches the words between such a turn and its value.
	filler = regexp.MustCompile(`(?i)^(?:[\s:,]|(?:it|that|this|to|have|has|been|be|is|was|get|see|give|given|return|returned|yield|print|produce|show|read|come|out|back|as|me|` +
		`just|\w+ly|returning|giving|still|the|an?|plain|integer|number|string|list|tuple|value|result|output|raise|throw)\b[\s:,])*`)
	ending = regexp.MustCompile(`^[ \t]*(?:$|[\n,.;!)]|\(\pL|(?:and|as|like|here|there|back|too|again|in|with|which|just|according)\b)`)
	// datum matches a word that is no English: 1.2.0, 13th, snake_case or CamelCase.
	datum     = regexp.MustCompile(`\d|\w[_/@]\w|\p{Ll}\p{Lu}`)
	someError = regexp.MustCompile(`\b[A-Z]\w*(?:Error|Exception|Iteration)\b`)
)

func readClaims(text string) (c claims) {
	start, wanted, wished := 0, false, false
	flush := func(end int) {
		if wanted {
			c.wanted = append(c.wanted, text[start:end])
		} else {
			c.actual = append(c.actual, text[start:end])
		}
	}
	for _, at := range turn.FindAllStringSubmatchIndex(text, -1) {
		negation := at[4] >= 0 || at[6] >= 0
		if at[2] < 0 && at[8] < 0 && !negation {
			continue
		}
		flush(at[0])
		if start = at[1]; at[8] >= 0 {
			start = at[0] // "raises" is part of what happens
		}
		// "Instead of the expected 3" is one turn.
		wanted = at[2] >= 0 || negation && !wanted && !wished
		wished = at[2] >= 0 || wished && negation
	}
	flush(len(text))
	return c
}

// shows reports whether a result is among the things that are said to happen.
func (c claims) shows(result string) bool {
	plain := strings.NewReplacer(`"`, "'", ", ", ",", ": ", ":")
	result = plain.Replace(result)
	return strings.TrimSpace(result) != "" && slices.ContainsFunc(c.actual, func(clause string) bool {
		clause = plain.Replace(clause)
		for at := 0; ; at++ {
			i := strings.Index(clause[at:], result)
			if i < 0 {
				return false
			}
			if at += i; !joins(clause[:at], clause[at:]) && !joins(clause[:at+len(result)], clause[at+len(result):]) {
				return true
			}
		}
	})
}

var inNumber = regexp.MustCompile(`^[-.+]\d`)

// joins reports whether two texts meet within a word or a number.
func joins(before, after string) bool {
	wordy := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }
	left, right := wordy(utf8.DecodeLastRuneInString(before)), wordy(utf8.DecodeRuneInString(after))
	return left && (right || inNumber.MatchString(after)) || before != "" && inNumber.MatchString(before[len(before)-1:]+after)
}

// wants returns the value that the report wants in place of a result, or "": the one
// most like it, of those that follow a word such as "should" at once or are much like it.
func (c claims) wants(result string) (best string) {
	likest := -1.0
	for _, clause := range c.wanted {
		first := len(filler.FindString(clause))
		for at, v := range values(clause, len(strings.Fields(result))) {
			like := likeness(unquoted(v.text), unquoted(result))
			stated := at == first && ending.MatchString(clause[v.end:]) && (v.marked || datum.MatchString(v.text) && !strings.Contains(v.text, " ") || like >= 0.4)
			if (stated || like >= 0.5 && len(v.text) > 3) && like > likest {
				best, likest = v.text, like
			}
		}
	}
	return best
}

// value is something that a clause may quote.
type value struct {
	text string
	end  int
	// marked reports that it is a literal, or stands in backticks.
	marked bool
}

// values yields what begins at each word of a clause: a literal, a call, a span in backticks, or else so many words.
func values(clause string, words int) func(func(int, value) bool) {
	return func(yield func(int, value) bool) {
		for at := 0; at < len(clause); {
			rest := clause[at:]
			if strings.ContainsAny(rest[:1], " \t\n:,") {
				at++
				continue
			}
			word, literal := firstWords(rest, 1), LiteralAt(rest)
			v := value{text: firstWords(rest, words)}
			if span, _, closed := strings.Cut(rest[1:], "`"); rest[0] == '`' && closed {
				v, word = value{text: span, marked: true}, "`"+span+"`"
			} else if n := expression(rest); literal == "" && n > 0 {
				v, word = value{text: rest[:n], marked: true}, rest[:n]
			} else if literal != "" && len(literal) >= len(word) && (words < 2 || !number.MatchString(literal)) {
				v, word = value{text: literal, marked: true}, literal
			}
			if v.end = at + max(len(word), len(v.text)); v.text != "" && !yield(at, v) {
				return
			}
			at += max(1, len(word))
		}
	}
}

var number = regexp.MustCompile(`^-?\d+(?:\.\d+)?`)

// firstWords returns up to n words of a line, without the punctuation that follows them.
func firstWords(text string, n int) string {
	text, _, _ = strings.Cut(text, "\n")
	words := strings.SplitN(text, " ", max(n, 1)+1)
	return strings.TrimRight(strings.Join(words[:min(len(words), max(n, 1))], " "), " ,.;:!?")
}

// unquoted returns a string literal's text, and any other text as it is.
func unquoted(text string) string {
	if text != "" && stringLiteral.FindString(text) == text {
		return text[strings.IndexAny(text, `"'`)+1 : len(text)-1]
	}
	return text
}

// likeness returns the share of the longer text that both begin or end with.
func likeness(a, b string) float64 {
	head, tail, short := 0, 0, min(len(a), len(b))
	for head < short && a[head] == b[head] {
		head++
	}
	for head+tail < short && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return float64(head+tail) / float64(max(len(a), len(b), 1))
}
