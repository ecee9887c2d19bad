// Package repomap knows where a project keeps its definitions, and which of
// them a task's words point at.
package repomap

import (
	"slices"
	"strings"
)

// Tree is a project's files.
type Tree interface {
	// Files lists them, sorted.
	Files() []string
	// Read returns "" for a file that does not exist. Several may run at once.
	Read(name string) (string, error)
}

// Definition is a top-level function or class, or a method.
type Definition struct {
	File string
	// Name is dotted for a method.
	Name  string
	Class bool

	text string
}

func (d Definition) leaf() string { return d.Name[strings.LastIndexByte(d.Name, '.')+1:] }

// Map describes the project's code. It holds until the tree changes.
type Map struct {
	// Sources lists the code files that are not tests.
	Sources []string

	tree    Tree
	files   []string
	entries map[string]entry
	// homes lists the indices of the sources that define a name, a method's without its class, by that name's hash.
	homes [][]int32
}

func newMap(tree Tree, entries map[string]entry) *Map {
	m := &Map{tree: tree, files: tree.Files(), entries: entries}
	for _, file := range m.files {
		if e, indexed := entries[file]; indexed && !e.Test {
			m.Sources = append(m.Sources, file)
		}
	}
	return m
}

// Lookup returns the definitions with a name, top-level ones first. A method
// answers to its own name and to the dotted one.
func (m *Map) Lookup(name string) []Definition {
	var exact, methods []Definition
	for _, i := range m.homesOf(Definition{Name: name}.leaf()) {
		file := m.Sources[i]
		for d := range m.entries[file].definitions(file) {
			if d.Name == name {
				exact = append(exact, d)
			} else if strings.HasSuffix(d.Name, name) && d.Name[len(d.Name)-len(name)-1] == '.' {
				methods = append(methods, d)
			}
		}
	}
	return append(exact, methods...)
}

// homesOf returns the indices of the sources that define a name, and of a few others.
func (m *Map) homesOf(leaf string) []int32 {
	slot := func(leaf string) *[]int32 { return &m.homes[hashOf(leaf)%uint64(len(m.homes))] }
	if m.homes == nil {
		m.homes = make([][]int32, len(m.Sources)+1)
		for i, file := range m.Sources {
			for d := range m.entries[file].definitions(file) {
				if homes := slot(d.leaf()); len(*homes) == 0 || (*homes)[len(*homes)-1] != int32(i) {
					*homes = append(*homes, int32(i))
				}
			}
		}
	}
	return *slot(leaf)
}

// In returns a source's definitions in their order.
func (m *Map) In(file string) []Definition { return slices.Collect(m.entries[file].definitions(file)) }
