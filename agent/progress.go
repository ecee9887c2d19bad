package agent

import (
	"time"

	"nightjar/agent/role"
	"nightjar/agent/testrun"
	"nightjar/store"
)

// phase is a state of the cycle.
type phase string

const (
	baseline   phase = "baseline"
	reproduce  phase = "reproduce"
	plan       phase = "plan"
	writeTests phase = "write tests"
	proveRed   phase = "prove red"
	mutate     phase = "catch mutants"
	implement  phase = "implement"
	sift       phase = "compare"
	confirm    phase = "confirm"
	review     phase = "review"
	proveGreen phase = "prove green"
	verify     phase = "verify"
	checkpoint phase = "checkpoint"
	rollBack   phase = "roll back"
	integrate  phase = "integrate"
	commit     phase = "commit"
	deliver    phase = "deliver"
	ended      phase = "ended"
)

// moves lists where each phase may lead when it succeeds. A refused attempt
// goes back to the phase that makes the attempt, or on to rollBack; a task that
// is given up goes to commit.
var moves = map[phase][]phase{
	baseline:   {plan, reproduce},
	reproduce:  {plan, baseline, commit},
	plan:       {writeTests, implement, baseline},
	writeTests: {proveRed},
	proveRed:   {implement, mutate, writeTests},
	mutate:     {verify},
	implement:  {review, sift},
	sift:       {review, confirm},
	review:     {proveGreen, verify},
	proveGreen: {verify},
	verify:     {confirm, checkpoint},
	confirm:    {implement, checkpoint},
	checkpoint: {writeTests, implement, integrate, commit},
	rollBack:   {plan, writeTests, implement, commit},
	integrate:  {commit, baseline},
	commit:     {deliver, ended},
	deliver:    {ended},
}

// progress is all that resumes a task. It is stored as JSON after every phase,
// so its field names are a stored format.
type progress struct {
	Phase phase
	Moves int

	// Parent is the commit that the task builds on, and Tip what the branch held then.
	Parent, Tip string
	// Concurrent reports that other tasks may move the branch meanwhile. Overtaken is set once the task is done again for that.
	Concurrent bool
	Overtaken  *overtaken
	// Start is the parent's tree, Checkpoint the tree after the finished steps,
	// and Suite the results there.
	Start, Checkpoint string
	Suite             testrun.Report
	// Command is the user's test command as it behaved at the baseline.
	Command commandUse
	// Rewritten lists the code files that the suite changes by itself.
	Rewritten []string

	// Packages are those that the task names, installed for it.
	Packages []string
	// Escalated reports that the stronger model has taken over.
	Escalated bool

	// A repair's Reproduced lists the tests that fail both in CI and here, and Implicated the
	// files where they do. Merged is its branch together with the default one, where it needs that.
	Reproduced, Implicated []string
	Merged                 string

	Plan role.Plan
	// Unpinned is its steps as they were guessed, where failing examples have replaced them.
	Unpinned []role.Step
	// Step indexes the plan, and Origins says where the finished steps' tests came from.
	Step    int
	Origins []string
	// Held lists the tests of the finished steps.
	Held []string

	// Unconfirmed says why a finished step's tests are too little proof.
	Unconfirmed string

	stepProgress

	// Hopeful reports that the task fell short only for want of a good answer.
	Hopeful bool
	// Outcome is set once the task's end is decided.
	Outcome outcome
}

// stepProgress starts afresh with each step.
type stepProgress struct {
	Rollbacks int
	// TestAttempts and CodeAttempts count attempts over all rollbacks.
	TestAttempts, CodeAttempts int
	// ExamplesPass reports that the user's examples and tests are not red, and so prove nothing alone.
	ExamplesPass bool
	// Answers counts the model's solutions over all rollbacks. Tweaked reports that small edits have been tried.
	Answers int
	Tweaked bool
	// Best is the attempt to keep if the step is given up.
	Best attempt

	roundProgress
}

// roundProgress starts afresh with each rollback.
type roundProgress struct {
	// Refusals counts the failed attempts of the role at work, and Failure is the last.
	Refusals int
	Failure  *role.Failure

	Tests role.Tests
	Red   role.Red
	// Trail is what the failing tests of a fix run, where that is known.
	Trail role.Trail
	// RedTree is the checkpoint with the tests added: every attempt starts from it.
	RedTree string
	Change  role.Change
	// Candidate is the tree under judgement, and Verified the suite's results on it.
	Candidate string
	Verified  testrun.Report
	// Doubt says what keeps a candidate that passed from being done.
	Doubt string

	// Offers are the changes that are still to be compared, and Jury the solutions among them so far.
	Offers []role.Change
	Jury   jury
	// Unfixed is how the code behaves before a fix.
	Unfixed solution
	// Tried holds the keys of all that were compared, and Pace is the longest that the step's tests have taken.
	Tried []uint32
	Pace  time.Duration
	// Overruled reports that generated tests were dropped on the solutions' word.
	Overruled bool
	// Standing is the verified candidate while Confirmations further attempts look for agreement.
	Standing      *standing
	Confirmations int
}

// standing is what verification found of a change.
type standing struct {
	Key         uint32
	Tree, Doubt string
	Suite       testrun.Report
}

// commandUse says what a test_command contributes to the proof.
type commandUse struct {
	// Reports is whether it gives a result for each test, and Passes whether it exits with 0.
	Reports, Passes bool
}

// attempt is a tree that passed review but not every test.
type attempt struct {
	Tree string
	// Score grows with the tests that it passed.
	Score    float64
	Unproven string
}

// overtaken is a change that was proved on its parent, and why it did not integrate.
type overtaken struct {
	Parent, Tree, Reason string
	Escalated            bool
}

type outcome struct {
	State  store.State
	Reason string
	// Tree is what to commit, or "".
	Tree, Commit string
}
