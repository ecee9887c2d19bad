package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"nightjar/agent/event"
	"nightjar/store"
	"nightjar/vcs"
)

// The journal remembers the user's branch that is being worked for, and the run that chose it.
// For each such branch it remembers the one that takes finished tasks, and the user's commit when it last did.
const (
	sourceSetting    = "source"
	sourceRunSetting = "source run"
	branchSetting    = "branch for "
	headSetting      = "head of "
)

// remembered returns a setting of the user's branch that is being worked for.
func (a *Agent) remembered(name string) (string, error) {
	source, err := a.Store.Setting(sourceSetting)
	if err != nil {
		return "", err
	}
	return a.Store.Setting(name + source)
}

func (a *Agent) remember(name, value string) error {
	source, err := a.Store.Setting(sourceSetting)
	if err != nil {
		return err
	}
	return a.Store.SetSetting(name+source, value)
}

// userHead returns the commit of the branch that was checked out when the run
// began, or "". The user may switch to another meanwhile.
func (a *Agent) userHead(ctx context.Context) (string, error) {
	source, err := a.Store.Setting(sourceSetting)
	run, runErr := a.Store.Setting(sourceRunSetting)
	if err := errors.Join(err, runErr); err != nil {
		return "", err
	}
	if run == a.runName() {
		if head, err := a.Repo.Resolve(ctx, source); err != nil || head != "" {
			return head, err
		}
	}
	if source, err = a.Repo.Head(ctx); err != nil {
		return "", err
	}
	if err := errors.Join(a.Store.SetSetting(sourceSetting, source), a.Store.SetSetting(sourceRunSetting, a.runName())); err != nil {
		return "", err
	}
	return a.Repo.Resolve(ctx, source)
}

// runName tells this run from others, over restarts of its worker.
func (a *Agent) runName() string { return a.Settings.Start.UTC().Format(time.RFC3339Nano) }

// branchTip returns the branch that takes the task once it is done, and its commit; either may be "".
// A branch takes no more once its pull request has ended.
func (c *cycle) branchTip(ctx context.Context) (branch, tip string, err error) {
	var pull store.Pull
	if c.task.Repair != nil {
		pull, err = c.repaired()
		branch = pull.Branch
	} else if !c.Settings.Apart {
		if branch, err = c.remembered(branchSetting); err == nil {
			pull, err = c.pullOf(branch)
		}
	}
	if err != nil || branch == "" || pull.State.Ended() {
		return "", "", err
	}
	tip, err = c.Repo.Tip(ctx, branch)
	return branch, tip, err
}

// pullOf returns a branch's latest pull request. Its id is 0 where there is none.
func (q Queue) pullOf(branch string) (store.Pull, error) {
	return q.lastPull(func(p store.Pull) bool { return p.Branch == branch })
}

func (q Queue) lastPull(wanted func(store.Pull) bool) (store.Pull, error) {
	pulls, err := q.Store.Pulls()
	for _, p := range slices.Backward(pulls) {
		if wanted(p) {
			return p, err
		}
	}
	return store.Pull{}, err
}

// OfferEarlier asks for a pull request for the work that earlier runs did for the branch that is checked out.
func (q Queue) OfferEarlier(ctx context.Context, repo *vcs.Repo) error {
	source, err := repo.Head(ctx)
	if err != nil {
		return err
	}
	branch, err := q.Store.Setting(branchSetting + source)
	if err != nil || branch == "" {
		return err
	}
	return q.Store.Offer(branch)
}

// base returns the commit for the next task to build on: the earlier tasks'
// work together with the user's HEAD. tip is the branch that it continues, or "".
func (c *cycle) base(ctx context.Context) (parent, tip string, err error) {
	head, err := c.userHead(ctx)
	if err != nil {
		return "", "", err
	}
	branch, tip, err := c.branchTip(ctx)
	if err != nil {
		return "", "", err
	}
	if head == "" && tip == "" {
		parent, err = c.Repo.Snapshot(ctx, c.Settings.OwnFiles)
		return parent, "", err
	}
	if err := c.warnOfUncommitted(ctx, head); err != nil || head == "" {
		return tip, tip, err
	}
	if tip != "" {
		if parent, err = c.join(ctx, branch, tip, head); err != nil {
			return "", "", err
		}
	}
	if parent != "" {
		return parent, tip, c.remember(headSetting, head)
	}
	if parent, err = c.withMerged(ctx, head); err != nil || c.Settings.Apart {
		return parent, "", err
	}
	return parent, "", errors.Join(c.remember(branchSetting, ""), c.remember(headSetting, head))
}

