package agent

import (
	"testing"

	"nightjar/agent/role"
)

func TestAmongEqualsTheLeastChangeOfBehaviourWins(t *testing.T) {
	fix := func(code string, votes, kept int) solution {
		return solution{Files: role.Contents{"a.py": code}, Votes: votes, Results: map[string]string{"probe": code}, Probed: true, Kept: kept}
	}
	if v := (jury{fix("broad", 1, 2), fix("narrow", 1, 9)}).verdict(); v.Files["a.py"] != "narrow" || v.settled() {
		t.Errorf("chose %+v", v)
	}
	if v := (jury{fix("narrow", 1, 9), fix("broad", 2, 2)}).verdict(); v.Files["a.py"] != "broad" {
		t.Errorf("with more votes for another, chose %+v", v)
	}
}
