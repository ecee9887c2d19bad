package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"nightjar/agent/event"
	"nightjar/agent/role"
	"nightjar/agent/task"
	"nightjar/inference"
	"nightjar/store"
	"nightjar/vcs"
)

// maxCrashes is how many workers may die on one task before it is parked.
const maxCrashes = 3

// deliveryTime is kept before the run's deadline for a commit.
const deliveryTime = 3 * time.Second

var errOutOfTime = errors.New("the task's time ran out")

// cycle takes one task from its baseline to its commit.
type cycle struct {
	*Agent
	task store.Task
	progress

	// equipped reports that the tools are ready for this task.
	equipped bool
	// nearest is the offer of this attempt that failed fewest tests, short of being a solution.
	nearest solution
	// waited is the time that the current phase has spent on the model and the project's tests.
	waited time.Duration
	// hasTurn reports that it holds the crew's turn.
	hasTurn bool
	// earlier is the task as an earlier pass left it, until this one does better; otherwise nil.
	earlier *store.Task
}

var phases = map[phase]func(*cycle, context.Context) (phase, error){
	baseline:   (*cycle).baseline,
	reproduce:  (*cycle).reproduce,
	plan:       (*cycle).plan,
	writeTests: (*cycle).writeTests,
	proveRed:   (*cycle).proveRed,
	mutate:     (*cycle).mutate,
	implement:  (*cycle).implement,
	sift:       (*cycle).sift,
	confirm:    (*cycle).confirm,
	review:     (*cycle).review,
	proveGreen: (*cycle).proveGreen,
	verify:     (*cycle).verify,
	checkpoint: (*cycle).checkpoint,
	rollBack:   (*cycle).rollBack,
	integrate:  (*cycle).integrate,
	commit:     (*cycle).commit,
	deliver:    (*cycle).deliver,
}

func (c *cycle) run(ctx context.Context) error {
	if err := c.takeTurn(ctx); err != nil {
		return err
	}
	defer c.passTurn()
	if err := c.resume(ctx); err != nil {
		return err
	}
	for c.Phase != ended {
		if c.earlier != nil && c.Phase == commit {
			if better, err := c.supersede(); err != nil || !better {
				return err
			}
		}
		if err := c.save(); err != nil {
			return err
		}
		if err := c.awaitTurn(ctx); err != nil {
			return err
		}
		start, before := time.Now(), c.progress
		c.waited = 0
		next, err := c.move(ctx)
		if resting, ok := errors.AsType[*inference.RestingError](err); ok {
			c.progress = before
			c.rest(ctx, resting)
			continue
		} else if err != nil {
			return err
		}
		c.Phase, c.Moves = next, c.Moves+1
		c.task.Evidence.Seconds += time.Since(start).Seconds()
		c.task.Evidence.OwnSeconds += (time.Since(start) - c.waited).Seconds()
		if before.Phase == integrate && next == baseline {
			return c.requeue()
		}
	}
	c.task.State, c.task.Reason, c.task.Phase = c.Outcome.State, c.Outcome.Reason, ""
	if err := c.Store.Save(c.task, nil); err != nil {
		return err
	}
	c.Emit(event.TaskEnded{State: string(c.task.State), Reason: c.task.Reason})
	return nil
}

// resume loads the task's progress, unless the repository has moved on from it.
func (c *cycle) resume(ctx context.Context) error {
	saved, err := c.Store.Progress(c.task.ID)
	if err != nil {
		return err
	}
	current := saved != nil && json.Unmarshal(saved, &c.progress) == nil && phases[c.Phase] != nil && c.Phase != baseline
	c.Concurrent = c.Concurrent || c.amongOthers()
	if current {
		if current, err = c.isCurrent(ctx); err != nil {
			return err
		}
	}
	started := event.TaskStarted{ID: c.task.ID, Title: task.Title(c.task.Text), ResumedAt: string(c.Phase)}
	if !current {
		c.progress, started.ResumedAt = progress{Phase: baseline, Concurrent: c.amongOthers(), Overtaken: c.Overtaken}, ""
		if spent := c.task.Evidence; c.Overtaken != nil {
			c.Escalated, c.task.Evidence = c.Overtaken.Escalated, store.Evidence{Cost: spent.Cost, Models: spent.Models}.WithEffortOf(spent)
		} else if c.earlier == nil {
			c.task.Evidence = store.Evidence{}
		}
	}
	c.task.State, c.task.Reason, c.task.Marked = store.Running, "", false
	c.Emit(started)
	return nil
}

