package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"nightjar/agent/task"
	"nightjar/store"
	"nightjar/vcs"
)

const suite = "import unittest\n\n\nclass Test(unittest.TestCase):\n    def test_nothing(self):\n        pass\n"

func sourceFile(i int) string { return fmt.Sprintf("app/p%d/q%d/m%d.py", i/1000, i/20, i) }

// newProject commits a Python project with one test and so many sources.
func (b bench) newProject(s *sheet, files int) (project, error) {
	dir, err := os.MkdirTemp(b.scratch, "project")
	p := project{b, s, dir}
	if err != nil {
		return p, err
	}
	// Imported as one pack, the files are written only once.
	var stream strings.Builder
	add := func(name, text string) { fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", name, len(text), text) }
	stream.WriteString("commit refs/heads/main\ncommitter bench <bench@localhost> 0 +0000\ndata 5\nStart\n")
	add("pytest.ini", "[pytest]\ntestpaths = tests\n")
	add("tests/__init__.py", "")
	add("tests/test_nothing.py", suite)
	word := newWords()
	for i := range files {
		source := newSource(word)
		if i == files/2 {
			source += "def last_page(count, size):\n    \"\"\"Pagination.\"\"\"\n    return count // size\n"
		}
		add(sourceFile(i), source)
	}
	// git reads again each file that is no older than its index, which in a project at rest none is.
	const refresh = "update-index --refresh"
	for _, args := range []string{"init -q -b main", "fast-import --quiet --depth=0", "reset -q --hard", refresh} {
		if args == refresh {
			time.Sleep(time.Second)
		}
		cmd := p.command("git", strings.Fields(args)...)
		cmd.Stdin = strings.NewReader(stream.String())
		if output, err := cmd.CombinedOutput(); err != nil {
			return p, fmt.Errorf("git %s: %w\n%s", args, err, output)
		}
	}
	return p, nil
}

// newWords returns a source of words with a skewed spread, as those of real code have.
func newWords() func() string {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 4, 30_000)
	return func() string {
		letters := rand.New(rand.NewPCG(zipf.Uint64(), 0))
		var w []byte
		for range 4 + letters.IntN(5) {
			w = append(w, 'a'+byte(letters.IntN(26)))
		}
		return string(w)
	}
}

// newSource returns about 2.5 KB of Python.
func newSource(word func() string) string {
	var source strings.Builder
	for range 8 {
		fmt.Fprintf(&source, "def %s_%s(value):\n    \"\"\"Return the %s of a %s.\"\"\"\n", word(), word(), word(), word())
		for range 6 {
			fmt.Fprintf(&source, "    %s_1 = value.%s_of(%s=value)\n", word(), word(), word())
		}
		source.WriteString("    return value\n\n\n")
	}
	return source.String()
}

// fillJournal puts tasks in both tasks.txt and the journal, with evidence; one in ten is for review.
func (p project) fillJournal(tasks int) (ids []string, err error) {
	const branch = "nightjar/tonight"
	ctx := context.Background()
	repo, err := vcs.Find(ctx, p.dir)
	if err != nil {
		return nil, err
	}
	commit, err := repo.Commit(ctx, "HEAD^{tree}", "The work", "HEAD")
	if err := errors.Join(err, repo.MoveBranch(ctx, branch, "", commit), os.MkdirAll(repo.StateDir(), 0o700)); err != nil {
		return nil, err
	}
	journal, err := store.Open(filepath.Join(repo.StateDir(), "journal.db"))
	if err != nil {
		return nil, err
	}
	defer journal.Close()
	var list strings.Builder
	for i := range tasks {
		asked := task.New(fmt.Sprintf("Add f%d(n) to m%[1]d.py. It returns the sum of the digits of n: f%[1]d(12) == 3 and f%[1]d(0) == 0", i))
		file, mark := fmt.Sprintf("tests/test_m%d.py", i), task.Done
		t := store.Task{ID: asked.ID, Text: asked.Text, State: store.Done, Branch: branch, Commit: commit, Listed: true, Marked: true,
			Reason: fmt.Sprintf("2 tests went from red to green (the task's examples); the suite has %d passing", 2*i+2),
			Evidence: store.Evidence{Proved: []string{file + "::test_example_1", file + "::test_example_2"},
				Before: store.Tally{Passed: 2 * i}, After: store.Tally{Passed: 2*i + 2}, Attempts: 1, TokensRead: 400, TokensWritten: 60, Seconds: 20,
				Files: []store.FileChange{{Path: fmt.Sprintf("m%d.py", i), Added: 2}, {Path: file, Added: 9}}}}
		if i%10 == 0 {
			t.State, mark = store.Review, task.NotDone
		}
		ids = append(ids, t.ID)
		fmt.Fprintf(&list, "[%c] %s\n", mark, t.Text)
		if err := errors.Join(journal.Save(t, nil), journal.Append(t.ID, "deliver", t.Reason)); err != nil {
			return nil, err
		}
	}
	return ids, os.WriteFile(filepath.Join(p.dir, task.ListFile), []byte(list.String()), 0o644)
}
