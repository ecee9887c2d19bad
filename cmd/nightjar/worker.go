package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"nightjar/agent"
	"nightjar/agent/event"
	"nightjar/agent/publish"
	"nightjar/agent/role"
	"nightjar/agent/task"
	"nightjar/cmd/nightjar/config"
	"nightjar/cmd/nightjar/view"
)

const workerCommand = "work"

// With --watch the task files are read every watchInterval, and the model is freed after idleUnload.
const (
	watchInterval = time.Second
	idleUnload    = 10 * time.Minute
)

var errDeadline = errors.New("the deadline has come; the next run goes on from here")

func (a *app) workCommand() *cobra.Command {
	return &cobra.Command{Use: workerCommand, Hidden: true, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		defer inheritedLock().Close()
		var j job
		if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
			return usage(errors.New("this command is internal; use `nightjar run`"))
		}
		return a.work(cmd.Context(), j)
	}}
}

// shift is what a worker's life shares.
type shift struct {
	*recorder
	job
	cfg config.Config
	// publisher is nil without --pr.
	publisher *publish.Publisher
}

// work is the worker's life: it wires the agents and lets them run under the guards.
func (a *app) work(parent context.Context, j job) (err error) {
	s := shift{recorder: &recorder{screen: view.NewScreen(os.Stdout)}, job: j}
	if s.cfg, err = a.config(); err != nil {
		return err
	}
	if s.project, err = a.open(parent); err != nil {
		return err
	}
	defer s.close()
	if err := s.signAsBot(s.cfg); err != nil {
		return err
	}
	if j.Publish {
		if s.publisher, err = newPublisher(parent, s.project, &s.cfg, j.Only); err != nil {
			return err
		}
	}
	logs, err := view.OpenLogs(s.Dir, j.Start, s.cfg.Secrets)
	if err != nil {
		return err
	}
	defer logs.Close()

	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	s.logs, s.stop, s.Store.Redact = logs, stop, logs.Redact
	helpers.Go(func() { s.keepPosted(ctx) })
	go stopAt(ctx, j.Deadline, stop)
	if s.publisher != nil {
		s.publisher.Emit = s.emit
		helpers.Go(func() { stop(s.publisher.Watch(ctx)) })
	}
	err = s.work(ctx, a.models)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, errDeadline) {
		s.emit(event.Notice(err.Error()))
		return nil
	}
	if _, bad := errors.AsType[task.FileError](err); bad {
		return usage(err)
	}
	return err
}

func (s shift) work(ctx context.Context, models modelSource) error {
	if !s.Watch {
		defer keepAwake()()
	}
	if s.publisher != nil && !s.Watch { // pushing and watching need no model
		if pending, err := s.await(ctx, nil); err != nil || !pending {
			return err
		}
	}
	box, _, err := openSandbox(ctx, s.cfg, s.Repo.StateDir())
	if err != nil {
		return err
	}
	defer box.Close()
	model, err := models.open(ctx, s.Model, s.cfg, s.emit)
	if err != nil {
		return err
	}
	defer model.Unload()
	crew, err := s.hire(box, model)
	defer dismiss(crew)
	if err != nil {
		return err
	}
	go guardMemory(ctx, s.cfg, box, model, s.emit, s.stop)
	for {
		release := func() {}
		if s.Watch {
			release = keepAwake()
		}
		err := crew.Work(ctx, s.Only)
		release()
		if _, bad := errors.AsType[task.FileError](err); err != nil && (!bad || !s.Watch) {
			return err
		}
		if pending, err := s.await(ctx, model); err != nil || !pending {
			return err
		}
	}
}

func settings(dir string, cfg config.Config, spareRAM uint64) (agent.Settings, error) {
	cache, err := os.UserCacheDir()
	s := agent.Settings{
		MaxRetries: cfg.System.MaxRetries, MaxRollbacks: cfg.System.MaxRollbacks, MaxMoves: cfg.System.RecursionLimit,
		Confirmations: cfg.System.Confirmations,
		Exploring:     cfg.Tools, TaskTime: cfg.Budget.TaskTime, Thinking: cfg.LLM.MaxThinking, MaxCost: cfg.Budget.MaxCost, Escalate: cfg.Escalates(),
		TestCommand: cfg.Project.TestCommand, VerifyCommand: cfg.Project.VerifyCommand, Packages: cfg.Project.Packages,
		Policy:   role.Policy{Protected: slices.Clone(cfg.Project.Protected), Extensions: cfg.System.AllowedExtensions},
		Limits:   sandboxLimits(cfg, spareRAM),
		CacheDir: filepath.Join(cache, "nightjar", "environments"),
		OwnFiles: []string{task.ListFile, task.SingleFile, config.ProjectFile, ".env"},
	}
	for _, file := range cfg.Files {
		file, _ = filepath.Abs(file)
		if inside, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(inside) {
			s.OwnFiles, s.Policy.Protected = append(s.OwnFiles, inside), append(s.Policy.Protected, inside)
		}
	}
	return s, err
}

// stopAt goes by the wall clock, which unlike a timer runs on while the machine sleeps.
func stopAt(ctx context.Context, deadline time.Time, stop context.CancelCauseFunc) {
	for !deadline.IsZero() && ctx.Err() == nil {
		if left := time.Until(deadline); left > 0 {
			time.Sleep(min(left, time.Second))
		} else {
			stop(errDeadline)
		}
	}
}

// await returns once a task is pending. Without --watch it also returns once
// the pull requests need no more waiting for. model may be nil.
func (s shift) await(ctx context.Context, model engine) (pending bool, err error) {
	if s.Watch {
		s.emit(event.Notice("waiting for tasks"))
	}
	var problem, seen string
	for start := time.Now(); ; {
		busy := false
		if s.publisher != nil {
			if busy, err = s.publisher.Tend(ctx, false); err != nil {
				return false, err
			}
		}
		tasks, err := s.Tasks()
		if _, bad := errors.AsType[task.FileError](err); err != nil && (!bad || !s.Watch) {
			return false, err
		} else if bad && err.Error() != problem {
			problem = err.Error()
			s.emit(event.Notice(problem))
		}
		if pending = agent.Next(tasks, s.Only) >= 0; !s.Watch && (pending || !busy) {
			return pending, nil
		}
		// A task must read the same twice, or it may be half saved.
		var ids strings.Builder
		for _, t := range tasks {
			if !t.State.Ended() {
				ids.WriteString(t.ID)
			}
		}
		if pending && ids.String() == seen {
			return true, nil
		}
		if seen = ids.String(); model != nil && time.Since(start) > idleUnload {
			model.Unload()
			model = nil
			s.emit(event.Notice("freed the model while idle"))
		}
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(min(watchInterval, s.cfg.GitHub.Poll)):
		}
	}
}
