// Package task reads the user's task files and writes their markers back.
package task

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Mark is the character between a task's brackets.
type Mark byte

// The marks of tasks.txt.
const (
	Pending Mark = ' '
	Done    Mark = 'x'
	NotDone Mark = '!'
)

// Task is one thing that the user asked for.
type Task struct {
	// ID is a hash of the text that ignores spacing and Unicode form.
	ID   string
	Text string
	Mark Mark
	// HasMarker reports that the task stands in tasks.txt, where its state is marked.
	HasMarker bool
}

// New returns the pending task with the given text.
func New(text string) Task {
	text = strings.TrimSpace(strings.ReplaceAll(endLines(text), "\r\n", "\n"))
	sum := sha256.Sum256([]byte(norm.NFC.String(strings.Join(strings.Fields(text), " "))))
	return Task{ID: hex.EncodeToString(sum[:6]), Text: text, Mark: Pending}
}

// Title shortens a task's text to one line of at most 72 characters.
func Title(text string) string {
	const limit = 72
	line, _, _ := strings.Cut(text, "\n")
	line = strings.TrimSpace(strings.TrimLeft(line, "#"))
	runes, head := 0, ""
	for i := range line {
		if runes++; runes == limit {
			head = line[:i]
		} else if runes > limit {
			break
		}
	}
	if runes <= limit {
		return line
	}
	if !utf8.ValidString(head) {
		head = string([]rune(head))
	}
	if end := strings.Index(head, ". "); end > len(head)/4 {
		return head[:end]
	}
	if end := strings.LastIndexByte(head, ' '); end > len(head)/2 {
		head = head[:end]
	}
	return head + "…"
}
