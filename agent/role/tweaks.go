package role

import (
	"context"
	"slices"
	"strings"

	"nightjar/agent/syntax"
	"nightjar/agent/tweak"
)

// Tweaks returns the step's file, and the small edits of the functions in it that are to be fixed, and then of those that they call.
func (t *Team) Tweaks(ctx context.Context, b Brief) (source string, edits []tweak.Edit, err error) {
	sc, err := t.look(ctx, b.Step)
	if err != nil {
		return "", nil, err
	}
	var seen []int
	for _, s := range slices.Concat(b.Step.Symbols, sc.used()) {
		m, f, exists := sc.find(s)
		if !exists || s.File != b.Step.File || f.Kind != syntax.Function || f.Stub || f.Body <= f.Line || slices.Contains(seen, f.Line) {
			continue
		}
		source, seen = m.Source, append(seen, f.Line)
		start, end := lineStart(source, max(f.Body, f.DocEnd+1)), lineStart(source, f.End+1)
		if start < end {
			edits = append(edits, tweak.All(source, start, end, t.Language.Traits().Comment, f.Params)...)
		}
	}
	return source, edits, nil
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
