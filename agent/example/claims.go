package example

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// claims are a report's words, parted into the clauses that say what happens and those that say
// what should. Of these, the ones aside have a subject of their own, which may not be the result.
type claims struct{ actual, wanted, aside []string }

// theCall stands for a quoted call among a report's words.
const theCall = "CALL"

// quotation matches a quoted text, but not the apostrophes of English.
const quotation = `(?:\b[rb])?"[^"\n]*"|(?:\b[rb]|\B)'[^'\n]*'\B`

const authority = `(?:docs?|documentation|readme|spec|specification|standard|rfc(?: \d+)?)`

var (
	// turn matches a quotation, or the words that lead to what is wanted, to a contrast, or to what happens, or a sentence's end.
	turn = regexp.MustCompile("`[^`\n]*`|" + quotation + `|:\s*\n\s*|(?i:` +
		`\b(expected (?:result|output|value|behaviou?r)\b[*:\s]*|(?:should|ought to|must|needs? to|supposed to|meant to|expect(?:ed|ing)?|want(?:ed)?|hoping for|used to|` +
		`(?:correct|right) (?:answer|result|value|output)|` + authority + ` (?:says?|shows?|gives?|promises?|requires?|calls for))\b)|` +
		`(\b(?:instead of|rather than|as opposed to|not|never)\b|n't\b)|` +
		`\b(but|got|gives|gave|returns|yields|prints|shows|raises|throws|actual(?:ly)?|current(?:ly)?|received|instead|however|whereas|while|yet|from|for|when|since|because|so)\b|` +
		`([.!?;]\s|\n\s*\n))`)
	// plainSubject matches the end of the words before a wish that is about the result.
	plainSubject = regexp.MustCompile(`(?i)(?:^|[\n,(#*]|\b(?:but|and|it|that|this|which|I|we|you|one|result|output|answer|value|instead of|` + theCall + `)\b)` +
		`(?:[\s']|\b(?:the|would|d|had|was|is|am|have|\w+ly)\b)*$`)
	// condition matches a sentence that opens with other circumstances than those reported, unless it goes on to report them.
	condition = regexp.MustCompile(`(?i)^\W*(?:with|for|if|when|given)\b`)
	reporting = regexp.MustCompile(`(?i)\b(?:but|where|whereas|instead|gives|returns|got|get|this|that|same|` + theCall + `)\b`)
	// filler matches the words between a turn and its value.
	filler = regexp.MustCompile(`(?i)^(?:[\s:,]|\*\*|(?:it|that|this|to|in|have|has|been|be|is|was|get|see|give|given|giving|return|returned|returning|yield|produce|show|read|` +
		`equal|evaluate|come|out|back|as|me|just|simply|exactly|obviously|clearly|really|still|the|an?|plain|integer|number|string|list|tuple|value|result|output|` + theCall + `)\b)*`)
	ending = regexp.MustCompile(`^[ \t]*(?:$|[\n,.;!?)*—]|- |\(\pL|(?:and|as|like|here|there|back|too|again|in|on|with|without|which|just|according)\b)`)
	// datum matches a word that is no English: 1.2.0, 13th, snake_case or CamelCase.
	datum = regexp.MustCompile(`\d|\w[_/@]\w|\p{Ll}\p{Lu}`)
	// plainly spells what a report may say in words, or with a printer's quotes.
	plainly = strings.NewReplacer("an empty list", "[]", "an empty string", `""`, "an empty dictionary", "{}", "an empty dict", "{}", "“", `"`, "”", `"`, "’", "'", "‘", "'")
)

func readClaims(text string) (c claims) {
	text = plainly.Replace(text)
	var dropped []string
	start, sentence, into, wished := 0, 0, &c.actual, false
	for _, at := range turn.FindAllStringSubmatchIndex(text, -1) {
		wish, negation, fact, end := at[2] >= 0, at[4] >= 0, at[6] >= 0, at[8] >= 0
		if !wish && !negation && !fact && !end {
			continue
		}
		*into, start = append(*into, text[start:at[0]]), at[1]
		switch before := text[max(sentence, at[0]-200):at[0]]; {
		case wish && condition.MatchString(before) && !reporting.MatchString(before):
			into = &dropped
		case wish && !plainSubject.MatchString(before):
			into = &c.aside
		case wish, negation && !wished:
			into = &c.wanted
		default:
			into = &c.actual
		}
		if wished = wish || wished && negation; fact {
			start = at[0] // "raises" is part of what happens
		} else if end {
			sentence = at[1]
		}
	}
	*into = append(*into, text[start:])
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
	for i, clause := range slices.Concat(c.wanted, c.aside) {
		first := len(filler.FindString(clause))
		for at, v := range values(clause, len(strings.Fields(result))) {
			like := likeness(unquoted(v.text), unquoted(result))
			stated := i < len(c.wanted) && at == first && ending.MatchString(clause[v.end:]) && (v.marked || datum.MatchString(v.text) && !strings.Contains(v.text, " ") || like >= 0.4)
			if (stated || like >= 0.5 && len(v.text) > 3 && number.FindString(v.text) != v.text) && like > likest {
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
			if strings.HasPrefix(rest, "**") { // it is bold
				at += 2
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

// longestValue bounds, in bytes, a value that is shown without quotes.
const longestValue = 400

// firstWords returns up to n words of a line, without the punctuation that follows them.
func firstWords(text string, n int) string {
	text, _, _ = strings.Cut(text[:min(len(text), longestValue)], "\n")
	words := strings.SplitN(text, " ", max(n, 1)+1)
	text = strings.TrimRight(strings.Join(words[:min(len(words), max(n, 1))], " "), " ,.;:!?")
	if !strings.Contains(text, "(") {
		text = strings.TrimSuffix(text, ")")
	}
	return strings.TrimSuffix(text, "**")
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
