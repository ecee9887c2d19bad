package store

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRecordsSurviveReopening(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a?b #%.db")
	want := Task{ID: "a", Text: "'); DROP TABLE tasks; --", State: Running, Listed: true, Issue: 7, Repair: &Repair{Pull: 1},
		Evidence: Evidence{Proved: []string{"t"}, Seconds: 1.5}}
	first := open(t, path)
	check(t, first.Save(want, []byte("{}")))
	check(t, first.Suspend(true))
	check(t, first.Close())

	s := open(t, path)
	want.State, want.Crashes = Pending, 1
	got, err := s.Tasks()
	if len(got) == 1 && time.Since(got[0].Updated) < time.Hour {
		want.Updated = got[0].Updated
	}
	progress, _ := s.Progress("a")
	if _, statErr := os.Stat(path); err != nil || statErr != nil || !reflect.DeepEqual(got, []Task{want}) || string(progress) != "{}" {
		t.Errorf("got %+v, %q, %v, %v", got, progress, err, statErr)
	}
}

func TestLessonsComeNewestFirstAndOnce(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "j.db"))
	for _, text := range []string{"one", "two", "three", "one"} {
		check(t, s.Learn("coder", text, []string{"a.py", "a.py::f"}))
	}
	check(t, s.Learn("tester", "other audience", []string{"a.py"}))
	check(t, s.Learn("coder", "other subject", []string{"b.py"}))
	if got, err := s.Lessons("coder", []string{"a.py", "a.py::f"}, 2); err != nil || !slices.Equal(got, []string{"one", "three"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRefusesWhatItCannotRead(t *testing.T) {
	newer, broken := filepath.Join(t.TempDir(), "j.db"), filepath.Join(t.TempDir(), "j.db")
	check(t, open(t, newer).write(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`))
	check(t, os.WriteFile(broken, []byte(strings.Repeat("junk", 999)), 0o600))
	for path, want := range map[string]string{newer: "a newer nightjar", broken: "nightjar reset"} {
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEvidenceOfEndedTasksIsReadOnRequest(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "j.db"))
	for i, id := range []string{"a", "b", "c"} {
		check(t, s.Save(Task{ID: id, State: Done, Evidence: Evidence{Attempts: i + 1}}, nil))
	}
	tasks, err := s.Tasks()
	check(t, err)
	tasks[1] = tasks[1].Requeued()
	check(t, s.AddEvidence(tasks))
	if got := []int{tasks[0].Evidence.Attempts, tasks[1].Evidence.Attempts, tasks[2].Evidence.Attempts}; !slices.Equal(got, []int{1, 0, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestSpansLeaveOutTheTimeBetweenRuns(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "j.db"))
	check(t, s.write(`INSERT INTO events (task_id, at, phase, text) VALUES
		('a', 1, '', ''), ('a', 2, 'plan', ''), ('a', 3, 'plan', ''), ('a', 5, 'implement', ''), ('a', 6, 'implement', ''),
		('a', 50, '', ''), ('a', 51, 'implement', ''), ('a', 58, 'implement', '')`))
	check(t, s.Prune())
	got, err := s.Spans(time.UnixMilli(0))
	at := time.UnixMilli
	if want := []Span{{"a", "plan", at(2), at(5)}, {"a", "implement", at(5), at(6)}, {"a", "implement", at(51), at(58)}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSpansOfTasksAtWorkTogether(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "j.db"))
	check(t, s.write(`INSERT INTO events (task_id, at, phase, text) VALUES
		('a', 1, 'plan', ''), ('b', 2, '', ''), ('b', 3, 'plan', ''), ('b', 4, 'plan', ''), ('a', 9, 'plan', '')`))
	got, err := s.Spans(time.UnixMilli(0))
	at := time.UnixMilli
	if want := []Span{{"a", "plan", at(1), at(9)}, {"b", "plan", at(3), at(4)}}; err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v", got, err)
	}
	if start, end := Extent(got); start != at(1) || end != at(9) {
		t.Errorf("they last from %v to %v", start, end)
	}
}
