//go:build llama

package llama

import (
	"math/bits"
	"slices"
)

const (
	// maxRows bounds a batch of written tokens and their drafts.
	maxRows = 32
	// maxMatch is the length beyond which a match makes its sequel no likelier.
	maxMatch = 32
	// maxPast bounds the tokens of earlier answers that are searched.
	maxPast = 4096
)

// drafter guesses how an answer goes on from where its ending stood before:
// in the prompt, in itself, in another sample or in an earlier answer.
type drafter struct {
	off   bool
	costs costs
	past  []tokenID
}

// guess is what followed the longest match of an ending.
type guess struct {
	tokens []tokenID
	match  int
}

func (d *drafter) remember(answer []tokenID) {
	d.past = append(d.past, answer...)
	d.past = slices.Delete(d.past, 0, max(len(d.past)-maxPast, 0))
}

// draft gives each branch its guess, and says how much of it is worth evaluating.
func (d *drafter) draft(prompt []tokenID, lanes []*lane, branches []*branch, odds *odds) {
	if d.off {
		return
	}
	for _, b := range branches {
		l := b.lanes[0]
		ending := slices.Concat(prompt[max(len(prompt)-maxMatch, 0):], l.written)
		sources := [][]tokenID{prompt, d.past}
		for _, other := range lanes {
			sources = append(sources, other.written)
		}
		for _, source := range sources {
			if at, match := longestMatch(source, ending, maxMatch); match > b.guess.match {
				b.guess = guess{source[at:min(len(source), at+maxRows, at+l.limit-len(l.written)-1)], match}
			}
		}
	}
	d.allot(branches, odds)
}

// allot fills the batch with the likeliest drafted tokens, up to the size that promises most tokens a second.
func (d *drafter) allot(branches []*branch, odds *odds) {
	rows, expected := len(branches), float64(len(branches))
	best, taken := expected/d.costs.of(rows), make([]int, len(branches))
	reach := slices.Repeat([]float64{1}, len(branches))
	for rows < maxRows {
		pick, chance := -1, 0.0
		for i, b := range branches {
			if p := reach[i] * odds.of(b.guess.match+taken[i]); taken[i] < len(b.guess.tokens) && p > chance {
				pick, chance = i, p
			}
		}
		if pick < 0 {
			return
		}
		taken[pick]++
		rows, expected, reach[pick] = rows+1, expected+chance, chance
		if rate := expected / d.costs.of(rows); rate > best {
			best = rate
			for i, b := range branches {
				b.drafted = taken[i]
			}
		}
	}
}

// longestMatch finds the latest place in source, short of its end, that
// follows most of the same tokens as ending does, counting up to limit.
func longestMatch(source, ending []tokenID, limit int) (at, match int) {
	for end := len(source) - 1; end > match && match < limit; end-- {
		n := 0
		for n < min(limit, end, len(ending)) && source[end-1-n] == ending[len(ending)-1-n] {
			n++
		}
		if n > match {
			at, match = end, n
		}
	}
	return at, match
}

// odds estimates, for one call, how often a guess is right, by the bit length of its match.
// Guesses that were not evaluated count too, so learning costs nothing.
type odds [7]float64

func newOdds() *odds { return &odds{0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95} }

func (o *odds) of(match int) float64 { return o[bits.Len(uint(min(match, maxMatch)))] }

func (o *odds) observe(match int, right bool) {
	const weight = 0.08
	p := &o[bits.Len(uint(min(match, maxMatch)))]
	if *p *= 1 - weight; right {
		*p += weight
	}
}
