package repomap

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestCacheLoadsWholeOrNotAtAll(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "map")
	saved := Index{Cache: cache, version: "1", entries: map[string]entry{
		"a:1.py": newEntry("a:1.py", "class Pages:\n    def last(self): pass\n"), "tests/test_a.py": newEntry("tests/test_a.py", "")}}
	saved.save()
	data, err := os.ReadFile(cache)
	if err != nil {
		t.Fatal(err)
	}
	for size := range len(data) + 1 {
		if err := os.WriteFile(cache, data[:size], 0o644); err != nil {
			t.Fatal(err)
		}
		want, got := Index{}, Index{Cache: cache}
		if size == len(data) {
			want = saved
		}
		if got.load(); got.version != want.version || !maps.Equal(got.entries, want.entries) {
			t.Fatalf("%d of %d bytes gave %v", size, len(data), got)
		}
	}
}

func TestWordSetHoldsTheWordsOfAText(t *testing.T) {
	const text = "def wrappedLines(Größe): return wrapped_lines + HTTPServer(the, pagination, pagination)"
	set, words := newWordSet(text), Words(text)
	if len(set) != keySize*len(words) || slices.ContainsFunc(words, func(w string) bool { return !set.has(keyOf(w)) }) || set.has(keyOf("the")) {
		t.Errorf("%q is not the set of %q", set, words)
	}
}
