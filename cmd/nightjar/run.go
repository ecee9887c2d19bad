package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"nightjar/agent/task"
	"nightjar/cmd/nightjar/config"
	"nightjar/cmd/nightjar/view"
	"nightjar/store"
	"nightjar/vcs"
)

type runFlags struct {
	model, until                string
	jobs                        int
	maxTime                     time.Duration
	watch, detach, detached, pr bool
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [TASK]",
		Short: "Work through the tasks, resuming where the last run stopped",
		Long:  "Work through tasks.txt and task.txt, or the one task given, resuming where the last run stopped.",
		Example: `  nightjar run
  nightjar run --detach --until 07:00
  nightjar run --pr
  nightjar run --jobs 4
  nightjar run --model hf:Qwen/Qwen2.5-Coder-7B-Instruct-GGUF "Fix the off-by-one in paginate()"`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd.Context(), f, args) },
	}
	addModelFlag(cmd, &f.model)
	flags := cmd.Flags()
	flags.BoolVar(&f.watch, "watch", false, "stay up, and take tasks as they are added")
	flags.BoolVar(&f.detach, "detach", false, "go on in the background")
	flags.BoolVar(&f.pr, "pr", false, "push the work, open a pull request, and repair its CI")
	flags.IntVarP(&f.jobs, "jobs", "j", 1, "work on up to `N` independent tasks at once")
	flags.StringVar(&f.until, "until", "", "stop at this `time` of day, such as 07:00")
	flags.DurationVar(&f.maxTime, "max-time", 0, "stop after this long, such as 2h")
	flags.BoolVar(&f.detached, "detached", false, "this is the background process")
	_ = flags.MarkHidden("detached")
	return cmd
}

// deadline returns the earlier of the two limits, or the zero time.
func (f runFlags) deadline(now time.Time) (time.Time, error) {
	var end time.Time
	if f.until != "" {
		clock, err := time.Parse("15:04", f.until)
		if err != nil {
			return end, fmt.Errorf("--until %s is not a time of day; write it like 07:00", f.until)
		}
		if end = time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location()); !end.After(now) {
			end = end.AddDate(0, 0, 1)
		}
	}
	if f.maxTime < 0 {
		return end, errors.New("--max-time must not be negative")
	}
	if limit := now.Add(f.maxTime); f.maxTime > 0 && (end.IsZero() || limit.Before(end)) {
		end = limit
	}
	return end, nil
}

func (a *app) run(ctx context.Context, f runFlags, args []string) error {
	j := job{Start: time.Now(), Watch: f.watch, Publish: f.pr, Jobs: f.jobs}
	if f.jobs < 1 || f.jobs > maxJobs {
		return usage(fmt.Errorf("--jobs %d is out of range; give a number of tasks from 1 to %d", f.jobs, maxJobs))
	}
	var err error
	if j.Deadline, err = f.deadline(j.Start); err != nil {
		return usage(err)
	}
	if len(args) > 0 {
		if strings.TrimSpace(args[0]) == "" || f.watch {
			return usage(errors.New("give either a task that is not empty or --watch"))
		}
		j.Only, j.Jobs = task.New(args[0]).ID, 1
	}
	cfg, err := a.config()
	if err != nil {
		return err
	}
	p, err := a.open(ctx)
	if err != nil {
		return err
	}
	defer p.close()
	before, err := p.tasks(false)
	if err != nil {
		return err
	}
	if len(before) == 0 && j.Only == "" && !f.watch && (!f.pr || cfg.GitHub.Label == "") {
		return usage(fmt.Errorf("%s has no tasks; write one a line in %s, or give one: nightjar run \"TASK\"", p.Dir, task.ListFile))
	}
	detached, runErr := a.start(ctx, p, cfg, f, j, args, before)
	if detached {
		return runErr
	}
	after := context.WithoutCancel(ctx)
	s, err := p.summary(after, p.holder())
	if err != nil {
		return errors.Join(runErr, err)
	}
	s.Tasks, s.Stopped = concerning(s.Tasks, before, args), ""
	if a.json || runErr == nil || slices.ContainsFunc(s.Tasks, func(t store.Task) bool { return t.Updated.After(j.Start) }) {
		if !a.json {
			fmt.Println()
		}
		runErr = errors.Join(runErr, a.report(after, p, s, reportFlags{}))
	}
	if runErr == nil && (f.pr && !s.Published() || slices.ContainsFunc(s.Tasks, func(t store.Task) bool { return t.State != store.Done })) {
		runErr = errNotAllDone
	}
	a.notify(ctx, p, cfg, j.Start, s, runErr)
	return runErr
}

