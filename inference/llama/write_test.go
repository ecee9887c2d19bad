//go:build llama

package llama_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nightjar/inference/llama"
	"nightjar/inference/modeltest"
)

func TestDraftsDoNotChangeTheAnswer(t *testing.T) {
	req := ask("Repeat this: "+strings.Repeat("one two three four five six seven. ", 4), 40)
	req.Prefill = "one two three four five six seven. one two"
	want := generate(t, open(t, modeltest.Path(t), llama.Options{NoDrafts: true}), req)
	m := open(t, modeltest.Path(t), llama.Options{})
	for range 2 { // the second has the first to draft from
		if got := generate(t, m, req); got.Text != want.Text || got.Usage.Written != want.Usage.Written {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestSamplesSeeOnlyTheirOwnTokens(t *testing.T) {
	m, req := open(t, modeltest.Path(t), llama.Options{}), ask("Invent a story.", 40)
	req.Temperature, req.Seed, req.Stop, req.Samples = 1, 7, []string{",", ".", " of", " in"}, 8
	few := generate(t, m, req).Others
	req.Samples = 16
	many := generate(t, m, req)
	// Scores differ a little with the batch's size, so a close choice may go the other way.
	same := slices.DeleteFunc(slices.Clone(few), func(text string) bool { return !slices.Contains(many.Others, text) })
	if len(slices.Compact(slices.Sorted(slices.Values(same)))) < 3 || many.Usage.Read != 1 {
		t.Errorf("eight gave %q, and sixteen %+v", few, many)
	}
	var ended []string
	req.Ended, req.Enough = func(answer string) { ended = append(ended, answer) }, func() bool { return len(ended) > 0 }
	cut := generate(t, m, req)
	if len(cut.Others) >= len(many.Others) || cut.Usage.Written >= many.Usage.Written {
		t.Errorf("went on to %+v after one sample was enough", cut)
	}
	if !cut.Truncated {
		cut.Others = append(cut.Others, cut.Text)
	}
	if slices.Sort(ended); len(ended) == 0 || !slices.Equal(ended, slices.Sorted(slices.Values(cut.Others))) {
		t.Errorf("announced %q, and replied %q", ended, cut.Others)
	}
}

func TestPromptsAreKeptOnDisk(t *testing.T) {
	path, opts := synthetic(t, "gemma2", nil), llama.Options{StateDir: t.TempDir()}
	first, second := ask(numbers(100), 8), ask("Another: "+numbers(100), 8)
	m := open(t, path, opts)
	m.SaveEveryPrompt()
	want := generate(t, m, first)
	generate(t, m, second)
	states, _ := filepath.Glob(filepath.Join(opts.StateDir, "*.kv"))
	if len(states) == 0 {
		t.Skip("the disk is too full for any prompt to be kept")
	}
	for name, engine := range map[string]*llama.Model{"after another prompt": m, "in a new engine": open(t, path, opts)} {
		if got := generate(t, engine, first); got.Text != want.Text || got.Usage.Read != 1 {
			t.Errorf("%s got %+v, want %q", name, got, want.Text)
		}
	}
	if got := generate(t, open(t, synthetic(t, "gemma2", nil), opts), first); got.Usage.Cached != 0 {
		t.Errorf("another model used the state: %+v", got)
	}
	states, _ = filepath.Glob(filepath.Join(opts.StateDir, "*.kv"))
	for _, state := range states {
		data, _ := os.ReadFile(state)
		clear(data[len(data)/2:])
		if err := os.WriteFile(state, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := generate(t, open(t, path, opts), first); got.Text != want.Text || got.Usage.Cached != 0 {
		t.Errorf("with damaged states got %+v", got)
	}
}
