// Package python adapts nightjar to Python, with pytest or unittest.
package python

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"nightjar/agent/language"
	"nightjar/agent/pyenv"
	"nightjar/agent/repomap"
	"nightjar/agent/syntax"
	"nightjar/agent/testrun"
	"nightjar/sandbox"
)

// Adapter is Python's.
var Adapter = language.Adapter{Family: "Python", Open: open}

func open(ctx context.Context, p language.Project) (language.Language, testrun.Runner, error) {
	env, err := pyenv.Prepare(ctx, pyenv.Options(p.Site))
	if err != nil {
		return nil, nil, err
	}
	command := sandbox.Command{Args: []string{env.Python}, Env: env.Vars, Toolchain: env.Toolchain,
		Workspace: p.Workspace, MountAt: p.MountAt, Dir: p.Dir, Limits: p.Limits}
	parser := syntax.NewPython(p.Sandbox, command)
	standard, err := parser.StandardModules(ctx)
	return New(p.Tree, parser, standard), testrun.Python{Sandbox: p.Sandbox, Command: command}, err
}

// New returns Python for a tree, given the modules of its standard library.
func New(tree repomap.Tree, parser syntax.Parser, standard []string) language.Language {
	return python{language.Base{Tree: tree, Family: "Python", Root: ".", Parser: parser, Facts: language.Traits{
		Name: "Python", Fence: "python", Comment: "#", Doc: "docstring", Constructor: "__init__",
		Function: "def {name}(", Method: "def {name}(", Class: "class {name}", Enclosure: "class {owner}:\n",
		Stops:    []string{"\nprint(", "\nassert ", "\n# Example", "\n# Test", "\ndef test_", "\nif __name__"},
		Standard: standard, Packages: true, Slack: 15 * time.Second,
	}}}
}

type python struct{ language.Base }

func (p python) isStandard(module string) bool {
	top, _, _ := strings.Cut(module, ".")
	return slices.Contains(p.Facts.Standard, top)
}

func (p python) Place(repo *repomap.Map, file, name string) string {
	if file != "" {
		return file
	}
	if name = language.Snake(name); p.isStandard(name) {
		name = "my_" + name
	}
	return path.Join(repo.SourceDir(), name+".py")
}

func (python) Import(_ string, d repomap.Definition) string {
	return syntax.Import{Module: repomap.ModuleOf(d.File), Name: d.Name}.String()
}

func (p python) Trace(repo *repomap.Map, _ string, i syntax.Import) language.Origin {
	if sub, isModule := repo.FileOf(i.Module + "." + i.Name); isModule && i.Module[0] != '.' {
		return language.Origin{File: sub, Whole: true, Certain: true}
	}
	file, exists := repo.FileOf(i.Module)
	if i.Module[0] == '.' || !exists && slices.Contains(p.Facts.Standard, i.Module) {
		return language.Origin{}
	}
	_, inPackage := repo.FileOf(strings.Split(i.Module, ".")[0])
	return language.Origin{File: file, Whole: i.Name == "", Certain: exists || inPackage}
}

func (python) Stub(s language.Subject) string {
	if s.IsMethod() {
		return ""
	}
	return "def " + s.Name + "(*args, **kwargs):\n    raise NotImplementedError\n"
}
