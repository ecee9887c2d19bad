// Package sandbox defines how untrusted code is run: with no network, none of
// the user's files or environment, and limits on what it may use.
// Implementations live below it, and only cmd chooses among them.
package sandbox

import (
	"context"
	"io"
	"time"
)

// Paths inside every sandbox.
const (
	// FilesDir holds Command.Files, read-only.
	FilesDir = "/nightjar/files"
	// ReportPath is a file that the command may write; it comes back as Result.Report.
	ReportPath = "/nightjar/out/report"
	// HomeDir is the command's HOME, empty at the start of every run.
	HomeDir = "/nightjar/home"
)

// Sandbox runs commands in isolation.
type Sandbox interface {
	// Run returns once the command and all its children have ended. An error
	// means that the sandbox failed or ctx ended, and says nothing about the
	// command: whatever the command itself does, including not existing
	// (status 127), is a Result.
	Run(ctx context.Context, cmd Command) (Result, error)
	// Close releases whatever the sandbox keeps between runs.
	Close() error
}

// Builder is a Sandbox that can install dependencies.
type Builder interface {
	// Build is Run with the network, and with changes to the workspace sure to
	// reach the host. It is never for code that a model wrote.
	Build(ctx context.Context, cmd Command) (Result, error)
}

// Server is a Sandbox that can talk with a command while it runs.
type Server interface {
	// Serve starts a command with a socket, whose descriptor is the command's last
	// argument. The other end is returned, and closes when the command or ctx ends.
	Serve(ctx context.Context, cmd Command) (io.ReadWriter, error)
}

// Imaged is a Sandbox whose programs come from an image rather than the host.
type Imaged interface {
	Image() Image
}

// Image describes a container image.
type Image struct {
	// ID changes with the contents, which Name need not.
	Name, ID string
	// Path lists the folders of the image's own PATH.
	Path []string
}

// Command is a program to run, and all that it may see.
type Command struct {
	Args []string
	// Env is the whole environment, apart from HOME, TMPDIR and LANG, which
	// the sandbox sets. It should hold PATH.
	Env []string
	// Workspace is a host folder that the command may change, or "" for none.
	// Whether those changes reach the host is up to the sandbox. It serves
	// one command at a time.
	Workspace string
	// MountAt is the absolute path of the workspace inside the sandbox.
	MountAt string
	// Dir is the absolute working directory inside the sandbox.
	Dir string
	// Toolchain lists host paths to show read-only at the same place, beside
	// the system's own programs. They may lie below MountAt. A symbolic link
	// is shown as a link, without its target.
	Toolchain []string
	// Files maps plain file names to the contents to place in FilesDir.
	Files  map[string][]byte
	Limits Limits
}

// Limits bounds one run. A zero field takes the sandbox's default.
type Limits struct {
	Time time.Duration
	// Memory and Disk are in bytes, over all the command's processes.
	Memory, Disk int64
	Processes    int
	// Output is how many bytes are kept: the beginning and the end.
	Output int
}

// Limit names one of the Limits.
type Limit string

// The limits that end a command.
const (
	TimeLimit    Limit = "time"
	MemoryLimit  Limit = "memory"
	DiskLimit    Limit = "disk"
	ProcessLimit Limit = "process"
)

// Result is what a command did.
type Result struct {
	ExitCode int
	// Output is standard output and standard error together.
	Output string
	// Report is what the command wrote to ReportPath, even if it was then killed.
	Report []byte
	// Exceeded is the limit that ended the command, or "".
	Exceeded Limit
}
