// Package view shows a run to people: the live screen, the log files and the
// report. Text from tasks, models and tests is shown and never obeyed.
package view

import (
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"nightjar/store"
)

// Tone says how a state bears on the user. Its value is the page's class for it.
type Tone string

// The tones, and two plain styles.
const (
	Good   Tone = "good"
	Doubt  Tone = "doubt"
	Bad    Tone = "bad"
	Active Tone = "active"
	Quiet  Tone = "quiet"
	Strong Tone = "strong"
)

var (
	styles = map[Tone]string{
		Good:   ansi.Style{}.Bold().ForegroundColor(ansi.Green).String(),
		Doubt:  ansi.Style{}.Bold().ForegroundColor(ansi.Yellow).String(),
		Bad:    ansi.Style{}.Bold().ForegroundColor(ansi.Red).String(),
		Active: ansi.Style{}.Bold().ForegroundColor(ansi.Cyan).String(),
		Quiet:  ansi.Style{}.Faint().String(),
		Strong: ansi.Style{}.Bold().String(),
	}
	taskTones = map[store.State]Tone{store.Done: Good, store.Review: Doubt, store.Failed: Bad, store.Running: Active, store.Pending: Quiet}
	pullTones = map[store.PullState]Tone{
		store.Unopened: Doubt, store.Waiting: Active, store.Green: Good, store.Red: Bad, store.Incomplete: Doubt,
		store.NoCI: Doubt, store.Diverged: Doubt, store.Merged: Good, store.Closed: Quiet,
	}
)

// TaskTone returns the tone of a task's state.
func TaskTone(state store.State) Tone { return taskTones[state] }

// PullTone returns the tone of a pull request's state.
func PullTone(state store.PullState) Tone { return pullTones[state] }

// Palette styles text where it is true, and leaves it plain otherwise.
type Palette bool

// PaletteFor returns the palette that suits an output and the user's NO_COLOR.
func PaletteFor(w io.Writer) Palette {
	return Palette(os.Getenv("NO_COLOR") == "" && colorprofile.Detect(w, os.Environ()) >= colorprofile.ANSI)
}

// Paint returns text in a tone.
func (p Palette) Paint(tone Tone, text string) string {
	if !p {
		return text
	}
	return styles[tone] + text + ansi.ResetStyle
}

func unsafe(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r))
}

// isPlain reports whether text is all printable ASCII, as nearly all is.
func isPlain(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// Safe spells out the characters that a terminal would act on, apart from tabs and line breaks.
func Safe(text string) string {
	if isPlain(text) || utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if unsafe(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// indented makes text safe, and indents all its lines but the first so that none can pass for one of nightjar's.
func indented(text string) string { return strings.ReplaceAll(Safe(text), "\n", "\n      ") }

var plainWord = regexp.MustCompile(`^[\w./@:+-]+$`)

// Quote makes text one word of a shell command.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
