package role

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"nightjar/agent/event"
	"nightjar/agent/repomap"
)

// relatedShown is how many definitions that a task does not name are offered to the model, as far as they fit.
// In a project of up to fewSources files they cover most of it.
const (
	relatedShown = 10
	fewSources   = 8
)

// Map describes the tree as it is checked out.
func (t *Team) Map(ctx context.Context) (*repomap.Map, error) {
	if t.Index == nil {
		t.Index = &repomap.Index{}
	}
	return t.Index.Map(ctx, t.Tree)
}

// relate adds to a fix the code that the map points at: a fault may lie far below the function that shows it.
func (p *planner) relate(ctx context.Context, b Brief, plan Plan) error {
	for i, step := range plan.Steps {
		if plan.Kind != Fix && !p.guessed || len(step.Symbols) == 0 || step.Symbols[0].New {
			continue
		}
		var seeds []repomap.Definition
		for _, s := range step.Symbols {
			if !p.guessed {
				seeds = append(seeds, repomap.Definition{File: s.File, Name: s.Name})
			}
		}
		ranked, err := p.repo.Rank(p.text, seeds...)
		if err != nil {
			return err
		}
		if plan.Steps[i].Guessed = p.guessed && plan.Kind.HasRed(); plan.Steps[i].Guessed && len(p.repo.Sources) > fewSources {
			if ranked, err = p.widen(ctx, b, ranked); err != nil {
				return err
			}
		}
		known := slices.Concat(step.Symbols, step.Context)
		for _, d := range ranked {
			if len(plan.Steps[i].Related) < relatedShown && !slices.ContainsFunc(known, symbolOf(d).Is) {
				plan.Steps[i].Related, known = append(plan.Steps[i].Related, symbolOf(d)), append(known, symbolOf(d))
			}
		}
		if err := p.announce(ctx, plan.Steps[i]); err != nil {
			return err
		}
	}
	return nil
}

// widen asks the model for a programmer's words for what a user described, and lets their ranking take turns with the first.
func (p *planner) widen(ctx context.Context, b Brief, ranked []repomap.Definition) ([]repomap.Definition, error) {
	reply, err := p.ask(ctx, "planner", "keywords", question{Task: p.text}, p.request(b, "```\nkeywords:", 32, "\n"))
	if err != nil {
		return nil, err
	}
	more, err := p.repo.Rank(strings.TrimPrefix(reply.Text, "```\nkeywords:"))
	var both []repomap.Definition
	for i := range relatedShown {
		both = slices.Concat(both, ranked[min(i, len(ranked)):min(i+1, len(ranked))], more[min(i, len(more)):min(i+1, len(more))])
	}
	return both, err
}

func (p *planner) announce(ctx context.Context, step Step) error {
	sc, err := p.look(ctx, step)
	if err != nil {
		return err
	}
	var files []string
	for _, e := range sc.sources() {
		if !slices.Contains(files, e.File) {
			files = append(files, e.File)
		}
	}
	if len(files) > 0 {
		p.Emit(event.Notice("the model is shown code from " + strings.Join(files, ", ")))
	}
	return nil
}

// Refocused returns the step turned to the next likely definition, where the first was only a guess.
func (s Step) Refocused() Step {
	if !s.Guessed || len(s.Related) == 0 {
		return s
	}
	next := s.Related[0]
	s.File, s.Symbols, s.Related = next.File, []Symbol{next}, slices.Concat(s.Related[1:], s.Symbols)
	return s
}

var (
	// statement matches the opening of a sentence that describes, as most reports of a bug do, rather than commands.
	statement = regexp.MustCompile(`(?i)^(?:the|an?|this|it|I|we|my|our|every|all|some|when|whenever|if|with|for|in|on|after|sometimes|\w+ing|\w{2,}[^be\W]ed|\w+[a-rt-z]s)\b|` +
		`^(?:[^\s.:]+\s+){1,12}?(?:is|are|was|were|does|(?:do|does|is|are|wo|ca)n't|comes? out|no longer|never)\b`)
	// complaint matches what a call does, set against what it should.
	complaint = regexp.MustCompile(`(?is)\)[\w.\[\]-]*\W?\s+(?:returns|gives|raises|throws|prints|produces|yields|comes)\b.*\b(?:but|(?:al)?though|whereas|should|ought|expect(?:ed)?|rather than)\b`)
	// wish matches a request for something new, however it opens.
	wish = regexp.MustCompile(`(?i)^(?:please|add|write|create|implement|define|make|return|check|find|given)\b|^(?:I|we)(?:'d| want| need| would| should)\b|` +
		`\b(?:needs?|wants?|would like|add|write|create|implement)\s+(?:an?|to)\b|\b(?:function|class|method|script)\s+(?:that|which|to)\b|` +
		`^an?\s+(?:\w+\s+){0,2}?(?:new|function|helper|class|method|script|module|command|option|way)\b`)
)

// reports tells whether the task is the report of a bug.
func (p *planner) reports() bool {
	return reportsBug.MatchString(p.text) || len(p.repo.Sources) > 0 && (statement.MatchString(p.text) || complaint.MatchString(p.text)) && !wish.MatchString(p.text)
}

// guess finds something to work on in a task that names nothing: existing
// code by the task's words, or new functions by asking the model.
func (p *planner) guess(ctx context.Context, b Brief, kind Kind) error {
	var seeds []repomap.Definition
	if p.repo.Has(p.file) {
		seeds = []repomap.Definition{{File: p.file}}
	}
	ranked, err := p.repo.Rank(p.text, seeds...)
	if err != nil {
		return err
	}
	if p.file != "" {
		ranked = slices.DeleteFunc(ranked, func(d repomap.Definition) bool { return d.File != p.file })
	}
	if kind != Feature && kind != Fix && p.repo.Has(p.file) {
		for _, d := range p.repo.In(p.file) { // the whole file is meant
			if !d.Class && !strings.HasPrefix(symbolOf(d).leaf(), "_") {
				p.targets = append(p.targets, symbolOf(d))
			}
		}
	}
	switch {
	case len(p.targets) > 0:
		return nil
	case len(ranked) > 0 && (kind != Feature || !asksForNew.MatchString(p.text) && spelledOut(symbolOf(ranked[0]).leaf(), repomap.Words(p.text))):
		p.targets, p.guessed = []Symbol{symbolOf(ranked[0])}, true
		return nil
	case kind != Feature:
		return &Failure{Reason: "no code in the project matches the task; name the function or the file", Hopeless: true}
	}
	return p.askForNames(ctx, b)
}

// spelledOut reports whether each word of a name is among some words.
func spelledOut(name string, words []string) bool {
	parts := repomap.Words(name)
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(w string) bool { return !slices.Contains(words, w) })
}
