package agent

import (
	"cmp"
	"slices"

	"golang.org/x/sync/errgroup"

	"nightjar/agent/task"
	"nightjar/store"
)

// Queue joins a project's task files with its journal.
type Queue struct {
	Dir string
	// Store is nil for a project that has never been run.
	Store *store.Store
}

// Tasks returns the tasks of the files in their order, then those from the
// command line, issues and CI. It writes nothing.
func (q Queue) Tasks() ([]store.Task, error) {
	var (
		records []store.Task
		reading errgroup.Group
	)
	if q.Store != nil { // a long journal takes as long to read as a long list
		reading.Go(func() (err error) {
			records, err = q.Store.Tasks()
			return err
		})
	}
	listed, err := task.Load(q.Dir)
	if err := cmp.Or(err, reading.Wait()); err != nil {
		return nil, err
	}
	unmatched := make(map[string]*store.Task, len(records))
	for i := range records {
		unmatched[records[i].ID] = &records[i]
	}
	tasks := make([]store.Task, 0, max(len(listed), len(records)))
	for _, t := range listed {
		record := store.Task{ID: t.ID, State: store.Pending}
		if known := unmatched[t.ID]; known != nil {
			record = *known
		}
		delete(unmatched, t.ID)
		record.Text, record.Listed = t.Text, true
		tasks = append(tasks, reconcile(record, t))
	}
	for i := range records {
		if r := &records[i]; !r.Listed && unmatched[r.ID] != nil {
			tasks = append(tasks, *r)
		}
	}
	return tasks, nil
}

// reconcile lets a marker that the user set overrule the journal, except that
// finished work is redone only by `retry`.
func reconcile(record store.Task, t task.Task) store.Task {
	byUser := record.Marked || !record.State.Ended()
	switch {
	case !t.HasMarker:
		record.Marked, record.Last = record.State.Ended(), true
	case record.State == store.Done:
		record.Marked = record.Marked && t.Mark != task.Pending
	case byUser && t.Mark == task.Done:
		record.State, record.Reason, record.Marked = store.Done, "marked done in "+task.ListFile, true
	case byUser && t.Mark == task.NotDone && !record.State.Ended():
		record.State, record.Reason, record.Marked = store.Failed, "marked not done in "+task.ListFile, true
	case byUser && t.Mark == task.Pending && record.State.Ended():
		record = record.Requeued()
	}
	return record
}

// WriteMarkers brings tasks.txt up to date with the tasks that have ended.
func (q Queue) WriteMarkers(tasks []store.Task) error {
	marks := map[string]task.Mark{}
	for _, t := range tasks {
		if t.Listed && t.State.Ended() && !t.Marked {
			if marks[t.ID] = task.NotDone; t.State == store.Done {
				marks[t.ID] = task.Done
			}
		}
	}
	if len(marks) == 0 {
		return nil
	}
	if err := task.SetMarks(q.Dir, marks); err != nil {
		return err
	}
	for id := range marks {
		if err := q.Store.SetMarked(id); err != nil {
			return err
		}
	}
	return nil
}

// Retry queues a task afresh. Its lessons are kept.
func (q Queue) Retry(t store.Task) error {
	if err := task.SetMarks(q.Dir, map[string]task.Mark{t.ID: task.Pending}); err != nil {
		return err
	}
	if q.Store == nil {
		return nil
	}
	return q.Store.Save(t.Requeued(), nil)
}

// Add queues a task from the command line and returns its id. The same text
// resumes where it stopped, is tried again if it was not done, and else stays done.
func (q Queue) Add(text string) (string, error) {
	asked := task.New(text)
	tasks, err := q.Tasks()
	if err != nil {
		return "", err
	}
	for _, t := range tasks {
		if t.ID == asked.ID && t.State.Ended() && t.State != store.Done {
			return t.ID, q.Retry(t)
		} else if t.ID == asked.ID {
			return t.ID, nil
		}
	}
	return asked.ID, q.Store.Adopt(asked.ID, asked.Text)
}

// Next returns the index of the task to take up, or -1. A repair goes first, and
// is taken even where only the task with the given id is wanted.
func Next(tasks []store.Task, only string) int {
	if i := slices.IndexFunc(tasks, func(t store.Task) bool { return !t.State.Ended() && t.Repair != nil }); i >= 0 {
		return i
	}
	return slices.IndexFunc(tasks, func(t store.Task) bool { return !t.State.Ended() && (only == "" || t.ID == only) })
}
