//go:build linux

package bubblewrap_test

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"testing"

	"nightjar/sandbox"
	"nightjar/sandbox/bubblewrap"
	"nightjar/sandbox/sandboxtest"
)

func open(t *testing.T) sandboxtest.Box {
	box, err := bubblewrap.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return box
}

func TestContract(t *testing.T) { sandboxtest.Run(t, open) }

func TestContractAsOrdinaryUser(t *testing.T) { sandboxtest.AsOrdinaryUser(t, "TestContract") }

func TestServeTalksUntilItsContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	socket, err := open(t).(sandbox.Server).Serve(ctx, sandbox.Command{Args: []string{"bash", "-c", `read -r word <&"$0"; echo "$word $HOSTNAME" >&"$0"; sleep 600`}})
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(socket, "hello")
	replies := bufio.NewReader(socket)
	if line, err := replies.ReadString('\n'); line != "hello sandbox\n" {
		t.Errorf("got %q, %v", line, err)
	}
	cancel()
	if line, err := replies.ReadString('\n'); err == nil {
		t.Errorf("got %q after the end", line)
	}
}

func TestSelfTestNamesTheRemedy(t *testing.T) {
	for name, c := range map[string]struct{ launcher, want string }{
		"not installed":    {"", "install the bubblewrap package"},
		"AppArmor":         {"echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1", "AppArmor"},
		"no namespaces":    {"echo 'bwrap: No permissions to create new namespace' >&2; exit 1", "user.max_user_namespaces"},
		"too old":          {"echo 'bwrap: Unknown option --clearenv' >&2; exit 1", "0.6 or later"},
		"silently succeed": {"exit 0", "could not start"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			t.Setenv("PATH", dir)
			if c.launcher != "" {
				sandboxtest.WriteFiles(t, dir, map[string]string{"bwrap": "#!/bin/sh\n" + c.launcher})
			}
			if _, err := bubblewrap.New(t.Context()); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q in it", err, c.want)
			}
		})
	}
}

func TestCommandCannotMountItsOwnMemory(t *testing.T) {
	result, err := open(t).Run(t.Context(), sandbox.Command{
		Args: []string{"unshare", "--map-current-user", "--keep-caps", "--mount", "mount", "-t", "tmpfs", "none", "/tmp"},
	})
	if err != nil || result.ExitCode == 0 || result.ExitCode == 127 {
		t.Errorf("got %+v, %v", result, err)
	}
}
