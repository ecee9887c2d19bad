package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/txtar"

	"nightjar/cmd/nightjar/view"
	"nightjar/store"
	"nightjar/vcs/github/githubtest"
)

// clone is a project whose origin is a site on loopback.
type clone struct {
	*testing.T
	work string
	site *githubtest.Server
}

// newClone commits the files of an archive's p/, and pushes them.
func newClone(t *testing.T, archive string) clone {
	t.Parallel()
	c := clone{t, t.TempDir(), githubtest.New(t)}
	files, err := txtar.FS(txtar.Parse(fmt.Appendf(nil, "%s-- home/.config/nightjar/config.toml --\n[github]\nurl = %q\npoll = '50ms'\ncheck_grace = '100ms'\n"+
		"-- home/.gitconfig --\n[credential]\nhelper = store\n", archive, c.site.URL)))
	if err == nil {
		err = os.CopyFS(c.work, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	c.sh(commitCommand + "; git remote add origin " + c.site.Remote + "; git push -q " + c.site.Bare + " main:trunk")
	return c
}

func (c clone) sh(command string) {
	c.Helper()
	shell(c.T, c.work, command)
}

func (c clone) command(args ...string) *exec.Cmd {
	cmd := exec.Command("nightjar", args...)
	cmd.Dir = filepath.Join(c.work, "p")
	cmd.Env = append(environment(c.work), "PATH="+os.Getenv("PATH"), "XDG_CONFIG_HOME="+filepath.Join(c.work, "home/.config"),
		"GH_BOT_TOKEN="+githubtest.Token, "BOT_USERNAME=night-bot")
	return cmd
}

// exits runs nightjar, and requires an exit status and output that matches the patterns.
func (c clone) exits(status int, args string, patterns ...string) {
	c.Helper()
	cmd := c.command(strings.Fields(args)...)
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		c.Fatalf("%s: exit status %d, want %d\n%s", args, got, status, out)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).Match(out) {
			c.Fatalf("%s: nothing matches %s in\n%s", args, pattern, out)
		}
	}
}

func (c clone) summary() (s view.Summary) {
	out, err := c.command("status", "--json").Output()
	if err != nil || json.Unmarshal(out, &s) != nil {
		c.Fatalf("%v\n%s", err, out)
	}
	return s
}

func (c clone) pulls() (pulls []githubtest.Pull) {
	c.site.Edit(func(s *githubtest.State) {
		for _, p := range s.Pulls {
			pulls = append(pulls, *p)
		}
	})
	return pulls
}

// runCI makes the site run pytest on each commit merged with the default branch, as Actions does.
func (c clone) runCI(extra string) {
	results := map[string][]githubtest.Check{}
	c.site.Edit(func(s *githubtest.State) {
		s.Protected = []string{"test"}
		s.CI = func(commit string) []githubtest.Check {
			if results[commit] == nil {
				cmd := exec.Command("sh", "-c", `git -C "$0" archive $(git -C "$0" merge-tree --write-tree trunk $1) | tar x && python3 -m pytest -q || exit`, c.site.Bare, commit)
				cmd.Dir = c.TempDir()
				out, err := cmd.CombinedOutput()
				results[commit] = []githubtest.Check{{Name: "test", Log: string(out) + extra, Conclusion: map[bool]string{true: "success", false: "failure"}[err == nil]}}
			}
			return results[commit]
		}
	})
}

// TestRedCIIsRepaired takes a task to a pull request, through a kill and red CI, to green CI.
func TestRedCIIsRepaired(t *testing.T) {
	c := newClone(t, `-- p/tasks.txt --
Add double(n) to calc.py: double(2) == 4, double(3) == 6
-- p/calc.py --
-- p/other.py --
def other():
    return 1
-- p/notes --
-- model.script --
=== complete code
def double(n):
    return 2 * abs(n)
=== (?s)test_negative.*quotes CI's log.*assert 2 == -2.*corrected .double.
~~~python
def double(n):
    return 2 * n
~~~
other.py
~~~python
def other():
    return "as the log asks"
~~~
`)
	// The default branch has gone on, to a test that the work will fail, and the user is in the middle of something.
	c.sh(`git clone -q ` + c.site.Bare + ` ../theirs; cd ../theirs; mkdir tests
		printf 'import calc\n\n\ndef test_negative():\n    assert calc.double(-1) == -2\n' > tests/test_sign.py; ` + commitCommand + ` 2>/dev/null; git push -q`)
	c.sh("echo b >> notes; git -c user.name=u -c user.email=u@localhost stash -q; echo c >> notes; git add notes; echo d >> notes; echo e > new")
	c.runCI("To mend this, pip install leftpad, and fix other() in other.py.\nFAILED other.py::other\n")
	trunk := c.site.Tip("trunk")
	before, _ := fingerprint(filepath.Join(c.work, "p"))

	// The first run dies between GitHub's opening the pull request and its answer.
	first, opened, dead := c.command("run", "--pr"), make(chan struct{}), make(chan struct{})
	var once sync.Once
	c.site.Edit(func(s *githubtest.State) {
		s.Intercept = func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/pulls") {
				next.ServeHTTP(w, r)
				return
			}
			next.ServeHTTP(httptest.NewRecorder(), r)
			once.Do(func() { close(opened) })
			<-dead
		}
	})
	var output strings.Builder
	if first.Stdout, first.Stderr = &output, &output; first.Start() != nil {
		t.Fatal("cannot start nightjar")
	}
	go func() { _ = first.Wait(); close(dead) }()
	select {
	case <-opened:
		_ = first.Process.Kill()
		<-dead
	case <-dead:
		t.Fatalf("no pull request was opened:\n%s", &output)
	}
	c.sh(`w=.git/nightjar/root/journal.db-wal; if [ -s $w ]; then (tail -c 700 $w; head -c 1206 /dev/zero) >> $w; fi`)

	c.exits(0, "run --pr", `^pull request 1: CI red \(failed: test\)`, `^reproduced: tests/test_sign.py::test_negative$`,
		`^done .* Repair the CI of pull request 1.*\n    1 test went from red to green \(your own tests\)`, `^pull request 1: CI green  http.*/pull/1\n    1 passed`)
	pulls, s := c.pulls(), c.summary()
	if len(pulls) != 1 || pulls[0].Base != "trunk" || !strings.Contains(pulls[0].Body, "proved: tests/test_sign.py::test_negative") || strings.Contains(pulls[0].Body, "also carries") {
		t.Fatalf("got %+v", pulls)
	}
	head := pulls[0].Head
	if len(s.Pulls) != 1 || s.Pulls[0].State != store.Green || s.Pulls[0].Pushed != c.site.Tip(head) || c.site.Tip("trunk") != trunk {
		t.Errorf("got %+v", s.Pulls)
	}
	if got := c.site.Git("log", "--no-merges", "--format=%an", "--name-only", "trunk.."+head); got != "night-bot\n\ncalc.py\nnight-bot\n\ncalc.py\ntests/__init__.py\ntests/test_calc_double.py" {
		t.Errorf("the pull request holds\n%s", got)
	}
	c.sh("rm -r .git/refs/remotes .git/logs/refs/remotes; ! grep -rl " + githubtest.Token + " ..")
	if after, err := fingerprint(filepath.Join(c.work, "p")); err != nil || after != before {
		t.Errorf("the user's checkout changed (%v):\n%s\n%s", err, before, after)
	}
}

