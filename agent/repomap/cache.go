package repomap

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
)

// The cache is a row of strings, each after its length and a colon: the program
// that wrote it, which alone may use it, the tree's version, the number of
// entries, and their fields. Loaded, they are all parts of one string.
// Errors are ignored: without its cache the index is only slower.

func (x *Index) load() {
	x.entries = map[string]entry{}
	rest, sound := readString(x.Cache), true
	next := func() string {
		length, text, found := strings.Cut(rest, ":")
		n, err := strconv.Atoi(length)
		if sound = sound && found && err == nil && 0 <= n && n <= len(text); !sound {
			return ""
		}
		rest = text[n:]
		return text[:n]
	}
	writer, version := next(), next()
	count, err := strconv.Atoi(next())
	if err != nil || writer != program() || count < 0 || count > len(rest) {
		return
	}
	entries := make(map[string]entry, count)
	for i := 0; i < count && sound; i++ {
		file := next()
		entries[file] = entry{Test: next() == "true", Names: next(), Titles: wordSet(next()), Words: wordSet(next())}
	}
	if sound {
		x.version, x.entries = version, entries
	}
}

func readString(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	var text strings.Builder
	if info, err := f.Stat(); err == nil {
		text.Grow(int(info.Size()))
	}
	_, _ = io.Copy(&text, f)
	return text.String()
}

func (x *Index) save() {
	if x.Cache == "" {
		return
	}
	f, err := renameio.NewPendingFile(x.Cache, renameio.WithPermissions(0o644))
	if err != nil {
		return
	}
	defer func() { _ = f.Cleanup() }()
	out := bufio.NewWriterSize(f, 256<<10)
	put := func(fields ...string) {
		for _, field := range fields {
			_, _ = out.WriteString(strconv.Itoa(len(field)) + ":")
			_, _ = out.WriteString(field)
		}
	}
	put(program(), x.version, strconv.Itoa(len(x.entries)))
	for file, e := range x.entries {
		put(file, strconv.FormatBool(e.Test), e.Names, string(e.Titles), string(e.Words))
	}
	if out.Flush() == nil {
		_ = f.CloseAtomicallyReplace()
	}
}

func program() string {
	path, _ := os.Executable()
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
