package role

import (
	"context"
	"maps"
	"slices"
	"strings"

	"nightjar/agent/example"
	"nightjar/agent/repomap"
	"nightjar/agent/syntax"
)

// A quoted call is tried with up to importsTried guesses at its imports. The values
// of a report are tried on calleesTried functions, of which the map chooses the first few.
const (
	importsTried = 16
	calleesTried = 60
	calleesFirst = 16
)

// quotedCalls returns the report's own calls, with the imports that they need.
func (t *Team) quotedCalls(ctx context.Context, repo *repomap.Map, report string, step Step) (candidates []candidate, _ error) {
	for _, trial := range example.Quoted(report) {
		m, err := t.parse(ctx, syntax.Source{File: step.File, Text: trial.Setup + trial.Call + "\n", Fragment: true})
		if err != nil {
			return nil, err
		}
		subject, own := t.subjectOf(repo, step, m)
		if m.Error != "" || !own {
			continue
		}
		guesses := []string{""}
		for _, name := range slices.Sorted(maps.Keys(m.Missing)) {
			var longer []string
			for _, line := range t.importsOf(repo, step, name, m.Missing[name]) {
				for _, guess := range guesses {
					longer = append(longer, guess+line+"\n")
				}
			}
			guesses = longer[:min(len(longer), importsTried)]
		}
		for _, imports := range guesses {
			candidates = append(candidates, candidate{trial.With(imports), subject})
		}
		trial.Setup = guesses[0] + trial.Setup
		candidates = append(candidates, candidate{trial, subject})
	}
	return candidates, nil
}

// subjectOf returns the definition that some code tries out, and whether the code uses the project at all.
func (t *Team) subjectOf(repo *repomap.Map, step Step, m *syntax.Module) (_ Symbol, own bool) {
	for _, s := range slices.Backward(m.Statements) {
		if s.UsesAny(step.Leaves()) {
			return step.Symbols[0], true
		}
		for _, name := range s.Uses {
			if homes := homesOf(repo, step, name); len(homes) > 0 && t.Policy.check(homes[0].File) == nil {
				return symbolOf(homes[0]), true
			}
			_, isModule := repo.FileOf(name)
			own = own || isModule
		}
		for _, i := range s.Imports {
			_, isModule := repo.FileOf(i.Module)
			own = own || isModule
		}
	}
	return step.Symbols[0], own
}

// homesOf returns the top-level definitions with a name, that in the step's file first.
func homesOf(repo *repomap.Map, step Step, name string) []repomap.Definition {
	found := slices.DeleteFunc(repo.Lookup(name), func(d repomap.Definition) bool { return d.Name != name })
	if i := slices.IndexFunc(found, func(d repomap.Definition) bool { return d.File == step.File }); i > 0 {
		found[0], found[i] = found[i], found[0]
	}
	return found
}

// importsOf returns the lines that may supply a name, the likeliest first.
func (t *Team) importsOf(repo *repomap.Map, step Step, name, standard string) (lines []string) {
	for _, d := range homesOf(repo, step, name) {
		lines = append(lines, t.Language.Import("", d))
	}
	if _, isModule := repo.FileOf(name); isModule {
		lines = append(lines, "import "+name)
	}
	if standard != "" {
		lines = append(lines, standard)
	}
	for _, file := range repo.Sources {
		if parent, ok := strings.CutSuffix(repomap.ModuleOf(file), "."+name); ok {
			lines = append(lines, "from "+parent+" import "+name)
		}
	}
	if len(lines) == 0 { // a constant or an alias
		lines = []string{"from " + packageOf(step) + " import " + name}
	}
	return lines
}

func packageOf(step Step) string {
	top, _, _ := strings.Cut(repomap.ModuleOf(step.File), ".")
	return top
}

// guessedCalls returns calls of the likeliest public functions with the report's values.
func (t *Team) guessedCalls(ctx context.Context, repo *repomap.Map, report string, step Step) (candidates []candidate, err error) {
	guesser := example.NewGuesser(report)
	if guesser == nil {
		return nil, nil
	}
	if step.Related, err = t.callees(ctx, repo, report, step); err != nil {
		return nil, err
	}
	modules, err := t.parseFiles(ctx, step.files()...)
	if err != nil {
		return nil, err
	}
	words := repomap.Words(report)
	for _, s := range step.Related {
		f, _ := modules[s.File].Find(s.Name)
		flags := slices.DeleteFunc(slices.Clone(f.Params), func(p string) bool { return !spelledOut(p, words) })
		for _, trial := range guesser.Trials(example.Callee{Name: s.Name, Arity: len(f.Params), Flags: flags, Named: !s.Class && spelledOut(s.leaf(), words)}) {
			trial.Setup = t.Language.Import("", repomap.Definition{File: s.File, Name: s.top()}) + "\n"
			candidates = append(candidates, candidate{trial, s})
		}
	}
	return candidates, nil
}

// callees lists what a report may be about. It may share no word with the code, so what the package offers counts too.
func (t *Team) callees(ctx context.Context, repo *repomap.Map, report string, step Step) (callees []Symbol, _ error) {
	if !step.Guessed {
		return step.Symbols, nil
	}
	ranked, err := repo.Rank(report)
	if err != nil {
		return nil, err
	}
	var offered []repomap.Definition
	if front, exists := repo.FileOf(packageOf(step)); exists {
		modules, err := t.parseFiles(ctx, front)
		if err != nil {
			return nil, err
		}
		for _, s := range modules[front].Statements {
			offered = append(offered, homesOf(repo, step, s.Name)...)
			for _, i := range s.Imports {
				offered = append(offered, homesOf(repo, step, i.Name)...)
			}
		}
	}
	first := min(len(ranked), calleesFirst)
	for _, d := range slices.Concat(ranked[:first], offered, ranked[first:]) {
		s := symbolOf(d)
		if len(callees) < calleesTried && !strings.HasPrefix(s.leaf(), "_") && !slices.ContainsFunc(callees, s.Is) && t.Policy.check(s.File) == nil {
			callees = append(callees, s)
		}
	}
	return callees, nil
}
