package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"nightjar/cmd/nightjar/view"
	"nightjar/store"
)

// A plot has at most this many points, each the highest of its stretch of time.
const maxPoints = 300

// chart is the timeline and the plots, on one axis of time that runs from 0 to 100.
type chart struct {
	start, end time.Time

	Ticks []string
	Rows  []row
	Plots []plot
}

type row struct {
	Task store.Task
	Bars []bar
}

type bar struct {
	X, Width     float64
	Class, Label string
}

type plot struct {
	Name, Range, Top string
	// Line is an SVG path, in which a lone point shows as a dot.
	Line string
}

// phaseClasses sorts the phases by what the time goes to; any other runs tests.
var phaseClasses = map[string]string{
	"plan": "plan", "write tests": "write", "implement": "code", "review": "code", "roll back": "back",
}

// newChart returns nil where no work is known.
func newChart(tasks []store.Task, night Night) *chart {
	if len(night.Spans) == 0 {
		return nil
	}
	c := &chart{}
	if c.start, c.end = store.Extent(night.Spans); !c.end.After(c.start) {
		return nil
	}
	layout := "15:04"
	if c.end.Sub(c.start) < 10*time.Minute {
		layout = time.TimeOnly
	}
	c.Ticks = []string{c.start.Format(layout), c.start.Add(c.end.Sub(c.start) / 2).Format(layout), c.end.Format(layout)}
	for _, s := range night.Spans {
		i := slices.IndexFunc(c.Rows, func(r row) bool { return r.Task.ID == s.TaskID })
		if i < 0 {
			told := slices.IndexFunc(tasks, func(t store.Task) bool { return t.ID == s.TaskID })
			if told < 0 {
				continue
			}
			i, c.Rows = len(c.Rows), append(c.Rows, row{Task: tasks[told]})
		}
		const thinnest = 0.3
		x := min(c.x(s.Start), 100-thinnest)
		c.Rows[i].Bars = append(c.Rows[i].Bars, bar{X: x, Width: max(c.x(s.End)-x, thinnest), Class: cmp.Or(phaseClasses[s.Phase], "test"),
			Label: fmt.Sprintf("%s at %s, %s", s.Phase, s.Start.Format(time.TimeOnly), view.Duration(s.End.Sub(s.Start)))})
	}
	for _, r := range c.Rows { // a rollback takes no time, and must not be painted over
		slices.SortStableFunc(r.Bars, func(a, b bar) int { return cmp.Compare(strings.Count(a.Class, "back"), strings.Count(b.Class, "back")) })
	}
	bytes := func(v float64) string { return humanize.IBytes(uint64(v)) }
	speed := func(v float64) string { return humanize.CommafWithDigits(v, 1) + " tok/s" }
	c.plot("Memory", night.Samples[store.Memory], bytes)
	c.plot("Reading speed", night.Samples[store.ReadSpeed], speed)
	c.plot("Writing speed", night.Samples[store.WriteSpeed], speed)
	return c
}

func (c *chart) x(t time.Time) float64 {
	return min(max(100*float64(t.Sub(c.start))/float64(c.end.Sub(c.start)), 0), 100)
}

func (c *chart) plot(name string, samples []store.Sample, unit func(float64) string) {
	if len(samples) == 0 {
		return
	}
	byValue := func(a, b store.Sample) int { return cmp.Compare(a.Value, b.Value) }
	low, high := slices.MinFunc(samples, byValue).Value, slices.MaxFunc(samples, byValue).Value
	if high <= 0 {
		return
	}
	var line strings.Builder
	command := 'M'
	for stretch := range slices.Chunk(samples, (len(samples)+maxPoints-1)/maxPoints) {
		peak := slices.MaxFunc(stretch, byValue)
		fmt.Fprintf(&line, "%c%.2f %.2fh0", command, c.x(peak.At), 100-90*peak.Value/high)
		command = 'L'
	}
	c.Plots = append(c.Plots, plot{Name: name, Range: unit(low) + " to " + unit(high), Top: unit(high), Line: line.String()})
}
