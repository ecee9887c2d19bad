// Command solve has agents work on the write and fix tasks of a file in
// HumanEvalPack's format, and scores them with tests that they never see.
// docs/benchmarks.md has the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"nightjar/sandbox/bubblewrap"
)

var (
	model    = flag.String("model", "", "GGUF `file` (required)")
	work     = flag.String("work", "", "a `folder` for the repositories, logs and results; a run resumes from it (required)")
	names    = flag.String("agents", "nightjar,plain,aider,mini", "the agents to run")
	kinds    = flag.String("kinds", "write,fix", "the kinds of task")
	taskTime = flag.Duration("time", 3*time.Minute, "each task's time")
	every    = flag.Int("every", 1, "take every `n`th row")
	first    = flag.Int("first", 0, "the first `row` to take, from 0")

	nightjarProgram = flag.String("nightjar", "bin/nightjar", "nightjar's `program`")
	ollamaProgram   = flag.String("ollama", "ollama", "Ollama's `program`, for aider and mini")
	aiderProgram    = flag.String("aider", "aider", "aider's `program`, in a virtual environment")
	miniProgram     = flag.String("mini", "mini", "mini-swe-agent's `program`, in a virtual environment")
)

// result is one line of the results file.
type result struct {
	Agent, Task   string
	Limit         time.Duration
	Done, Solved  bool
	Seconds       float64
	Read, Written int
	// Own is the seconds that nightjar spent on neither the model nor the tests.
	Own float64
}

// unhurried is how long before its limit a run must end for the limit to have played no part.
const unhurried = 20 * time.Second

// holds reports whether a result stands for this run's limit: an agent that was done early would be so with more time too.
func (r result) holds() bool {
	return r.Limit == *taskTime || r.Done && r.Seconds < (min(r.Limit, *taskTime)-unhurried).Seconds()
}

func main() {
	log.SetFlags(0)
	if flag.Parse(); flag.NArg() != 1 || *model == "" || *work == "" || *every < 1 || *first < 0 {
		log.Fatal("usage: solve -model FILE.gguf -work FOLDER [flags] TASKS.jsonl")
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rows, err := readLines[row](flag.Arg(0))
	if err != nil {
		return err
	}
	if *work, err = filepath.Abs(*work); err != nil {
		return err
	}
	journal := filepath.Join(*work, "results.jsonl")
	known, err := readLines[result](journal)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	box, err := bubblewrap.New(ctx)
	if err != nil {
		return err
	}
	b := &bench{box: box}
	var results []result
	for i := *first; i < len(rows); i += *every {
		for kind := range strings.SplitSeq(*kinds, ",") {
			t, err := newTask(rows[i], kind)
			if err != nil {
				return err
			}
			for name := range strings.SplitSeq(*names, ",") {
				at := slices.IndexFunc(known, func(r result) bool { return r.Agent == name && r.Task == t.name && r.holds() })
				if at >= 0 {
					results = append(results, known[at])
					continue
				}
				r, err := b.try(ctx, name, t)
				if err = errors.Join(err, ctx.Err()); err != nil {
					return fmt.Errorf("%s on %s: %w", name, t.name, err)
				}
				log.Printf("%-9s %-22s done: %-5t solved: %-5t %3.0f s", name, t.name, r.Done, r.Solved, r.Seconds)
				if results = append(results, r); appendLine(journal, r) != nil {
					return errors.New("cannot write " + journal)
				}
			}
		}
	}
	report(os.Stdout, results)
	return nil
}

func readLines[T any](file string) (all []T, err error) {
	data, err := os.ReadFile(file)
	for line := range strings.Lines(strings.TrimSpace(string(data))) {
		var v T
		if err := json.Unmarshal([]byte(line), &v); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, v)
	}
	return all, err
}

func appendLine(file string, v any) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(v), f.Close())
}
