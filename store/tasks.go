package store

import (
	"database/sql"
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// State is where a task stands.
type State string

// The states of a task.
const (
	Pending State = "pending"
	Running State = "running"
	Done    State = "done"
	Review  State = "review"
	Failed  State = "failed"
)

// Ended reports whether no run will take the task up unasked.
func (s State) Ended() bool { return s != Pending && s != Running }

// Task is a task's record. Its JSON form is what `--json` prints.
type Task struct {
	ID       string   `json:"id"`
	Text     string   `json:"text"`
	State    State    `json:"state"`
	Reason   string   `json:"reason"`
	Branch   string   `json:"branch"`
	Commit   string   `json:"commit"`
	Phase    string   `json:"phase,omitempty"`
	Evidence Evidence `json:"evidence,omitzero"`
	// Issue is the number of the issue that the task came from, and Repair the CI failure that it is to mend.
	Issue  int     `json:"issue,omitempty"`
	Repair *Repair `json:"repair,omitempty"`

	// Updated is when the record was last saved, or zero.
	Updated time.Time `json:"-"`
	// Listed reports that the task came from a task file, and Marked that its
	// final marker reached that file.
	Listed bool `json:"-"`
	Marked bool `json:"-"`
	// Last marks the task of task.txt, which follows the whole list. It is not stored.
	Last bool `json:"-"`
	// Tries counts the times that the user queued the task again.
	Tries int `json:"-"`
	// Crashes counts the workers that died on it.
	Crashes int `json:"-"`
}

// Evidence is what a task's work proved and cost.
type Evidence struct {
	// Proved lists the tests that went from red to green, or that a
	// tests-only task added.
	Proved []string `json:"proved,omitempty"`
	// Before and After count the whole suite.
	Before Tally `json:"before"`
	After  Tally `json:"after"`
	// Files lists what the commit changes.
	Files []FileChange `json:"files,omitempty"`
	// Notes say what the user should know about the proof.
	Notes         []string `json:"notes,omitempty"`
	Lessons       []string `json:"lessons,omitempty"`
	Attempts      int      `json:"attempts"`
	Rollbacks     int      `json:"rollbacks"`
	TokensRead    int      `json:"tokens_read"`
	TokensWritten int      `json:"tokens_written"`
	Seconds       float64  `json:"seconds"`
	// OwnSeconds is the part of them that went on neither the model nor the project's tests.
	OwnSeconds float64 `json:"own_seconds"`
	// Cost is in US dollars, and Models lists those that answered where there was a choice.
	Cost   float64  `json:"cost"`
	Models []string `json:"models,omitempty"`
}

// WithEffortOf returns the evidence with another's attempts, tokens and time.
func (e Evidence) WithEffortOf(o Evidence) Evidence {
	e.Attempts, e.Rollbacks, e.TokensRead, e.TokensWritten = o.Attempts, o.Rollbacks, o.TokensRead, o.TokensWritten
	e.Seconds, e.OwnSeconds = o.Seconds, o.OwnSeconds
	return e
}

// FileChange counts the lines that a commit changes in a file.
type FileChange struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// Tally counts the results of a test run.
type Tally struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
}

func (t Tally) String() string { return fmt.Sprintf("%d passed, %d failed", t.Passed, t.Failed) }

// Requeued returns the task as it is when the user asks for it again.
func (t Task) Requeued() Task {
	return Task{ID: t.ID, Text: t.Text, State: Pending, Listed: t.Listed, Tries: t.Tries + 1, Issue: t.Issue, Repair: t.Repair}
}

// Tasks returns every record, oldest first. Only those that have not ended come
// with their evidence, which is most of a long journal; AddEvidence reads the rest.
func (s *Store) Tasks() ([]Task, error) {
	var (
		room, updated, tries, crashes, issue int64 // the driver's own type scans fastest
		repair, evidence                     sql.RawBytes
	)
	if err := s.db.QueryRow(`SELECT count(*) FROM tasks`).Scan(&room); err != nil {
		return nil, fmt.Errorf("read the journal: %w", err)
	}
	return appendRows(make([]Task, 0, room), s, func(rows *sql.Rows, t *Task) error {
		err := rows.Scan(&t.ID, &t.Text, (*string)(&t.State), &t.Reason, &t.Branch, &t.Commit, &t.Phase,
			&t.Listed, &t.Marked, &tries, &crashes, &updated, &issue, &repair, &evidence)
		t.Tries, t.Crashes, t.Issue = int(tries), int(crashes), int(issue)
		if updated != 0 {
			t.Updated = time.UnixMilli(updated)
		}
		if err == nil && len(repair) > 0 {
			err = json.Unmarshal(repair, &t.Repair)
		}
		if err == nil && len(evidence) > 0 {
			err = json.Unmarshal(evidence, &t.Evidence)
		}
		return err
	}, `SELECT id, text, state, reason, branch, commit_id, phase, listed, marked, tries, crashes, updated, issue, repair,
	           iif(state IN (?, ?), evidence, NULL)
	    FROM tasks ORDER BY rowid`, Pending, Running)
}

