package tweak

import (
	"regexp"
	"strings"
)

var lead = regexp.MustCompile(`^[ \t]*(?:(?:if|elif|while|return|yield|for .*? in|[\w.\[\], ]+ [-+]?=) )?`)

// Lead returns the start of a line that says what sort of statement it is: its indentation, and its keyword or target.
func Lead(line string) string { return lead.FindString(line) }

// A splice takes out at most spliceOut tokens, and puts in at most spliceIn.
const (
	spliceOut = 4
	spliceIn  = 7
)

// Splices returns the edits that make the line source[start:end] more like another version of it:
// all of that, and then each short part that stands between the same tokens in both.
func Splices(source string, start, end int, version, comment string) []Edit {
	b := body{source: source, tokens: lex(source, start, end, comment), seen: map[Edit]bool{}}
	other := body{tokens: lex(version, 0, len(version), comment)}
	if len(b.tokens) == 0 || len(other.tokens) == 0 {
		return nil
	}
	// between returns what stands between two of the version's tokens.
	between := func(left, right int) string { return version[other.tokens[left].end():other.edge(right)] }
	b.rank++
	b.replace(0, len(b.tokens)-1, version[other.tokens[0].start:other.edge(len(other.tokens))])
	b.rank++
	for i := range b.tokens {
		for j := range other.tokens {
			if b.text(i) != other.text(j) || b.text(i-1) != other.text(j-1) || b.text(i+1) == other.text(j+1) {
				continue
			}
			for m := i + 1; m <= min(i+1+spliceOut, len(b.tokens)); m++ {
				for n := j + 1; n <= min(j+1+spliceIn, len(other.tokens)); n++ {
					if text := between(j, n); b.text(m) == other.text(n) && depth(text) == depth(source[b.tokens[i].end():b.edge(m)]) {
						b.add(b.tokens[i].end(), b.edge(m), text)
					}
				}
			}
		}
	}
	return b.edits
}

// edge returns where a token starts, or for the one beyond the last where that ends.
func (b *body) edge(i int) int {
	if i == len(b.tokens) {
		return b.tokens[i-1].end()
	}
	return b.tokens[i].start
}

func depth(code string) (open int) {
	for _, pair := range []string{"()", "[]", "{}"} {
		open += strings.Count(code, pair[:1]) - strings.Count(code, pair[1:])
	}
	return open
}
