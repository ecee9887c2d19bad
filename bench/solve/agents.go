package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"

	"nightjar/bench/internal/plain"
	"nightjar/store"
)

// nightjar is scored by the commit that it delivers, whether as done or for review.
func (*bench) nightjar(ctx context.Context, t task, dir string) (a attempt, err error) {
	var progress strings.Builder
	cmd := exec.CommandContext(ctx, *nightjarProgram, "run", "--json", "--project-dir", dir, "--model", *model, "--max-time", taskTime.String(), "--", t.text)
	cmd.Stderr, cmd.Cancel = &progress, func() error { return cmd.Process.Signal(os.Interrupt) }
	out, err := cmd.Output()
	var report struct{ Tasks []store.Task }
	if a.log = progress.String(); json.Unmarshal(out, &report) != nil || len(report.Tasks) != 1 || cmd.ProcessState.ExitCode() > 1 {
		return a, errors.Join(err, errors.New(a.log))
	}
	r := report.Tasks[0]
	a.Done, a.Read, a.Written = r.State == store.Done, r.Evidence.TokensRead, r.Evidence.TokensWritten
	a.Own = r.Evidence.OwnSeconds
	if r.Commit == "" {
		return a, nil
	}
	a.source, err = output(ctx, dir, "git", "show", r.Commit+":"+t.file)
	return a, err
}

// plain is one greedy answer. It is not shown a stub, which a weak model would copy.
func (*bench) plain(ctx context.Context, t task, _ string) (a attempt, err error) {
	faulty := t.source
	if t.stub {
		faulty = ""
	}
	code, reply, err := plain.Ask(ctx, *model, t.text, faulty, t.Entry)
	if a.log, a.Done, a.Read, a.Written = reply.Text, true, reply.Usage.Read, reply.Usage.Written; code != "" {
		a.source = t.complete(code, t.Entry)
	}
	if t.program == "python3" { // which keeps the file's imports and helpers
		a.source = t.source + "\n" + a.source
	}
	return a, err
}
