package repomap

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Versioned is a Tree that knows what has changed in it.
type Versioned interface {
	// Changes returns the present version, and if known the files that differ from an earlier one.
	Changes(ctx context.Context, since string) (version string, files []string, known bool)
}

// A file larger than maxIndexed is generated or data. The cache is written
// when an update read saveAfter files; fewer are as quickly read again.
const (
	maxIndexed = 1 << 20
	saveAfter  = 200
)

// Index makes maps of a tree, reading only the files that changed.
type Index struct {
	// Cache is the file that keeps it between runs, or "".
	Cache string

	version string
	entries map[string]entry
	current *Map
}

// entry sums a file up in a few strings, which load far faster than many small values.
type entry struct {
	Test bool
	// Names has a line for each definition, a class's with a space in front.
	Names string
	// Titles holds the stems of the path and the names, and Words those of the text.
	Titles, Words wordSet
}

func newEntry(file, source string) entry {
	e := entry{Test: IsTest(file)}
	if len(source) > maxIndexed {
		source = ""
	}
	var names strings.Builder
	for _, d := range scan(file, source) {
		if d.Class {
			names.WriteByte(' ')
		}
		names.WriteString(d.Name + "\n")
	}
	e.Names, e.Titles, e.Words = names.String(), newWordSet(file+" "+names.String()), newWordSet(source)
	return e
}

func (e entry) definitions(file string) iter.Seq[Definition] {
	return func(yield func(Definition) bool) {
		for line := range strings.Lines(e.Names) {
			name, class := strings.CutPrefix(line[:len(line)-1], " ")
			if !yield(Definition{File: file, Name: name, Class: class}) {
				return
			}
		}
	}
}

// Map describes the tree as it is now.
func (x *Index) Map(ctx context.Context, tree Tree) (*Map, error) {
	if x.entries == nil {
		x.load()
	}
	var (
		version string
		stale   []string
		known   bool
	)
	if versioned, ok := tree.(Versioned); ok {
		version, stale, known = versioned.Changes(ctx, x.version)
	}
	if known && version == x.version && x.current != nil {
		return x.current, nil
	}
	files := tree.Files()
	if !known {
		stale, x.entries = slices.Clone(files), make(map[string]entry, len(files))
	}
	x.version, x.current = "", nil
	stale = slices.DeleteFunc(stale, func(file string) bool {
		delete(x.entries, file)
		_, exists := slices.BinarySearch(files, file)
		return !exists || !IsCode(file)
	})
	entries := make([]entry, len(stale))
	err := ReadEach(tree, stale, func(i int, source string) { entries[i] = newEntry(stale[i], source) })
	if err != nil {
		return nil, err
	}
	for i, file := range stale {
		x.entries[file] = entries[i]
	}
	x.version, x.current = version, newMap(tree, x.entries)
	if len(stale) >= saveAfter {
		x.save()
	}
	return x.current, nil
}

// ReadEach passes each file's text, without a BOM, to use, on all cores.
func ReadEach(tree Tree, files []string, use func(i int, text string)) error {
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() error {
			for i := first; i < len(files); i += workers {
				text, err := tree.Read(files[i])
				if err != nil {
					return err
				}
				use(i, strings.TrimPrefix(text, "\uFEFF"))
			}
			return nil
		})
	}
	return group.Wait()
}