// concerning returns the tasks that a run answers for, given those before it and its arguments.
func concerning(tasks, before []store.Task, args []string) []store.Task {
	// A task from elsewhere than the files concerns later runs only while there is nothing else.
	others := slices.ContainsFunc(before, func(t store.Task) bool { return t.Listed || !t.State.Ended() })
	past := map[string]bool{}
	for _, t := range before {
		past[t.ID] = !t.Listed && t.State.Ended() && (others || t.Repair != nil)
	}
	if len(args) == 0 {
		return slices.DeleteFunc(tasks, func(t store.Task) bool { return past[t.ID] })
	}
	asked := task.New(args[0])
	if !slices.ContainsFunc(tasks, func(t store.Task) bool { return t.ID == asked.ID }) {
		tasks = append(tasks, store.Task{ID: asked.ID, Text: asked.Text, State: store.Pending})
	}
	return slices.DeleteFunc(tasks, func(t store.Task) bool { return t.ID != asked.ID && (t.Repair == nil || past[t.ID]) })
}

// start claims the project, checks that a model fits, and supervises the work or sends it to the background.
func (a *app) start(ctx context.Context, p *project, cfg config.Config, f runFlags, j job, args []string, tasks []store.Task) (detached bool, err error) {
	var lock *os.File
	if f.detached {
		lock = inheritedLock()
	} else if p.Repo != nil {
		if lock, err = p.lock(); err != nil {
			return false, err
		}
	}
	defer func() { lock.Close() }()
	idle := !f.watch && !slices.ContainsFunc(tasks, func(t store.Task) bool { return !t.State.Ended() })
	if j.Only != "" {
		idle = slices.ContainsFunc(tasks, func(t store.Task) bool { return t.ID == j.Only && t.State == store.Done })
	}
	if idle && p.Store != nil {
		err = p.WriteMarkers(tasks)
	}
	if err == nil && f.pr && !f.detached {
		err = a.checkGitHub(ctx, p, cfg)
	}
	if err != nil || idle && !f.pr {
		return false, err
	}
	if j.Model, err = a.models.choose(ctx, p.Dir, cfg, f.model); err != nil {
		return false, err
	}
	if p.Repo == nil {
		if p.Repo, err = vcs.Init(ctx, p.Dir); err != nil {
			return false, usage(err)
		}
		fmt.Fprintln(a.screen(), "made a git repository in", view.Safe(p.Dir), "to hold the commits")
		if lock, err = p.lock(); err != nil {
			return false, err
		}
	}
	if err := p.openJournal(); err != nil {
		return false, err
	}
	if err := p.enlist(ctx, cfg, f.pr, args); err != nil {
		return false, err
	}
	if f.detach && !f.detached {
		return true, a.detach(ctx, p, cfg, lock)
	}
	return false, a.supervise(ctx, p, cfg, j, lock)
}

// enlist tells the journal what this run is to do.
func (p *project) enlist(ctx context.Context, cfg config.Config, publish bool, args []string) error {
	err := errors.Join(p.signAsBot(cfg), p.Store.SetSetting(store.IssuesSetting, ""))
	if err == nil && publish {
		err = p.OfferEarlier(ctx, p.Repo)
	}
	if err == nil && len(args) > 0 {
		_, err = p.Add(args[0])
	}
	return err
}

// screen is where progress goes: with --json, standard output holds only the result.
func (a *app) screen() *os.File {
	if a.json {
		return os.Stderr
	}
	return os.Stdout
}

// detach starts this same command in a session of its own, once the sandbox is known to work.
func (a *app) detach(ctx context.Context, p *project, cfg config.Config, lock *os.File) error {
	box, _, err := openSandbox(ctx, cfg, p.Repo.StateDir())
	if err != nil {
		return err
	}
	box.Close()
	args := slices.Clone(os.Args[1:])
	at := slices.Index(args, "--")
	if at < 0 {
		at = len(args)
	}
	cmd, err := self(context.WithoutCancel(ctx), lock, slices.Insert(args, at, "--detached")...)
	if err != nil {
		return err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := signLock(lock, cmd.Process.Pid); err != nil {
		return err
	}
	if a.json {
		return a.status(ctx, p)
	}
	return a.say("running in the background as process %d; `nightjar status --follow` shows it and `nightjar stop` ends it", cmd.Process.Pid)
}
