// Package tweak lists the small edits that undo common slips: a wrong operator,
// constant or variable, or one condition, statement or conversion too many or too few.
// It reads code as tokens, so it serves every language, and some edits will not compile.
package tweak

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Edit puts Text in place of the bytes from Start to End.
type Edit struct {
	Start, End int
	Text       string
	// Rank is 1 for the likeliest kind of edit, and more for the others.
	Rank int
}

// Apply returns the edited source.
func (e Edit) Apply(source string) string { return source[:e.Start] + e.Text + source[e.End:] }

// most bounds the edits of one definition.
const most = 6000

// alike lists the groups whose members are written for one another.
var alike = [][]string{
	{"<", "<=", ">", ">=", "==", "!="}, {"===", "!=="}, {"+", "-", "*", "/", "%"}, {"/", "//"}, {"//", "%"}, {"*", "**"},
	{"+=", "-=", "*=", "="}, {"++", "--"}, {"&", "|", "^"}, {"<<", ">>"}, {"&&", "||"}, {"and", "or"},
	{"True", "False"}, {"true", "false"}, {"break", "continue"}, {"min", "max"}, {"Min", "Max"}, {"any", "all"}, {"some", "every"},
	{"floor", "ceil", "round"}, {"Floor", "Ceil", "Round"}, {"lower", "upper"}, {"ToLower", "ToUpper"}, {"toLowerCase", "toUpperCase"},
	{"startswith", "endswith"}, {"startsWith", "endsWith"}, {"HasPrefix", "HasSuffix"}, {"strip", "lstrip", "rstrip"},
	{"find", "rfind"}, {"index", "rindex"}, {"split", "rsplit"}, {"partition", "rpartition"}, {"ljust", "rjust"}, {"keys", "values", "items"},
	{"append", "extend"}, {"match", "search", "fullmatch"}, {"encode", "decode"},
}

// All returns the edits of source[start:end], a function's body, the likeliest
// first. comment begins a comment, and params are the function's parameters.
func All(source string, start, end int, comment string, params []string) []Edit {
	b := body{source: source, tokens: lex(source, start, end, comment), seen: map[Edit]bool{}, python: comment == "#"}
	b.findVariables(params)
	for _, rule := range []func(int){b.swap, b.renumber, b.unsay, b.exchange, b.rename, b.shift, b.dropLine, b.negate, b.keepResult, b.retext, b.borrow, b.supply} {
		b.rank++
		for i := range b.tokens {
			if len(b.edits) < most {
				rule(i)
			}
		}
	}
	for i, t := range b.tokens {
		if b.python && b.text(i-1) == "f" && isText(t.text) {
			for _, at := range field.FindAllStringIndex(t.text, -1) {
				b.edits = append(b.edits, All(source, t.start+at[0], t.start+at[1], comment, b.variables)...)
			}
		}
	}
	slices.SortStableFunc(b.edits, func(x, y Edit) int { return x.Rank - y.Rank })
	return b.edits[:min(len(b.edits), most)]
}

// field matches the code in an f-string.
var field = regexp.MustCompile(`\{[^{}]+\}`)

type body struct {
	source    string
	tokens    []token
	variables []string
	edits     []Edit
	seen      map[Edit]bool
	python    bool
	// rank is that of the rule at work.
	rank int
}

// text returns a token's text, or "" beyond either end.
func (b *body) text(i int) string {
	if i < 0 || i >= len(b.tokens) {
		return ""
	}
	return b.tokens[i].text
}

// replace adds the edit that puts text in place of the tokens from first to last.
func (b *body) replace(first, last int, text string) {
	b.add(b.tokens[first].start, b.tokens[last].end(), text)
}

// remove adds the edit that deletes the tokens from first up to next.
func (b *body) remove(first, next int) {
	b.add(b.tokens[first].start, b.tokens[next].start, "")
}

func (b *body) add(start, end int, text string) {
	if e := (Edit{Start: start, End: end, Text: text}); b.source[start:end] != text && !b.seen[e] {
		b.seen[e], e.Rank = true, b.rank
		b.edits = append(b.edits, e)
	}
}

var name = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// findVariables takes the parameters, and the names that are assigned or looped over.
func (b *body) findVariables(params []string) {
	found := map[string]bool{}
	for _, p := range params {
		found[p] = true
	}
	for i, t := range b.tokens {
		after := i + 1
		for b.text(after) == "," && name.MatchString(b.text(after+1)) {
			after += 2
		}
		assigned := slices.Contains([]string{"=", ":="}, b.text(after)) && b.text(i-1) != "." && b.text(i-1) != "("
		looped := slices.Contains([]string{"in", "of"}, b.text(after)) && slices.Contains([]string{"for", ",", "let", "const"}, b.text(i-1))
		found[t.text] = found[t.text] || assigned || looped
	}
	maps.DeleteFunc(found, func(v string, is bool) bool { return !is || !name.MatchString(v) || v == "_" || v == "self" })
	b.variables = slices.Sorted(maps.Keys(found))
}

func (b *body) isVariable(i int) bool {
	return slices.Contains(b.variables, b.text(i)) && b.text(i-1) != "."
}

