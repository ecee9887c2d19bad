package role

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	anyWord = regexp.MustCompile(identifier)
	// errorName matches what many unrelated tasks raise.
	errorName = regexp.MustCompile(`\w(?:Error|Exception)$`)
)

// Topic is what a task is about, as far as its text shows.
type Topic struct {
	// names are its files and definitions, and words all that it says, in lower case.
	names []string
	words map[string]bool
}

// TopicOf reads a task's text.
func TopicOf(text string) Topic {
	t := Topic{words: map[string]bool{}}
	for _, word := range anyWord.FindAllString(text, -1) {
		t.words[strings.ToLower(word)] = true
	}
	for _, file := range namedFiles(text) {
		stem := strings.ToLower(strings.TrimSuffix(path.Base(file), path.Ext(file)))
		t.names, t.words[stem] = append(t.names, stem), true
	}
	for _, m := range mentions(text) {
		for name := range strings.SplitSeq(m.name, ".") {
			if m.declared || m.code && !slices.Contains(builtinNames, name) && !errorName.MatchString(name) {
				t.names = append(t.names, strings.ToLower(name))
			}
		}
	}
	return t
}

// Meets reports whether either task speaks of something that the other names.
func (t Topic) Meets(o Topic) bool { return t.speaksOf(o) || o.speaksOf(t) }

func (t Topic) speaksOf(o Topic) bool {
	return slices.ContainsFunc(o.names, func(name string) bool { return t.words[name] })
}
