package role

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"nightjar/agent/syntax"
	"nightjar/agent/testrun"
)

// A trail holds at most trailLength functions. Beside the step's own, the model is turned to
// othersTried that it can write out in good time: those of up to longestFocus lines of code.
const (
	trailLength  = 40
	othersTried  = 3
	longestFocus = 80
)

// Trail is the code that a fix's failing tests run. A fault is likeliest where
// few passing tests go, or they would have caught it.
type Trail struct {
	// Suspects are the functions, the likeliest first. There are none if only the step's own ran.
	Suspects []Suspect
	Lines    testrun.Coverage
}

// Suspect is a function on a trail.
type Suspect struct {
	Symbol
	// Passes is how many passing tests run the loneliest of its lines.
	Passes int
	// Long reports that it is too long to ask the model for at a venture.
	Long bool
}

// Follow returns the trail through the checked-out functions that may be changed.
func (t *Team) Follow(ctx context.Context, b Brief, ran testrun.Coverage) (Trail, error) {
	repo, err := t.ownMap(ctx)
	if err != nil {
		return Trail{}, err
	}
	maps.DeleteFunc(ran, func(file string, _ map[int]int) bool {
		return !slices.Contains(repo.Sources, file) || t.Policy.check(file) != nil
	})
	files := slices.Sorted(maps.Keys(ran))
	modules, err := t.parseFiles(ctx, files...)
	if err != nil {
		return Trail{}, err
	}
	var suspects []Suspect
	for _, file := range files {
		for name, f := range modules[file].Named() {
			if passes, ok := loneliest(ran[file], f); ok {
				suspects = append(suspects, Suspect{Symbol{File: file, Name: name}, passes, f.End-max(f.Body, f.DocEnd) > longestFocus})
			}
		}
	}
	if len(suspects) == 0 {
		return Trail{}, nil
	} else if !slices.ContainsFunc(suspects, func(s Suspect) bool { return !b.Step.has(s.Symbol) }) {
		return Trail{Lines: ran}, nil
	}
	ranked, err := repo.Rank(b.Task)
	place := map[[2]string]int{}
	for i, d := range ranked {
		place[[2]string{d.File, d.Name}] = i - len(ranked)
	}
	slices.SortStableFunc(suspects, func(a, b Suspect) int {
		return cmp.Or(a.Passes-b.Passes, place[[2]string{a.File, a.Name}]-place[[2]string{b.File, b.Name}])
	})
	return Trail{Suspects: suspects[:min(len(suspects), trailLength)], Lines: ran}, err
}

// loneliest returns the fewest passing tests on any line that ran in a function's body.
func loneliest(lines map[int]int, f syntax.Statement) (passes int, ran bool) {
	for line := f.Body; f.Kind == syntax.Function && line <= f.End; line++ {
		if n, ok := lines[line]; ok && (!ran || n < passes) {
			passes, ran = n, true
		}
	}
	return passes, ran
}

// Around returns the step with the trail as its related code.
func (t Trail) Around(step Step) Step {
	if len(t.Lines) > 0 {
		step.Related = nil
	}
	for _, s := range t.Suspects {
		if len(step.Related) < relatedShown && !step.has(s.Symbol) {
			step.Related = append(step.Related, s.Symbol)
		}
	}
	return step
}

// Turn returns the step for an attempt. The first is at the step's own code, with the
// trail in sight; later ones take that and the likeliest other functions in turn, each alone.
func (t Trail) Turn(step Step, attempt int) Step {
	var turns []Symbol
	others, long := 0, false
	for _, s := range t.Suspects {
		switch own := step.has(s.Symbol); {
		case s.Long:
			long = long || own
		case own:
			turns = append(turns, s.Symbol)
		case others < othersTried:
			turns, others = append(turns, s.Symbol), others+1
		}
	}
	// A reported call may not pass through the step's own function at all.
	aside := len(step.Symptoms) > 0 && !slices.ContainsFunc(turns, step.has)
	if len(turns) == 0 || attempt == 0 && !long && !aside {
		return t.Around(step)
	}
	return step.At(turns[max(attempt-1, 0)%len(turns)])
}

// At returns the step narrowed to one function.
func (s Step) At(focus Symbol) Step {
	if s.Related = nil; !s.has(focus) {
		s.File, s.Symbols, s.Guessed = focus.File, []Symbol{focus}, true
	}
	return s
}

func (s Step) has(symbol Symbol) bool { return slices.ContainsFunc(s.Symbols, symbol.Is) }
