package main

import (
	"context"
	"path/filepath"
	"strconv"

	"nightjar/agent"
	"nightjar/cmd/nightjar/config"
	"nightjar/sandbox"
)

// maxJobs bounds --jobs, each of which keeps a checkout on disk.
const maxJobs = 64

// hire returns a crew with an agent for each job. Even with an error, dismiss must follow.
func (s shift) hire(box sandbox.Sandbox, model engine) (*agent.Crew, error) {
	crew := &agent.Crew{Queue: s.Queue, Emit: s.emit}
	rules, err := settings(s.Dir, s.cfg, model.Spare()/uint64(s.Jobs))
	if err != nil {
		return crew, err
	}
	rules.Start, rules.Deadline, rules.Free, rules.Persist = s.Start, s.Deadline, model.Free(), model.Free() && !s.Watch
	if s.publisher != nil {
		rules.Publish, rules.Apart = true, s.cfg.GitHub.PullRequests == config.PerTask
		crew.Between = func(ctx context.Context) error {
			_, err := s.publisher.Tend(ctx, true)
			return err
		}
	}
	for n := 1; n <= s.Jobs; n++ {
		dir, own := s.Repo.StateDir(), &s.common
		if n > 1 {
			dir = filepath.Join(dir, "jobs", strconv.Itoa(n))
		}
		if s.Jobs > 1 {
			own = s.addLane()
		}
		repo := s.Repo.WithStateDir(dir)
		workspace, err := repo.OpenWorkspace()
		if err != nil {
			return crew, err
		}
		crew.Agents = append(crew.Agents, &agent.Agent{Queue: s.Queue, Repo: repo, Workspace: workspace, Sandbox: box,
			Model: overheard{model, &s.board, own}, Emit: s.sink(own), Settings: rules})
	}
	return crew, nil
}

func dismiss(crew *agent.Crew) {
	for _, a := range crew.Agents {
		a.Workspace.Close()
	}
}
