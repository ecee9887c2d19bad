package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"nightjar/agent/event"
)

// LogDir is the project's folder of logs. It ignores itself.
const LogDir = ".agent_logs"

// A log moves on to a new file at maxLogSize, and the oldest files go beyond the other two bounds.
const (
	maxLogSize  = 32 << 20
	maxLogTotal = 512 << 20
	maxLogFiles = 100
)

var (
	logName  = regexp.MustCompile(`^(?:session|prompts)_[\d_-]+\.log$`)
	keyShape = regexp.MustCompile(`\b(?:sk-[\w-]{16,}|(?:gh[pousr]|hf|github_pat)_\w{20,}|AIza[\w-]{30,}|AKIA[A-Z0-9]{16})`)
)

// Logs writes a run's session log and its prompts log, with keys left out.
type Logs struct {
	project string
	dir     *os.Root
	stamp   string
	secrets *strings.Replacer
}

// OpenLogs returns the logs of the run that began at start, in the project in dir.
func OpenLogs(dir string, start time.Time, secrets []string) (*Logs, error) {
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, "[redacted]")
	}
	l := &Logs{project: dir, stamp: start.Format("2006-01-02_150405"), secrets: strings.NewReplacer(pairs...)}
	return l, l.openFolder()
}

func (l *Logs) openFolder() error {
	project, err := os.OpenRoot(l.project)
	if err != nil {
		return err
	}
	defer project.Close()
	if info, err := project.Lstat(LogDir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder; move it away", LogDir)
	}
	if err := project.MkdirAll(LogDir, 0o700); err != nil {
		return err
	}
	dir, err := project.OpenRoot(LogDir)
	if err != nil {
		return err
	}
	if l.dir != nil {
		l.dir.Close()
	}
	l.dir = dir
	return errors.Join(l.dir.WriteFile(".gitignore", []byte("*\n"), 0o644), l.prune())
}

// Close releases the folder.
func (l *Logs) Close() error { return l.dir.Close() }

// Session returns the session log's path in the project.
func (l *Logs) Session() string { return LogDir + "/session_" + l.stamp + ".log" }

// Record writes an event to the logs where it belongs.
func (l *Logs) Record(e event.Event) error {
	now, text := time.Now().Format(time.DateTime), e.String()
	switch e := event.Labelling(e).Event.(type) {
	case event.ModelProgress:
		return nil
	case event.TestsRan:
		if e.Failed > 0 || e.Passed == 0 {
			text += "\n" + strings.TrimSpace(e.Output)
		}
	case event.TaskStarted:
		if err := l.write("prompts", fmt.Sprintf("######## %s\n\n", e)); err != nil {
			return err
		}
	case event.ModelCall:
		var call strings.Builder
		fmt.Fprintf(&call, "==== %s %s (temperature %g, seed %d)\n", now, text, e.Request.Temperature, e.Request.Seed)
		stops, _ := json.Marshal(e.Request.Stop)
		fmt.Fprintf(&call, "---- samples %d, of at most %d tokens, ending at %s\n", max(e.Request.Samples, 1), e.Request.MaxTokens, stops)
		for _, m := range e.Request.Messages {
			fmt.Fprintf(&call, "---- %s\n%s\n", m.Role, m.Content)
		}
		if e.Reply.Thinking != "" {
			fmt.Fprintf(&call, "---- thinking\n%s\n", e.Reply.Thinking)
		}
		fmt.Fprintf(&call, "---- answer, begun as %q\n%s\n\n", e.Request.Prefill, e.Reply.Text)
		for _, other := range e.Reply.Others {
			fmt.Fprintf(&call, "---- another answer, after the same beginning\n%s\n\n", strings.TrimPrefix(other, e.Request.Prefill))
		}
		if err := l.write("prompts", call.String()); err != nil {
			return err
		}
	}
	return l.write("session", now+" "+indented(text)+"\n")
}

// Redact blots out the known keys, and whatever has the shape of one.
func (l *Logs) Redact(text string) string {
	return keyShape.ReplaceAllString(l.secrets.Replace(text), "[redacted]")
}

func (l *Logs) write(kind, text string) error {
	if _, err := l.dir.Stat(".gitignore"); err != nil { // as after `git clean -x`
		if err := l.openFolder(); err != nil {
			return err
		}
	}
	name := kind + "_" + l.stamp + ".log"
	if info, err := l.dir.Stat(name); err == nil && info.Size() > maxLogSize {
		full := fmt.Sprintf("%s_%s_%d.log", kind, l.stamp, time.Now().UnixMilli())
		if err := errors.Join(l.dir.Rename(name, full), l.prune()); err != nil {
			return err
		}
	}
	f, err := l.dir.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(Safe(l.Redact(text)))
	return errors.Join(err, f.Close())
}

func (l *Logs) prune() error {
	entries, err := fs.ReadDir(l.dir.FS(), ".")
	if err != nil {
		return err
	}
	var logs []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && logName.MatchString(entry.Name()) {
			logs = append(logs, info)
		}
	}
	slices.SortFunc(logs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, info := range logs {
		if total += info.Size(); i >= maxLogFiles || total > maxLogTotal {
			err = errors.Join(err, l.dir.Remove(info.Name()))
		}
	}
	return err
}
