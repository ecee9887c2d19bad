//go:build llama

package llama

import (
	"slices"
	"time"
)

// lane is one answer in the writing.
type lane struct {
	sequence int
	sampler  sampler
	// written ends with the token that was picked last, which is not evaluated yet.
	written []tokenID
	limit   int
	// take is given each token, and reports whether that is the last. finish, if set, follows the last.
	take   func(tokenID) bool
	finish func()
	// cut reports that the lane ended at its limit, or in a loop.
	ended, cut bool
}

// branch is the lanes that have written the same so far. They share the first one's sequence.
type branch struct {
	lanes []*lane
	guess guess
	// row is where the batch scores their next token; the evaluated part of the guess follows it.
	row, drafted int
}

// write continues the prompt that was read last until every lane has ended.
// Each token is sampled from the model's own scores, so a draft changes only the time.
func (c *call) write(lanes ...*lane) (err error) {
	prompt := slices.Clone(c.cache.tokens)
	odds := newOdds()
	start, before := time.Now(), c.reply.Usage.WriteTime
	defer func() {
		for _, l := range lanes[1:] {
			c.decoder.trim(l.sequence, 0)
		}
		first := lanes[0].written
		if c.cache.tokens = slices.Concat(prompt, first[:max(len(first)-1, 0)]); err != nil {
			c.cache.rewind(len(c.cache.tokens))
		}
		c.drafter.remember(first)
	}()

	for branches := []*branch{{lanes: lanes, row: lastRow}}; ; {
		c.reply.Usage.WriteTime = before + time.Since(start)
		var next []*branch
		for _, b := range branches {
			for _, l := range b.lanes {
				if err := c.advance(prompt, b, l, odds); err != nil {
					return err
				}
			}
			next = append(next, c.split(len(prompt), b)...)
		}
		if branches = next; len(branches) == 0 {
			return nil
		}
		hurry(lanes, c.req.Enough != nil && c.req.Enough())
		c.drafter.draft(prompt, lanes, branches, odds)
		rows, began := layOut(len(prompt), branches), time.Now()
		if err := c.decoder.decodeRows(rows); err != nil {
			return err
		}
		c.drafter.costs.observe(len(rows), time.Since(began))
	}
}

// advance samples a lane's tokens for as long as they bear out its branch's draft.
func (c *call) advance(prompt []tokenID, b *branch, l *lane, odds *odds) error {
	for i := 0; ; i++ {
		if err := c.ctx.Err(); err != nil {
			return err
		}
		id, err := l.sampler.pick(c.decoder.logits(b.row + i))
		if err != nil {
			return err
		}
		c.reply.Usage.Written++
		l.written = append(l.written, id)
		if l.ended = l.take(id); !l.ended && (len(l.written) >= l.limit || looping(l.written, prompt)) {
			l.ended, l.cut = true, true
		}
		if l.ended && l.finish != nil {
			l.finish()
		}
		foreseen := i < len(b.guess.tokens) && id == b.guess.tokens[i]
		if i < len(b.guess.tokens) && l == b.lanes[0] {
			odds.observe(b.guess.match+i, foreseen)
		}
		if l.ended || !foreseen || i == b.drafted {
			return nil
		}
	}
}

// split returns the branches into which a branch's lanes have parted, and
// leaves each sequence holding all but the last token of its lanes.
func (c *call) split(base int, b *branch) (parts []*branch) {
	owner := b.lanes[0]
	for _, l := range b.lanes {
		same := slices.IndexFunc(parts, func(p *branch) bool { return slices.Equal(p.lanes[0].written, l.written) })
		switch {
		case l.ended:
		case same >= 0:
			parts[same].lanes = append(parts[same].lanes, l)
		default:
			if parts = append(parts, &branch{lanes: []*lane{l}}); l != owner {
				c.decoder.fork(owner.sequence, l.sequence, base+len(l.written)-1)
			}
		}
	}
	if owner.ended && owner.sequence != 0 {
		c.decoder.trim(owner.sequence, 0)
	} else if b.drafted > 0 {
		c.decoder.trim(owner.sequence, base+len(owner.written)-1)
	}
	return parts
}

// hurry keeps a few long samples from running on alone: once three quarters
// have ended, the rest may be half as long again as the longest of those. When it is late, one will do.
func hurry(lanes []*lane, late bool) {
	ended, longest := 0, 0
	for _, l := range lanes {
		if l.ended {
			ended, longest = ended+1, max(longest, len(l.written))
		}
	}
	for _, l := range lanes {
		if late && ended > 0 {
			l.limit = len(l.written) + 1
		} else if 4*ended >= 3*len(lanes) {
			l.limit = min(l.limit, max(longest*3/2, len(l.written)+1))
		}
	}
}

// layOut makes a batch of each branch's last token and its draft.
func layOut(base int, branches []*branch) (rows []row) {
	for _, b := range branches {
		l := b.lanes[0]
		last := len(l.written) - 1
		b.row = len(rows)
		for i, id := range slices.Concat(l.written[last:], b.guess.tokens[:b.drafted]) {
			rows = append(rows, row{id, base + last + i, l.sequence})
		}
	}
	return rows
}

// A lane is in a loop when its last loopSpan tokens repeat a period of up to
// a quarter of them, and the prompt has no such run that it could be copying.
const loopSpan = 192

func looping(written, prompt []tokenID) bool {
	if len(written) < loopSpan {
		return false
	}
	tail := written[len(written)-loopSpan:]
	for period := 1; period <= loopSpan/4; period++ {
		if slices.Equal(tail[period:], tail[:loopSpan-period]) {
			_, match := longestMatch(prompt, tail, loopSpan/2)
			return match < loopSpan/2
		}
	}
	return false
}
