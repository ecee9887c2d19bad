package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"nightjar/agent"
	"nightjar/agent/task"
	"nightjar/cmd/nightjar/config"
	"nightjar/store"
	"nightjar/vcs"
)

const journalFile = "journal.db"

// project is the folder that a command acts on. Repo is nil where it has no
// repository, and Store where it has never been run.
type project struct {
	agent.Queue
	Repo *vcs.Repo
}

// locate finds the project without opening its journal.
func (a *app) locate(ctx context.Context) (*project, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	p := &project{Dir: dir}
	if p.Repo, err = vcs.Find(ctx, dir); err != nil && !errors.Is(err, vcs.ErrNoRepo) {
		return nil, err
	}
	return p, nil
}

// open finds the project, and opens its journal if it has one. It creates nothing.
func (a *app) open(ctx context.Context) (*project, error) {
	p, err := a.locate(ctx)
	if err != nil || p.Repo == nil {
		return p, err
	}
	if _, err := os.Stat(p.statePath(journalFile)); errors.Is(err, os.ErrNotExist) {
		return p, nil
	}
	return p, p.openJournal()
}

func (a *app) dir() (string, error) {
	dir, err := filepath.Abs(a.projectDir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil || !isFolder(dir) {
		return "", usage(fmt.Errorf("%s is not a folder; give --project-dir one that exists", a.projectDir))
	}
	return dir, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (a *app) config() (config.Config, error) {
	dir, err := a.dir()
	if err != nil {
		return config.Config{}, err
	}
	c, err := config.Load(dir, a.configFile)
	return c, usage(err)
}

func (p *project) statePath(name string) string { return filepath.Join(p.Repo.StateDir(), name) }

func (p *project) openJournal() (err error) {
	if p.Store == nil {
		if p.Store, err = store.Open(p.statePath(journalFile)); err != nil {
			return cmp.Or(checkDisk(p.Repo.StateDir()), err) // on a full disk the journal is not at fault
		}
	}
	return err
}

func (p *project) close() {
	if p.Store != nil {
		p.Store.Close()
	}
}

// tasks returns the queue as it stands: with no run alive, no task is running.
func (p *project) tasks(alive bool) ([]store.Task, error) {
	tasks, err := p.Tasks()
	if _, bad := errors.AsType[task.FileError](err); bad {
		return nil, usage(err)
	}
	for i, t := range tasks {
		if t.State == store.Running && !alive {
			tasks[i].State = store.Pending
		}
	}
	return tasks, err
}

// find returns the task whose id starts with prefix.
func (p *project) find(prefix string) (store.Task, error) {
	tasks, err := p.tasks(p.holder() != 0)
	if err != nil {
		return store.Task{}, err
	}
	var found []store.Task
	for _, t := range tasks {
		if strings.HasPrefix(t.ID, strings.ToLower(prefix)) {
			found = append(found, t)
		}
	}
	if len(found) != 1 || prefix == "" {
		return store.Task{}, usage(fmt.Errorf("%d tasks have an id that starts with %q; `nightjar status` lists the ids", len(found), prefix))
	}
	return found[0], nil
}

// printJSON streams, where an Encoder would first gather a long journal in memory.
func printJSON(value any) error {
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	if err := jsonv2.MarshalWrite(out, value, json.DefaultOptionsV1()); err != nil {
		return err
	}
	_ = out.WriteByte('\n') // Flush has the error
	return out.Flush()
}

// say prints the outcome of a command that changes something.
func (a *app) say(format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if a.json {
		return printJSON(map[string]string{"message": message})
	}
	_, err := fmt.Println(message)
	return err
}
