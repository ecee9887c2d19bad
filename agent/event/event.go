// Package event defines the one stream that feeds the journal, the logs and the screen.
package event

import (
	"fmt"
	"strings"

	"nightjar/inference"
)

// Event is something that happened in a run. String describes it in a line.
type Event interface{ fmt.Stringer }

// Sink receives events.
type Sink func(Event)

// Notice is something that the user should know.
type Notice string

func (n Notice) String() string { return string(n) }

// Aside is a notice that is not about the task at work.
type Aside string

func (a Aside) String() string { return string(a) }

// Labelled is an event of one among several tasks that are at work.
type Labelled struct {
	Task string
	Event
}

func (e Labelled) String() string { return e.Label() + e.Event.String() }

// Label is the start of the task's id, to go before a line. With no task it is "".
func (e Labelled) Label() string {
	if e.Task == "" {
		return ""
	}
	return fmt.Sprintf("[%.6s] ", e.Task)
}

// Labelling returns any event as a labelled one, whose task may be "".
func Labelling(e Event) Labelled {
	if labelled, ok := e.(Labelled); ok {
		return labelled
	}
	return Labelled{Event: e}
}

// TaskStarted opens a task: the events up to TaskEnded belong to it.
type TaskStarted struct {
	ID, Title string
	// ResumedAt is the phase that an earlier run had reached, if any.
	ResumedAt string
}

func (e TaskStarted) String() string {
	if e.ResumedAt != "" {
		return fmt.Sprintf("task %s, resumed at %s: %s", e.ID, e.ResumedAt, e.Title)
	}
	return fmt.Sprintf("task %s: %s", e.ID, e.Title)
}

// TaskEnded gives a task's final state, or pending for one that is to be done again.
type TaskEnded struct{ State, Reason string }

func (e TaskEnded) String() string { return e.State + ": " + e.Reason }

// Phase marks the start of a phase of the cycle.
type Phase struct {
	Name string
	// Step counts from 1, and is 0 before there is a plan.
	Step, Steps int
}

func (e Phase) String() string {
	if e.Steps > 1 {
		return fmt.Sprintf("%s (step %d of %d)", e.Name, e.Step, e.Steps)
	}
	return e.Name
}

// Planned describes the planner's decision.
type Planned struct {
	Kind  string
	Steps []string
}

func (e Planned) String() string { return e.Kind + ": " + strings.Join(e.Steps, "; ") }

// ModelProgress reports a call that is under way. It is shown but not stored.
type ModelProgress struct{ Usage inference.Usage }

func (e ModelProgress) String() string {
	u := e.Usage
	if u.Written == 0 {
		return fmt.Sprintf("reading %d of %d tokens%s", u.Cached+u.Read, u.Prompt, rate(u.Read, u.ReadTime.Seconds()))
	}
	return fmt.Sprintf("writing, %d tokens%s", u.Written, rate(u.Written, u.WriteTime.Seconds()))
}

// ModelCall is a finished call, whole.
type ModelCall struct {
	Role    string
	Request inference.Request
	Reply   inference.Reply
}

func (e ModelCall) String() string {
	u := e.Reply.Usage
	return fmt.Sprintf("%s read %d tokens%s, reused %d, wrote %d%s", e.Role,
		u.Read, rate(u.Read, u.ReadTime.Seconds()), u.Cached, u.Written, rate(u.Written, u.WriteTime.Seconds()))
}

func rate(tokens int, seconds float64) string {
	if seconds == 0 {
		return ""
	}
	return fmt.Sprintf(" at %.0f tok/s", float64(tokens)/seconds)
}

// TestsRan is the outcome of a test run.
type TestsRan struct {
	Passed, Failed, Skipped int
	Seconds                 float64
	// Output is the runner's own text.
	Output string
}

func (e TestsRan) String() string {
	return fmt.Sprintf("tests: %d passed, %d failed, %d skipped in %.1fs", e.Passed, e.Failed, e.Skipped, e.Seconds)
}

// Refused reports an attempt that failed.
type Refused struct {
	Attempt, Of int
	Reason      string
}

func (e Refused) String() string {
	return fmt.Sprintf("attempt %d of %d refused: %s", e.Attempt, e.Of, e.Reason)
}

// RolledBack reports a return to the last checkpoint.
type RolledBack struct{ Lesson string }

func (e RolledBack) String() string { return "rolled back; lesson: " + e.Lesson }