// AddEvidence gives each of the tasks that has ended its evidence.
func (s *Store) AddEvidence(tasks []Task) error {
	ids := make([]string, len(tasks))
	for i, t := range tasks {
		if t.State.Ended() {
			ids[i] = t.ID
		}
	}
	list, err := json.Marshal(ids)
	if err != nil {
		return err
	}
	type row struct {
		index    int
		evidence []byte
	}
	found, err := appendRows(make([]row, 0, len(tasks)), s, func(rows *sql.Rows, r *row) error { return rows.Scan(&r.index, &r.evidence) },
		`SELECT wanted.key, evidence FROM json_each(?) AS wanted JOIN tasks ON tasks.id = wanted.value`, string(list))
	if err != nil {
		return err
	}
	const batch = 500
	var decoding errgroup.Group
	for part := range slices.Chunk(found, batch) {
		decoding.Go(func() error {
			for _, r := range part {
				if err := jsonv2.Unmarshal(r.evidence, &tasks[r.index].Evidence); err != nil {
					return fmt.Errorf("read the journal: %w", err)
				}
			}
			return nil
		})
	}
	return decoding.Wait()
}

// Save writes a task's record together with the progress that resumes it,
// which is nil for a task that has ended or must start afresh.
func (s *Store) Save(t Task, progress []byte) error {
	evidence, err := json.Marshal(t.Evidence)
	if err != nil {
		return err
	}
	if t.Reason = s.Redact(t.Reason); t.Repair != nil {
		t.Repair = new(*t.Repair)
		t.Repair.Log = s.Redact(t.Repair.Log)
	}
	repair, err := json.Marshal(t.Repair)
	if err != nil {
		return err
	}
	return s.write(`INSERT INTO tasks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, nullif(?14, 'null'), ?15, ?16)
		ON CONFLICT DO UPDATE SET text = ?2, state = ?3, reason = ?4, branch = ?5, commit_id = ?6, phase = ?7,
			listed = ?8, marked = ?9, tries = ?10, crashes = ?11, updated = ?12, evidence = ?15, progress = ?16`,
		t.ID, t.Text, t.State, t.Reason, t.Branch, t.Commit, t.Phase,
		t.Listed, t.Marked, t.Tries, t.Crashes, time.Now().UnixMilli(), t.Issue, string(repair), string(evidence), progress)
}

// Withdraw forgets a task, if it is pending.
func (s *Store) Withdraw(id string) error {
	return s.write(`DELETE FROM tasks WHERE id = ? AND state = ?`, id, Pending)
}

// Progress returns what Save last stored for a task, or nil.
func (s *Store) Progress(id string) (progress []byte, err error) {
	err = s.db.QueryRow(`SELECT (SELECT progress FROM tasks WHERE id = ?)`, id).Scan(&progress)
	return progress, err
}

// Suspend makes the running tasks pending again, with their progress kept. If they
// stopped because the worker crashed, that is counted against each.
func (s *Store) Suspend(crashed bool) error {
	return s.write(`UPDATE tasks SET state = ?, crashes = crashes + ? WHERE state = ?`, Pending, crashed, Running)
}

// SetMarked records that a task's final marker is in tasks.txt.
func (s *Store) SetMarked(id string) error {
	return s.write(`UPDATE tasks SET marked = 1 WHERE id = ?`, id)
}

// Adopt records a task from the command line. One that a task file used to
// hold keeps its progress, or its commit, and is otherwise pending again.
func (s *Store) Adopt(id, text string) error {
	return s.write(`INSERT INTO tasks (id, text, state) VALUES (?1, ?2, ?3)
		ON CONFLICT DO UPDATE SET listed = 0, state = iif(state = ?4, state, ?3)`, id, text, Pending, Done)
}
