package example

import (
	"regexp"
	"slices"
	"strconv"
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

// Outcome is what came of a trial.
type Outcome struct {
	// Repr and Text are the result as Python shows it and as it prints. Listed reports an iterator, shown as a list.
	Repr, Text string
	Listed     bool
	// Error names an exception that came from the project's code.
	Error string
}

// maxQuoted bounds the calls that are taken from one report.
const maxQuoted = 12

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
		all.WriteString("it")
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
	// A call of which nothing is said only prepares for the next.
	for i := len(trials) - 2; i >= 0; i-- {
		if strings.Trim(said[i], ". \n") == "" {
			trials, said = slices.Delete(trials, i, i+1), slices.Delete(said, i, i+1)
		}
	}
	for i := range trials {
		if trials[i].rivalled = slices.ContainsFunc(trials, func(t Trial) bool { return t.Call != trials[i].Call }); !trials[i].rivalled {
			said[i] = all.String()
		}
		trials[i].claims = readClaims(said[i])
	}
	return trials
}

var (
	crashes = regexp.MustCompile(`(?i)\b(?:crash|rais|throw|blow|fail|reject|die)(?:s|es|ed|ing)?\b|\b(?:error|exception|traceback)\b`)
	// aboutError matches a wish for an error.
	aboutError = regexp.MustCompile(`(?i)\b(?:message|raised?|throw|error|exception)\b`)
	opposite   = map[string]string{"True": "False", "False": "True"}
)

// Symptom returns the example that the report amounts to, if the outcome is the bug that it tells of.
func (t Trial) Symptom(o Outcome) (e Example, ok bool) {
	c := t.claims
	e = Example{Setup: t.Setup, Call: t.Call}
	if o.Listed {
		e.Call = "list(" + e.Call + ")"
	}
	for _, clause := range c.wanted {
		if name := someError.FindString(clause); name != "" && !t.guessed {
			e.Raises = name
			return e, name != o.Error && (!t.rivalled || c.shows(o.Error) || c.shows(o.Text)) && o != Outcome{}
		}
	}
	if o.Error != "" {
		if t.guessed || !c.shows(o.Error) && (t.rivalled || !slices.ContainsFunc(c.actual, crashes.MatchString)) {
			return e, false
		} else if wanted := c.wants(""); wanted != "" {
			return e.giving(wanted, o, LiteralAt(wanted) == wanted), true
		}
		e.Runs = true
		return e, !slices.ContainsFunc(c.wanted, aboutError.MatchString) && !strings.Contains(strings.Join(c.actual, ""), "message")
	}
	if trimmed := strings.TrimSpace(o.Text); trimmed != o.Text && unquoted(o.Repr) != o.Repr && !c.shows(o.Repr) && c.shows(trimmed) {
		e.Call, o.Text, o.Repr = e.Call+".strip()", trimmed, "'"+trimmed+"'"
	}
	shown, asCode := o.Text, c.shows(o.Repr) || !c.shows(o.Text) && LiteralAt(o.Repr) == o.Repr
	if asCode {
		shown = o.Repr
	}
	wanted := c.wants(shown)
	if wanted == "" && !t.rivalled && !t.guessed && c.shows(shown) {
		wanted = opposite[o.Repr]
	}
	switch same := strings.NewReplacer(" ", "", `"`, "'"); {
	case o.Repr == "" || !c.shows(shown) && (t.rivalled || t.guessed):
		return e, false
	case !c.shows(shown) && t.showsPart(&e, o):
		return e, true
	case wanted == "" || wanted == o.Text && !asCode || same.Replace(wanted) == same.Replace(o.Repr) && unquoted(wanted) == wanted || unquoted(wanted) == o.Text && wanted != o.Text && unquoted(o.Repr) != o.Repr:
		return e, false
	case t.guessed && !t.named && (len(o.Text) < 4 || strings.Contains(t.Call, o.Text) || likeness(unquoted(wanted), o.Text) < 0.4):
		return e, false // many a function gives back its input, or a small number
	}
	return e.giving(wanted, o, asCode), true
}

// showsPart makes the example for a report that quotes only the wrong part of a long text, and the right one.
func (t Trial) showsPart(e *Example, o Outcome) bool {
	for _, clause := range t.claims.actual {
		for _, v := range values(clause, 1) {
			part := unquoted(v.text)
			if len(part) < 4 || part == o.Text || !strings.Contains(o.Text, part) {
				continue
			}
			if wanted := unquoted(t.claims.wants(part)); likeness(wanted, part) >= 0.4 && likeness(wanted, part) > likeness(wanted, o.Text) && !strings.Contains(o.Text, wanted) {
				e.Call, e.Value = "("+strconv.Quote(wanted)+" in str("+e.Call+"))", "True"
				return true
			}
		}
	}
	return false
}

// giving returns the example with its result, which is compared in the form that the report shows.
func (e Example) giving(wanted string, o Outcome, asCode bool) Example {
	if strings.ContainsAny(Unbracketed(e.Call), " ,") {
		e.Call = "(" + e.Call + ")"
	}
	quoted := unquoted(wanted) != wanted
	switch e.Value = wanted; {
	case LiteralAt(wanted) == wanted && (asCode || !quoted && !number.MatchString(wanted)):
		return e
	case expression(wanted) == len(wanted) && LiteralAt(wanted) == "" && o.Repr != strconv.Quote(o.Text) && unquoted(o.Repr) == o.Repr:
		e.Call, wanted = "repr("+e.Call+")", strings.ReplaceAll(wanted, `"`, "'")
	case unquoted(o.Repr) == o.Repr:
		e.Call = "str(" + e.Call + ")"
	}
	if !quoted {
		e.Value = strconv.Quote(wanted)
	}
	return e
}

// Reported reads the report of a bug that quotes one call and, anywhere, says what that should give.
// It returns that as an example in the usual form, or "" if the report has one already.
func Reported(text string, names []string) string {
	trials := Quoted(text)
	if len(trials) == 0 || trials[0].rivalled || trials[0].Setup != "" || States(text, names) {
		return ""
	}
	var wanted []string
	for _, clause := range trials[0].claims.wanted {
		wanted = append(wanted, claims{wanted: []string{clause}}.wants(""))
	}
	// If it wants something else too, which of them the call shows is unclear.
	if wanted = slices.Compact(wanted); len(wanted) != 1 || wanted[0] == "" || LiteralAt(wanted[0]) != wanted[0] {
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
