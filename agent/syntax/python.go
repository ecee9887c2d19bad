package syntax

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"nightjar/sandbox"
)

//go:embed py/*.py
var helper embed.FS

// Python parses with the project's own interpreter, so that it accepts exactly
// the grammar that the project does. Sources are parsed in the sandbox and never run.
type Python struct {
	box      sandbox.Sandbox
	command  sandbox.Command
	resident *resident
}

// NewPython takes the command that starts the interpreter, without arguments.
func NewPython(box sandbox.Sandbox, cmd sandbox.Command) Python {
	cmd.Args = []string{cmd.Args[0], "-EsSB", sandbox.FilesDir + "/main.py"}
	cmd.Workspace, cmd.MountAt, cmd.Dir, cmd.Files = "", "", "/", map[string][]byte{}
	scripts, _ := fs.ReadDir(helper, "py")
	for _, script := range scripts {
		cmd.Files[script.Name()], _ = helper.ReadFile("py/" + script.Name())
	}
	return Python{box, cmd, &resident{}}
}

// Parse implements [Parser].
func (p Python) Parse(ctx context.Context, sources ...Source) ([]*Module, error) {
	var modules []*Module
	if len(sources) == 0 {
		return nil, nil
	}
	plain := make([]string, len(sources))
	for i, source := range sources {
		plain[i] = strings.TrimPrefix(source.Text, BOM)
	}
	if err := p.ask(ctx, map[string]any{"parse": plain}, &modules); err != nil {
		return nil, err
	}
	for i, m := range modules {
		m.SetSource(sources[i].Text)
		if m.Error != "" {
			m.Errors = 1
		}
		complete(m, m.Statements)
	}
	return modules, nil
}

var accessor = regexp.MustCompile(`(?m)^\s*@\w+\.(setter|deleter)\b`)

// complete adds the facts that follow from those that the helper gave.
func complete(m *Module, statements []Statement) {
	for i := range statements {
		s := &statements[i]
		s.Last = s.End
		complete(m, s.Children)
		if s.Kind != Function {
			continue
		}
		s.Test = strings.HasPrefix(s.Name, "test")
		s.Member = len(s.Params) > 0 && (s.Params[0] == "self" || s.Params[0] == "cls")
		s.Variant = strings.TrimSpace(accessor.FindString(m.Text(s.Start, s.Line)))
		if s.Lead = "def " + s.Name + "("; strings.HasPrefix(strings.TrimSpace(m.Text(s.Line, s.Line)), "async ") {
			s.Lead = "async " + s.Lead
		}
	}
}

// Mutants implements [Parser].
func (p Python) Mutants(ctx context.Context, source Source, names []string) (mutants []string, err error) {
	err = p.ask(ctx, map[string]any{"mutate": strings.TrimPrefix(source.Text, BOM), "names": names}, &mutants)
	return mutants, err
}

// Poison implements [Parser].
func (p Python) Poison(ctx context.Context, source Source, name string) (poisoned string, err error) {
	err = p.ask(ctx, map[string]any{"poison": strings.TrimPrefix(source.Text, BOM), "name": name}, &poisoned)
	return poisoned, err
}

// StandardModules lists the top-level modules of the standard library.
func (p Python) StandardModules(ctx context.Context) (names []string, err error) {
	err = p.ask(ctx, map[string]any{}, &names)
	return names, err
}

func (p Python) ask(ctx context.Context, question map[string]any, reply any) error {
	request, err := json.Marshal(question)
	if err != nil {
		return err
	}
	cmd := p.command
	if server, ok := p.box.(sandbox.Server); ok && p.resident.ask(ctx, server, cmd, request, reply) {
		return nil
	}
	// A run of its own also tells what went wrong.
	cmd.Args, cmd.Files = slices.Concat(cmd.Args, []string{sandbox.FilesDir + "/request.json", sandbox.ReportPath}), maps.Clone(cmd.Files)
	cmd.Files["request.json"] = request
	result, err := p.box.Run(ctx, cmd)
	if err != nil {
		return err
	}
	if result.ExitCode != 0 || json.Unmarshal(result.Report, reply) != nil {
		return fmt.Errorf("%s could not parse code in the sandbox; nightjar needs Python 3.10 or later: %s",
			cmd.Args[0], strings.TrimSpace(result.Output))
	}
	return nil
}
