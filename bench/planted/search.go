package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nightjar/agent/repomap"
)

// checkout is a [repomap.Tree].
type checkout struct {
	dir   string
	files []string
}

func (c checkout) Files() []string { return c.files }

func (c checkout) Read(name string) (string, error) {
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	return string(data), err
}

var call = regexp.MustCompile(`(\w+)\(`)

// search returns the first function that a task calls, or else the one that nightjar's map ranks best.
func search(dir, task string) (repomap.Definition, error) {
	list, err := exec.Command("git", "-C", dir, "ls-files", "*.py").Output()
	if err != nil {
		return repomap.Definition{}, err
	}
	m, err := new(repomap.Index).Map(context.Background(), checkout{dir, strings.Fields(string(list))})
	if err != nil {
		return repomap.Definition{}, err
	}
	ranked, err := m.Rank(task)
	var called []repomap.Definition
	for _, name := range call.FindAllStringSubmatch(task, -1) {
		called = append(called, m.Lookup(name[1])...)
	}
	found := slices.DeleteFunc(append(called, ranked...), func(d repomap.Definition) bool { return d.Class })
	if err != nil || len(found) == 0 {
		return repomap.Definition{}, errors.Join(err, errors.New("no function matches"))
	}
	return found[0], nil
}

// lineOf returns the index of the line that opens a definition with a dotted name.
func lineOf(lines []string, name string) (at int) {
	for i, part := range strings.Split(name, ".") {
		opens := regexp.MustCompile(`^` + strings.Repeat(`\s+`, i) + `(?:class|def|async def) ` + part + `\b`)
		at += max(0, slices.IndexFunc(lines[at:], opens.MatchString))
	}
	return at
}