func (c *cycle) save() error {
	if c.earlier != nil {
		return nil
	}
	saved, err := json.Marshal(c.progress)
	if err != nil {
		return err
	}
	c.task.Phase = c.announcement().String()
	return c.Store.Save(c.task, saved)
}

func (c *cycle) announcement() event.Phase {
	return event.Phase{Name: string(c.Phase), Step: min(c.Step+1, len(c.Plan.Steps)), Steps: len(c.Plan.Steps)}
}

// move runs the current phase within the task's budgets, and returns the next.
func (c *cycle) move(ctx context.Context) (phase, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if closing := c.Phase == confirm || c.Phase == checkpoint || c.Phase == integrate || c.Phase == commit || c.Phase == deliver; !closing {
		if c.task.Crashes >= maxCrashes {
			return c.giveUp(fmt.Sprintf("parked, because nightjar's worker crashed %d times on this task", c.task.Crashes)), nil
		}
		if c.Moves >= c.Settings.MaxMoves {
			return c.giveUp(fmt.Sprintf("it reached the recursion_limit of %d steps", c.Settings.MaxMoves)), nil
		}
		var cancel context.CancelFunc
		spent := time.Duration(c.task.Evidence.Seconds * float64(time.Second))
		if c.Escalated {
			spent -= c.Settings.TaskTime // each model gets that time
		}
		left := c.Settings.TaskTime - spent
		if c.Standing != nil && !c.Settings.Deadline.IsZero() { // what is proved is delivered before the run ends
			left = min(left, time.Until(c.Settings.Deadline)-deliveryTime)
		}
		ctx, cancel = context.WithTimeoutCause(ctx, left, errOutOfTime)
		defer cancel()
	}
	ctx, endPhase := context.WithCancel(ctx) // and with it any helper that it started
	defer endPhase()
	c.Emit(c.announcement())
	next, err := phases[c.Phase](c, ctx)
	failure, refused := errors.AsType[*role.Failure](err)
	overflow, tooLong := errors.AsType[*inference.OverflowError](err)
	_, resting := errors.AsType[*inference.RestingError](err)
	switch {
	case err == nil && !slices.Contains(moves[c.Phase], next):
		return "", fmt.Errorf("illegal move from %s to %s", c.Phase, next)
	case err == nil:
		return next, nil
	case c.Standing != nil && (errors.Is(context.Cause(ctx), errOutOfTime) || c.Phase == implement && !refused && ctx.Err() == nil):
		// Verified work does not wait for a model that is out of time, room or money.
		c.Confirmations = c.Settings.Confirmations
		return confirm, nil
	case errors.Is(context.Cause(ctx), errOutOfTime):
		return c.escalate(fmt.Sprintf("it used up its task_time of %s", c.Settings.TaskTime)), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case tooLong && !resting:
		return c.escalate(overflow.Error() + "; shorten the task or raise context_size"), nil
	case errors.Is(err, vcs.ErrBadPath):
		return c.refuse(&role.Failure{Reason: err.Error(), Lesson: "Write only plain files inside the project.", Audience: role.Implementer}), nil
	case refused:
		return c.refuse(failure), nil
	}
	return "", err
}

