package vcs

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"nightjar/internal/inode"
)

// stamp changes whenever a file does: no program can set the inode's change time.
type stamp struct {
	mode    fs.FileMode
	size    int64
	changed int64
}

func stampOf(info fs.FileInfo) stamp {
	if info.IsDir() {
		return stamp{mode: info.Mode()}
	}
	return stamp{info.Mode(), info.Size(), inode.Changed(info)}
}

// settle records that the folder, as it is now, holds tree.
func (w *Workspace) settle(tree string) error {
	stamps := make(map[string]stamp, len(w.stamps))
	err := walk(w.Dir, func(name string, s stamp) bool {
		stamps[name] = s
		return true
	})
	if err == nil {
		w.tree, w.stamps, w.files = tree, stamps, nil
	}
	return err
}

// restamp is settle for a tree that differs from the last only in the given paths.
func (w *Workspace) restamp(tree string, paths []string) error {
	if err := w.root.MkdirAll(path.Clean(w.prefix), 0o755); err != nil {
		return err
	}
	for _, name := range paths {
		for ; name != "."; name = path.Dir(name) {
			before, known := w.stamps[name]
			if info, err := w.root.Lstat(name); err == nil {
				w.stamps[name] = stampOf(info)
			} else {
				delete(w.stamps, name)
			}
			if now, exists := w.stamps[name]; exists != known || now.mode != before.mode {
				w.files = nil
			}
		}
	}
	w.tree = tree
	return nil
}

// Sweep removes everything that was added or changed since the last Checkout
// or Apply, and returns the tree's files that were changed or deleted; the
// next Checkout restores those. git never looks at what untrusted code left,
// so a planted .git or .gitattributes has no effect.
func (w *Workspace) Sweep() (disturbed []string, err error) {
	_ = os.Chmod(w.Dir, 0o755)
	intact, foreign := make([]string, 0, len(w.stamps)), []string(nil)
	err = walk(w.Dir, func(name string, s stamp) bool {
		if known, ok := w.stamps[name]; ok && known == s {
			intact = append(intact, name)
			return true
		}
		foreign = append(foreign, name)
		return false
	})
	for _, name := range foreign {
		if err == nil {
			err = remove(w.root, name)
		}
	}
	if err != nil {
		w.tree = ""
		return nil, fmt.Errorf("clean the workspace: %w", err)
	}
	if len(intact) == len(w.stamps) {
		return nil, nil
	}
	w.tree = ""
	lost := maps.Clone(w.stamps)
	for _, name := range intact {
		delete(lost, name)
	}
	for name, s := range lost {
		if !s.mode.IsDir() {
			disturbed = append(disturbed, strings.TrimPrefix(name, w.prefix))
		}
	}
	slices.Sort(disturbed)
	return disturbed, nil
}

// remove removes a file, a link or a folder.
func remove(parent *os.Root, name string) error {
	if info, err := parent.Lstat(name); err != nil || !info.IsDir() {
		return parent.Remove(name)
	}
	return removeFolder(parent, name)
}

// removeFolder removes a folder whose own folders may be closed to their owner.
func removeFolder(parent *os.Root, name string) error {
	if parent.RemoveAll(name) == nil {
		return nil
	}
	if err := parent.Chmod(name, 0o700); err != nil {
		return err
	}
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer folder.Close()
	entries, err := fs.ReadDir(folder.FS(), ".")
	for _, e := range entries {
		if err == nil && e.IsDir() {
			err = removeFolder(folder, e.Name())
		}
	}
	if err != nil {
		return err
	}
	return parent.RemoveAll(name)
}

// RemoveState deletes the project's journal and workspace, and keeps the named file.
func (r *Repo) RemoveState(keep string) error {
	state, err := os.OpenRoot(r.StateDir())
	if err != nil {
		return err
	}
	defer state.Close()
	entries, err := fs.ReadDir(state.FS(), ".")
	for _, e := range entries {
		if err == nil && e.Name() != keep {
			err = removeFolder(state, e.Name())
		}
	}
	return err
}
