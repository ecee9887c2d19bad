//go:build linux

package bubblewrap

import (
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"nightjar/sandbox"
)

// servingInterval is how often a command that mostly waits is held to its limits.
const servingInterval = 500 * time.Millisecond

// Serve implements [sandbox.Server].
func (s *Sandbox) Serve(ctx context.Context, cmd sandbox.Command) (io.ReadWriter, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(ends[0], true) // so that closing it ends a read
	ours, theirs := os.NewFile(uintptr(ends[0]), "socket"), os.NewFile(uintptr(ends[1]), "socket")
	go func() {
		defer ours.Close()
		defer theirs.Close()
		_, _ = s.run(ctx, cmd, false, theirs) // the caller sees the socket close
	}()
	return ours, nil
}
