package view

import (
	"fmt"
	"os"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"nightjar/agent/event"
	"nightjar/store"
)

// Screen shows events as they happen. On a terminal the phase and the model's
// speed share one line that is redrawn; elsewhere everything is a plain line.
type Screen struct {
	file     *os.File
	palette  Palette
	live     bool
	lastDraw time.Time
	// label is that of the event being shown, and phases holds the phase for each label.
	label  string
	phases map[string]string
}

// NewScreen returns a screen that writes to file.
func NewScreen(file *os.File) *Screen {
	return &Screen{file: file, palette: PaletteFor(file), live: Redraws(file), phases: map[string]string{}}
}

// Redraws reports whether file is a terminal on which lines can be drawn again.
func Redraws(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Show is an event.Sink.
func (s *Screen) Show(e event.Event) {
	labelled := event.Labelling(e)
	text := indented(labelled.Event.String())
	s.label = labelled.Label()
	switch e := labelled.Event.(type) {
	case event.ModelProgress:
		s.progress(text)
	case event.Phase:
		if s.phases[s.label], s.lastDraw = text, time.Now(); s.live {
			s.draw("")
		} else {
			s.line("  " + text)
		}
	case event.TaskStarted:
		s.line(s.palette.Paint(Strong, text))
	case event.TaskEnded:
		delete(s.phases, s.label)
		s.line("  " + s.palette.Paint(TaskTone(store.State(e.State)), e.State) + ": " + indented(e.Reason))
	case event.Notice, event.Aside:
		s.line(text)
	default:
		if s.live {
			s.line("  " + s.palette.Paint(Quiet, s.phases[s.label]+":") + " " + text)
		} else {
			s.line("    " + text)
		}
	}
}

func (s *Screen) progress(text string) {
	every := 15 * time.Second
	if s.live {
		every = 100 * time.Millisecond
	}
	if time.Since(s.lastDraw) < every {
		return
	}
	if s.lastDraw = time.Now(); s.live {
		s.draw(text)
	} else {
		s.line("    " + text)
	}
}

func (s *Screen) draw(detail string) {
	width, _, _ := term.GetSize(int(s.file.Fd()))
	s.Clear()
	fmt.Fprint(s.file, ansi.Truncate(s.label+"  "+s.phases[s.label]+" … "+s.palette.Paint(Quiet, detail), max(width, 20)-1, ""))
}

func (s *Screen) line(text string) {
	s.Clear()
	fmt.Fprintln(s.file, s.label+text)
}

// Clear erases the line that is being redrawn.
func (s *Screen) Clear() {
	if s.live {
		fmt.Fprint(s.file, "\r"+ansi.EraseLineRight)
	}
}
