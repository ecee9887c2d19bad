//go:build llama

package llama

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"nightjar/inference"
	"nightjar/inference/chat"
)

// maxOpening bounds the tokens in which a model may open a thinking block.
const maxOpening = 8

// call is one request in progress.
type call struct {
	*Model
	ctx   context.Context
	req   inference.Request
	reply inference.Reply
	text  strings.Builder
}

// Generate implements inference.Model. A MaxTokens of zero allows the answer
// the rest of the window.
func (m *Model) Generate(ctx context.Context, req inference.Request) (inference.Reply, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return inference.Reply{}, ctx.Err()
	case m.weights == nil:
		return inference.Reply{}, errors.New("the model is closed")
	case len(req.Messages) == 0:
		return inference.Reply{}, errors.New("the request has no messages")
	}
	defer m.abort.follow(ctx)()
	if m.decoder.pacer != nil {
		m.decoder.pacer.restart()
	}
	c := &call{Model: m, ctx: ctx, req: req}
	if err := c.run(); err != nil {
		return inference.Reply{}, cmp.Or(ctx.Err(), err)
	}
	c.reply.Text = c.text.String()
	return c.reply, nil
}

func (c *call) run() error {
	prompt, err := c.template.Render(c.req.Messages, c.req.MaxThinking > 0)
	if err != nil {
		return err
	}
	prefill := c.template.Quote(c.req.Prefill)
	tokens := c.lexicon.encode(prompt.Text + prefill)
	if len(tokens) == 0 {
		return errors.New("the chat template rendered an empty prompt")
	}
	length := len(tokens)
	if prompt.Thought != nil {
		length += len(c.lexicon.appendParts(nil, prompt.Thought.Frame().Parts()))
	}
	least := max(c.req.MaxTokens, 1)
	spare := c.window - length - least
	if spare < 0 {
		return &inference.OverflowError{Prompt: length, Answer: least, Window: c.window}
	}

	if prompt.Thought != nil {
		head := c.lexicon.encode(prompt.Text)
		written, err := c.think(head, prompt.Thought, min(c.req.MaxThinking, spare))
		if err != nil {
			return err
		}
		if prompt.Thought.Open() {
			c.reply.Thinking = prompt.Thought.Text()
			kept, rest := c.lexicon.reconcile(written, prompt.Thought.Transcript())
			tokens = c.lexicon.appendParts(slices.Concat(head, kept), (rest + prefill).Parts())
		}
	}
	return c.answer(tokens)
}

// think lets the model write until its thinking ends or exhausts the budget.
func (c *call) think(prompt []tokenID, thought *chat.Thought, budget int) ([]tokenID, error) {
	if err := c.read(prompt); err != nil {
		return nil, err
	}
	l := &lane{sampler: newSampler(c.req.Temperature, c.req.Seed, maxSequences)}
	allow := func() {
		if l.limit = maxOpening; thought.Open() {
			l.limit = budget
		}
		l.limit = min(l.limit, c.window-len(prompt))
	}
	kept := 0
	l.take = func(id tokenID) bool {
		if c.lexicon.endsTurn(id) {
			return true
		}
		kept++
		over := thought.Add(c.lexicon.pieces[id])
		allow()
		c.emit("")
		return over
	}
	if allow(); l.limit <= 0 {
		return nil, nil
	}
	err := c.write(l)
	return l.written[:kept], err
}

// answer writes the answers that follow prompt, which ends with the prefill.
func (c *call) answer(prompt []tokenID) error {
	// A prefill may end in the middle of what the model knows as one token.
	// So its last token is taken back, and the first written must begin with it.
	stem := ""
	if last := len(prompt) - 1; c.req.Prefill != "" && last > 0 && !c.lexicon.control[prompt[last]] {
		prompt, stem = prompt[:last], c.lexicon.pieces[prompt[last]]
	}
	if err := c.read(prompt); err != nil {
		return err
	}
	if stem != "" {
		c.require(stem)
	}
	room, count := c.window-len(prompt), 1
	limit := min(cmp.Or(max(c.req.MaxTokens, 0), room), room)
	if limit <= 0 {
		c.reply.Truncated = true
		c.emit(c.req.Prefill)
		return nil
	}
	if c.req.Temperature > 0 && !c.decoder.recurrent {
		count = max(1, min(c.req.Samples, maxSequences, room/(limit+1)))
	}

	lanes, texts := make([]*lane, count), make([]strings.Builder, count)
	for i := range lanes {
		lanes[i] = c.answerLane(i, stem, limit, room, func(text string) {
			if texts[i].WriteString(text); i > 0 {
				text = ""
			}
			c.emit(text)
		}, texts[i].String)
	}
	if err := c.write(lanes...); err != nil {
		return err
	}
	for i, l := range lanes {
		if i > 0 && !l.cut {
			c.reply.Others = append(c.reply.Others, texts[i].String())
		}
	}
	c.reply.Truncated = lanes[0].cut
	return nil
}

// answerLane returns a lane that shows the prefill, and then its text up to a stop string.
func (c *call) answerLane(sequence int, stem string, limit, room int, show func(string), shown func() string) *lane {
	l := &lane{sequence: sequence, limit: limit, sampler: newSampler(c.req.Temperature, c.req.Seed, sequence)}
	answer, pending := chat.NewAnswer(c.req.Stop), c.req.Prefill
	l.finish = func() {
		if show(pending + answer.Flush()); !l.cut && c.req.Ended != nil {
			c.req.Ended(shown())
		}
	}
	l.take = func(id tokenID) bool {
		if c.lexicon.control[id] {
			return true
		}
		piece := c.lexicon.pieces[id][len(stem):]
		if piece == "" && stem != "" {
			l.limit = min(limit+1, room) // the token only gave the prefill back
		}
		text, stopped := answer.Add(piece)
		show(pending + text)
		stem, pending = "", ""
		return stopped
	}
	return l
}

// require rules out every next token that does not begin with stem.
func (c *call) require(stem string) {
	logits := c.decoder.logits(lastRow)
	for id, piece := range c.lexicon.pieces {
		if c.lexicon.control[id] || !strings.HasPrefix(piece, stem) {
			logits[id] = float32(math.Inf(-1))
		}
	}
}

// read evaluates a prompt, or the part of it that an earlier read of this call did not.
func (c *call) read(prompt []tokenID) error {
	usage := &c.reply.Usage
	start, before, begun := time.Now(), usage.ReadTime, false
	return c.cache.read(prompt, func(left int) {
		if !begun {
			if usage.Prompt == 0 {
				usage.Cached = len(prompt) - left
			}
			usage.Prompt, begun = usage.Cached+usage.Read+left, true
		}
		usage.Read = usage.Prompt - usage.Cached - left
		usage.ReadTime = before + time.Since(start)
		c.emit("")
	})
}

func (c *call) emit(text string) {
	c.text.WriteString(text)
	if c.req.Stream != nil {
		c.req.Stream(inference.Progress{Text: text, Usage: c.reply.Usage})
	}
}
