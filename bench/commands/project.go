package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// bench is what all projects share.
type bench struct {
	program, scratch string
	server           *standIn
}

// project is a generated repository, and the sheet that takes its times.
type project struct {
	bench
	*sheet
	dir string
}

// command prepares a program that sees none of the user's config, keys or caches.
func (p project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = p.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(p.scratch, "home"), "OPENAI_BASE_URL=" + p.server.URL + "/v1"}
	return cmd
}

func cpuOf(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// time runs nightjar once, and records that under a name. The status 1 only says that some task is not done.
func (p project) time(name string, args ...string) error {
	cmd, start := p.command(p.program, args...), time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		return fmt.Errorf("%s: %w\n%s", name, err, output)
	}
	p.add(name, time.Since(start), cpuOf(cmd))
	return nil
}

// repeat times each command line several times.
func (p project) repeat(times int, lines ...string) error {
	for _, line := range lines {
		for range times {
			if err := p.time("`"+line+"`", strings.Fields(line)...); err != nil {
				return err
			}
		}
	}
	return nil
}

var suiteTime = regexp.MustCompile(`tests: .* in ([\d.]+m?s)`)

// timeRun times a run of a new task up to its first model call, less the baseline's tests, and then stops it.
// The run gives its tests' time to a tenth of a second. Its CPU time is that of its whole life, tests included.
func (p project) timeRun(name string, n int) error {
	var output bytes.Buffer
	cmd := p.command(p.program, "run", "--model", standInModel, fmt.Sprintf("Fix the off-by-one in pagination (%d)", n))
	cmd.Stdout, cmd.Stderr = &output, &output
	start, ended := time.Now(), make(chan struct{})
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = cmd.Wait() // it ends by being stopped
		close(ended)
	}()
	select {
	case <-ended:
		return fmt.Errorf("the run ended before it called the model:\n%s", &output)
	case called := <-p.server.called:
		stopErr := p.time("`stop`", "stop")
		if stopErr != nil {
			_ = cmd.Process.Signal(os.Interrupt)
		}
		<-ended
		found := suiteTime.FindStringSubmatch(output.String())
		if found == nil {
			return fmt.Errorf("the run did not time its tests:\n%s", &output)
		}
		baseline, err := time.ParseDuration(found[1])
		p.add(name, called.Sub(start)-baseline, cpuOf(cmd))
		return errors.Join(stopErr, err)
	}
}
