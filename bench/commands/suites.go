package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
	"time"

	"nightjar/vcs"
)

const standInModel = "openai/stand-in"

// timeJournal times the commands on a project with so many finished tasks.
func (b bench) timeJournal(s *sheet, tasks int) error {
	p, err := b.newProject(s, fewFiles)
	if err != nil {
		return err
	}
	ids, err := p.fillJournal(tasks)
	if err != nil {
		return err
	}
	if err := p.repeat(*runs, "--version", "completion bash", "init", "models list", "status", "status --json", "log",
		"report", "report --all", "report --diff", "report --html page.html"); err != nil {
		return err
	}
	for range *runs {
		if err := p.time("`run`, nothing to do", "run"); err != nil {
			return err
		}
	}
	for i := range *slowRuns {
		if err := p.timeRun("`run`, to the first model call", i); err != nil {
			return err
		}
	}
	for i := range min(*runs, fewTasks, tasks) {
		if err := p.time("`retry`", "retry", ids[i]); err != nil {
			return err
		}
	}
	return nil
}

// timeRepository times the commands on a project with so many source files.
func (b bench) timeRepository(s *sheet, files int) error {
	p, err := b.newProject(s, files)
	if err != nil {
		return err
	}
	for i := range *slowRuns {
		syscall.Sync() // so that no run waits for what came before it to be written
		if err := p.timeRun("`run`, to the first model call, cold", 2*i); err != nil {
			return err
		}
		syscall.Sync()
		if err := p.timeRun("`run`, to the first model call, cached", 2*i+1); err != nil {
			return err
		}
		if err := errors.Join(p.timeMoves(), p.time("`reset`", "reset", "--yes")); err != nil {
			return err
		}
	}
	syscall.Sync()
	return p.time("`doctor`", "doctor", "--model", standInModel)
}

// timeMoves times a run's moves between trees. No command makes only those, so they are made in this process.
func (p project) timeMoves() error {
	ctx := context.Background()
	repo, err := vcs.Find(ctx, p.dir)
	if err != nil {
		return err
	}
	base, err := repo.Resolve(ctx, "HEAD^{tree}")
	if err != nil {
		return err
	}
	w, err := repo.OpenWorkspace()
	if err != nil {
		return err
	}
	defer w.Close()
	for i := range 3 {
		start := time.Now()
		if _, err := w.Apply(ctx, base, map[string]string{sourceFile(0): fmt.Sprint(i), "tests/test_new.py": "pass"}); err != nil {
			return err
		}
		applied := time.Now()
		if err := w.Checkout(ctx, base); err != nil {
			return err
		}
		p.add("a checkpoint", applied.Sub(start), 0)
		p.add("a rollback", time.Since(applied), 0)
	}
	return nil
}

// timeModel times the planning of a GGUF file's load.
func (b bench) timeModel(s *sheet, file string) error {
	file, err := filepath.Abs(file)
	for i := 0; i < *runs && err == nil; i++ {
		err = project{b, s, b.scratch}.time("`models fit`", "models", "fit", file)
	}
	return err
}
