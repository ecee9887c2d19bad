package repomap

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// Files are shortlisted from the index, and only those are read.
const (
	sourcesRead = 24
	testsRead   = 6
	// callersFollowed is how many of the best definitions pass weight on to what they use.
	callersFollowed = 5
)

var (
	identifier = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	// aside matches the folders of code that is seldom what a task means.
	aside = regexp.MustCompile(`(?i)(?:^|/)(?:bench(?:marks?|es)?|examples?|docs?|scripts|vendor|third_party|dist)/`)
	// phrase matches quoted text, such as an error message.
	phrase = regexp.MustCompile("\"([^\"\n]{6,})\"|\\B'([^'\n]{6,})'\\B|`([^`\n]{6,})`")
)

type scored struct {
	Definition
	score float64
}

func byScore(a, b scored) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.File, b.File), cmp.Compare(a.Name, b.Name))
}

// Rank returns the functions that a text is most likely about, best first. They
// are scored by their words (BM25, with more for a name or a path), and then by
// references: from the best of them, from matching tests, and from the seeds.
func (m *Map) Rank(text string, seeds ...Definition) ([]Definition, error) {
	query := Words(text)
	files := slices.Concat(m.shortlist(query, false, sourcesRead), m.shortlist(query, true, testsRead))
	for _, seed := range seeds {
		files = append(files, seed.File)
	}
	r := ranking{Map: m, read: map[string][]scored{}}
	all, err := r.open(files)
	if err != nil {
		return nil, err
	}
	scoreWords(all, query, text)
	slices.SortFunc(all, func(a, b *scored) int { return byScore(*a, *b) })
	best := 1.0
	if len(all) > 0 {
		best = max(best, all[0].score)
	}

	var callers []scored
	followed := map[bool]int{}
	for _, d := range all {
		isTest := m.entries[d.File].Test
		if slices.ContainsFunc(seeds, func(s Definition) bool {
			return s.File == d.File && (s.Name == d.Name || strings.HasPrefix(d.Name, s.Name+"."))
		}) {
			callers = append(callers, scored{d.Definition, best})
		} else if followed[isTest]++; followed[isTest] <= callersFollowed {
			callers = append(callers, *d)
		}
	}
	for range 2 {
		if callers, err = r.follow(callers); err != nil {
			return nil, err
		}
	}

	var hits []scored
	for _, definitions := range r.read {
		hits = append(hits, definitions...)
	}
	hits = slices.DeleteFunc(hits, func(d scored) bool { return d.score == 0 || d.Class || m.entries[d.File].Test })
	slices.SortFunc(hits, byScore)
	// Each further hit in a file counts for less, so that one file cannot crowd out the rest.
	inFile := map[string]float64{}
	for i, hit := range hits {
		hits[i].score *= math.Pow(0.85, inFile[hit.File])
		inFile[hit.File]++
	}
	slices.SortFunc(hits, byScore)
	ranked := make([]Definition, len(hits))
	for i, hit := range hits {
		ranked[i] = hit.Definition
	}
	return ranked, nil
}

// TestsOf lists the few test files that most likely use the names.
func (m *Map) TestsOf(names []string) []string {
	return m.shortlist(Words(strings.Join(names, " ")), true, testsRead)
}

func rarity(among, holders int) float64 {
	return math.Log(1 + (float64(among-holders)+0.5)/(float64(holders)+0.5))
}

// shortlist returns the sources, or the tests, that hold the most and the rarest of some words.
func (m *Map) shortlist(query []string, tests bool, limit int) []string {
	files, entries := make([]scored, 0, len(m.entries)), make([]entry, 0, len(m.entries))
	for file, e := range m.entries {
		if e.Test == tests {
			files, entries = append(files, scored{File: file}), append(entries, e)
		}
	}
	const wordsUsed = 64
	query = slices.Clone(query)
	slices.SortStableFunc(query, func(a, b string) int { return len(b) - len(a) })
	weights := make([]float64, len(files))
	for _, word := range query[:min(len(query), wordsUsed)] {
		holders, key := 0, keyOf(word)
		for i, e := range entries {
			switch weights[i] = 0; {
			case e.Titles.has(key):
				weights[i] = 2
			case e.Words.has(key):
				weights[i] = 1
			default:
				continue
			}
			holders++
		}
		idf := rarity(len(files), holders)
		for i, weight := range weights {
			files[i].score += weight * idf
		}
	}
	files = slices.DeleteFunc(files, func(f scored) bool { return f.score == 0 })
	slices.SortFunc(files, byScore)
	var names []string
	for _, f := range files[:min(len(files), limit)] {
		names = append(names, f.File)
	}
	return names
}

