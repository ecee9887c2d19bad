// Package syntaxtest gives tests a real parser: this machine's Python in bubblewrap.
package syntaxtest

import (
	"testing"

	"nightjar/agent/pyenv"
	"nightjar/agent/syntax"
	"nightjar/sandbox"
	"nightjar/sandbox/bubblewrap"
)

// Parser returns a parser that lasts as long as the test.
func Parser(t testing.TB) syntax.Python {
	t.Helper()
	box, err := bubblewrap.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	dir := t.TempDir()
	env, err := pyenv.Prepare(t.Context(), pyenv.Options{Sandbox: box, ProjectDir: dir, Workspace: dir, MountAt: dir, Dir: dir, CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return syntax.NewPython(box, sandbox.Command{Args: []string{env.Python}, Env: env.Vars, Toolchain: env.Toolchain})
}
