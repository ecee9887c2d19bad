//go:build linux

package bubblewrap

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"nightjar/sandbox"
)

const (
	watchInterval = 25 * time.Millisecond
	diskInterval  = 500 * time.Millisecond
)

// watch returns when the command exits, ctx ends or a limit is passed, and
// names that limit.
func watch(ctx context.Context, exited <-chan struct{}, limits sandbox.Limits, interval time.Duration, inside *interior, work *workspace) sandbox.Limit {
	// A large workspace is slow to measure, and must not delay the memory check.
	var onDisk atomic.Int64
	var measuring sync.WaitGroup
	defer measuring.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	measuring.Go(func() {
		for pause := diskInterval; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			began := time.Now()
			onDisk.Store(work.written(ctx) + inside.unlinked())
			pause = max(diskInterval, 4*time.Since(began))
		}
	})

	deadline, tick := time.After(limits.Time), time.Tick(interval)
	for {
		select {
		case <-exited:
			return ""
		case <-ctx.Done():
			return ""
		case <-deadline:
			return sandbox.TimeLimit
		case <-tick:
			usage := inside.usage(limits)
			usage.Disk += onDisk.Load()
			if limit := usage.Exceeded(limits); limit != "" {
				return limit
			}
		}
	}
}
