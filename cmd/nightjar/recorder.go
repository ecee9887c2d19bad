package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/process"

	"nightjar/agent/event"
	"nightjar/cmd/nightjar/view"
	"nightjar/cmd/nightjar/view/live"
	"nightjar/inference"
	"nightjar/store"
)

// liveFile is where `status --follow` finds what the run is doing.
const liveFile = "live.json"

// The live file is brought up to date every postInterval. Memory is read every
// memoryInterval, and journalled every sampleInterval of a task.
const (
	postInterval   = 200 * time.Millisecond
	memoryInterval = time.Second
	sampleInterval = 5 * time.Second
)

// recorder feeds the screen, the live file, the logs and the journal, and stops
// the run when the last two cannot be kept.
type recorder struct {
	*project
	screen *view.Screen
	logs   *view.Logs
	board  live.Board
	stop   context.CancelCauseFunc

	mu sync.Mutex
	// common takes the events of the run itself, and with one job those of its task too.
	common lane
	// others are the lanes of the jobs, where there are several.
	others []*lane
}

// lane is the stream of events of one task after another.
type lane struct {
	// labelled reports that other lanes have tasks too.
	labelled bool
	// task is the one that events belong to, and phase where it is.
	task, phase string
}

// label returns the task that the lane's events must name, or "".
func (l *lane) label() string {
	if l.labelled {
		return l.task
	}
	return ""
}

// emit is the event.Sink of the run itself.
func (r *recorder) emit(e event.Event) { r.record(&r.common, e) }

// addLane returns the lane of one job among several.
func (r *recorder) addLane() *lane {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := &lane{labelled: true}
	r.others = append(r.others, l)
	return l
}

func (r *recorder) sink(l *lane) event.Sink { return func(e event.Event) { r.record(l, e) } }

func (r *recorder) record(l *lane, e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if started, ok := e.(event.TaskStarted); ok {
		l.task, l.phase = started.ID, ""
	}
	shown := event.Labelled{Task: l.label(), Event: e}
	r.screen.Show(shown)
	r.board.Show(shown)
	var err error
	switch e := e.(type) {
	case event.ModelProgress:
		return
	case event.Phase:
		l.phase, err = e.Name, checkDisk(r.Repo.StateDir())
	case event.ModelCall:
		u := e.Reply.Usage
		err = errors.Join(r.measureSpeed(store.ReadSpeed, u.Read, u.ReadTime), r.measureSpeed(store.WriteSpeed, u.Written, u.WriteTime))
	}
	if _, aside := e.(event.Aside); l.task != "" && !aside && err == nil {
		err = r.Store.Append(l.task, l.phase, e.String())
	}
	if _, ended := e.(event.TaskEnded); ended {
		l.task = ""
	}
	if err = errors.Join(err, r.logs.Record(shown)); err != nil {
		r.stop(err)
	}
}

func (r *recorder) measureSpeed(gauge store.Gauge, tokens int, took time.Duration) error {
	if tokens == 0 || took == 0 {
		return nil
	}
	return r.Store.Measure(gauge, float64(tokens)/took.Seconds())
}

// keepPosted posts the live file and samples memory until ctx ends. Neither is worth stopping the work for.
func (r *recorder) keepPosted(ctx context.Context) {
	path, self := r.statePath(liveFile), process.Process{Pid: int32(os.Getpid())}
	defer os.Remove(path)
	var read, sampled time.Time
	for {
		if time.Since(read) >= memoryInterval {
			own, ownErr := self.MemoryInfo()
			system, systemErr := mem.VirtualMemory()
			if read = time.Now(); ownErr == nil && systemErr == nil {
				r.board.Measure(own.RSS, system.Available)
				if r.working() && time.Since(sampled) >= sampleInterval {
					sampled, _ = read, r.Store.Measure(store.Memory, float64(own.RSS))
				}
			}
		}
		_ = r.board.Post(path)
		select {
		case <-ctx.Done():
			return
		case <-time.After(postInterval):
		}
	}
}

func (r *recorder) working() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.common.task != "" || slices.ContainsFunc(r.others, func(l *lane) bool { return l.task != "" })
}

// overheard is a model whose answers reach the board as they are written.
type overheard struct {
	inference.Model
	board *live.Board
	lane  *lane
}

func (o overheard) Generate(ctx context.Context, req inference.Request) (inference.Reply, error) {
	task, stream := o.lane.label(), req.Stream
	o.board.Ask(task, req.Asker)
	req.Stream = func(p inference.Progress) {
		if o.board.Hear(task, p.Text); stream != nil {
			stream(p)
		}
	}
	return o.Model.Generate(ctx, req)
}
