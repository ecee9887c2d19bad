// Command planted plants bugs in real packages, has nightjar or one plain prompt fix each from a
// user's description, and scores it with the package's own tests, which it never sees.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// bug is one line of the task file.
type bug struct {
	// Package is a folder of sources. In its File, Old is replaced by New.
	Package, File, Old, New string
	Task                    string
	// Hidden lists the test files that catch it.
	Hidden []string
}

var (
	program  = flag.String("nightjar", "bin/nightjar", "the `program` to run")
	model    = flag.String("model", "", "GGUF `file`")
	agent    = flag.String("agent", "nightjar", "nightjar, plain or told")
	every    = flag.Int("every", 1, "take every `n`th bug")
	first    = flag.Int("first", 0, "the first `bug` to take, from 0")
	packages = flag.String("packages", ".", "the `folder` that holds the unpacked packages")
	taskTime = flag.Duration("time", 2*time.Minute, "each task's time; 0 only plans it")
	keep     = flag.String("keep", "", "a `folder` in which to keep the projects and their logs")

	contextLine = regexp.MustCompile(`(?m)the model is shown code from (.*)$`)
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); flag.NArg() != 1 || agents[*agent] == nil || *every < 1 || *first < 0 {
		log.Fatal("usage: planted -model MODEL -packages FOLDER [-agent nightjar|plain|told] BUGS.jsonl")
	}
	if err := run(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	scratch := *keep
	if scratch == "" {
		if scratch, err = os.MkdirTemp("", "planted"); err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
	}
	totals := map[string]int{"bugs": 0, "in_context": 0, "solved": 0, "done": 0, "wrongly_done": 0}
	lines := slices.Collect(strings.Lines(strings.TrimSpace(string(data))))
	for i := *first; i < len(lines); i += *every {
		var b bug
		if err := json.Unmarshal([]byte(lines[i]), &b); err != nil {
			return err
		}
		totals["bugs"]++
		r, err := b.try(filepath.Join(scratch, fmt.Sprint(*agent, i)))
		if err != nil {
			return fmt.Errorf("%s: %w", b.Task, err)
		}
		fmt.Printf("%2d %-18s in context: %-5t %-7s solved: %-5t %3.0f s %s\n", i, b.Package, r.shown, r.State, r.solved, r.seconds, b.File)
		done := r.State == "done"
		for name, counts := range map[string]bool{"in_context": r.shown, "solved": r.solved, "done": done, "wrongly_done": done && !r.solved} {
			if counts {
				totals[name]++
			}
		}
	}
	return json.NewEncoder(os.Stdout).Encode(totals)
}

type result struct {
	State, Commit string
	shown, solved bool
	seconds       float64
}

var agents = map[string]func(bug, string) (result, error){"nightjar": bug.nightjar, "plain": bug.plain, "told": bug.told}

func (b bug) try(dir string) (r result, err error) {
	if err := b.plant(dir); err != nil {
		return r, err
	}
	start := time.Now()
	r, err = agents[*agent](b, dir)
	if r.seconds = time.Since(start).Seconds(); err == nil && r.Commit != "" {
		r.solved, err = b.score(dir, r.Commit)
	}
	return r, err
}

func (b bug) nightjar(dir string) (r result, err error) {
	config := fmt.Sprintf("[budget]\ntask_time = %q\n", *taskTime)
	if *taskTime == 0 {
		config = "[system]\nrecursion_limit = 2\n"
	}
	if err := os.WriteFile(filepath.Join(dir, "nightjar.toml"), []byte(config), 0o644); err != nil {
		return r, err
	}
	var report struct{ Tasks []result }
	progress, err := nightjar(dir, &report, "run", b.Task)
	if err != nil || len(report.Tasks) != 1 || report.Tasks[0].State == "pending" {
		return r, errors.Join(err, errors.New(progress))
	}
	r = report.Tasks[0]
	if m := contextLine.FindStringSubmatch(progress); m != nil {
		r.shown = slices.Contains(strings.Split(m[1], ", "), b.File)
	}
	return r, nil
}

// plant makes a repository of the package with the bug, and without the tests that catch it.
func (b bug) plant(dir string) error {
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(*packages, b.Package))); err != nil {
		return err
	}
	source, err := os.ReadFile(filepath.Join(dir, b.File))
	if err != nil || strings.Count(string(source), b.Old) != 1 {
		return errors.Join(err, fmt.Errorf("%s must hold %q once", b.File, b.Old))
	}
	err = os.WriteFile(filepath.Join(dir, b.File), []byte(strings.Replace(string(source), b.Old, b.New, 1)), 0o644)
	for _, test := range b.Hidden {
		err = errors.Join(err, os.Remove(filepath.Join(dir, test)))
	}
	return errors.Join(err, git(dir, "init", "-q"), git(dir, "add", "-Af"), git(dir, "commit", "-qm", "Start"))
}

// score compares the package's own tests, run in nightjar's sandbox, on a commit and on the original.
func (b bug) score(dir, commit string) (bool, error) {
	original := filepath.Join(*packages, b.Package)
	restore := func(files ...string) (string, error) {
		for _, file := range files {
			data, err := os.ReadFile(filepath.Join(original, file))
			if err := errors.Join(err, os.WriteFile(filepath.Join(dir, file), data, 0o644)); err != nil {
				return "", err
			}
		}
		var report struct {
			Checks []struct{ Name, Detail string }
		}
		if err := errors.Join(git(dir, "add", "-Af", "--", ".", ":!.agent_logs"), git(dir, "commit", "--allow-empty", "-qm", "Score")); err != nil {
			return "", err
		}
		_, err := nightjar(dir, &report, "doctor")
		for _, check := range report.Checks {
			if check.Name == "tests" {
				return check.Detail, err
			}
		}
		return "", errors.Join(err, errors.New("doctor ran no tests"))
	}
	// Only changed files are taken, so the tests that the model wrote do not count.
	if err := errors.Join(git(dir, "tag", "start"), git(dir, "restore", "--source", commit, "--overlay", "."), git(dir, "clean", "-fdq")); err != nil {
		return false, err
	}
	got, err := restore(b.Hidden...)
	if err := errors.Join(err, git(dir, "restore", "--source", "start", ".")); err != nil {
		return false, err
	}
	want, err := restore(append(b.Hidden, b.File)...)
	return got == want, err
}

// nightjar decodes a command's result, and returns its progress lines.
func nightjar(dir string, result any, args ...string) (string, error) {
	var progress strings.Builder
	cmd := exec.Command(*program, append([]string{args[0], "--json", "--project-dir", dir, "--model", *model, "--"}, args[1:]...)...)
	cmd.Stderr = &progress
	out, err := cmd.Output()
	if json.Unmarshal(out, result) != nil {
		return "", fmt.Errorf("%w: %s", err, progress.String())
	}
	return progress.String(), nil
}

func git(dir string, args ...string) error {
	identity := []string{"-C", dir, "-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "commit.gpgSign=false"}
	if out, err := exec.Command("git", append(identity, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %s", args[0], out)
	}
	return nil
}
