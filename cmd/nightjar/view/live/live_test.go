package live

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"nightjar/agent/event"
	"nightjar/cmd/nightjar/view"
	"nightjar/store"
)

func TestTheViewFitsAndShowsTheWork(t *testing.T) {
	var board Board
	board.Show(event.Labelled{Task: "t40", Event: event.TaskStarted{ID: "t40", Title: "Add forty"}})
	board.Show(event.Labelled{Task: "t40", Event: event.Phase{Name: "implement"}})
	board.Ask("t40", "implementer")
	board.Hear("t40", strings.Repeat("世界\t\x1b[2J", 2000)+"\n")
	board.Hear("t40", "return 40")
	board.Show(event.Labelled{Task: "t70", Event: event.TaskStarted{ID: "t70", Title: "Add seventy"}})
	board.Show(event.Labelled{Task: "t70", Event: event.Phase{Name: "plan"}})
	board.Ask("t70", "planner")
	board.Measure(1<<30, 8<<30)
	file := filepath.Join(t.TempDir(), "live")
	if err := board.Post(file); err != nil {
		t.Fatal(err)
	}
	summary := view.Summary{PID: 1}
	for i := range 80 {
		summary.Tasks = append(summary.Tasks, store.Task{ID: fmt.Sprint("t", i), Text: fmt.Sprint("Task ", i), State: store.Pending})
	}
	for _, size := range [][2]int{{120, 50}, {40, 12}} {
		s := screen{source: Source{File: file, Summary: func() (view.Summary, error) { return summary, nil }}, width: size[0], height: size[1]}
		s.reading = s.read().(reading)
		drawn := s.draw()
		lines := strings.Split(drawn, "\n")
		for _, line := range lines {
			if ansi.StringWidth(line) > s.width || len(lines) != s.height || strings.ContainsAny(line, "\x1b\t") {
				t.Fatalf("this does not fit %v:\n%s", size, drawn)
			}
		}
		for _, want := range []string{"Task 40", "[t40] implement, for", "[t70] task", "return 40", "1.0 GiB in use"} {
			if !strings.Contains(drawn, want) {
				t.Errorf("%q is not in\n%s", want, drawn)
			}
		}
	}
}
