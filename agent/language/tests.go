package language

import (
	"context"
	"fmt"
	"strings"

	"nightjar/agent/example"
	"nightjar/agent/repomap"
	"nightjar/agent/syntax"
)

// TestRequest describes the code that new tests are for.
type TestRequest struct {
	Repo *repomap.Map
	// Subjects are the step's definitions, and Module the outline of the first one's file.
	Subjects []Subject
	Module   *syntax.Module
	// Framework is the runner, as the baseline reported it.
	Framework string
	// Sole reports that no other step comes, so whatever else an example calls works already.
	Sole bool
	// Symptoms are examples beside those of any text, in a language whose runner is a [testrun.Evaluator].
	Symptoms []example.Example
}

// UnderTest lists the names that tests must take from the project.
func (r TestRequest) UnderTest() []string {
	var names []string
	for _, s := range r.Subjects {
		names = append(names, s.Top(), s.Leaf())
	}
	return names
}

// Home returns the definition that a test means by a name.
func (r TestRequest) Home(name string) (repomap.Definition, bool) {
	for _, s := range r.Subjects {
		if s.Top() == name {
			return repomap.Definition{File: s.File, Name: name}, true
		}
	}
	if _, ok := r.Module.Find(name); ok {
		return repomap.Definition{File: r.Subjects[0].File, Name: name}, true
	}
	if found := r.Repo.Lookup(name); len(found) > 0 && found[0].Name == name {
		return found[0], true
	}
	return repomap.Definition{}, false
}

// TestFile gathers tests.
type TestFile interface {
	// AddExamples makes tests of the examples that a text gives, and counts them.
	AddExamples(ctx context.Context, text string) (int, error)
	// Prompt says how to ask a model for more. With short it may ask for bare calls and results.
	Prompt(short bool) Prompt
	// AddAnswer takes the tests of a model's answer, and nothing that defines the code under test.
	// It returns an [InvalidError] for code that does not parse, as does Write.
	AddAnswer(ctx context.Context, code string, truncated bool) error
	Write(ctx context.Context) (Written, error)
}

// Prompt is a language's part of a request for tests.
type Prompt struct {
	// Wanted is as in "short pytest tests", and Opening is the code that the answer starts with.
	Wanted, Opening string
	Stops           []string
	MaxTokens       int
}

// Written is a finished set of tests.
type Written struct {
	// Path is the file that has them, and Files holds it and any other to add or change.
	Path  string
	Files map[string]string
	// Scope is the name of the group that has them, where the file holds other code too.
	Scope string
	// Stated names the tests made from examples. Those also in Loose may describe the bug, so they count only if red.
	Stated, Loose []string
}

// Note records the test that an example became.
func (w *Written) Note(name string, e example.Example) {
	if w.Stated = append(w.Stated, name); e.Loose {
		w.Loose = append(w.Loose, name)
	}
}

// InvalidError holds the outline of code that does not parse.
type InvalidError struct{ *syntax.Module }

func (e InvalidError) Error() string {
	return fmt.Sprintf("%s at `%s`", e.Module.Error, strings.TrimSpace(e.Text(e.ErrorLine, e.ErrorLine)))
}

// ParseValid outlines a fragment, or returns an [InvalidError].
func ParseValid(ctx context.Context, p syntax.Parser, file, code string) (*syntax.Module, error) {
	modules, err := p.Parse(ctx, syntax.Fragments(file, code)...)
	if err != nil {
		return nil, err
	} else if modules[0].Error != "" {
		return nil, InvalidError{modules[0]}
	}
	return modules[0], nil
}

// Unused returns the first path that the project lacks: plain, or else before and after, with a number between them if need be.
func Unused(repo *repomap.Map, plain, before, after string) string {
	for n := 1; repo.Has(plain); n++ {
		if plain = before + after; n > 1 {
			plain = fmt.Sprint(before, n, after)
		}
	}
	return plain
}
