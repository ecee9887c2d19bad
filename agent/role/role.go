// Package role holds the planner, the test writer and reviewer, and the
// implementer and its reviewer. Each does by code whatever code can, and asks
// the model for one small thing at a time.
package role

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"
	"text/template"

	"nightjar/agent/event"
	"nightjar/agent/language"
	"nightjar/agent/repomap"
	"nightjar/agent/syntax"
	"nightjar/agent/testrun"
	"nightjar/inference"
)

var (
	//go:embed prompts/*.tmpl
	promptFiles embed.FS

	prompts = template.Must(template.ParseFS(promptFiles, "prompts/*.tmpl"))
)

// Team is what the roles work with. They read the tree as it is checked out and never write it.
type Team struct {
	Model    inference.Model
	Language language.Language
	Tree     repomap.Tree
	Index    *repomap.Index
	Policy   Policy
	// Thinking bounds the tokens that a thinking model may spend on a retry.
	Thinking int
	Emit     event.Sink

	// parsed holds recent outlines by their source, since a run of the parser may start a program.
	parsed map[syntax.Source]*syntax.Module
	// abridged lists the instruction files that the user has been told are too long.
	abridged []string
}

// Brief tells a role which attempt at what it is making.
type Brief struct {
	Task string
	Kind Kind
	Step Step
	// Last reports that no step follows, and Sole that there is no other.
	Last, Sole bool
	// Framework is the project's test runner.
	Framework string
	// Suite holds the results before the step.
	Suite   testrun.Report
	Lessons []string
	// Attempt counts the role's earlier attempts at this step, over all rollbacks.
	Attempt int
	// Failure is why the last attempt since a rollback was refused, or nil.
	Failure *Failure
	Seed    uint32
	// Samples is the number of answers to ask for, after the first attempt.
	Samples int
	// Judge, if set, sees each sample as it ends, and leaves the tree as it was. Once it has enough, the rest are cancelled.
	Judge func(Change) (enough bool, err error)
}

// Audience is the role that a lesson is for.
type Audience string

// The audiences of lessons.
const (
	Implementer Audience = "implementer"
	TestWriter  Audience = "test writer"
)

// Failure says why an attempt was refused. Roles return it as their error.
type Failure struct {
	// Reason is a clause for the user and for the next attempt.
	Reason string
	// Lesson is the sentence to keep if the step is rolled back, for Audience.
	Lesson   string
	Audience Audience
	// General marks a lesson that holds for other work on the same file.
	General bool
	// Mechanical marks a slip that the model can mend when shown its code.
	// After any other failure it starts afresh, since it would repeat that code.
	Mechanical bool
	// Disputable marks the failure of a test that the model wrote, and so may be wrong.
	Disputable bool
	// Hopeless marks a failure that no other attempt can avoid.
	Hopeless bool
	// Satisfied marks a step whose work is there already.
	Satisfied bool
	// Truncated marks an answer that ran out of tokens.
	Truncated bool
	// Package names a package that the code wanted and the project lacks.
	Package string
}

func (f *Failure) Error() string { return f.Reason }

// UnlessRefused returns an error that is not a *Failure.
func UnlessRefused(err error) error {
	if _, refused := errors.AsType[*Failure](err); refused {
		return nil
	}
	return err
}

// refuse returns a failure whose lesson holds beyond the step.
func refuse(audience Audience, lesson, format string, args ...any) *Failure {
	return &Failure{Reason: fmt.Sprintf(format, args...), Lesson: lesson, Audience: audience, General: true}
}

// question is what a prompt's template can use.
type question struct {
	Task, Names, Wanted      string
	Language                 language.Traits
	File                     string
	Kind                     Kind
	Excerpts                 []excerpt
	Lessons                  []string
	Tests, Previous, Failure string
	Existing                 bool
	Several, MayDispute      bool
}

// Prose reports whether the question is about a document.
func (q question) Prose() bool { return IsProse(q.File) }

func (b Brief) question() question {
	q := question{Task: b.Task, File: b.Step.File, Names: b.Step.Names(), Kind: b.Kind, Lessons: b.Lessons}
	if b.Failure != nil {
		q.Failure = b.Failure.Reason
	}
	return q
}

// request makes the first attempt the model's likeliest answer and quick, and later ones samples.
func (t *Team) request(b Brief, prefill string, maxTokens int, stop ...string) inference.Request {
	req := inference.Request{Prefill: prefill, Stop: stop, MaxTokens: maxTokens, Seed: b.Seed}
	if b.Attempt > 0 {
		req.Temperature, req.MaxThinking, req.Samples = 0.8, t.Thinking, b.Samples
	}
	if b.Attempt > 2 && b.Samples > 1 { // the likely answers have been seen
		req.Temperature = 1
	}
	if b.Failure != nil && b.Failure.Truncated {
		req.MaxTokens *= 2
	}
	return req
}

// ask renders a prompt and calls the model. Where the prompt is too long it
// leaves out optional excerpts, the last first; it never cuts anything else.
func (t *Team) ask(ctx context.Context, role, prompt string, q question, req inference.Request) (inference.Reply, error) {
	req.Asker, req.MaxTokens = role, min(req.MaxTokens, t.Model.Window()/2)
	q.Language = t.Language.Traits()
	guidance, err := t.guidance(q.File)
	if err != nil {
		return inference.Reply{}, err
	}
	req.Stream = func(p inference.Progress) { t.Emit(event.ModelProgress{Usage: p.Usage}) }
	for {
		var system, text strings.Builder
		if err := errors.Join(prompts.ExecuteTemplate(&system, "system.tmpl", q), prompts.ExecuteTemplate(&text, prompt+".tmpl", q)); err != nil {
			return inference.Reply{}, err
		}
		req.Messages = []inference.Message{
			{Role: inference.System, Content: system.String() + guidance},
			{Role: inference.User, Content: strings.TrimSpace(text.String())},
		}
		reply, err := t.Model.Generate(ctx, req)
		last := len(q.Excerpts) - 1
		if _, tooLong := errors.AsType[*inference.OverflowError](err); tooLong && last >= 0 && q.Excerpts[last].optional {
			q.Excerpts = q.Excerpts[:last]
			continue
		}
		if err == nil {
			t.Emit(event.ModelCall{Role: role, Request: req, Reply: reply})
		}
		// A model that could only be asked to begin so may have written a block of its own.
		if own, afresh := strings.CutPrefix(reply.Text, req.Prefill+"\n```\n"); afresh && strings.HasPrefix(own, "```") {
			reply.Text = own
		}
		return reply, err
	}
}

// clip shortens text to its first line and a length that suits a prompt.
func clip(text string) string {
	const limit = 160
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return text
}
