package vcs

import (
	"io/fs"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// walk visits everything below top, by its path from there, without following
// links. It reads folders on all cores, and makes one visit at a time, in no
// order. It enters the folders for which visit returns true.
func walk(top string, visit func(name string, s stamp) bool) error {
	var (
		group    errgroup.Group
		visiting sync.Mutex
		enter    func(prefix string) error
	)
	group.SetLimit(runtime.GOMAXPROCS(0))
	enter = func(prefix string) error {
		infos, err := readFolder(top + "/" + prefix)
		if err != nil {
			return err
		}
		var folders []string
		visiting.Lock()
		for _, info := range infos {
			if name := prefix + info.Name(); visit(name, stampOf(info)) && info.IsDir() {
				folders = append(folders, name+"/")
			}
		}
		visiting.Unlock()
		for _, folder := range folders {
			if !group.TryGo(func() error { return enter(folder) }) {
				if err := enter(folder); err != nil {
					return err
				}
			}
		}
		return nil
	}
	group.Go(func() error { return enter("") })
	return group.Wait()
}

// readFolder looks each entry up from the open folder, which is quicker than by its whole path.
func readFolder(path string) ([]fs.FileInfo, error) {
	folder, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdir(0)
}
