package role

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"nightjar/agent/syntax"
	"nightjar/agent/testrun"
	"nightjar/agent/tweak"
)

// The model writes refillSamples versions of a line of up to longestLine bytes, after the longestRunUp bytes before it.
const (
	refillSamples = 6
	longestLine   = 130
	longestRunUp  = 1500
)

// Gap is a line for the model to write again without sight of it, since a small model copies a bug that it is shown.
type Gap struct {
	Home Symbol

	start, end int
	// runUp is the code before it.
	runUp string
	// place is its function's among the suspects, and passes counts the passing tests that run it.
	place, passes int
}

// gapsIn returns the lines of a function that the failing tests ran.
func gapsIn(m *syntax.Module, f syntax.Statement, home Gap, ran map[int]int) (gaps []Gap) {
	first := max(f.Body, f.DocEnd+1)
	head, from := briefOpening(m, f), first
	for n := first; n <= f.End; n++ {
		g, line := home, strings.TrimRight(m.Text(n, n), "\r\n")
		passes, isRun := ran[n]
		if rest := strings.TrimSpace(line[len(tweak.Lead(line)):]); !isRun || len(line) > longestLine || strings.Trim(rest, "()[]{},:") == "" || rest == "try:" {
			continue
		}
		if len(m.Text(from, n)) > longestRunUp { // in few steps, so that what was read serves again
			for len(m.Text(from, n)) > longestRunUp/2 && from < n {
				from++
			}
		}
		g.start, g.passes = lineStart(m.Source, n), passes
		g.end = g.start + len(line)
		g.runUp = strings.ReplaceAll(head+m.Source[lineStart(m.Source, from):g.start], "\r\n", "\n")
		if g.Home.isMethod() {
			g.runUp = "class " + g.Home.top() + ":\n" + g.runUp
		}
		gaps = append(gaps, g)
	}
	return gaps
}

// Gaps returns up to n lines, function by function: those that some edits touch or, with none, those that fewest passing tests run.
func (t Tweaks) Gaps(touched []testrun.Edit, n int) []Gap {
	gaps := slices.DeleteFunc(slices.Clone(t.gaps), func(g Gap) bool {
		return len(touched) > 0 && !slices.ContainsFunc(touched, func(e testrun.Edit) bool {
			return e.File == g.Home.File && g.start <= e.Start && e.Start <= g.end
		})
	})
	slices.SortStableFunc(gaps, func(a, b Gap) int { return a.passes - b.passes })
	gaps = gaps[:min(len(gaps), n)]
	slices.SortFunc(gaps, func(a, b Gap) int { return cmp.Or(a.place-b.place, a.start-b.start) })
	return gaps
}

// Refill returns the edits that the model's versions of a line suggest.
func (t *Team) Refill(ctx context.Context, b Brief, tweaks Tweaks, g Gap) (edits []testrun.Edit, _ error) {
	source := tweaks.sources[g.Home.File]
	line := source[g.start:g.end]
	b.Step, b.Attempt, b.Samples, b.Failure = b.Step.At(g.Home), 1, refillSamples, nil
	// A word's token holds the space before it.
	req := t.request(b, t.fence()+g.runUp+strings.TrimSuffix(tweak.Lead(line), " "), len(strings.TrimSpace(line))/3+8, "\n")
	req.MaxThinking = 0
	reply, err := t.ask(ctx, string(Implementer), "refill", b.question(), req)
	for _, text := range append(reply.Others, reply.Text) {
		version := text[strings.LastIndexByte(text, '\n')+1:]
		for _, e := range tweak.Splices(source, g.start, g.end, version, t.Language.Traits().Comment) {
			if e := (testrun.Edit{File: g.Home.File, Edit: e}); !tweaks.foreseen[e] {
				edits, tweaks.homes[e], tweaks.foreseen[e] = append(edits, e), g.Home, true
			}
		}
	}
	return edits, err
}
