package vcs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrNoRepo reports a folder that no repository tracks.
var ErrNoRepo = errors.New("not a git repository")

// Repo is the repository that holds a project.
type Repo struct {
	// Root is the top of the user's work tree.
	Root string
	// Prefix is the project's folder below Root, with a final slash, or "".
	Prefix string
	// Unsigned is why commits are not signed though the user's config asks for it, or nil.
	Unsigned error

	gitDir, stateDir string
	git              git
}

// Find returns the repository of the project in dir. A folder that an
// enclosing repository ignores has none.
func Find(ctx context.Context, dir string) (*Repo, error) {
	g := git{dir: dir}
	out, err := g.run(ctx, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix")
	if err != nil {
		if strings.Contains(err.Error(), "not a git repository") {
			return nil, ErrNoRepo
		}
		return nil, err
	}
	parts := strings.Split(out, "\n")
	if len(parts) != 3 {
		return nil, fmt.Errorf("the path %q holds a line break; rename that folder", dir)
	}
	if parts[2] != "" {
		if _, ignored, err := g.ask(ctx, "check-ignore", "-q", "."); err != nil {
			return nil, err
		} else if ignored {
			return nil, ErrNoRepo
		}
	}
	r, name := &Repo{Root: parts[0], gitDir: parts[1], Prefix: parts[2], git: g}, "root"
	if r.Prefix != "" {
		name = fmt.Sprintf("%.6x", sha256.Sum256([]byte(r.Prefix)))
	}
	r.stateDir = filepath.Join(r.gitDir, "nightjar", name)
	return r, nil
}

// Init makes dir a repository with no commits, unless it holds too much to be a new project.
func Init(ctx context.Context, dir string) (*Repo, error) {
	if _, err := looseFiles(dir); err != nil {
		return nil, err
	}
	if _, err := (git{dir: dir}).run(ctx, "init", "-q"); err != nil {
		return nil, err
	}
	return Find(ctx, dir)
}

// Borrow returns a repository for dir that is kept in scratch, and leaves dir as it is.
func Borrow(ctx context.Context, dir, scratch string) (*Repo, error) {
	gitDir := filepath.Join(scratch, "git")
	g := git{dir: dir, env: []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + dir}}
	_, err := g.run(ctx, "init", "-q")
	return &Repo{Root: dir, gitDir: gitDir, stateDir: scratch, git: g}, err
}

// StateDir is where the project's journal and workspace live. Inside the git
// folder they move and vanish with the repository, and no clone can bring them.
func (r *Repo) StateDir() string { return r.stateDir }

// WithStateDir returns the same repository with its workspace elsewhere.
func (r Repo) WithStateDir(dir string) *Repo {
	r.stateDir = dir
	return &r
}

// Resolve returns the object that a revision names, or "" where there is none.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	id, _, err := r.git.ask(ctx, "rev-parse", "-q", "--verify", "--end-of-options", revision)
	return id, err
}

// Head returns the full name of the branch that is checked out, or "HEAD" where that is detached.
func (r *Repo) Head(ctx context.Context) (string, error) {
	ref, _, err := r.git.ask(ctx, "symbolic-ref", "-q", "HEAD")
	return cmp.Or(ref, "HEAD"), err
}

// Tip returns the commit of a branch, or "" where there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) (string, error) {
	return r.Resolve(ctx, "refs/heads/"+branch)
}

// Contains reports whether ancestor is commit or lies in its history.
func (r *Repo) Contains(ctx context.Context, commit, ancestor string) (bool, error) {
	_, yes, err := r.git.ask(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	return yes, err
}

// CheckedOut reports whether a branch is the HEAD of any of the user's work trees.
func (r *Repo) CheckedOut(ctx context.Context, branch string) (bool, error) {
	lines, err := r.git.list(ctx, "worktree", "list", "--porcelain", "-z")
	return slices.Contains(lines, "branch refs/heads/"+branch), err
}

// Uncommitted lists the project's changed and untracked paths.
func (r *Repo) Uncommitted(ctx context.Context) ([]string, error) {
	paths, err := r.git.list(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules", "--", ".")
	for i, line := range paths {
		paths[i] = strings.TrimPrefix(line[3:], r.Prefix)
	}
	return paths, err
}

// Commit writes a commit that no branch holds yet.
func (r *Repo) Commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	g := r.git
	if _, err := g.run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		g = g.asNightjar()
	}
	if sign, _ := g.run(ctx, "config", "--type=bool", "commit.gpgSign"); sign == "true" && r.Unsigned == nil {
		// Nobody is there to type a passphrase.
		limited, cancel := context.WithTimeoutCause(ctx, 15*time.Second, errors.New("the key was not unlocked within 15 seconds"))
		defer cancel()
		commit, err := g.feed(limited, message, append(args, "-S")...)
		if err == nil || ctx.Err() != nil {
			return commit, err
		}
		r.Unsigned = err
	}
	return g.feed(ctx, message, args...)
}

func (g git) asNightjar() git {
	g.env = slices.Concat(g.env, []string{"GIT_AUTHOR_NAME=nightjar", "GIT_AUTHOR_EMAIL=nightjar@localhost",
		"GIT_COMMITTER_NAME=nightjar", "GIT_COMMITTER_EMAIL=nightjar@localhost"})
	return g
}

// Replay returns the tree onto with the change that leads from the tree from to the tree to, or "" where they conflict.
func (r *Repo) Replay(ctx context.Context, from, to, onto string) (string, error) {
	// Before git 2.40, merge-tree finds its base only in a history.
	g := r.git.asNightjar()
	base, err := g.feed(ctx, "base", "commit-tree", from)
	if err != nil {
		return "", err
	}
	ours, oursErr := g.feed(ctx, "ours", "commit-tree", onto, "-p", base)
	theirs, theirsErr := g.feed(ctx, "theirs", "commit-tree", to, "-p", base)
	if err := cmp.Or(oursErr, theirsErr); err != nil {
		return "", err
	}
	return r.MergeTree(ctx, ours, theirs)
}

// MergeTree returns the tree that merging two commits gives, or "" where they do not merge cleanly.
func (r *Repo) MergeTree(ctx context.Context, ours, theirs string) (string, error) {
	tree, err := r.git.run(ctx, "merge-tree", "--write-tree", "--no-messages", ours, theirs)
	if _, refused := errors.AsType[*exec.ExitError](err); refused {
		return "", nil
	}
	return tree, err
}

// MoveBranch points a branch at a commit, provided that it now is at from,
// or does not exist where from is "".
func (r *Repo) MoveBranch(ctx context.Context, branch, from, to string) error {
	ref := "refs/heads/" + branch
	// Only the run that holds the project moves its branch, so a lock is left from a crash.
	lock, err := r.git.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", ref+".lock")
	if err != nil {
		return err
	}
	_ = os.Remove(lock)
	_, err = r.git.run(ctx, "update-ref", "-m", "nightjar", ref, to, from)
	return err
}

// Unmerged reports whether a branch exists and has commits that HEAD lacks.
// Where HEAD has none at all, start is the branch's first.
func (r *Repo) Unmerged(ctx context.Context, branch string) (open bool, start string, err error) {
	tip, err := r.Tip(ctx, branch)
	if err != nil || tip == "" {
		return false, "", err
	}
	head, err := r.Resolve(ctx, "HEAD")
	if err != nil {
		return false, "", err
	}
	if head == "" {
		start, err = r.git.run(ctx, "rev-list", "--max-parents=0", "-n1", tip)
		return true, start, err
	}
	merged, err := r.Contains(ctx, head, tip)
	return !merged, "", err
}