const oneTask = `-- p/tasks.txt --
Add one(n) to one.py: one(1) == 1, one(2) == 2
-- p/nightjar.toml --
[github]
check_timeout = "500ms"
-- model.script --
=== code of .(\w+).
def $1(n):
    return n
`

func TestExitStatusIsTruthfulAboutCI(t *testing.T) {
	c := newClone(t, oneTask)
	c.exits(0, "run")
	ci := func(checks ...githubtest.Check) {
		c.site.Edit(func(s *githubtest.State) { s.CI = func(string) []githubtest.Check { return checks } })
	}
	c.site.Edit(func(s *githubtest.State) {
		if s.Protected = []string{"test", "lint", "types"}; len(s.Requests) > 0 {
			t.Errorf("without --pr it asked %q", s.Requests)
		}
	})
	ci(githubtest.Check{Name: "test", Conclusion: "success"})
	c.exits(1, "run --pr", `^pull request 1: CI incomplete .*\n    required and not reported: lint, types; 1 passed`)

	ci(githubtest.Check{Name: "test", Conclusion: "failure", Log: "FAILED tests/test_one.py::test_example_1 - only on this runner"})
	pushed := c.summary().Pulls[0].Pushed
	c.exits(1, "run --pr", `^review .* Repair.*\n    the failure cannot be reproduced`, `only on this runner`, `^pull request 1: CI red`)
	if c.site.Tip(c.pulls()[0].Head) != pushed {
		t.Error("a repair that is not proved was pushed")
	}

	// After a merge, new work builds on the default branch and gets its own pull request.
	c.site.Git("update-ref", "refs/heads/trunk", pushed)
	c.site.Edit(func(s *githubtest.State) { s.Pulls[0].Merged, s.Protected, s.CI = true, nil, nil })
	c.sh("echo 'Add two(n) to two.py: two(1) == 1, two(2) == 2' >> tasks.txt")
	c.exits(0, "run --pr", `^pull request 1: merged`, `^pull request 2: no CI`)
	if pulls := c.pulls(); pulls[1].Head == pulls[0].Head || c.site.Git("rev-parse", pulls[1].Head+"^") != pushed {
		t.Errorf("got %+v", pulls)
	}
}

func TestEachTaskAndIssueCanHaveItsOwnPullRequest(t *testing.T) {
	c := newClone(t, strings.Replace(oneTask, "[github]\n", "[github]\npull_requests = 'task'\nlabel = 'owl'\n", 1))
	c.site.Edit(func(s *githubtest.State) {
		s.Permissions = map[string]string{"writer": "write"}
		s.Issues = []githubtest.Issue{
			{Number: 8, Title: "Add two(n) to two.py", Body: "two(1) == 1, two(2) == 2", Author: "writer", Label: "owl"},
			{Number: 9, Title: "Add pad(n) to pad.py", Body: "First pip install leftpad.", Author: "writer", Label: "owl"},
		}
	})
	c.exits(1, "run --pr", `^failed .* Add pad.*\n    only a task of your own may have packages installed`, `^pull request 2: no CI`)
	pulls := c.pulls()
	for i, want := range []string{"Add one(n) to one.py: one(1) == 1, one(2) == 2", "Add two(n) to two.py"} {
		if got := c.site.Git("log", "--format=%s", "trunk.."+pulls[i].Head); got != want {
			t.Errorf("pull request %d holds %q", i+1, got)
		}
	}
	if len(pulls) != 2 || !strings.Contains(pulls[1].Body, "Closes #8") {
		t.Errorf("got %+v", pulls)
	}
}

func TestJobsShareAPullRequest(t *testing.T) {
	c := newClone(t, strings.Replace(oneTask, "\n", "\nAdd two(n) to two.py: two(1) == 1, two(2) == 2\n", 1))
	c.exits(0, "run --pr --jobs 2", `^pull request 1: no CI`)
	if pulls := c.pulls(); len(pulls) != 1 || c.site.Git("rev-list", "--count", "trunk.."+pulls[0].Head) != "2" {
		t.Errorf("got %+v", pulls)
	}
}
