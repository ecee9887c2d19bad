package store

import (
	"database/sql"
	"slices"
	"time"
)

// keptRows bounds the stories of all tasks together, and the samples.
const keptRows = 200_000

// Entry is one line of a task's story.
type Entry struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// Append adds a line to a task's story. phase is the one at work, or "" as the task is taken up.
func (s *Store) Append(taskID, phase, text string) error {
	return s.write(`INSERT INTO events (task_id, at, phase, text) VALUES (?, ?, ?, ?)`, taskID, time.Now().UnixMilli(), phase, s.Redact(text))
}

// Story returns a task's lines in order.
func (s *Store) Story(taskID string) ([]Entry, error) {
	return collect(s, func(rows *sql.Rows, e *Entry) error {
		var at int64
		err := rows.Scan(&at, &e.Text)
		e.At = time.UnixMilli(at)
		return err
	}, `SELECT at, text FROM events WHERE task_id = ? ORDER BY id`, taskID)
}

// LatestTask returns the id of the task that was last worked on, or "".
func (s *Store) LatestTask() (id string, err error) {
	err = s.db.QueryRow(`SELECT coalesce((SELECT task_id FROM events ORDER BY id DESC LIMIT 1), '')`).Scan(&id)
	return id, err
}

// Span is a stretch of time that a task spent in one phase.
type Span struct {
	TaskID, Phase string
	Start, End    time.Time
}

// Spans returns the phases of all tasks since a time, in the order that they began.
func (s *Store) Spans(since time.Time) ([]Span, error) {
	lines, err := collect(s, func(rows *sql.Rows, line *Span) error {
		var at int64
		err := rows.Scan(&line.TaskID, &line.Phase, &at)
		line.Start, line.End = time.UnixMilli(at), time.UnixMilli(at)
		return err
	}, `SELECT task_id, phase, at FROM events WHERE at >= ? ORDER BY id`, since.UnixMilli())
	var spans []Span
	open := map[string]int{} // each task's latest span
	for _, line := range lines {
		if line.Phase == "" {
			delete(open, line.TaskID) // what came before was cut short or is over
			continue
		}
		i, follows := open[line.TaskID]
		if follows {
			spans[i].End = line.Start
		}
		if !follows || spans[i].Phase != line.Phase {
			open[line.TaskID], spans = len(spans), append(spans, line)
		}
	}
	return spans, err
}

// Extent returns when the first of some spans began, and when the last ended.
func Extent(spans []Span) (start, end time.Time) {
	return spans[0].Start, slices.MaxFunc(spans, func(a, b Span) int { return a.End.Compare(b.End) }).End
}

// Prune drops the oldest lines of the stories and the oldest samples, past the bound.
func (s *Store) Prune() error {
	return s.write(`DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - ?1;
		DELETE FROM samples WHERE id <= (SELECT max(id) FROM samples) - ?1`, keptRows)
}
