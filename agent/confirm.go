package agent

import (
	"cmp"
	"context"
	"fmt"

	"nightjar/agent/role"
)

// A solution that is the only one in so many answers may well have passed by chance.
const manyAnswers = 13

// stand takes a verified candidate on to the checkpoint, by way of confirm unless
// the user's own tests prove it. A few examples, or the model's tests, let much wrong code through.
func (c *cycle) stand() phase {
	sampled := c.Change.Votes > 0 && c.needsAgreement()
	if !c.Plan.Kind.HasRed() || c.Settings.Confirmations == 0 || !sampled && !c.Change.Tweaked {
		c.noteOrigin(c.Change)
		return checkpoint
	}
	if key := c.Change.Key(); c.Jury.find(key) < 0 {
		c.Jury, c.Tried = append(c.Jury, solution{Change: c.Change}), append(c.Tried, key)
	}
	c.Standing, c.Failure = &standing{Key: c.Change.Key(), Tree: c.Candidate, Doubt: c.Doubt, Suite: c.Verified}, nil
	c.Best = attempt{Tree: c.Candidate, Score: 1 << 11, Unproven: "the tests pass, but no second solution confirms it"}
	return confirm
}

func (c *cycle) needsAgreement() bool { return c.Settings.Confirmations > 0 && len(c.Tests.User) == 0 }

// confirm accepts the standing candidate once other solutions agree with it, and else asks for more.
func (c *cycle) confirm(ctx context.Context) (phase, error) {
	v := c.Jury.judge(c.Jury[c.Jury.find(c.Standing.Key)])
	// Among hundreds of edits, one may well pass a single test by chance.
	settled := v.settled() && (!v.Tweaked || v.support > 2 || len(c.Red.All()) > 1)
	if !settled && c.Confirmations < c.Settings.Confirmations {
		c.Confirmations++
		return implement, nil
	}
	doubt, names := "", c.step().Names()
	switch {
	case settled:
	case v.dissent > 0:
		doubt = fmt.Sprintf("the tests pass, but so do versions of %s that behave otherwise; give more examples", names)
	case v.Tweaked:
		doubt = fmt.Sprintf("the tests pass after a small edit of %s that was found by trial, and nothing confirms it", c.subject(v.Change))
	case c.Answers >= manyAnswers:
		doubt = fmt.Sprintf("the tests pass, but with only one of %d answers, so perhaps by chance; give more examples", c.Answers)
	default:
		c.note("no second solution confirmed " + names)
	}
	c.noteOrigin(v.Change)
	c.Hopeful = doubt != "" && v.dissent == 0
	c.Candidate, c.Verified, c.Doubt = c.Standing.Tree, c.Standing.Suite, c.Standing.Doubt
	var err error
	if doubt == "" {
		doubt, err = c.doubtTests(ctx)
	}
	c.Unconfirmed = cmp.Or(c.Unconfirmed, doubt)
	return checkpoint, err
}

// subject names what a change was meant for.
func (c *cycle) subject(change role.Change) string {
	if change.Focus.Name == "" {
		return c.step().Names()
	}
	return "`" + change.Focus.Name + "`"
}

func (c *cycle) noteOrigin(change role.Change) {
	if name := c.subject(change); change.Tweaked {
		c.note("the fix of " + name + " is a small edit that was found by trial")
	} else if change.Afresh {
		c.note(name + " was written afresh from its documentation; see that it keeps what is not documented")
	}
}
