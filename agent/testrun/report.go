package testrun

import (
	"maps"
	"slices"
	"strings"
	"time"

	"nightjar/sandbox"
)

// Status is a test's result.
type Status string

// The results of a test. Errored means that it could not be collected, set up
// or torn down; Unfinished, that the runner died or was stopped inside it.
const (
	Passed     Status = "passed"
	Failed     Status = "failed"
	Errored    Status = "error"
	Skipped    Status = "skipped"
	Unfinished Status = "running"
)

// Case is the result of one test, or of one file that could not be collected.
type Case struct {
	Status Status `json:"status"`
	// Error is the exception's type, and Message its text with that type in front.
	Error   string `json:"error,omitempty"`
	Message string `json:"message,omitempty"`
	// File and Code give the last line of the project that the exception passed.
	File string `json:"file,omitempty"`
	Code string `json:"code,omitempty"`
	// Line is that line's number, where Code is still to be read.
	Line int `json:"line,omitempty"`
	// Module names a module that could not be found.
	Module string `json:"module,omitempty"`
}

// Bad reports whether the test neither passed nor was skipped.
func (c Case) Bad() bool { return c.Status != Passed && c.Status != Skipped }

// Diagnostic is a compiler's error.
type Diagnostic struct {
	File, Message, Code string
	Line                int
	// Missing is the name that it could not find, if that is the error.
	Missing string
}

// WholeCommand is the id of the one result of a command that gives only an exit status.
const WholeCommand = "test_command"

// Report is what one run of the tests showed.
type Report struct {
	// Cases are keyed by id: the file's path, then `::` and each enclosing name.
	Cases map[string]Case `json:"cases"`
	// Diagnostics are the errors that kept tests from being built. Their files have cases too.
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	// Framework names the runner, or is "" if none started.
	Framework string `json:"framework"`
	// Finished reports that the runner reached its own end.
	Finished bool          `json:"finished"`
	Elapsed  time.Duration `json:"elapsed"`

	Exceeded sandbox.Limit `json:"-"`
	ExitCode int           `json:"-"`
	Output   string        `json:"-"`
}

// Record sets a test's result. One that failed in any part, or under the same name, stays failed.
func (r *Report) Record(id string, c Case) {
	if before := r.Cases[id].Status; before != Failed && before != Errored {
		c.Message = strings.ToValidUTF8(c.Message[:min(len(c.Message), 2000)], "")
		r.Cases[id] = c
	}
}

// Reject records a compiler's error.
func (r *Report) Reject(d Diagnostic) {
	if !slices.Contains(r.Diagnostics, d) {
		r.Diagnostics = append(r.Diagnostics, d)
		r.Record(d.File, Case{Status: Errored, Message: d.Message, File: d.File, Line: d.Line})
	}
}

// Quote fills in the lines of code that the report points at, from the tree that was run.
func (r *Report) Quote(read func(file string) (string, error)) {
	files := map[string][]string{}
	line := func(file string, n int) string {
		if files[file] == nil {
			text, _ := read(file)
			files[file] = strings.Split(text, "\n")
		}
		return strings.TrimSpace(files[file][min(max(n, 1), len(files[file]))-1])
	}
	for id, c := range r.Cases {
		if c.Line > 0 {
			c.Code = line(c.File, c.Line)
			r.Cases[id] = c
		}
	}
	for i, d := range r.Diagnostics {
		r.Diagnostics[i].Code = line(d.File, d.Line)
	}
}

// IDs returns the sorted ids of the cases that keep accepts.
func (r Report) IDs(keep func(Case) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Cases)), func(id string) bool { return !keep(r.Cases[id]) })
}

// Passing lists the tests that passed.
func (r Report) Passing() []string { return r.IDs(func(c Case) bool { return c.Status == Passed }) }

// Count returns how many tests passed, went wrong and were skipped.
func (r Report) Count() (passed, bad, skipped int) {
	for _, c := range r.Cases {
		switch c.Status {
		case Passed:
			passed++
		case Skipped:
			skipped++
		default:
			bad++
		}
	}
	return passed, bad, skipped
}

// NotPassed returns those of the ids that the report does not show as passed:
// a test that is skipped or absent has not passed.
func (r Report) NotPassed(ids []string) []string {
	// A test with parameters has passed if all its cases have.
	cases := map[string]bool{WholeCommand: r.Finished && r.ExitCode == 0}
	for id, c := range r.Cases {
		if test, _, ok := strings.Cut(id, "["); ok {
			passed, seen := cases[test]
			cases[test] = c.Status == Passed && (passed || !seen)
		}
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		c, known := r.Cases[id]
		return c.Status == Passed || !known && cases[id]
	})
}

// Regressions returns the tests that passed in before and do not pass now.
func (r Report) Regressions(before Report) []string {
	return r.NotPassed(before.Passing())
}

// ID spells a test's id from its file and dotted name.
func ID(file, name string) string { return file + "::" + strings.ReplaceAll(name, ".", "::") }

// Under reports whether id is that of a test, or of one of its cases or subtests.
func Under(id, test string) bool {
	rest, ok := strings.CutPrefix(id, test)
	return ok && (rest == "" || rest[0] == '[' || strings.HasPrefix(rest, "::"))
}

var untitled = strings.NewReplacer(".", " ", "[", "(", "]", ")", "::", ":")

// Title makes free text fit to be one part of a name.
func Title(text string) string { return strings.Trim(untitled.Replace(text), " :") }

// File returns the path in a test's id.
func File(id string) string {
	file, _, _ := strings.Cut(id, "::")
	return file
}

// Files returns the paths in tests' ids, each once.
func Files(ids []string) []string {
	var files []string
	for _, id := range ids {
		files = append(files, File(id))
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Name returns the dotted name of the function in a test's id, without parameters.
func Name(id string) string {
	_, name, _ := strings.Cut(id, "::")
	name, _, _ = strings.Cut(name, "[")
	return strings.ReplaceAll(name, "::", ".")
}
