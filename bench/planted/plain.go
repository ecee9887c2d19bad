package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"nightjar/agent/edit"
	"nightjar/bench/internal/plain"
)

var opensFunction = regexp.MustCompile(`^(\s*)(def \w+)`)

// plain asks once for the function that holds the bug. It cannot search a project, so it is told what nightjar must find.
func (b bug) plain(dir string) (r result, err error) {
	original, err := os.ReadFile(filepath.Join(*packages, b.Package, b.File))
	if err != nil {
		return r, err
	}
	before, after, _ := strings.Cut(string(original), b.Old)
	lines := strings.SplitAfter(before+b.New+after, "\n")
	start, end, indent, name := enclosing(lines, strings.Count(before, "\n"))
	code, _, err := plain.Ask(context.Background(), *model, b.Task, edit.Reindent(strings.Join(lines[start:end], ""), ""), name)
	if r.State, r.shown = "done", true; err != nil || code == "" {
		return r, err
	}
	fixed := strings.Join(lines[:start], "") + edit.Reindent(code, indent) + strings.Join(lines[end:], "")
	r.Commit = "answer"
	return r, errors.Join(os.WriteFile(filepath.Join(dir, b.File), []byte(fixed), 0o644),
		git(dir, "commit", "--allow-empty", "-qam", "Answer"), git(dir, "tag", r.Commit), git(dir, "reset", "-q", "--hard", "HEAD~"))
}

// enclosing returns the lines of the Python function around a line, or else that line alone.
func enclosing(lines []string, at int) (start, end int, indent, name string) {
	for start = at; start >= 0; start-- {
		m := opensFunction.FindStringSubmatch(lines[start])
		if m == nil {
			continue
		}
		inner := regexp.MustCompile(`^(?:\s*$|` + m[1] + `[\s)])`)
		for end = start + 1; end < len(lines) && inner.MatchString(lines[end]); {
			end++
		}
		if end > at {
			return start, end, m[1], m[2]
		}
	}
	return at, at + 1, strings.TrimSuffix(lines[at], strings.TrimLeft(lines[at], " \t")), ""
}
