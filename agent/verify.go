package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"nightjar/agent/event"
	"nightjar/agent/repomap"
	"nightjar/agent/role"
	"nightjar/agent/testrun"
	"nightjar/store"
)

// baseline finds the commit to build on, and what the suite says there.
func (c *cycle) baseline(ctx context.Context) (phase, error) {
	if len(c.Packages) > 0 && (c.task.Issue != 0 || c.task.Repair != nil) {
		c.task.Evidence.Notes = nil
		return "", &role.Failure{Hopeless: true,
			Reason: "only a task of your own may have packages installed; to allow " + strings.Join(c.Packages, ", ") + ", name that in [project] packages"}
	}
	next, base := plan, c.base
	if c.task.Repair != nil {
		next, base = reproduce, c.repairBase
	}
	var err error
	if c.Parent, c.Tip, err = base(ctx); err != nil {
		return "", err
	}
	c.passTurn()
	return next, c.measureParent(ctx)
}

// TrySuite runs the project's tests at HEAD as a baseline would, and describes
// the result. It needs neither a journal nor a model.
func (a *Agent) TrySuite(ctx context.Context) (string, error) {
	c := &cycle{Agent: a, Phase: baseline}
	var err error
	if c.Parent, err = a.Repo.Resolve(ctx, "HEAD"); err == nil && c.Parent == "" {
		c.Parent, err = a.Repo.Snapshot(ctx, a.Settings.OwnFiles)
	}
	if err == nil {
		err = c.measureParent(ctx)
	}
	if err != nil {
		return "", err
	}
	passed, bad, _ := c.Suite.Count()
	return fmt.Sprintf("%d pass and %d fail, with %s on %s", passed, bad, c.Suite.Framework, c.tools.team.Language.Traits().Name), nil
}

func (c *cycle) measureParent(ctx context.Context) (err error) {
	if c.Start, err = c.Repo.Resolve(ctx, c.Parent+"^{tree}"); err != nil {
		return err
	}
	c.Checkpoint = c.Start
	if err := c.equip(ctx); err != nil {
		return err
	}
	if known := c.known(); known.tree == c.Start {
		c.Suite, c.Command, c.Rewritten = known.suite, known.command, known.rewritten
	} else {
		err = c.measureBaseline(ctx)
	}
	c.task.Evidence.Before = tally(c.Suite)
	return err
}

func (c *cycle) measureBaseline(ctx context.Context) (err error) {
	c.Command = commandUse{Reports: c.Settings.TestCommand != ""}
	if c.Suite, err = c.runTests(ctx, c.Start); err != nil {
		return err
	}
	c.Command.Passes = c.Command.Reports && c.Suite.ExitCode == 0
	if c.Command.Reports && c.Suite.Framework == "" {
		if c.Suite.ExitCode == 127 {
			return fmt.Errorf("test_command cannot start in the sandbox; correct it in the config: %s", lastLines(c.Suite.Output, 3))
		}
		c.Emit(event.Notice("test_command counts by its exit status, and nightjar runs the tests one by one itself"))
		c.Command.Reports = false
		if c.Suite, err = c.runTests(ctx, c.Start); err != nil {
			return err
		}
	}
	if !c.Suite.Finished {
		return fmt.Errorf("the project's tests do not run to their end before any change, so nothing could be proved: %s; "+
			"mend that, or set [project] test_command or the [sandbox] limits\n%s", role.Unfinished(c.Suite), lastLines(c.Suite.Output, 15))
	}
	c.tools.last = measured{c.Start, c.Suite, c.Command, c.Rewritten}
	return nil
}

// verify runs the whole suite on the candidate, and after the last step the user's commands.
func (c *cycle) verify(ctx context.Context) (phase, error) {
	run, err := c.checkSuite(ctx)
	if err != nil {
		return "", err
	}
	c.Verified = run
	if missed := run.NotPassed(c.Red.All()); len(missed) > 0 {
		c.note(testrun.File(missed[0]) + " passes when named, but the project's test settings leave it out of the suite")
	}
	if c.Step+1 < len(c.Plan.Steps) {
		return c.stand(), nil
	}
	var failure *role.Failure
	command := c.Command
	if opaque := c.Settings.TestCommand != "" && !command.Reports; opaque || command.Passes {
		if opaque {
			run, err = c.runShell(ctx, c.Settings.TestCommand)
		}
		failure, c.Doubt = commandFailure("test_command", run), ""
		if command.Passes = failure == nil; failure != nil && !c.Command.Passes {
			failure, c.Doubt = nil, failure.Reason+"; it failed before the task too, and gives no result for each test"
		}
	}
	if c.Settings.VerifyCommand != "" && err == nil && failure == nil {
		run, err = c.runShell(ctx, c.Settings.VerifyCommand)
		failure = commandFailure("verify_command", run)
	}
	if err != nil {
		return "", err
	} else if failure == nil {
		c.tools.last = measured{c.Candidate, c.Verified, command, c.Rewritten}
		return c.stand(), nil
	}
	c.keep(1<<10, failure)
	return "", failure
}