func scoreWords(all []*scored, query []string, text string) {
	const saturation, lengthEffect = 1.2, 0.6
	counts, holders, length := make([]map[string]int, len(all)), map[string]int{}, 0
	for i, d := range all {
		counts[i], length = countWords(d.text), length+len(d.text)
		for word := range counts[i] {
			holders[word]++
		}
	}
	phrases := phrase.FindAllStringSubmatch(text, 8)
	for i, d := range all {
		name, place := countWords(d.leaf()), countWords(d.File+" "+strings.TrimSuffix(d.Name, d.leaf()))
		norm := saturation * (1 - lengthEffect + lengthEffect*float64(len(d.text)*len(all))/float64(length))
		for _, word := range query {
			n := float64(counts[i][word])
			weight := n * (saturation + 1) / (n + norm)
			if name[word] > 0 {
				weight += 1 + 1/float64(len(name))
			}
			if place[word] > 0 {
				weight++
			}
			d.score += weight * rarity(len(all), holders[word])
		}
		for _, p := range phrases {
			if strings.Contains(d.text, p[1]+p[2]+p[3]) {
				d.score += rarity(len(all), 1)
			}
		}
		if aside.MatchString(d.File) {
			d.score /= 2
		}
	}
}

// ranking holds the definitions of the files that have been read.
type ranking struct {
	*Map
	read map[string][]scored
}

// open reads the files that are new to the ranking, and returns their definitions.
func (r ranking) open(files []string) ([]*scored, error) {
	var opened []*scored
	for _, file := range files {
		if _, seen := r.read[file]; seen || r.entries[file].Names == "" {
			continue
		}
		source, err := r.tree.Read(file)
		if err != nil {
			return nil, err
		}
		var definitions []scored
		for _, d := range scan(file, strings.TrimPrefix(source, "\uFEFF")) {
			definitions = append(definitions, scored{Definition: d})
		}
		r.read[file] = definitions
		for i := range definitions {
			opened = append(opened, &definitions[i])
		}
	}
	return opened, nil
}

// follow gives what the callers use a share of their scores, and returns those that gained most, with their gains.
func (r ranking) follow(callers []scored) ([]scored, error) {
	const share, ambiguous = 0.3, 3
	gains := map[Definition]float64{}
	for _, caller := range callers {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(identifier.FindAllString(caller.text, -1)))) {
			found := r.Lookup(name)
			if near := slices.DeleteFunc(slices.Clone(found), func(d Definition) bool { return d.File != caller.File }); len(near) > 0 {
				found = near
			}
			for _, d := range found {
				if len(found) <= ambiguous && name != caller.leaf() && (d.Class || strings.Contains(caller.text, name+"(")) {
					gains[d] = max(gains[d], share*caller.score/float64(len(found)))
				}
			}
		}
	}
	var next []scored
	for _, used := range slices.SortedFunc(maps.Keys(gains), func(a, b Definition) int { return byScore(scored{a, gains[a]}, scored{b, gains[b]}) }) {
		if _, err := r.open([]string{used.File}); err != nil {
			return nil, err
		}
		definitions := r.read[used.File]
		if i := slices.IndexFunc(definitions, func(d scored) bool { return d.Name == used.Name }); i >= 0 {
			definitions[i].score += gains[used]
			next = append(next, scored{definitions[i].Definition, gains[used]})
		}
	}
	return next[:min(len(next), 2*callersFollowed)], nil
}
