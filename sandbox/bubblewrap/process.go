//go:build linux

package bubblewrap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"nightjar/sandbox"
	"nightjar/sandbox/internal/confine"
)

const startTimeout = 30 * time.Second

// process is a running bwrap.
type process struct {
	bwrap  *exec.Cmd
	output confine.Output
	// ready and info are read from the launcher and bwrap; proceed releases the launcher.
	ready, info *os.File
	proceed     io.Writer
	exited      chan struct{}
}

// execute runs call to its end.
func execute(ctx context.Context, call *invocation, limits sandbox.Limits, interval time.Duration, work *workspace) (sandbox.Result, error) {
	// bwrap dies with the thread that started it, so that thread must stay.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if err := keepDescriptors(); err != nil {
		return sandbox.Result{}, fmt.Errorf("list open files: %w", err)
	}
	group, err := newGroup()
	if err != nil {
		return sandbox.Result{}, fmt.Errorf("start bubblewrap's keeper: %w", err)
	}
	defer group.end()
	p, err := start(call, group, limits.Output)
	if err != nil {
		return sandbox.Result{}, fmt.Errorf("start bubblewrap: %w", err)
	}
	inside, err := p.enter(ctx)
	if err != nil {
		group.end()
		<-p.exited
		if ctx.Err() != nil {
			return sandbox.Result{}, ctx.Err()
		}
		if message := strings.TrimSpace(p.output.String()); message != "" {
			err = errors.New(message)
		}
		return sandbox.Result{}, fmt.Errorf("bubblewrap could not start: %w", err)
	}
	defer inside.close()

	exceeded := watch(ctx, p.exited, limits, interval, inside, work)
	// The kernel ends every process of a namespace with its first one, and
	// bwrap exits only after that.
	_ = inside.init.Kill()
	<-p.exited

	status := p.bwrap.ProcessState
	switch {
	case ctx.Err() != nil:
		return sandbox.Result{}, ctx.Err()
	case !status.Exited():
		return sandbox.Result{}, fmt.Errorf("bubblewrap was ended from outside (%s)", status)
	}
	result := sandbox.Result{ExitCode: status.ExitCode(), Output: p.output.String(), Report: inside.report(), Exceeded: exceeded}
	if exceeded != "" {
		result.ExitCode = confine.KilledStatus
	}
	return result, nil
}

func start(call *invocation, group *group, outputLimit int) (*process, error) {
	p := &process{output: confine.Output{Limit: outputLimit}, exited: make(chan struct{})}
	p.bwrap = exec.Command(call.args[0], call.args[1:]...)
	p.bwrap.Env = []string{}
	p.bwrap.Stdout, p.bwrap.Stderr = &p.output, &p.output
	p.bwrap.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group.id()}
	p.bwrap.WaitDelay = 5 * time.Second

	for _, end := range []**os.File{&p.ready, &p.info} {
		r, w, err := os.Pipe()
		if err != nil {
			p.closePipes()
			return nil, err
		}
		defer w.Close()
		*end = r
		p.bwrap.ExtraFiles = append(p.bwrap.ExtraFiles, w)
	}
	p.bwrap.ExtraFiles = append(p.bwrap.ExtraFiles, call.files...)
	var err error
	if p.proceed, err = p.bwrap.StdinPipe(); err == nil {
		err = p.bwrap.Start()
	}
	if err != nil {
		p.closePipes()
		return nil, err
	}
	go func() {
		_ = p.bwrap.Wait() // ProcessState tells the outcome
		close(p.exited)
	}()
	return p, nil
}

// enter waits until the sandbox is set up, takes hold of it while no untrusted
// code has run, and lets the command start.
func (p *process) enter(ctx context.Context) (*interior, error) {
	defer p.closePipes()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, p.closePipes)()

	var info struct {
		PID int `json:"child-pid"`
	}
	if _, err := p.ready.Read(make([]byte, 1)); err != nil {
		return nil, fmt.Errorf("no answer from inside: %w", err)
	}
	if err := json.NewDecoder(p.info).Decode(&info); err != nil {
		return nil, fmt.Errorf("read its process id: %w", err)
	}
	inside, err := openInterior(info.PID)
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(p.proceed, "\n"); err != nil {
		inside.close()
		return nil, err
	}
	return inside, nil
}

func (p *process) closePipes() {
	p.ready.Close()
	p.info.Close()
}

// group is a process group that is killed when this program ends, however it
// ends. It covers the milliseconds of set-up before --die-with-parent holds,
// and keeps the terminal's Ctrl-C from bwrap.
type group struct {
	keeper   *exec.Cmd
	lifeline io.Closer
}

func newGroup() (*group, error) {
	keeper := exec.Command("/bin/sh", "-c", "read -r _; kill -s KILL -- -$$")
	keeper.Env = []string{}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := keeper.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &group{keeper, lifeline}, keeper.Start()
}

func (g *group) id() int { return g.keeper.Process.Pid }

func (g *group) end() {
	g.lifeline.Close()
	_ = g.keeper.Wait() // it kills itself with the rest
}
