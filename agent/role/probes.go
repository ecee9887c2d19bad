package role

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"nightjar/agent/example"
	"nightjar/agent/language"
	"nightjar/agent/testrun"
)

const maxProbes = 24

// Probes returns throwaway tests that call the checked-out code on inputs near
// those of the step's examples and tests. What they expect means nothing: they
// show by their results whether two solutions behave alike. Path is "" where there are none.
func (t *Team) Probes(ctx context.Context, b Brief, tests Tests) (Tests, error) {
	sc, err := t.look(ctx, b.Step)
	if err != nil {
		return Tests{}, err
	}
	var text strings.Builder
	stated, names := tests.Source, b.Step.Leaves()
	if len(b.Step.Symptoms) == 0 {
		stated += "\n" + tests.Files[tests.Path]
	}
	for _, e := range example.Vary(slices.Concat(example.Find(stated, names), example.Composed(tests.Source, b.Step.tops())), maxProbes) {
		fmt.Fprintf(&text, "%s == %s\n", e.Call, e.Value)
	}
	if b.Step.Symptoms = example.Vary(b.Step.Symptoms, maxProbes); text.Len()+len(b.Step.Symptoms) == 0 {
		return Tests{}, nil
	}
	file, err := t.newTests(ctx, b, sc)
	if err != nil {
		return Tests{}, err
	}
	if n, err := file.AddExamples(ctx, text.String()); err != nil || n == 0 {
		return Tests{}, err
	}
	written, err := file.Write(ctx)
	if _, invalid := errors.AsType[language.InvalidError](err); invalid {
		return Tests{}, nil
	}
	return Tests{Written: written}, err
}

var (
	fraction = regexp.MustCompile(`\d+\.\d+`)
	// accident matches what differs between runs of the same behaviour: addresses and line numbers.
	accident = regexp.MustCompile(`0x[0-9a-f]+|\.\w+:\d+(?::\d+)?`)
)

// Results returns what each of the new tests saw in a run. A test in which the code crashed is left out.
func (t Tests) Results(run testrun.Report) map[string]string {
	results := map[string]string{}
	for id, c := range run.Cases {
		if !t.isOwn(id) || c.Status != testrun.Passed && (c.Status != testrun.Failed || c.File != "" && c.File != t.Path) {
			continue
		}
		results[id] = fraction.ReplaceAllStringFunc(accident.ReplaceAllString(c.Message, ""), func(number string) string {
			x, _ := strconv.ParseFloat(number, 64)
			return strconv.FormatFloat(x, 'g', 6, 64)
		})
	}
	return results
}
