package agent

import (
	"context"
	"fmt"
	"strings"
	"time"

	"nightjar/store"
)

// commit writes the commit. Its id is journalled before any branch moves, so
// that a crash between the two cannot make a second one.
func (c *cycle) commit(ctx context.Context) (phase, error) {
	if c.task.Repair != nil {
		if err := c.judgeRepair(ctx); err != nil {
			return "", err
		}
	}
	if err := c.salvage(ctx); err != nil || c.Outcome.Tree == "" {
		return ended, err
	}
	var err error
	if c.Outcome.Commit, err = c.Repo.Commit(ctx, c.Outcome.Tree, taskMessage(c.task, c.Outcome), c.Parent); err != nil {
		return "", err
	}
	if c.Repo.Unsigned != nil {
		c.note("the commit is not signed: " + c.Repo.Unsigned.Error())
	}
	changes, err := c.Repo.Changes(ctx, false, c.Outcome.Commit)
	for _, change := range changes {
		c.task.Evidence.Files = append(c.task.Evidence.Files, store.FileChange{Path: change.Path, Added: change.Added, Removed: change.Removed})
	}
	return deliver, err
}

// deliver puts the commit on a branch. It may be repeated.
func (c *cycle) deliver(ctx context.Context) (next phase, err error) {
	c.task.Commit = c.Outcome.Commit
	if c.Outcome.State != store.Done {
		c.task.Branch, err = c.newBranch(ctx, "nightjar/review-"+c.task.ID, func(string) error { return nil })
		return ended, err
	}
	if err := c.keepPackages(); err != nil {
		return "", err
	}
	if c.tools != nil {
		c.tools.parent = c.Outcome.Commit // no task changes what the project depends on
		c.crew.landed.Store(&landing{c.tools.last, c.tools.choice, c.tools.packages})
	}
	if c.task.Branch, err = c.extendBranch(ctx); err != nil || !c.Settings.Publish {
		return ended, err
	}
	return ended, c.Store.Offer(c.task.Branch)
}

// extendBranch puts a finished task's commit on the branch that it builds on, or where that cannot be on a new one.
func (c *cycle) extendBranch(ctx context.Context) (string, error) {
	branch, tip, err := c.branchTip(ctx)
	if err != nil {
		return "", err
	}
	if tip != "" {
		if there, err := c.Repo.Contains(ctx, tip, c.Outcome.Commit); err != nil || there {
			return branch, err
		}
		// Moving a branch that the user has checked out would move their HEAD.
		if inUse, err := c.Repo.CheckedOut(ctx, branch); err != nil {
			return "", err
		} else if tip == c.Tip && !inUse {
			return branch, c.Repo.MoveBranch(ctx, branch, tip, c.Outcome.Commit)
		}
	}
	stem := "nightjar/" + time.Now().Format(time.DateOnly)
	if c.Settings.Apart {
		stem = "nightjar/task-" + c.task.ID
	}
	return c.newBranch(ctx, stem, func(name string) error { return c.succeed(branch, name) })
}

// succeed makes a new branch take the place of the one that the task was meant for, which may be "".
func (c *cycle) succeed(old, name string) error {
	current, err := c.remembered(branchSetting)
	if err == nil && (c.task.Repair == nil && !c.Settings.Apart || old != "" && current == old) {
		err = c.remember(branchSetting, name)
	}
	if err != nil || old == "" || c.Tip == "" && c.task.Repair == nil {
		return err
	}
	pull, err := c.pullOf(old)
	if err != nil {
		return err
	}
	return c.Store.MovePull(pull.ID, name)
}

// newBranch puts the commit on the first free branch with the given name or a
// number after it. It calls chosen before the branch exists.
func (c *cycle) newBranch(ctx context.Context, stem string, chosen func(string) error) (string, error) {
	if plain, err := c.Repo.Tip(ctx, "nightjar"); err != nil {
		return "", err
	} else if plain != "" { // git cannot have both that branch and others below it
		stem = strings.Replace(stem, "/", "-", 1)
	}
	for name, n := stem, 2; ; name, n = fmt.Sprintf("%s-%d", stem, n), n+1 {
		tip, err := c.Repo.Tip(ctx, name)
		if err != nil {
			return "", err
		}
		pull, err := c.pullOf(name)
		if err != nil {
			return "", err
		}
		if tip != c.Outcome.Commit && (tip != "" || pull.Pushed != "") {
			continue
		}
		if err := chosen(name); err != nil {
			return "", err
		}
		return name, c.Repo.MoveBranch(ctx, name, tip, c.Outcome.Commit)
	}
}
