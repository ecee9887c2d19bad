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
	"nightjar/inference"
)

var opensFunction = regexp.MustCompile(`^(\s*)(def \w+)`)

// plain asks once for the function that a search finds.
func (b bug) plain(dir string) (result, error) {
	found, err := search(dir, b.Task)
	if err != nil {
		return result{}, err
	}
	return b.askOnce(dir, found.File, func(lines []string) int { return lineOf(lines, found.Name) })
}

// told asks once for the function that holds the bug: it is told what the others must find.
func (b bug) told(dir string) (result, error) {
	original, err := os.ReadFile(filepath.Join(*packages, b.Package, b.File))
	if err != nil {
		return result{}, err
	}
	before, _, _ := strings.Cut(string(original), b.Old)
	return b.askOnce(dir, b.File, func([]string) int { return strings.Count(before, "\n") })
}

// askOnce has the model correct the function around a line of a file.
func (b bug) askOnce(dir, file string, line func(lines []string) int) (r result, err error) {
	source, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		return r, err
	}
	lines := strings.SplitAfter(string(source), "\n")
	start, end, indent, name := enclosing(lines, line(lines))
	code, _, err := plain.Ask(context.Background(), *model, b.Task, edit.Reindent(strings.Join(lines[start:end], ""), ""), name)
	if r.State, r.shown = "done", file == b.File; errors.As(err, new(*inference.OverflowError)) {
		return result{State: "failed"}, nil
	} else if err != nil || code == "" {
		return r, err
	}
	fixed := strings.Join(lines[:start], "") + edit.Reindent(code, indent) + strings.Join(lines[end:], "")
	r.Commit = "answer"
	return r, errors.Join(os.WriteFile(filepath.Join(dir, file), []byte(fixed), 0o644),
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
