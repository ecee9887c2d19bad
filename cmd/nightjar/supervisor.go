package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"nightjar/agent/event"
	"nightjar/cmd/nightjar/config"
	"nightjar/cmd/nightjar/view"
	"nightjar/internal/child"
	"nightjar/store"
)

// A worker that ends by its own choice exits with workerStatus plus the run's
// status, and writes any error after errorMark. Everything else is a crash,
// the status 2 of a Go panic or a native abort included.
const (
	workerStatus = 100
	errorMark    = "\x00error: "
)

// maxCrashesInARow lets two tasks be parked before the engine itself is blamed.
const maxCrashesInARow = 7

// job is what the supervisor tells its worker.
type job struct {
	Start, Deadline time.Time
	Model           string
	// Only is the id of the one task to do, or "".
	Only           string
	Watch, Publish bool
	// Jobs is the number of tasks that may be at work at once.
	Jobs int
}

// supervise runs the work in a child process, and starts that again when it
// crashes: llama.cpp aborts the process that it is linked into.
func (a *app) supervise(ctx context.Context, p *project, cfg config.Config, j job, lock *os.File) (err error) {
	logs, err := view.OpenLogs(p.Dir, j.Start, cfg.Secrets)
	if err != nil {
		return err
	}
	defer logs.Close()
	defer func() {
		reason := ""
		if status(err) == statusEnvironment && ctx.Err() == nil {
			reason = err.Error()
			_ = logs.Record(event.Notice("the run stopped: " + reason))
		}
		_ = p.Store.SetSetting(stoppedSetting, reason)
	}()
	if err := errors.Join(p.Store.Suspend(false), p.Store.SetSetting(stoppedSetting, "")); err != nil {
		return err
	}
	screen := view.NewScreen(a.screen())
	for crashes, progress := 0, 0; ; {
		crash, err := a.runWorker(ctx, j, lock)
		screen.Clear()
		if crash == "" || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		if now := finishedUnharmed(p); now != progress {
			crashes, progress = 0, now
		}
		crashes++
		if err := errors.Join(logs.Record(event.Notice("the worker crashed: "+crash)), p.Store.Suspend(true)); err != nil {
			return err
		}
		summary, _, _ := strings.Cut(crash, "\n")
		if crashes >= maxCrashesInARow {
			return fmt.Errorf("the worker crashed %d times in a row (%s); see %s, and try another model or a smaller context_size", crashes, summary, logs.Session())
		}
		screen.Show(event.Notice(fmt.Sprintf("the worker crashed (%s) and starts again; details are in %s", summary, logs.Session())))
	}
}

// finishedUnharmed counts the tasks that came to an end by themselves.
func finishedUnharmed(p *project) int {
	tasks, _ := p.Store.Tasks()
	n := 0
	for _, t := range tasks {
		if t.State == store.Done || t.State.Ended() && t.Crashes == 0 {
			n++
		}
	}
	return n
}

// runWorker returns either a description of the worker's crash or its own error.
func (a *app) runWorker(ctx context.Context, j job, lock *os.File) (crash string, err error) {
	spec, err := json.Marshal(j)
	if err != nil {
		return "", err
	}
	cmd, err := self(ctx, lock, workerCommand, "--project-dir="+a.projectDir, "--config="+a.configFile)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(spec), a.screen(), &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	if err := child.Run(cmd, syscall.SIGKILL); cmd.ProcessState == nil {
		return "", err
	}
	output, message, _ := strings.Cut(stderr.String(), errorMark)
	switch code := cmd.ProcessState.ExitCode() - workerStatus; code {
	case 0:
		return "", nil
	case statusUsage, statusEnvironment, statusInterrupted:
		return "", exitError{errors.New(message), code}
	}
	const traceKept = 8 << 10
	return cmd.ProcessState.String() + ": " + strings.TrimSpace(output[:min(len(output), traceKept)]), nil
}

// self prepares another process of this program, which shares the lock.
func self(ctx context.Context, lock *os.File, args ...string) (*exec.Cmd, error) {
	program, err := os.Executable()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Args[0], cmd.ExtraFiles = os.Args[0], []*os.File{lock}
	cmd.Env = config.Environ()
	return cmd, err
}
