// Package agent works through a project's queue. Each task passes through a
// state machine whose every move is journalled, so that one path resumes it
// after any interruption.
package agent

import (
	"time"

	"nightjar/agent/event"
	"nightjar/agent/role"
	"nightjar/agent/tool"
	"nightjar/inference"
	"nightjar/sandbox"
	"nightjar/vcs"
)

// Settings are the user's choices that the agent follows.
type Settings struct {
	// MaxRetries is the number of failed attempts before a rollback, and
	// MaxRollbacks the number of rollbacks that end a task.
	MaxRetries, MaxRollbacks int
	// Confirmations bounds the attempts that look for a second solution to agree with the first.
	Confirmations int
	// MaxMoves bounds the phases that one task may pass through.
	MaxMoves int
	// TaskTime bounds one task's time over all runs.
	TaskTime time.Duration
	// Thinking bounds the tokens that a thinking model may spend on a retry.
	Thinking int
	// Exploring says when and how far the model may use tools.
	Exploring tool.Options
	// Escalate gives a task that was not done a second start, with the stronger model.
	Escalate bool
	// MaxCost, unless it is zero, bounds in US dollars the run that began at Start.
	MaxCost float64
	Start   time.Time
	// Free reports that the models are local files, whose calls cost only time.
	Free bool
	// Deadline is when the run ends, or zero. Persist spends the time until then on tasks that were given up.
	Deadline time.Time
	Persist  bool

	TestCommand, VerifyCommand string
	Policy                     role.Policy
	// Packages are installed for the tests, beside the project's own dependencies.
	Packages []string
	// Limits bound each sandboxed command; Time is that of the whole suite.
	Limits sandbox.Limits
	// CacheDir keeps installed dependencies.
	CacheDir string
	// OwnFiles are nightjar's files in the project, which are no part of the user's work.
	OwnFiles []string
	// Publish asks for a pull request for each branch that takes a finished task.
	// Apart gives each task a branch of its own, without the other tasks' work.
	Publish, Apart bool
}

// Agent works on tasks in a workspace of its own, as one of a Crew.
type Agent struct {
	Queue
	Repo      *vcs.Repo
	Workspace *vcs.Workspace
	Sandbox   sandbox.Sandbox
	Model     inference.Model
	Emit      event.Sink
	Settings  Settings

	crew  *Crew
	tools *tools
}
