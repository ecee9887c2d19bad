package agent

import (
	"context"
	"errors"
	"slices"

	"nightjar/agent/event"
	"nightjar/agent/language/catalog"
	"nightjar/agent/role"
	"nightjar/agent/testrun"
	"nightjar/store"
)

// amongOthers reports whether other tasks may move the branch that this one is for.
func (c *cycle) amongOthers() bool {
	return len(c.crew.Agents) > 1 && !c.Settings.Apart && c.task.Repair == nil && c.earlier == nil
}

// closingPhase returns the phase that follows a task's conclusion.
func (c *cycle) closingPhase() phase {
	if c.Concurrent && c.Outcome.State == store.Done {
		return integrate
	}
	return commit
}

// integrate puts a finished change on top of what the branch holds now, and
// verifies the two together. The turn is kept from here until it is delivered.
func (c *cycle) integrate(ctx context.Context) (phase, error) {
	joint := *c
	var err error
	if joint.Parent, joint.Tip, err = c.base(ctx); err != nil {
		return "", err
	}
	if joint.Start, err = c.Repo.Resolve(ctx, joint.Parent+"^{tree}"); err != nil {
		return "", err
	}
	if joint.Start != c.Start {
		err = joint.rebase(ctx, c.Start)
		c.waited = joint.waited
	}
	if failure, refused := errors.AsType[*role.Failure](err); refused {
		c.progress = progress{Phase: integrate, Overtaken: &overtaken{c.Parent, c.Outcome.Tree, failure.Reason, c.Escalated}}
		return baseline, nil
	} else if err != nil {
		return "", err
	}
	*c = joint
	c.Phase = integrate
	return commit, nil
}

// rebase carries the change over from the tree that it was made on to the
// parent, and concludes afresh. It returns a *role.Failure unless it is still done.
func (c *cycle) rebase(ctx context.Context, from string) error {
	tree, err := c.Repo.Replay(ctx, from, c.Outcome.Tree, c.Start)
	if err != nil {
		return err
	} else if tree == "" || tree == c.Start {
		return &role.Failure{Reason: "it changes the same lines"}
	}
	c.Phase, c.equipped = baseline, false
	if err := c.measureParent(ctx); err != nil {
		return err
	}
	c.Phase, c.roundProgress = integrate, roundProgress{Red: c.Red, Candidate: tree}
	if _, err := c.verify(ctx); err != nil {
		return err
	}
	if missed := c.Verified.NotPassed(c.Held); len(missed) > 0 { // the suite may leave them out
		run, err := c.runTests(ctx, tree, testrun.Files(missed)...)
		if err != nil {
			return err
		} else if failure := role.ProveGreen(c.step(), role.Tests{}, missed, run); failure != nil {
			return failure
		}
	}
	c.Checkpoint, c.Suite, c.task.Evidence.After = tree, c.Verified, tally(c.Verified)
	if c.Outcome, err = c.conclusion(ctx); err == nil && c.Outcome.State != store.Done {
		return &role.Failure{Reason: c.Outcome.Reason}
	}
	return err
}

// requeue hands back a task that did not integrate.
func (c *cycle) requeue() error {
	c.task.State, c.task.Reason = store.Pending, "it is done again, as it does not fit with the branch's newer work: "+c.Overtaken.Reason
	if err := c.save(); err != nil {
		return err
	}
	c.Emit(event.TaskEnded{State: string(c.task.State), Reason: c.task.Reason})
	return nil
}

// salvage keeps the change that did not integrate for review, where doing the task again left nothing.
func (c *cycle) salvage(ctx context.Context) error {
	first := c.Overtaken
	if first == nil || c.Outcome.Tree != "" {
		return nil
	}
	if kept, err := c.hasTrees(ctx, first.Parent, first.Tree); err != nil || !kept {
		return err
	}
	c.Parent, c.Outcome = first.Parent, outcome{State: store.Review, Tree: first.Tree,
		Reason: "proved alone, but it does not fit with the branch's newer work: " + first.Reason + "; when done again, " + c.Outcome.Reason}
	return nil
}

// reintegrate sends a resumed task back to integrate unless its commit is on the branch, which others may have moved.
func (c *cycle) reintegrate(ctx context.Context) error {
	if c.closingPhase() != integrate {
		return nil
	}
	_, tip, err := c.branchTip(ctx)
	delivered := false
	if err == nil && tip != "" && c.Outcome.Commit != "" {
		delivered, err = c.Repo.Contains(ctx, tip, c.Outcome.Commit)
	}
	if !delivered {
		c.Phase, c.Outcome.Commit, c.task.Evidence.Files = integrate, "", nil
	}
	return err
}

// landing is a result of the suite that one agent passes to the others, with the tools that it holds for.
type landing struct {
	measured
	choice   catalog.Choice
	packages []string
}

// known returns the latest results that may be those of the task's start.
func (c *cycle) known() measured {
	if c.crew != nil {
		if l := c.crew.landed.Load(); l != nil && l.tree == c.Start && l.choice.Same(c.tools.choice) && slices.Equal(l.packages, c.tools.packages) {
			return l.measured
		}
	}
	return c.tools.last
}