// refuse counts a failed attempt, and returns the phase that follows it.
func (c *cycle) refuse(f *role.Failure) phase {
	if i := c.Jury.find(c.Change.Key()); i >= 0 && c.Phase == verify {
		c.Jury = slices.Delete(c.Jury, i, i+1)
	}
	if c.Standing != nil {
		return confirm
	}
	if f.Satisfied && c.Step+1 < len(c.Plan.Steps) {
		c.note(f.Reason)
		c.Step, c.stepProgress = c.Step+1, stepProgress{}
		return c.beginRound()
	}
	if f.Satisfied && c.Checkpoint != c.Start {
		c.note(f.Reason)
		c.roundProgress = roundProgress{RedTree: c.Checkpoint, Candidate: c.Checkpoint}
		return verify
	}
	if f.Satisfied {
		next := c.giveUp(f.Reason)
		c.Outcome.State = store.Review
		return next
	}
	if f.Hopeless || c.Phase == baseline || c.Phase == reproduce || c.Phase == plan && f.Audience != "" {
		return c.giveUp(f.Reason)
	}
	c.Refusals, c.Failure = c.Refusals+1, f
	c.Emit(event.Refused{Attempt: c.Refusals, Of: c.Settings.MaxRetries, Reason: f.Reason})
	switch {
	case c.Refusals >= c.Settings.MaxRetries || f.Disputable && c.Change.Disputed:
		return rollBack
	case c.Phase == plan:
		return plan
	case c.Phase == writeTests || c.Phase == proveRed || c.Plan.Kind == role.TestsOnly:
		return writeTests
	}
	return implement
}

// escalate hands the step to the stronger model, or with none left gives up.
func (c *cycle) escalate(reason string) phase {
	if !c.Settings.Escalate || c.Escalated || c.Phase == baseline || c.Phase == reproduce {
		return c.giveUp(reason)
	}
	c.Emit(event.Notice(reason + "; the stronger model takes over"))
	c.Escalated, c.stepProgress = true, stepProgress{Best: c.Best}
	return c.beginRound()
}

// giveUp ends the task short of done, keeping the best attempt or the finished steps for review.
func (c *cycle) giveUp(reason string) phase {
	c.Outcome = outcome{State: store.Failed, Reason: reason}
	if c.Best.Tree != "" {
		c.Outcome = outcome{State: store.Review, Tree: c.Best.Tree, Reason: "in the best attempt, " + c.Best.Unproven}
		if c.Phase != rollBack {
			c.Outcome.Reason = reason + "; " + c.Outcome.Reason
		}
	} else if c.Checkpoint != c.Start {
		c.Outcome.State, c.Outcome.Tree = store.Review, c.Checkpoint
	}
	if steps := c.Plan.Steps; len(steps) > 1 && c.Step < len(steps) {
		c.Outcome.Reason = fmt.Sprintf("%d of %d steps are proved, but not %s: %s", c.Step, len(steps), c.step().Names(), c.Outcome.Reason)
	}
	return commit
}

func (c *cycle) step() role.Step { return c.Plan.Steps[c.Step] }

// brief describes the coming attempt to a role.
func (c *cycle) brief(audience role.Audience, attempt int) (role.Brief, error) {
	b := role.Brief{Task: c.task.Text + c.Plan.Quoted, Kind: c.Plan.Kind, Framework: c.Suite.Framework, Attempt: attempt, Failure: c.Failure,
		Seed: crc32.ChecksumIEEE(fmt.Append(nil, c.task.ID, c.task.Tries, c.Moves))}
	if c.task.Tries > 0 {
		b.Attempt += 2 // the likeliest answer has been tried
	}
	var err error
	if c.Phase != plan {
		b.Step, b.Last, b.Sole = c.step(), c.Step == len(c.Plan.Steps)-1, len(c.Plan.Steps) == 1
		const lessonsShown = 2
		b.Lessons, err = c.Store.Lessons(string(audience), b.Step.Subjects(true), lessonsShown)
	}
	if c.task.Repair != nil {
		c.briefRepair(&b)
	}
	return b, err
}
