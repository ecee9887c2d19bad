package role

import (
	"slices"
	"strings"

	"nightjar/agent/example"
)

// Kind sorts tasks by the proof that they need.
type Kind string

// The kinds of task. Features and fixes go from red to green; refactors and
// docs leave the suite unchanged; new tests pass and catch mutants.
const (
	Feature   Kind = "feature"
	Fix       Kind = "fix"
	Refactor  Kind = "refactor"
	TestsOnly Kind = "tests only"
	Docs      Kind = "docs"
)

// HasTests reports whether tasks of this kind begin with tests.
func (k Kind) HasTests() bool { return k != Refactor && k != Docs }

// HasRed reports whether those tests must fail first.
func (k Kind) HasRed() bool { return k == Feature || k == Fix }

// Plan is a task cut into steps.
type Plan struct {
	Kind  Kind
	Steps []Step
	// Quoted is the text of a document that the task points at, to follow the task's own.
	Quoted string
	// Omitted names a document that the task asks to change beside the code, and no step does.
	Omitted string
}

// Step is a change small enough for one answer.
type Step struct {
	// File is the file to change. Unless it has an outline, the step has no symbols.
	File string
	// Symbols are the definitions to write or change, and Remove the names in File to delete.
	Symbols []Symbol
	Remove  []string
	// Context lists other definitions that the task mentions.
	Context []Symbol
	// Related lists, best first, those that the map points at. Guessed reports that the symbol is only the first of them.
	Related []Symbol
	Guessed bool
	// Pinpointed reports that the guess fails an example of its own documentation.
	Pinpointed bool
	// Symptoms are calls that do what a report says happens, with what it wants of them.
	Symptoms []example.Example
	// UserTests are the ids, without parameters, of failing tests that the user wrote for this.
	UserTests []string
	// Script reports that the file is to be run as a program.
	Script bool
}

// Symbol is a definition that exists or is to be written.
type Symbol struct {
	File string
	// Name is dotted for a method.
	Name  string
	Class bool
	// New reports that it does not exist yet; Requested, that the task asks to create it.
	New, Requested bool
	// Illustrated reports that the task only gives examples of it, which may hold already.
	Illustrated bool
	// Params is the parameter list that the task gives, in its brackets, or "".
	Params string
	// Signature is a new function's opening, where types must be agreed.
	Signature string
	// Free marks a method that stands for a function, where none can be outside a class.
	Free bool
	// Members lists the methods that the task gives a new class.
	Members []string
}

// top returns the name that a test imports to reach the symbol.
func (s Symbol) top() string {
	name, _, _ := strings.Cut(s.Name, ".")
	return name
}

// leaf returns the name by which code refers to the symbol.
func (s Symbol) leaf() string { return s.Name[strings.LastIndexByte(s.Name, '.')+1:] }

// Is reports whether two symbols are the same definition.
func (s Symbol) Is(other Symbol) bool { return s.File == other.File && s.Name == other.Name }

func (s Symbol) isMethod() bool { return strings.Contains(s.Name, ".") }

// Names lists what the step works on, as a phrase.
func (s Step) Names() string {
	var names []string
	for _, symbol := range s.Symbols {
		names = append(names, symbol.Name)
	}
	if names = append(names, s.Remove...); len(names) == 0 {
		return s.File
	}
	return "`" + strings.Join(names, "`, `") + "`"
}

func (s Step) String() string {
	if names := s.Names(); names != s.File {
		return names + " in " + s.File
	}
	return s.File
}

// Leaves lists the names by which code refers to the step's symbols.
func (s Step) Leaves() []string {
	var names []string
	for _, symbol := range s.Symbols {
		names = append(names, symbol.leaf())
	}
	return names
}

// tops lists the names that tests import to reach the step's symbols.
func (s Step) tops() []string {
	var names []string
	for _, symbol := range s.Symbols {
		names = append(names, symbol.top())
	}
	return names
}

// waysIn lists the names through which a test may reach the step's code. A special or private
// method is reached through its class, and a guess through any of the code that the map points at.
func (s Step) waysIn() []string {
	names := slices.Concat(s.Leaves(), s.Symbols[0].Members)
	for _, symbol := range s.Symbols {
		if strings.HasPrefix(symbol.leaf(), "_") || s.Guessed {
			names = append(names, symbol.top())
		}
	}
	if s.Guessed {
		for _, symbol := range s.Related {
			names = append(names, symbol.top(), symbol.leaf())
		}
	}
	return names
}

// Subjects lists what a lesson from this step is about: its symbols and, for
// one that is general, its file.
func (s Step) Subjects(general bool) []string {
	var subjects []string
	for _, symbol := range s.Symbols {
		subjects = append(subjects, symbol.File+"::"+symbol.Name)
	}
	if general || len(subjects) == 0 {
		subjects = append(subjects, s.File)
	}
	return subjects
}

// files lists the files of the step's symbols and context.
func (s Step) files() []string {
	var files []string
	if len(s.Symbols)+len(s.Remove) > 0 {
		files = append(files, s.File)
	}
	for _, symbol := range slices.Concat(s.Symbols, s.Context, s.Related) {
		if !slices.Contains(files, symbol.File) {
			files = append(files, symbol.File)
		}
	}
	return files
}
