package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

var (
	kills      = flag.Int("kills", 12, "how many times TestKills kills a run")
	killDocker = flag.Bool("kills.docker", false, "run TestKills in Docker, under .ci/docker")
	soakTasks  = flag.Int("soak", 0, "how many tasks TestSoak runs")
	soakModel  = flag.String("soak.model", "", "a GGUF file for TestSoak, in place of the script")
	soakTime   = flag.Duration("soak.time", 0, "when TestSoak stops")
)

// enduranceScript fails each function once, so that every phase is reached.
const enduranceScript = "=== check `(\\w+)`\nassert $1(1) == 1\nassert $1(2) == 2\n" +
	"=== Note: In an earlier attempt at `(\\w+)`\ndef $1(n):\n    return n\n" +
	"=== \\d\\n\\n(?:From (?s:.*)```\\n\\n)?Write the complete code of `(\\w+)`\ndef $1(n):\n    return -n\n"

// newProject returns a folder with a committed project in p/, and the tasks.
func newProject(t *testing.T, config, tasks string) string {
	work := t.TempDir()
	if err := os.Mkdir(filepath.Join(work, "p"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"model.script": enduranceScript, "p/nightjar.toml": config, "p/tasks.txt": tasks, "p/notes": "a\n"} {
		if err := os.WriteFile(filepath.Join(work, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	shell(t, work, commitCommand)
	return work
}

func startRun(t *testing.T, work string, args ...string) (cmd *exec.Cmd, ended chan error) {
	out, err := os.OpenFile(filepath.Join(work, "output"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	cmd = exec.Command("nightjar", append([]string{"run"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(work, "p"), out, out
	cmd.Env = append(environment(work), "PATH="+os.Getenv("PATH"))
	if *killDocker {
		cmd.Env = append(cmd.Env, "DOCKER_HOST="+os.Getenv("DOCKER_HOST"))
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended = make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	return cmd, ended
}

// strays lists the processes that still work in a folder, on the host or in a sandbox.
func strays(work string) []string {
	var found []string
	all, _ := process.Processes()
	for _, p := range all {
		dir, _ := p.Cwd()
		if line, _ := p.Cmdline(); strings.HasPrefix(dir, work) || strings.Contains(line, work) {
			found = append(found, line)
		}
	}
	if *killDocker {
		out, _ := exec.Command("docker", "ps", "-aq").Output()
		found = append(found, strings.Fields(string(out))...)
	}
	return found
}

var (
	phaseLine = regexp.MustCompile(`(?m)^  ([a-z ]+)(?: \(step \d+ of \d+\))?$`)
	storyLine = regexp.MustCompile(`(?m)^(?:task (\w+)(?:, resumed at ([a-z ]+))?:|  ([a-z ]+)(?: \(step \d+ of \d+\))?$)`)
	allPhases = []string{"baseline", "plan", "write tests", "prove red", "implement", "compare", "review", "prove green", "roll back", "verify", "confirm", "checkpoint", "commit", "deliver"}
)

// TestKills sends SIGKILL at seeded moments, in each phase in turn and at random.
func TestKills(t *testing.T) {
	t.Parallel()
	const perProject, tasksEach = 24, 12
	random := rand.New(rand.NewPCG(1, 2))
	hit := map[string]int{}
	for done := 0; done < *kills; {
		config, tasks := "[system]\nmax_retries = 1\n", ""
		if *killDocker {
			config += fmt.Sprintf("[sandbox]\nkind = 'docker'\nimage = %q\n", os.Getenv("NIGHTJAR_TEST_IMAGE"))
		}
		count := min(tasksEach, 1+*kills/4)
		for i := range count {
			tasks += fmt.Sprintf("Add f%d(n) and g%[1]d(n) to m%[1]d.py: f%[1]d(3) == 3, g%[1]d(3) == 3\n", i)
		}
		work := newProject(t, config, tasks)
		shell(t, work, "echo b >> notes; git -c user.name=u -c user.email=u@localhost stash -q; echo c >> notes; git add notes; echo d >> notes; echo e > new")
		before, _ := fingerprint(filepath.Join(work, "p"))
		for i := 0; i < perProject && done < *kills; i++ {
			target, delay := allPhases[done/2%len(allPhases)], time.Duration(random.IntN(3000))*time.Microsecond
			if done%2 == 1 {
				target, delay = "", time.Duration(random.IntN(1500))*time.Millisecond
			}
			phase, killed := killAt(t, work, target, delay)
			if !killed {
				break
			}
			hit[phase]++
			done++
			// A power cut can leave half a record and NULs after the journal's last good one.
			shell(t, work, `w=.git/nightjar/root/journal.db-wal; if [ -s $w ]; then (tail -c 700 $w; head -c 1206 /dev/zero) >> $w; fi`)
		}
		if _, ended := startRun(t, work); <-ended != nil {
			t.Fatalf("the last run failed:\n%s", shell(t, work, "tail -n 40 ../output"))
		}
		checkNothingRedone(t, shell(t, work, "cat ../output"))
		if got := shell(t, work, `git log --branches=nightjar --format=%s | sort | uniq -u | grep -c Add; git branch --list 'nightjar/*' | wc -l; grep -c '^\[x\]' tasks.txt`); got != fmt.Sprintf("%d\n1\n%[1]d", count) {
			t.Errorf("commits, branches and marks: %q", got)
		}
		if after, err := fingerprint(filepath.Join(work, "p")); err != nil || after != before {
			t.Errorf("the user's checkout changed (%v):\n%s\n%s", err, before, after)
		}
	}
	for _, phase := range slices.Sorted(maps.Keys(hit)) {
		t.Logf("%3d kills in %s", hit[phase], phase)
	}
}

// TestKillsAmongJobs sends SIGKILL while tasks are put on the branch.
func TestKillsAmongJobs(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	count, tasks := 1+*kills/4, ""
	for i := range count {
		tasks += fmt.Sprintf("Add f%d(n) to m%[1]d.py: f%[1]d(3) == 3, f%[1]d(4) == 4\n", i)
	}
	work := newProject(t, "[system]\nconfirmations = 0\n", tasks)
	if err := os.WriteFile(filepath.Join(work, "model.script"), []byte("=== code of `(\\w+)`\ndef $1(n):\n    return n\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for i := range *kills / 2 {
		target := []string{"integrate", "commit", "deliver"}[i%3]
		killAt(t, work, target, time.Duration(random.IntN(20_000))*time.Microsecond, "--jobs=3")
	}
	if _, ended := startRun(t, work, "--jobs=2"); <-ended != nil {
		t.Fatalf("the last run failed:\n%s", shell(t, work, "tail -n 40 ../output"))
	}
	got := shell(t, work, `git branch --list 'nightjar/*' | wc -l; git rev-list --count --branches=nightjar ^main
		git log -1 --branches=nightjar --format=%b | grep -o 'suite has [0-9]*'`)
	if want := fmt.Sprintf("1\n%d\nsuite has %d", count, 2*count); got != want {
		t.Errorf("branches, commits and the last proof: %q, want %q", got, want)
	}
}

// killAt kills a run a delay after it announces a phase, or after its start, and returns the phase that it was in.
func killAt(t *testing.T, work, target string, delay time.Duration, args ...string) (phase string, killed bool) {
	earlier, _ := os.ReadFile(filepath.Join(work, "output"))
	output := func() string {
		data, _ := os.ReadFile(filepath.Join(work, "output"))
		return string(data[len(earlier):])
	}
	cmd, ended := startRun(t, work, args...)
	announced := regexp.MustCompile(`\n(?:\[\w+\] )?  ` + target)
	for target != "" && len(ended) == 0 && !announced.MatchString(output()) {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(delay)
	_ = cmd.Process.Kill()
	if <-ended == nil {
		return "", false
	}
	for start := time.Now(); len(strays(work)) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatalf("left behind: %q", strays(work))
		}
	}
	if cmd.ProcessState.Exited() {
		t.Fatalf("the run failed by itself:\n%s", output())
	}
	if seen := phaseLine.FindAllStringSubmatch(output(), -1); len(seen) > 0 {
		return seen[len(seen)-1][1], true
	}
	return "start-up", true
}

// checkNothingRedone requires every task to pass through the same phases as
// one that is never killed, apart from repeating the phase that a kill cut short.
func checkNothingRedone(t *testing.T, output string) {
	attempt := "write tests,prove red,implement,compare,review,prove green,"
	step := attempt + "roll back," + attempt + "verify,confirm,implement,compare,confirm,checkpoint"
	want := "baseline,plan," + step + "," + step + ",commit,deliver"
	stories, task := map[string][]string{}, ""
	for _, m := range storyLine.FindAllStringSubmatch(output, -1) {
		if m[1] != "" {
			task = m[1]
		} else {
			stories[task] = append(stories[task], m[3])
		}
	}
	for task, story := range stories {
		if got := strings.Join(slices.Compact(story), ","); got != want {
			t.Errorf("task %s went through\n%s\nwant\n%s", task, got, want)
		}
	}
}

// TestSoak samples the worker through a long queue, and compares its second fifth with its last.
func TestSoak(t *testing.T) {
	if *soakTasks == 0 {
		t.Skip("a benchmark; give -soak")
	}
	var tasks string
	args := []string{"--max-time", soakTime.String(), "--model", *soakModel}
	for i := range *soakTasks {
		if *soakModel == "" {
			tasks += fmt.Sprintf("Add f%d(n) to m%[1]d.py: f%[1]d(3) == 3\n", i)
		} else {
			goals := []string{"the sum of the digits of n", "the list of the divisors of n", "n written in binary", "the n-th triangular number"}
			tasks += fmt.Sprintf("Add f%d(n) to m%[1]d.py. It returns %s.\n", i, goals[i%len(goals)])
		}
	}
	// The suite is one file, so that the time goes into nightjar rather than into pytest.
	work := newProject(t, "[llama_cpp]\nthreads = 1\n[system]\nmax_retries = 1\n[project]\ntest_command = 'python3 -m pytest -q tests/__init__.py'\n", tasks)
	shell(t, work, "mkdir tests; touch tests/__init__.py;"+commitCommand)
	cmd, ended := startRun(t, work, args...)
	var memory, handles []int
	for start := time.Now(); len(ended) == 0; time.Sleep(time.Second) {
		supervisor := process.Process{Pid: int32(cmd.Process.Pid)}
		if workers, _ := supervisor.Children(); len(workers) == 1 && time.Since(start) > 5*time.Second {
			info, err := workers[0].MemoryInfo()
			if open, fdErr := workers[0].NumFDs(); err == nil && fdErr == nil {
				memory, handles = append(memory, int(info.RSS>>20)), append(handles, int(open))
			}
		}
	}
	t.Log(shell(t, work, "grep -E '^[0-9]+ of [0-9]+ done' ../output; ! grep crashed ../output"))
	medians := func(samples []int) (fifths []int) {
		for part := range slices.Chunk(samples, len(samples)/5+1) {
			fifths = append(fifths, slices.Sorted(slices.Values(part))[len(part)/2])
		}
		return fifths
	}
	rss, open := medians(memory), medians(handles)
	t.Logf("%d samples; medians by fifth: RSS %v MiB, open files %v", len(memory), rss, open)
	if rss[4] > rss[1]+max(16, rss[1]/20) || open[4] > open[1]+8 {
		t.Error("the worker grew")
	}
}
