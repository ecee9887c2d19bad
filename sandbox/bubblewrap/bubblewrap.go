//go:build linux

// Package bubblewrap runs commands in Linux namespaces made by the bwrap
// program, version 0.6 or later. It needs neither root nor cgroups.
package bubblewrap

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"nightjar/sandbox"
	"nightjar/sandbox/internal/confine"
)

// Sandbox is a [sandbox.Sandbox], a [sandbox.Builder] and a [sandbox.Server].
// Changes to a workspace reach the host. It is safe for concurrent use.
type Sandbox struct {
	program string
	filter  []byte
	// capProcesses is whether the kernel counts processes by user namespace.
	capProcesses bool
}

// New finds bwrap and proves that it works here. Its error names the remedy.
func New(ctx context.Context) (*Sandbox, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed: install the bubblewrap package, for example with `sudo apt install bubblewrap`")
	}
	filter, err := syscallFilter()
	if err != nil {
		return nil, err
	}
	s := &Sandbox{program: program, filter: filter, capProcesses: kernelAtLeast(5, 14)}
	if err := confine.SelfTest(ctx, s); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("%w: %s", err, remedy(err.Error()))
	}
	return s, nil
}

func remedy(failure string) string {
	const orDocker = `, or set [sandbox] kind = "docker"`
	switch {
	case strings.Contains(failure, "RTM_NEW"), strings.Contains(failure, "uid map"):
		return "AppArmor probably restricts user namespaces, as on Ubuntu 24.04 and later; " +
			"install apparmor-profiles, copy /usr/share/apparmor/extra-profiles/bwrap-userns-restrict " +
			"to /etc/apparmor.d and run `sudo systemctl reload apparmor`" + orDocker
	case strings.Contains(failure, "namespace"), strings.Contains(failure, "mount proc"):
		return "allow unprivileged user namespaces (the sysctls user.max_user_namespaces and " +
			"kernel.unprivileged_userns_clone, or the options of the container you are in)" + orDocker
	}
	return "install bubblewrap 0.6 or later" + orDocker
}

// Run implements [sandbox.Sandbox].
func (s *Sandbox) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	return s.run(ctx, cmd, false, nil)
}

// Build implements [sandbox.Builder].
func (s *Sandbox) Build(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	return s.run(ctx, cmd, true, nil)
}

// Close implements [sandbox.Sandbox]. Nothing is kept between runs.
func (*Sandbox) Close() error { return nil }

func (s *Sandbox) run(ctx context.Context, cmd sandbox.Command, network bool, socket *os.File) (sandbox.Result, error) {
	cmd, err := confine.Complete(cmd)
	if err != nil {
		return sandbox.Result{}, err
	}
	work, err := openWorkspace(cmd)
	if err != nil {
		return sandbox.Result{}, fmt.Errorf("prepare the sandbox's workspace: %w", err)
	}
	defer work.release()

	call := s.invoke(cmd, network)
	defer call.close()
	if call.err != nil {
		return sandbox.Result{}, fmt.Errorf("lay out the sandbox: %w", call.err)
	}
	interval := watchInterval
	if socket != nil {
		call.add(call.pass(socket))
		interval = servingInterval
	}
	return execute(ctx, call, cmd.Limits, interval, work)
}
