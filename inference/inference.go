// Package inference defines what the agent needs from a language model.
// Implementations live below it, and only cmd chooses among them.
package inference

import (
	"context"
	"fmt"
	"time"
)

// Model answers chat requests. It may be asked several at once, and may then take them in turn.
type Model interface {
	// Generate returns the model's answer. It returns an *OverflowError, and
	// never cuts the prompt, when the prompt and MaxTokens exceed the window,
	// and the context's error once that is cancelled. Even with an error, the
	// reply's Usage holds what the call was billed for.
	Generate(ctx context.Context, req Request) (Reply, error)
	// Window is the number of tokens that a prompt and its answer share.
	Window() int
}

// Role says who wrote a message.
type Role string

// The roles of a chat.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn of a chat. Its content is text: the spelling of a
// model's control token in it never becomes that token.
type Message struct {
	Role    Role
	Content string
}

// Request is one question to a model.
type Request struct {
	// Asker is "planner", "test writer" or "implementer"; each may have its own model.
	Asker string
	// Escalated asks for the stronger model, since the usual one failed at the task.
	Escalated bool
	// Budget, if not nil, is the most that the call may cost, in US dollars.
	Budget *float64
	// Share reports that there is more money, so that a call which Budget cannot cover is to fail rather than go elsewhere.
	Share bool

	Messages []Message
	// Tools are offered to a provider that has calls of its own. Each call comes back
	// in Reply.Text, as <tool_call>{"name": …, "arguments": {…}}</tool_call>.
	Tools []Tool
	// Prefill is how the answer must begin. It follows any thinking, and
	// Reply.Text includes it. Where a provider can only ask for it and the model
	// writes other code, the prefill's block is closed and that code has the next.
	Prefill string
	// Stop ends the answer before the first of these strings to appear after
	// the prefill. Thinking is not searched.
	Stop []string
	// MaxTokens bounds the answer, thinking aside.
	MaxTokens int
	// MaxThinking bounds the tokens that a thinking model may spend first,
	// as far as the window has room. Zero asks it not to think.
	MaxThinking int
	// Temperature zero picks the likeliest token each time.
	Temperature float64
	Seed        uint32
	// Samples allows up to that many answers, from a model that writes several cheaply at once.
	// It gives each to Ended as it ends, and once Enough reports true, those will do. Both may be nil.
	Samples int
	Ended   func(answer string)
	Enough  func() bool
	// Stream, if set, is called as the prompt is read and for each token written.
	Stream func(Progress)
}

// Tool describes something that a model may ask for. Its arguments are strings.
type Tool struct {
	Name, Does         string
	Required, Optional []string
}

// Progress is a call's state so far.
type Progress struct {
	// Text is the part of the answer that is new since the last Progress.
	Text  string
	Usage Usage
}

// Reply is a finished answer.
type Reply struct {
	Text     string
	Thinking string
	// Model names the model that answered, where there is a choice.
	Model string
	// Truncated reports that MaxTokens, or going round in circles, cut the answer short.
	Truncated bool
	// Others are the further samples that ran to their end.
	Others []string
	Usage  Usage
}

// Usage counts the work of one call.
type Usage struct {
	// Prompt is the prompt's length. Cached of those tokens were known from an
	// earlier call, and Read have been evaluated by this one.
	Prompt, Cached, Read int
	// Written counts generated tokens, thinking included.
	Written             int
	ReadTime, WriteTime time.Duration
	// Cost is in US dollars.
	Cost float64
}

// Add returns the work of both calls.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Prompt: u.Prompt + v.Prompt, Cached: u.Cached + v.Cached, Read: u.Read + v.Read, Written: u.Written + v.Written,
		ReadTime: u.ReadTime + v.ReadTime, WriteTime: u.WriteTime + v.WriteTime, Cost: u.Cost + v.Cost,
	}
}

// RestingError reports that every provider is cooling down. The task is not at
// fault, and its clock stops until one is back.
type RestingError struct {
	Until  time.Time
	Reason string
}

func (e *RestingError) Error() string {
	return fmt.Sprintf("%s; waiting until %s", e.Reason, e.Until.Local().Format(time.DateTime))
}

// OverflowError reports a request that does not fit the model's window.
type OverflowError struct {
	// Window is zero where a provider does not state it.
	Prompt, Answer, Window int
}

func (e *OverflowError) Error() string {
	if e.Window == 0 {
		return fmt.Sprintf("a prompt of about %d tokens and an answer of up to %d exceed the model's context", e.Prompt, e.Answer)
	}
	return fmt.Sprintf("a prompt of %d tokens and an answer of up to %d exceed the context of %d tokens",
		e.Prompt, e.Answer, e.Window)
}
