package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"nightjar/cmd/nightjar/view"
	"nightjar/cmd/nightjar/view/page"
	"nightjar/store"
	"nightjar/vcs"
)

// mostTold bounds the tasks that a report tells in full, unless all are asked for.
const mostTold = 100

type reportFlags struct {
	all, diff bool
	html      string
}

func (a *app) reportCommand() *cobra.Command {
	var f reportFlags
	cmd := a.projectCommand("report", "Show each task's outcome, its evidence, and what to do next", cobra.NoArgs, func(ctx context.Context, p *project, _ []string) error {
		s, err := p.summary(ctx, p.holder())
		if err != nil {
			return err
		}
		return a.report(ctx, p, s, f)
	})
	flags := cmd.Flags()
	flags.BoolVar(&f.all, "all", false, "tell every task, not only the last night's")
	flags.BoolVar(&f.diff, "diff", false, "show each task's diff")
	flags.StringVar(&f.html, "html", "", "write a page with a timeline, plots and diffs to this `file`")
	_ = cmd.MarkFlagFilename("html", "html")
	return cmd
}

func (a *app) report(ctx context.Context, p *project, s view.Summary, f reportFlags) error {
	if a.json && f.html == "" {
		return p.printSummary(s)
	}
	r, err := p.report(ctx, s, f)
	if err != nil {
		return err
	}
	if f.html == "" {
		return r.Write(os.Stdout)
	}
	if err := p.writePage(f.html, r); err != nil {
		return err
	}
	if a.json {
		return p.printSummary(s)
	}
	return a.say("wrote %s", view.Safe(f.html))
}

// report gathers what the journal and the repository say about a summary's tasks.
func (p *project) report(ctx context.Context, s view.Summary, f reportFlags) (r view.Report, err error) {
	r = view.Report{Summary: s, Told: s.Tasks, Git: "git", Nightjar: "nightjar"}
	if !f.all {
		r.Told = s.LastNight(mostTold)
	}
	here, _ := os.Getwd()
	if here, _ = filepath.EvalSymlinks(here); here != p.Dir {
		r.Nightjar += " --project-dir " + view.Quote(p.Dir)
	}
	if p.Store == nil {
		return r, nil
	}
	if here != p.Dir && here != p.Repo.Root {
		r.Git += " -C " + view.Quote(p.Repo.Root)
	}
	if r.Merges, err = p.merges(ctx, s); err != nil {
		return r, err
	}
	if f.diff || f.html != "" {
		r.Diffs = p.diffs(ctx, r.Told)
	}
	return r, errors.Join(ctx.Err(), p.addEvidence(r.Told))
}

// diffs returns the changes of the tasks' commits.
func (p *project) diffs(ctx context.Context, tasks []store.Task) map[string][]vcs.Change {
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	changes := make([][]vcs.Change, len(tasks))
	for i := range tasks {
		if commit := tasks[i].Commit; commit != "" {
			reading.Go(func() (err error) {
				changes[i], err = p.Repo.Changes(ctx, true, commit)
				return err
			})
		}
	}
	_ = reading.Wait() // git may have pruned a commit
	diffs := map[string][]vcs.Change{}
	for i := range tasks {
		if commit := tasks[i].Commit; commit != "" {
			diffs[commit] = changes[i]
		}
	}
	return diffs
}

// merges lists the branches with finished work that neither HEAD nor a pull request has.
func (p *project) merges(ctx context.Context, s view.Summary) ([]view.Merge, error) {
	head, err := p.Repo.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	open, err := p.Repo.Branches(ctx, head)
	if err != nil {
		return nil, err
	}
	for _, pull := range s.Pulls {
		if pull.Number != 0 && open[pull.Branch] == pull.Pushed {
			delete(open, pull.Branch)
		}
	}
	var merges []view.Merge
	for i := range s.Tasks {
		if t := &s.Tasks[i]; t.State == store.Done && open[t.Branch] != "" {
			delete(open, t.Branch)
			m := view.Merge{Branch: t.Branch}
			if head == "" {
				if _, m.Start, err = p.Repo.Unmerged(ctx, t.Branch); err != nil {
					return nil, err
				}
			}
			merges = append(merges, m)
		}
	}
	return merges, nil
}

func (p *project) writePage(path string, r view.Report) error {
	night, err := p.night(r.Told)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := page.Write(&text, filepath.Base(p.Dir), r, night, time.Now()); err != nil {
		return err
	}
	if err := os.WriteFile(path, text.Bytes(), 0o644); err != nil {
		return usage(fmt.Errorf("%w; give --html a file in a folder that you can write to", err))
	}
	return nil
}

// night reads the phases of the tasks' latest work, and what was measured meanwhile.
func (p *project) night(tasks []store.Task) (night page.Night, err error) {
	start := view.NightStart(tasks)
	if start.IsZero() {
		return night, nil
	}
	// A task's own clock stops while it waits, so it began somewhat earlier.
	if night.Spans, err = p.Store.Spans(start.Add(-time.Hour)); err != nil {
		return night, err
	}
	night.Spans = slices.DeleteFunc(night.Spans, func(s store.Span) bool {
		return !slices.ContainsFunc(tasks, func(t store.Task) bool { return t.ID == s.TaskID })
	})
	if len(night.Spans) == 0 {
		return night, nil
	}
	start, end := store.Extent(night.Spans)
	night.Samples = map[store.Gauge][]store.Sample{}
	for _, gauge := range []store.Gauge{store.Memory, store.ReadSpeed, store.WriteSpeed} {
		if night.Samples[gauge], err = p.Store.Samples(gauge, start, end); err != nil {
			break
		}
	}
	return night, err
}