func (b *body) swap(i int) {
	for _, group := range alike {
		if slices.Contains(group, b.text(i)) {
			for _, other := range group {
				if !idle(other, b.text(i+1)) {
					b.replace(i, i, other)
				}
			}
		}
	}
}

// idle reports whether an operation does nothing. Leaving it out is an edit of its own, and reads better.
func idle(operator, operand string) bool {
	return slices.Contains([]string{"+0", "-0", "*1", "/1", "//1", "**1"}, operator+operand)
}

var beforeSign = strings.Fields("[ ( , : = := == != === !== < <= > >= return")

func (b *body) renumber(i int) {
	digits, fraction := b.text(i), ""
	if whole, ok := strings.CutSuffix(digits, ".0"); ok {
		digits, fraction = whole, ".0"
	}
	if n, err := strconv.Atoi(digits); err == nil {
		for _, other := range []int{n + 1, n - 1, 0, 1} {
			if text := strconv.Itoa(other) + fraction; !idle(b.text(i-1), text) {
				b.replace(i, i, text)
			} else if slices.Contains(beforeSign, b.text(i-2)) { // a sign, which goes with it
				b.replace(i-1, i, text)
			}
		}
	}
}

// unsay takes out a negation, a term, one side of a condition, or a call around a value.
func (b *body) unsay(i int) {
	switch text := b.text(i); {
	case i == 0 || i+1 == len(b.tokens):
	case text == "not" || text == "!":
		b.remove(i, i+1)
	case slices.Contains([]string{"+", "-", "*", "/", "//", "%"}, text):
		if last := b.operandEnd(i + 1); last > i {
			b.add(b.tokens[i-1].end(), b.tokens[last].end(), "")
		}
	case slices.Contains([]string{"and", "or", "&&", "||"}, text):
		b.add(b.tokens[i-1].end(), b.tokens[b.clauseEdge(i, 1)].end(), "")
		b.remove(b.clauseEdge(i, -1), i+1)
	case name.MatchString(text) && b.text(i+1) == "(" && b.tokens[i+1].partner > i+1:
		closing := b.tokens[i+1].partner
		if b.text(i-1) == "." {
			b.replace(i-1, closing, "")
		} else if closing > i+2 {
			b.replace(i, closing, b.source[b.tokens[i+2].start:b.tokens[closing-1].end()])
		}
	}
}

// operandEnd returns the last token of the name, literal, call or index that starts at i.
func (b *body) operandEnd(i int) int {
	for i = max(i, b.tokens[i].partner); ; {
		switch next := b.text(i + 1); {
		case next == "." && i+2 < len(b.tokens):
			i += 2
		case (next == "(" || next == "[") && b.tokens[i+1].partner > i:
			i = b.tokens[i+1].partner
		default:
			return i
		}
	}
}

var clauseBounds = strings.Fields("and or && || if elif else while for return , ; : = := ? ( ) [ ] { }")

// clauseEdge returns the farthest token of the condition on one side of the operator at i.
func (b *body) clauseEdge(i, step int) int {
	for {
		next := i + step
		if next < 0 || next == len(b.tokens) || b.text(next) == "\n" {
			return i
		}
		if partner := b.tokens[next].partner; partner >= 0 && (partner-next)*step > 0 && b.text(next) != "{" {
			next = partner
		} else if slices.Contains(clauseBounds, b.text(next)) {
			return i
		}
		i = next
	}
}

// exchange swaps the names on either side of an operator or a comma.
func (b *body) exchange(i int) {
	if b.isVariable(i) && b.isVariable(i+2) && slices.Contains([]string{"-", "/", "//", "%", "**", ",", "in"}, b.text(i+1)) {
		b.replace(i, i+2, b.text(i+2)+b.source[b.tokens[i].end():b.tokens[i+2].start]+b.text(i))
	}
}

func (b *body) rename(i int) {
	if b.isVariable(i) {
		for _, other := range b.variables {
			b.replace(i, i, other)
		}
	}
}

// shift moves by one a value that ends an index, an argument or a bound.
func (b *body) shift(i int) {
	value := b.isVariable(i) || b.text(i) == "length" || b.text(i) == ")" && b.text(b.tokens[i].partner-1) == "len"
	if value && slices.Contains([]string{"]", ")", ",", ":", ";", "\n"}, b.text(i+1)) {
		b.replace(i, i, b.text(i)+" + 1")
		b.replace(i, i, b.text(i)+" - 1")
	}
}

// dropLine deletes the statement that starts at i, with the block that it opens.
func (b *body) dropLine(i int) {
	if b.text(i) == "\n" || b.text(i) == "{" || i > 0 && b.text(i-1) != "\n" {
		return
	}
	column := func(j int) int {
		return b.tokens[j].start - strings.LastIndexByte(b.source[:b.tokens[j].start], '\n') - 1
	}
	last := i
	for j := i; j < len(b.tokens); j++ {
		if b.text(j) == "\n" {
			continue
		} else if j > i && b.text(j-1) == "\n" && column(j) <= column(i) {
			break
		}
		j = max(j, b.tokens[j].partner)
		last = j
	}
	end := b.tokens[last].end()
	if rest := strings.IndexByte(b.source[end:], '\n'); rest >= 0 {
		end += rest + 1
	}
	b.add(b.tokens[i].start-column(i), end, "")
}
