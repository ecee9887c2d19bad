package agent

import (
	"cmp"
	"slices"

	"nightjar/agent/role"
)

// solution is a change that passes the user's tests and the task's examples.
type solution struct {
	role.Change
	// Missed lists the generated tests that it fails.
	Missed []string
	// Results holds what the tests saw of it and, once it is Probed, what the probes did.
	Results map[string]string
	// Varied reports that any probe gave a result.
	Probed, Varied bool
	// Kept counts the probes on which a fix behaves as the code did before.
	Kept int
}

// agrees reports whether two solutions gave the same wherever both gave anything.
func (s solution) agrees(other solution) bool {
	for id, result := range s.Results {
		if theirs, ok := other.Results[id]; ok && theirs != result {
			return false
		}
	}
	return true
}

func (s solution) favour() int {
	if s.Foreseen || !s.Tweaked {
		return 1
	}
	return 0
}

// jury is the solutions to a step so far. Wrong ones tend to be wrong in different ways, and right ones agree.
type jury []solution

// support counts the model's answers that behave like a solution, and crash no less. Small edits
// are not independent readings of the task: together they count one, or two if they all agree.
func (j jury) support(s solution) int {
	votes, agreeing, tweaks := 0, 0, 0
	for _, other := range j {
		if other.Tweaked {
			tweaks++
		}
		same := s.Key() == other.Key()
		if !same && (!other.Probed || !s.agrees(other) || len(s.Results) < len(other.Results)) {
			continue
		}
		if votes += other.Votes; other.Tweaked && (same || s.Varied) {
			agreeing++
		}
	}
	if agreeing > 0 && agreeing == tweaks {
		votes++
	}
	return votes + min(agreeing, 1)
}

// verdict names the best solution of a jury.
type verdict struct {
	solution
	// support is its own, and dissent that of the best solution that behaves otherwise.
	support, dissent int
}

// settlingLead is by how many votes a solution must lead any other behaviour.
const settlingLead = 2

func (v verdict) settled() bool { return v.support-v.dissent >= settlingLead }

// verdict prefers passing every test, then support, then a small edit that the model
// suggested, then the fewest crashes, then the least change of behaviour, then the earliest.
func (j jury) verdict() verdict {
	if len(j) == 0 {
		return verdict{}
	}
	return j.judge(slices.MaxFunc(j, func(a, b solution) int {
		return cmp.Or(min(len(b.Missed), 1)-min(len(a.Missed), 1), j.support(a)-j.support(b), a.favour()-b.favour(), len(a.Results)-len(b.Results), a.Kept-b.Kept)
	}))
}

func (j jury) judge(s solution) verdict {
	v := verdict{solution: s, support: j.support(s)}
	for _, other := range j {
		if !s.agrees(other) {
			v.dissent = max(v.dissent, j.support(other))
		}
	}
	return v
}

func (j jury) find(key uint32) int {
	return slices.IndexFunc(j, func(s solution) bool { return s.Key() == key })
}
