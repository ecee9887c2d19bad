// Package live shows a run as it happens, from any terminal. The run keeps a
// small file up to date, and whoever follows it reads that.
package live

import (
	"encoding/json"
	"os"
	"strings"
	"sync"
	"time"

	"nightjar/agent/event"
)

// A snapshot holds this many events, and bytes of the model's answer.
const (
	eventsKept = 30
	answerKept = 6000
)

// Snapshot is what a run is doing now.
type Snapshot struct {
	// Task is the id of the task at work, or "", and Phase began at Since. Of several, one is followed to its end.
	Task, Phase string
	Since       time.Time
	Events      []string
	// Role is who last asked the model, Progress how that call stands, and Answer the end of what it wrote.
	Role, Progress, Answer string
	// Memory is the run's and Available the system's, in bytes.
	Memory, Available uint64
}

// Board gathers a run's snapshot. It is safe for concurrent use.
type Board struct {
	mu      sync.Mutex
	now     Snapshot
	changed bool
}

func (b *Board) change(edit func(*Snapshot)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit(&b.now)
	b.changed = true
}

// Show is an event.Sink.
func (b *Board) Show(e event.Event) {
	labelled := event.Labelling(e)
	b.change(func(s *Snapshot) {
		if s.Task == "" && labelled.Task != "" {
			s.Task, s.Role, s.Progress, s.Answer = labelled.Task, "", "", ""
		}
		if s.follows(labelled.Task) {
			s.note(labelled)
		}
		switch labelled.Event.(type) {
		case event.ModelProgress, event.Phase:
			return
		}
		first, _, _ := strings.Cut(e.String(), "\n")
		s.Events = append(s.Events[max(0, len(s.Events)-eventsKept+1):], time.Now().Format(time.TimeOnly)+" "+first)
	})
}

// follows reports whether the snapshot is of a task, which is "" where there is only one.
func (s *Snapshot) follows(task string) bool { return task == "" || task == s.Task }

func (s *Snapshot) note(labelled event.Labelled) {
	switch e := labelled.Event.(type) {
	case event.ModelProgress:
		s.Progress = e.String()
	case event.Phase:
		s.Phase, s.Since = labelled.String(), time.Now()
	case event.ModelCall:
		s.Progress, s.Answer = "finished", tail(e.Reply.Text)
	case event.TaskStarted:
		s.Task, s.Role, s.Progress, s.Answer = e.ID, "", "", ""
	case event.TaskEnded:
		s.Task, s.Phase = "", ""
	}
}

// Ask starts a role's call of the model for a task.
func (b *Board) Ask(task, role string) {
	b.change(func(s *Snapshot) {
		if s.follows(task) {
			s.Role, s.Progress, s.Answer = role, "waiting", ""
		}
	})
}

// Hear adds to the model's answer for a task.
func (b *Board) Hear(task, text string) {
	b.change(func(s *Snapshot) {
		if s.follows(task) {
			s.Answer = tail(s.Answer + text)
		}
	})
}

// Measure notes how memory stands.
func (b *Board) Measure(used, available uint64) {
	b.change(func(s *Snapshot) { s.Memory, s.Available = used, available })
}

func tail(text string) string { return text[max(0, len(text)-answerKept):] }

// Post writes the snapshot to a file, if it has changed. A reader never sees half of it.
func (b *Board) Post(path string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.changed {
		return nil
	}
	b.changed = false
	data, err := json.Marshal(b.now)
	if err == nil {
		err = os.WriteFile(path+".new", data, 0o600) // not synced: it is of no use after a power cut
	}
	if err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Read returns what was last posted, or an empty snapshot.
func Read(path string) Snapshot {
	var s Snapshot
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &s) != nil {
		return Snapshot{}
	}
	return s
}
