package role

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"

	"nightjar/agent/edit"
	"nightjar/agent/syntax"
	"nightjar/agent/testrun"
)

// Change is an attempt at a step.
type Change struct {
	// Files holds the new contents of the files that it changes.
	Files Contents
	// Code is the model's answer, to show it for a repair.
	Code string
	// Disputed reports that the model called a test wrong.
	Disputed bool
	// Votes counts the model's answers that gave it, and Counted those of them that the judge has seen.
	Votes, Counted int
	// Tweaked reports that it is a small edit, found by trial, and Foreseen that the model suggested it.
	Tweaked, Foreseen bool
	// Focus is the function that it was meant for.
	Focus Symbol
	// Afresh reports that the model was shown the function's documentation and not its code.
	Afresh bool
}

// Key tells changes apart.
func (c Change) Key() uint32 { return crc32.ChecksumIEEE(fmt.Append(nil, c.Files)) }

// Contents holds files by their paths. Its JSON keeps bytes that are not UTF-8.
type Contents map[string]string

// MarshalJSON implements json.Marshaler.
func (c Contents) MarshalJSON() ([]byte, error) {
	raw := map[string][]byte{}
	for file, text := range c {
		raw[file] = []byte(text)
	}
	return json.Marshal(raw)
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Contents) UnmarshalJSON(data []byte) error {
	var raw map[string][]byte
	err := json.Unmarshal(data, &raw)
	*c = Contents{}
	for file, text := range raw {
		(*c)[file] = string(text)
	}
	return err
}

const dispute = " WRONG TEST"

// Implement asks the model for a step's code, and returns each different answer
// merged into the files. previous is the code of the last attempt. The model sees
// the user's tests but not its own, so that code and tests are separate readings
// of the task. Where no answer is usable it returns the first, with a *Failure.
func (t *Team) Implement(ctx context.Context, b Brief, previous string) ([]Change, error) {
	sc, err := t.look(ctx, b.Step)
	if err != nil {
		return nil, err
	}
	if !t.outlines(b.Step.File) || len(b.Step.Symbols)+len(b.Step.Remove) == 0 {
		b.Samples = 1
		change, err := t.rewriteText(ctx, b, sc)
		return []Change{change}, err
	}
	if len(b.Step.Symbols) == 0 {
		files := map[string]string{b.Step.File: sc.modules[b.Step.File].Source}
		return []Change{{Files: files}}, t.finish(ctx, sc, sc.modules, files, false)
	}
	q, traits := b.question(), t.Language.Traits()
	sc.documenting = b.Kind == Docs
	q.Excerpts, q.Language = sc.sources(), traits
	if q.Tests, err = t.showTests(ctx, b.Step.UserTests); err != nil {
		return nil, err
	}
	if f := b.Failure; f != nil {
		if q.MayDispute = f.Disputable; f.Mechanical {
			q.Previous = previous
		}
	}
	room, stop := 400*len(b.Step.Symbols)+200*len(b.Step.Symbols[0].Members), append([]string{"\n```"}, traits.Stops...)
	for _, e := range q.Excerpts {
		room += len(e.Code) / 3
	}
	if b.Step.Script {
		stop = stop[:1]
	}
	start, err := t.withEarlierDoc(ctx, b, t.beginning(b, sc), previous)
	if err != nil {
		return nil, err
	}
	prefill := t.fence() + start
	if specification := sc.specification(b); specification != "" {
		q.Excerpts, q.Kind, q.Previous, prefill = q.Excerpts[1:], Feature, "", t.fence()+specification
	}
	all := &answers{judge: b.Judge, merged: map[string]*merged{}, merge: func(answer string) (Change, error) {
		change, err := t.merge(ctx, b, sc, q.Excerpts, edit.Blocks(strings.ReplaceAll(answer, q.Language.Comment+dispute+"\n", "")))
		change.Disputed, change.Afresh = q.MayDispute && strings.Contains(answer, dispute), q.Kind != b.Kind
		change.Focus = b.Step.Symbols[0]
		return change, err
	}}
	reply, err := t.ask(ctx, string(Implementer), "implement", q, all.watch(t.request(b, prefill, room+len(prefill)/3, stop...)))
	if err != nil {
		return nil, err
	}
	return all.changes(reply)
}

func truncated() *Failure {
	f := refuse(Implementer, "Keep the answer short.", "the answer was too long and was cut off")
	f.Truncated = true
	return f
}

// showTests returns the code of the user's tests, as far as it is short.
func (t *Team) showTests(ctx context.Context, ids []string) (string, error) {
	modules, err := t.parseFiles(ctx, Tests{User: ids}.Paths()...)
	if err != nil {
		return "", err
	}
	var code string
	for _, id := range ids {
		m := modules[testrun.File(id)]
		if s, ok := m.Find(testrun.Name(id)); ok && (code == "" || len(code)+len(m.Code(s)) <= optionalChars) {
			code += edit.Reindent(m.Code(s), "")
		}
	}
	return code, nil
}

// rewriteText asks for the whole of a file that has no outline.
func (t *Team) rewriteText(ctx context.Context, b Brief, sc scene) (Change, error) {
	old, err := t.Tree.Read(b.Step.File)
	if err != nil {
		return Change{}, err
	}
	q := b.question()
	q.Excerpts = sc.sources()
	if q.Previous = strings.ReplaceAll(strings.TrimPrefix(old, syntax.BOM), "\r\n", "\n"); old != "" && !strings.HasSuffix(old, "\n") {
		q.Previous += "\n"
	}
	if len(old)/3 > t.Model.Window()/2 {
		return Change{}, &Failure{Hopeless: true, Reason: b.Step.File + " is too long for the model to write again; raise context_size"}
	}
	for _, id := range b.Step.UserTests[:min(len(b.Step.UserTests), 3)] {
		q.Lessons = append(q.Lessons, describe(id, b.Suite.Cases[id])+".")
	}
	text, err := t.askForText(ctx, b, Implementer, "text", q, 500+len(old)/3)
	if err != nil || text == "" {
		return Change{}, err
	}
	return Change{Files: Contents{b.Step.File: edit.Rewrite(old, text)}}, nil
}

// askForText asks for the whole of a file.
func (t *Team) askForText(ctx context.Context, b Brief, role Audience, prompt string, q question, room int) (string, error) {
	reply, err := t.ask(ctx, string(role), prompt, q, t.request(b, "````\n", room, "\n````"))
	if err != nil {
		return "", err
	} else if reply.Truncated {
		return "", truncated()
	}
	blocks := edit.Blocks(reply.Text)
	if len(blocks) == 0 {
		return "", nil
	}
	text := blocks[0].Body
	if strings.Count(text, "```")%2 == 1 { // it closed with three backticks, and may have gone on
		text, _, _ = strings.CutLast(text, "```")
	}
	return text, nil
}
