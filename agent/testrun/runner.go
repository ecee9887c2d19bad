// Package testrun runs a project's tests in the sandbox and returns a result for each test.
package testrun

import (
	"context"
	"path"
	"time"

	"nightjar/agent/example"
	"nightjar/agent/tweak"
	"nightjar/sandbox"
)

// Runner runs the tests of the workspace.
type Runner interface {
	// Run runs at least the given test files, or with none the whole suite.
	Run(ctx context.Context, limit time.Duration, files ...string) (Report, error)
	// Shell runs a command of the user's, for its exit status and output. If
	// the report has a Framework, the command can stand in for Run.
	Shell(ctx context.Context, limit time.Duration, command string, files ...string) (Report, error)
}

// Screener is a [Runner] that can try many edits far faster than in a run for each.
type Screener interface {
	// Screen returns the edits with which the given tests seem to pass, of those that it gets to.
	Screen(ctx context.Context, limit time.Duration, edits []Edit, tests []string) ([]Edit, error)
}

// Edit is a small edit of a file.
type Edit struct {
	File string
	tweak.Edit
}

// Tracer is a [Runner] that can tell which lines tests run.
type Tracer interface {
	// Trace runs the test files, and returns the lines that the failing tests ran. It returns none if it cannot tell.
	Trace(ctx context.Context, limit time.Duration, failing, files []string) (Coverage, error)
}

// Evaluator is a [Runner] that can make calls outside a test.
type Evaluator interface {
	// Evaluate returns an outcome for each trial, which is empty if the call is wrong or there is no time for it.
	Evaluate(ctx context.Context, limit time.Duration, trials []example.Trial) ([]example.Outcome, error)
}

// Coverage holds lines by their file and number, and for each how many passing tests ran it too.
type Coverage map[string]map[int]int

// Box runs shell scripts in the project with a toolchain.
type Box struct {
	Sandbox sandbox.Sandbox
	// Command has all but the arguments. Its Dir is the project's folder.
	Command sandbox.Command
	// Setup is a script that readies each run, in Root: the folder of the build, within the project.
	Setup, Root string
}

// Script runs a script in Root. It returns a report with no cases yet, and what the script wrote to $REPORT.
func (b Box) Script(ctx context.Context, limit time.Duration, script string, args ...string) (Report, []byte, error) {
	cmd := b.Command
	cmd.Args = append([]string{"/bin/sh", "-c", "REPORT=" + sandbox.ReportPath + "\n{ :\n" + b.Setup + "\n} || exit 126\n" + script, "tests"}, args...)
	cmd.Dir, cmd.Limits.Time = b.Dir(), limit
	start := time.Now()
	result, err := b.Sandbox.Run(ctx, cmd)
	return Report{Cases: map[string]Case{}, Elapsed: time.Since(start), Exceeded: result.Exceeded, ExitCode: result.ExitCode, Output: result.Output}, result.Report, err
}

// Shell implements part of [Runner].
func (b Box) Shell(ctx context.Context, limit time.Duration, command string, _ ...string) (Report, error) {
	report, _, err := b.Script(ctx, limit, `cd "$1" && exec sh -c "$2"`, b.Command.Dir, command)
	return report, err
}

// Dir returns where scripts run.
func (b Box) Dir() string { return path.Join(b.Command.Dir, b.Root) }

// File turns a path that a tool printed into one from the project's folder.
func (b Box) File(printed string) string {
	if !path.IsAbs(printed) {
		return path.Join(b.Root, printed)
	}
	if dir := b.Command.Dir + "/"; len(printed) > len(dir) && printed[:len(dir)] == dir {
		return path.Clean(printed[len(dir):])
	}
	return printed
}
