package repomap

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
)

var filler = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`the and for that with from this not are its should must when than then into also each
		add fix bug make write implement create function method class test tests return returns src instead pass failing
		but was has have they them there does doesn comes gives gets wrong self def`) {
		set[word] = true
	}
	return set
}()

// Words splits text and identifiers into distinct lower-case stems, without filler.
func Words(text string) []string { return slices.Sorted(maps.Keys(countWords(text))) }

func countWords(text string) map[string]int {
	// Code repeats its words, so each spelling is stemmed once.
	spellings := map[string]int{}
	for word := range split(text) {
		spellings[word]++
	}
	counts := make(map[string]int, len(spellings))
	for word, n := range spellings {
		if word = strings.ToLower(word); !filler[word] {
			counts[stem(word)] += n
		}
	}
	return counts
}

// split yields the runs of three or more letters, parted where a capital follows a small one.
func split(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, afterLower := 0, false
		for i, r := range text + " " {
			lower := 'a' <= r && r <= 'z' || r > unicode.MaxASCII && unicode.IsLetter(r) && !unicode.IsUpper(r)
			if !lower {
				upper := unicode.IsUpper(r)
				if start >= 0 && (!upper || afterLower) {
					if i-start >= 3 && !yield(text[start:i]) {
						return
					}
					start = -1
				}
				if upper && start < 0 {
					start = i
				}
			} else if start < 0 {
				start = i
			}
			afterLower = lower
		}
	}
}

var suffixes = []string{"ations", "ation", "ating", "ated", "ates", "ate", "ator", "ions", "ion", "ings", "ing", "ies", "ers", "er", "ed", "es", "ly", "s", "e", "y"}

func stem(word string) string {
	for _, suffix := range suffixes {
		if n := len(word) - len(suffix); n >= 3 && word[len(word)-1] == suffix[len(suffix)-1] && word[n:] == suffix {
			word = word[:n]
			break
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] && word[n-1] <= unicode.MaxASCII { // as in "wrapped"
		return word[:n-1]
	}
	return word
}
