package example

import (
	"regexp"
	"slices"
	"strings"
)

// Trial is a call that may show the bug that a report tells of.
type Trial struct {
	// Setup holds the statements to run first.
	Setup, Call string

	claims claims
	// rivalled reports that the words may be about another call. guessed reports that
	// the report does not quote this one, and named that it has the words of its name.
	rivalled, guessed, named bool
}

// With returns the trial with a guess at its imports, which must then give just what the report shows.
func (t Trial) With(imports string) Trial {
	t.Setup, t.rivalled = imports+t.Setup, true
	return t
}

// maxQuoted bounds the calls that are taken from one report.
const maxQuoted = 12

var (
	// lastResult matches a last statement that only names a result.
	lastResult = regexp.MustCompile(`(?m)^\w+ = (.*\))\n\z`)
	// approval matches a call that is said to be right.
	approval = regexp.MustCompile(theCall + `(?:[^.\n]|\.\S){0,40}?\b(?:(?:which|that) is (?:correct|fine|right|ok|good)|as expected|as it should)\b`)
	// further matches a request beside the report.
	further = regexp.MustCompile(`(?i)\b(?:also|additionally)\b|[.!?]\s+(?:please )?(?:make|add|support|allow|and)\b`)
)

// AsksMore reports whether a report seems to ask for more than one thing.
func AsksMore(report string) bool { return further.MatchString(report) }

// Quoted returns the calls that a report quotes, each with the statements before it and with what is said of it.
func Quoted(report string) (trials []Trial) {
	var (
		setup string
		said  []string
		all   strings.Builder
	)
	for _, p := range pieces(report) {
		if !p.code {
			if all.WriteString(p.text); len(said) > 0 {
				said[len(said)-1] += p.text
			}
			continue
		}
		all.WriteString(theCall)
		if call := p.text; !binding.MatchString(call) && len(trials) < maxQuoted {
			if printed, ok := strings.CutPrefix(call, "print"); ok && Bracketed(printed) == len(printed) && len(printed) > 2 {
				call = printed[1 : len(printed)-1]
			}
			trials, said = append(trials, Trial{Setup: setup, Call: call}), append(said, "")
		}
		if object, _, _ := strings.Cut(p.text, "."); binding.MatchString(p.text) || strings.Contains("\n"+setup, "\n"+object+" = ") {
			setup += p.text + "\n"
		}
	}
	if m := lastResult.FindStringSubmatch(setup); len(trials) == 0 && m != nil {
		trials, said = []Trial{{Setup: strings.TrimSuffix(setup, m[0]), Call: m[1]}}, []string{""}
	}
	// A call of which nothing is said only prepares for the next.
	for i := len(trials) - 2; i >= 0; i-- {
		if strings.Trim(said[i], ". \n") == "" {
			trials, said = slices.Delete(trials, i, i+1), slices.Delete(said, i, i+1)
		}
	}
	for i := range trials {
		if trials[i].rivalled = slices.ContainsFunc(trials, func(t Trial) bool { return t.Call != trials[i].Call }); !trials[i].rivalled {
			said[i] = all.String()
		} else {
			said[i] = theCall + said[i]
		}
		if !approval.MatchString(said[i]) {
			trials[i].claims = readClaims(said[i])
		}
	}
	return trials
}

// Reported reads the report of a bug that quotes one call and, anywhere, says what that should give.
// It returns that as an example in the usual form, or "" if the report has one already.
func Reported(text string, names []string) string {
	trials := Quoted(text)
	if len(trials) == 0 || len(trials[0].claims.aside) > 0 || trials[0].rivalled || trials[0].Setup != "" || States(text, names) {
		return ""
	}
	var wanted []string
	for _, clause := range trials[0].claims.wanted {
		wanted = append(wanted, claims{wanted: []string{clause}}.wants(""))
	}
	// If it wants something else too, which of them the call shows is unclear.
	if wanted = slices.Compact(wanted); len(wanted) != 1 || !isValue(wanted[0]) {
		return ""
	}
	if stated := trials[0].Call + " == " + wanted[0]; States(stated, names) {
		return stated
	}
	return ""
}

// States reports whether the report of a bug has an example that is surely what is wanted. A doctest there may show the bug.
func States(text string, names []string) bool {
	text = strings.ReplaceAll(text, ">>> ", "")
	return slices.ContainsFunc(slices.Concat(Find(text, names), Composed(text, names)), func(e Example) bool { return !e.Loose })
}
