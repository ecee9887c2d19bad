package testrun

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"nightjar/agent/example"
	"nightjar/sandbox"
)

//go:embed py/*.py
var helper embed.FS

// Python is the [Runner] of a Python project.
type Python struct {
	Sandbox sandbox.Sandbox
	// Command starts the interpreter in the project's folder, without arguments.
	Command sandbox.Command
}

// Run uses pytest where the interpreter has it, and unittest otherwise.
func (r Python) Run(ctx context.Context, limit time.Duration, files ...string) (Report, error) {
	return r.run(ctx, limit, []string{r.Command.Args[0], sandbox.FilesDir + "/nightjar_main.py"}, files)
}

// Shell gives a result for each test if the command starts pytest.
func (r Python) Shell(ctx context.Context, limit time.Duration, command string, files ...string) (Report, error) {
	return r.run(ctx, limit, []string{"/bin/sh", "-c", command}, files)
}

// Screen implements [Screener].
func (r Python) Screen(ctx context.Context, limit time.Duration, edits []Edit, tests []string) (passing []Edit, err error) {
	run, err := r.ask(ctx, limit, "nightjar_screen.py", map[string]any{"Edits": edits, "Tests": tests}, Files(tests))
	for line := range bytes.Lines(run) {
		var record struct{ Passing *int }
		if json.Unmarshal(line, &record) == nil && record.Passing != nil && uint(*record.Passing) < uint(len(edits)) {
			passing = append(passing, edits[*record.Passing])
		}
	}
	return passing, err
}

// Trace implements [Tracer].
func (r Python) Trace(ctx context.Context, limit time.Duration, failing, files []string) (Coverage, error) {
	run, err := r.ask(ctx, limit, "nightjar_trace.py", failing, files)
	var record struct{ Coverage Coverage }
	if json.Unmarshal(run, &record) != nil { // it ran out of time
		return nil, err
	}
	return record.Coverage, err
}

// Evaluate implements [Evaluator].
func (r Python) Evaluate(ctx context.Context, limit time.Duration, trials []example.Trial) ([]example.Outcome, error) {
	run, err := r.ask(ctx, limit, "nightjar_evaluate.py", trials, nil)
	outcomes := make([]example.Outcome, len(trials))
	for line := range bytes.Lines(run) {
		var record struct {
			Trial uint
			example.Outcome
		}
		if json.Unmarshal(line, &record) == nil && record.Trial < uint(len(trials)) {
			outcomes[record.Trial] = record.Outcome
		}
	}
	return outcomes, err
}

// ask runs one of the helper's scripts with a request, and returns what it recorded.
func (r Python) ask(ctx context.Context, limit time.Duration, script string, request any, files []string) ([]byte, error) {
	data, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	r.Command.Files = map[string][]byte{"request.json": data}
	args := []string{r.Command.Args[0], sandbox.FilesDir + "/" + script, sandbox.FilesDir + "/request.json"}
	result, err := r.Sandbox.Run(ctx, r.command(limit, args, files))
	return result.Report, err
}

func (r Python) run(ctx context.Context, limit time.Duration, args, files []string) (Report, error) {
	start := time.Now()
	result, err := r.Sandbox.Run(ctx, r.command(limit, args, files))
	if err != nil {
		return Report{}, err
	}
	report := Report{Elapsed: time.Since(start), Exceeded: result.Exceeded, ExitCode: result.ExitCode, Output: result.Output}
	report.read(result.Report)
	return report, nil
}

func (r Python) command(limit time.Duration, args, files []string) sandbox.Command {
	cmd := r.Command
	cmd.Args, cmd.Limits.Time = args, limit
	search := []string{sandbox.FilesDir, cmd.Dir, path.Join(cmd.Dir, "src")}
	for _, v := range cmd.Env {
		if inherited, ok := strings.CutPrefix(v, "PYTHONPATH="); ok {
			search = append(search, inherited)
		}
	}
	cmd.Env = append(slices.DeleteFunc(slices.Clone(cmd.Env), func(v string) bool { return strings.HasPrefix(v, "PYTHONPATH=") }),
		"PYTHONPATH="+strings.Join(search, ":"), "PYTHONDONTWRITEBYTECODE=1", "PYTHONHASHSEED=0",
		"PYTEST_PLUGINS=nightjar_pytest", "NIGHTJAR_ROOT="+cmd.Dir, "NIGHTJAR_REPORT="+sandbox.ReportPath,
		"NIGHTJAR_FILES="+strings.Join(files, "\n"))
	cmd.Files = maps.Collect(maps.All(cmd.Files))
	scripts, _ := fs.ReadDir(helper, "py")
	for _, script := range scripts {
		cmd.Files[script.Name()], _ = helper.ReadFile("py/" + script.Name())
	}
	return cmd
}

// read folds the runner's lines into cases.
func (r *Report) read(lines []byte) {
	r.Cases = map[string]Case{}
	for line := range bytes.Lines(lines) {
		var record struct {
			Case
			ID, Framework string
			Finished      bool
		}
		switch {
		case json.Unmarshal(line, &record) != nil:
		case record.Framework != "":
			r.Framework, r.Finished = record.Framework, false
		case record.Finished:
			r.Finished = true
		case record.ID != "":
			r.Record(record.ID, record.Case)
		}
	}
	r.Finished = r.Finished && r.Exceeded == ""
}