// withMerged returns the default branch as the last merged pull request left it, if
// the user has yet to pull that, and otherwise their own commit.
func (a *Agent) withMerged(ctx context.Context, head string) (string, error) {
	upstream, err := a.Store.Setting(store.UpstreamSetting)
	if err != nil || upstream == "" {
		return head, err
	}
	if ahead, _ := a.Repo.Contains(ctx, upstream, head); ahead { // git may have pruned it
		return upstream, nil
	}
	return head, nil
}

// join returns a commit that holds both the branch and the user's HEAD, or ""
// where the branch is merged already or HEAD has gone another way.
func (a *Agent) join(ctx context.Context, branch, tip, head string) (string, error) {
	if merged, err := a.Repo.Contains(ctx, head, tip); err != nil || merged {
		return "", err
	}
	before, err := a.remembered(headSetting)
	if err != nil {
		return "", err
	}
	advanced := before == "" || before == head
	if !advanced {
		// A commit that git has pruned since is no ancestor either.
		advanced, _ = a.Repo.Contains(ctx, head, before)
	}
	if within, err := a.Repo.Contains(ctx, tip, head); err != nil || advanced && within {
		return tip, err
	}
	tree := ""
	if advanced {
		if tree, err = a.Repo.MergeTree(ctx, tip, head); err != nil {
			return "", err
		}
	}
	if headTree, err := a.Repo.Resolve(ctx, head+"^{tree}"); err != nil || tree == headTree {
		return "", err // it was squashed or rebased in
	}
	if tree == "" {
		a.Emit(event.Notice("HEAD has parted from " + branch + ", which keeps its work; new work starts from HEAD on a new branch"))
		return "", nil
	}
	return a.Repo.Commit(ctx, tree, mergeMessage("new commits", branch), tip, head)
}

func (a *Agent) warnOfUncommitted(ctx context.Context, head string) error {
	if a.crew.warned {
		return nil
	}
	a.crew.warned = true
	paths, err := a.Repo.Uncommitted(ctx)
	paths = slices.DeleteFunc(paths, func(p string) bool {
		return slices.Contains(a.Settings.OwnFiles, strings.ToLower(p)) || strings.Contains(p, "__pycache__") || p == "models/"
	})
	if len(paths) == 0 {
		return err
	}
	from := "HEAD"
	if head == "" {
		from = "nightjar's branch"
	}
	if len(paths) > 3 {
		paths = append(paths[:3], fmt.Sprintf("%d more", len(paths)-3))
	}
	a.Emit(event.Notice("starting from " + from + "; uncommitted changes are left alone and not used: " + strings.Join(paths, ", ")))
	return nil
}

// hasTrees reports whether git still has the objects, apart from those that are "".
func (a *Agent) hasTrees(ctx context.Context, objects ...string) (bool, error) {
	for _, object := range objects {
		if object == "" {
			continue
		}
		if found, err := a.Repo.Resolve(ctx, object+"^{tree}"); err != nil || found == "" {
			return false, err
		}
	}
	return true, nil
}

// isCurrent reports whether saved progress can go on: its trees exist, and no
// other task has moved the branch meanwhile, unless this one is to be integrated.
func (c *cycle) isCurrent(ctx context.Context) (bool, error) {
	if kept, err := c.hasTrees(ctx, c.Parent, c.Checkpoint, c.RedTree, c.Candidate, c.Best.Tree, c.Outcome.Commit); err != nil || !kept {
		return false, err
	}
	if c.Concurrent {
		return true, c.reintegrate(ctx)
	}
	_, tip, err := c.branchTip(ctx)
	if err != nil || tip == c.Tip {
		return true, err
	}
	if tip == "" || c.Outcome.Commit == "" || c.Outcome.State != store.Done {
		return c.Outcome.Commit != "", nil
	}
	return c.Repo.Contains(ctx, tip, c.Outcome.Commit)
}
