package task

import (
	"bytes"
	"regexp"
	"strings"
)

const bom = "\uFEFF"

var bareReturns = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

// endLines makes a line end of a carriage return that stands alone, and moves no byte.
func endLines(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return bareReturns.Replace(text)
}

// item matches what precedes a task's text: indentation, a bullet or number, and a marker.
var item = regexp.MustCompile(`^([ \t]*)((?:[-*+•]|\d+[.)])(?:[ \t]+|$))?(?:(\[[ xX!]?\])[ \t]*)?`)

// rule matches a Markdown line that only separates.
var rule = regexp.MustCompile(`^[-=*_]{3,}$`)

// entry is a task and the bytes of its marker, which are empty where it has none.
type entry struct {
	Task
	markerStart, markerEnd int
}

// parseList finds the tasks of a tasks.txt, repeats included.
func parseList(data []byte) []entry {
	var (
		entries []entry
		bodies  [][]string
		indent  int  // of the current task's first line
		closed  bool // a comment has ended that task, and owns the lines indented below it
	)
	text := endLines(strings.TrimPrefix(string(data), bom))
	next := len(data) - len(text)
	for line := range strings.Lines(text) {
		offset := next
		next += len(line)
		content := strings.TrimSpace(line)
		at := item.FindStringSubmatchIndex(strings.TrimRight(line, "\r\n"))
		depth, marked := at[3], at[6] >= 0
		switch {
		case content == "":
		case len(entries) > 0 && depth > indent && !marked:
			if !closed {
				bodies[len(bodies)-1] = append(bodies[len(bodies)-1], strings.TrimRight(line, " \t\r\n"))
			}
		case content[0] == '#':
			closed = true
		case rule.MatchString(content) || strings.TrimSpace(line[at[1]:]) == "":
		default:
			e := entry{Mark: Pending, markerStart: offset + at[1], markerEnd: offset + at[1]}
			if marked {
				e.markerStart, e.markerEnd = offset+at[6], offset+at[7]
				e.Mark = markOf(line[at[6]+1])
			}
			entries, bodies = append(entries, e), append(bodies, []string{strings.TrimSpace(line[at[1]:])})
			indent, closed = depth, false
		}
	}
	for i, body := range bodies {
		t := New(body[0] + "\n" + dedent(body[1:]))
		t.Mark, t.HasMarker = entries[i].Mark, true
		entries[i].Task = t
	}
	return entries
}

func markOf(c byte) Mark {
	switch c {
	case 'x', 'X':
		return Done
	case '!':
		return NotDone
	}
	return Pending
}

// dedent joins lines without the indentation that they all have.
func dedent(lines []string) string {
	common := -1
	for _, line := range lines {
		if depth := len(line) - len(strings.TrimLeft(line, " \t")); common < 0 || depth < common {
			common = depth
		}
	}
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(line[common:] + "\n")
	}
	return b.String()
}

// remark sets the markers of the tasks in marks, and changes no other byte.
func remark(data []byte, marks map[string]Mark) []byte {
	var out bytes.Buffer
	copied := 0
	for _, e := range parseList(data) {
		mark, ok := marks[e.ID]
		if !ok || mark == e.Mark {
			continue
		}
		out.Write(data[copied:e.markerStart])
		out.Write([]byte{'[', byte(mark), ']'})
		if e.markerStart == e.markerEnd {
			out.WriteByte(' ')
		}
		copied = e.markerEnd
	}
	out.Write(data[copied:])
	return out.Bytes()
}