func commandFailure(name string, run testrun.Report) *role.Failure {
	if run.ExitCode == 0 && run.Exceeded == "" {
		return nil
	}
	said := strings.ReplaceAll(lastLines(run.Output, 4), "\n", " | ")
	if run.Exceeded != "" {
		said = fmt.Sprintf("it ran into the %s limit", run.Exceeded)
	}
	return &role.Failure{Reason: fmt.Sprintf("%s failed with status %d: %s", name, run.ExitCode, said), Mechanical: true,
		Lesson: fmt.Sprintf("The project's %s refused an earlier attempt with: %s.", name, said), Audience: role.Implementer}
}

// runTests runs the given test files on a tree, or with none the whole suite.
func (c *cycle) runTests(ctx context.Context, tree string, files ...string) (testrun.Report, error) {
	if err := c.equip(ctx); err != nil {
		return testrun.Report{}, err
	}
	// An attempt that hangs is stopped at a multiple of the suite's own time.
	limit := c.Settings.Limits.Time
	if c.Phase != baseline {
		limit = min(limit, c.tools.team.Language.Traits().Slack+4*c.Suite.Elapsed)
	}
	run, err := c.runWithin(ctx, limit, tree, files)
	if err == nil {
		passed, bad, skipped := run.Count()
		c.Emit(event.TestsRan{Passed: passed, Failed: bad, Skipped: skipped, Seconds: run.Elapsed.Seconds(), Output: run.Output})
	}
	return run, err
}

func (c *cycle) runWithin(ctx context.Context, limit time.Duration, tree string, files []string) (testrun.Report, error) {
	return c.sandboxed(ctx, tree, func(runner testrun.Runner) (testrun.Report, error) {
		if c.Command.Reports {
			return runner.Shell(ctx, limit, c.Settings.TestCommand, files...)
		}
		return runner.Run(ctx, limit, files...)
	})
}

// runTestsWith runs them on a tree with some of its files changed.
func (c *cycle) runTestsWith(ctx context.Context, tree string, changed map[string]string, files ...string) (testrun.Report, error) {
	tree, err := c.Workspace.Apply(ctx, tree, changed)
	if err != nil {
		return testrun.Report{}, err
	}
	return c.runTests(ctx, tree, files...)
}

func (c *cycle) runShell(ctx context.Context, command string) (testrun.Report, error) {
	return c.sandboxed(ctx, c.Candidate, func(runner testrun.Runner) (testrun.Report, error) {
		return runner.Shell(ctx, c.Settings.Limits.Time, command)
	})
}

// sandboxed runs something on exactly the given tree and then undoes what it
// wrote. A run that changed code or tests did not test that tree, and is refused.
func (c *cycle) sandboxed(ctx context.Context, tree string, run func(testrun.Runner) (testrun.Report, error)) (testrun.Report, error) {
	if err := c.equip(ctx); err != nil {
		return testrun.Report{}, err
	}
	if err := c.Workspace.Checkout(ctx, tree); err != nil {
		return testrun.Report{}, err
	}
	waited := c.waiting()
	report, runErr := run(c.tools.runner)
	waited()
	disturbed, err := c.Workspace.Sweep()
	if runErr != nil {
		return report, runErr
	} else if err != nil {
		return report, err
	}
	disturbed = slices.DeleteFunc(disturbed, func(file string) bool {
		return repomap.FamilyOf(file) == "" && !c.tools.team.Language.Owns(file) && !repomap.IsRunnerConfig(file) && !repomap.IsTest(file)
	})
	if c.Phase == baseline {
		c.Rewritten = disturbed
	}
	for _, file := range disturbed {
		if !slices.Contains(c.Rewritten, file) {
			return report, &role.Failure{Reason: "running it changed " + file, Lesson: "Do not write to the project's own files.", Audience: role.Implementer}
		}
	}
	err = c.Workspace.Checkout(ctx, tree)
	report.Quote(c.Workspace.Read)
	return report, err
}

func tally(run testrun.Report) store.Tally {
	passed, bad, _ := run.Count()
	return store.Tally{Passed: passed, Failed: bad}
}

// lastLines returns the end of a command's output, each line kept short.
func lastLines(output string, n int) string {
	const width = 200
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	lines = lines[max(0, len(lines)-n):]
	for i, line := range lines {
		lines[i] = strings.ToValidUTF8(line[:min(len(line), width)], "")
	}
	return strings.Join(lines, "\n")
}
