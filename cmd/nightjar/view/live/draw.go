package live

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"nightjar/cmd/nightjar/view"
	"nightjar/store"
)

// draw fills the terminal: the queue, the latest events, and the model's answer.
func (s screen) draw() string {
	if s.count == 0 || s.width == 0 {
		return ""
	}
	p := s.palette
	// The headings and the last line take five; a third of the rest is the queue's at most.
	room := max(s.height-5, 3)
	pulls := s.summary.OpenPulls()
	pulls = last(pulls, room/6)
	lines := []string{p.Paint(view.Strong, view.Safe(s.source.Name)+": "+s.summary.Totals())}
	lines = append(lines, s.queue(max(room/3, 1))...)
	for _, pull := range pulls {
		lines = append(lines, p.PullLine(pull))
	}
	room -= len(lines) - 1

	doing := "between tasks"
	switch {
	case s.now.Phase != "":
		doing = fmt.Sprintf("%s, for %s", s.now.Phase, s.at.Sub(s.now.Since).Truncate(time.Second))
	case slices.ContainsFunc(s.summary.Tasks, func(t store.Task) bool { return t.State == store.Running }):
		doing = "at work"
	case len(s.now.Events) == 0:
		doing = "starting"
	}
	lines = append(lines, s.heading(doing))
	for _, line := range padded(s.now.Events, room*2/5) {
		at, text, _ := strings.Cut(view.Safe(line), " ")
		lines = append(lines, p.Paint(view.Quiet, at)+" "+text)
	}
	model := "model"
	if s.now.Role != "" {
		model = s.now.Role + ": " + s.now.Progress
	}
	lines = append(lines, s.heading(model))
	answer := ansi.Hardwrap(strings.ReplaceAll(view.Safe(strings.TrimRight(s.now.Answer, "\n")), "\t", "    "), s.width, true)
	lines = append(lines, padded(strings.Split(answer, "\n"), room-room*2/5)...)

	memory := "memory"
	if s.now.Memory > 0 {
		memory = fmt.Sprintf("memory: %s in use, %s free", humanize.IBytes(s.now.Memory), humanize.IBytes(s.now.Available))
	}
	lines = append(lines, s.heading(memory), p.Paint(view.Quiet, fmt.Sprintf("q leaves; the run goes on as process %d", s.summary.PID)))
	for i, line := range lines {
		lines[i] = ansi.Truncate(strings.NewReplacer("\n", " ", "\t", " ").Replace(line), s.width, "…")
	}
	return strings.Join(lines, "\n")
}

// queue returns the lines of the tasks around the one at work.
func (s screen) queue(room int) []string {
	tasks := s.summary.Tasks
	at := slices.IndexFunc(tasks, func(t store.Task) bool { return t.ID == s.now.Task })
	if at < 0 {
		if at = slices.IndexFunc(tasks, func(t store.Task) bool { return !t.State.Ended() }); at < 0 {
			at = len(tasks)
		}
	}
	from := max(0, min(at-room/2, len(tasks)-room))
	var lines []string
	for _, t := range tasks[from:min(from+room, len(tasks))] {
		lines = append(lines, s.palette.Headline(t))
	}
	return lines
}

func (s screen) heading(text string) string {
	text = " " + view.Safe(text) + " "
	return s.palette.Paint(view.Quiet, "──") + s.palette.Paint(view.Active, text) +
		s.palette.Paint(view.Quiet, strings.Repeat("─", max(0, s.width-2-ansi.StringWidth(text))))
}

func last[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// padded returns the last n lines, with empty ones after them where there are fewer.
func padded(lines []string, n int) []string {
	all := make([]string, max(n, 0))
	copy(all, last(lines, len(all)))
	return all
}
