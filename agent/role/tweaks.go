package role

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"nightjar/agent/syntax"
	"nightjar/agent/testrun"
	"nightjar/agent/tweak"
)

// mostEdits is more than there is time to try.
const mostEdits = 3000

// Tweaks are small edits of functions, the likeliest first.
type Tweaks struct {
	Edits []testrun.Edit

	sources map[string]string
	homes   map[testrun.Edit]Symbol
	gaps    []Gap
	// foreseen holds the edits that the model suggested.
	foreseen map[testrun.Edit]bool
}

// Change returns what one of the edits makes.
func (t Tweaks) Change(e testrun.Edit) Change {
	return Change{Files: Contents{e.File: e.Apply(t.sources[e.File])}, Tweaked: true, Foreseen: t.foreseen[e], Focus: t.homes[e]}
}

// Tweaks returns the small edits of the functions on a trail. Without one, it
// takes the step's functions, and then those that they call in the same file.
func (t *Team) Tweaks(ctx context.Context, b Brief, trail Trail) (Tweaks, error) {
	step := b.Step
	if len(trail.Suspects) > 0 {
		step.Related = nil
		for _, s := range trail.Suspects {
			step.Related = append(step.Related, s.Symbol)
		}
	}
	sc, err := t.look(ctx, step)
	if err != nil {
		return Tweaks{}, err
	}
	functions := step.Related
	if len(trail.Suspects) == 0 {
		functions = slices.DeleteFunc(slices.Concat(step.Symbols, sc.used()), func(s Symbol) bool { return s.File != step.File })
	}
	all := Tweaks{sources: map[string]string{}, homes: map[testrun.Edit]Symbol{}, foreseen: map[testrun.Edit]bool{}}
	remoteness := map[testrun.Edit]int{}
	for i, s := range functions {
		m, f, exists := sc.find(s)
		if !exists || f.Kind != syntax.Function || f.Stub || f.Body <= f.Line || slices.ContainsFunc(functions[:i], s.Is) {
			continue
		}
		first := max(f.Body, f.DocEnd+1)
		start, end := lineStart(m.Source, first), lineStart(m.Source, f.End+1)
		if all.sources[s.File] = m.Source; start >= end {
			continue
		}
		all.gaps = append(all.gaps, gapsIn(m, f, Gap{Home: s, place: i}, trail.Lines[s.File])...)
		for _, e := range tweak.All(m.Source, start, end, t.Language.Traits().Comment, f.Params) {
			edit := testrun.Edit{File: s.File, Edit: e}
			passes, ran := trail.Lines[s.File][first+strings.Count(m.Source[start:max(start, e.Start)], "\n")]
			switch {
			case len(trail.Suspects) == 0:
			case ran:
				remoteness[edit] = (1 + passes) * e.Rank
			case b.Step.has(s): // a trace misses what other threads run
				remoteness[edit] = math.MaxInt
			default:
				continue
			}
			all.Edits, all.homes[edit] = append(all.Edits, edit), s
		}
	}
	slices.SortStableFunc(all.Edits, func(a, b testrun.Edit) int { return cmp.Compare(remoteness[a], remoteness[b]) })
	all.Edits = all.Edits[:min(len(all.Edits), mostEdits)]
	return all, nil
}

// lineStart returns the offset of a line, or the source's length beyond the last.
func lineStart(source string, line int) (offset int) {
	for text := range strings.Lines(source) {
		if line--; line == 0 {
			break
		}
		offset += len(text)
	}
	return offset
}
