package example

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Outcome is what came of a trial.
type Outcome struct {
	// Repr and Text are the result as Python shows it and as it prints. Listed reports an iterator, shown as a list.
	Repr, Text string
	Listed     bool
	// Error names an exception that came from the project's code.
	Error string
}

func (o Outcome) isText() bool { return unquoted(o.Repr) != o.Repr }

var (
	crashes = regexp.MustCompile(`(?i)\b(?:crash|rais|throw|blow|fail|reject|die)(?:s|es|ed|ing)?\b|\b(?:error|exception|traceback)\b`)
	// aboutError matches a wish for an error.
	aboutError = regexp.MustCompile(`(?i)\b(?:raised?|throw|error|exception)\b`)
	// wantedError matches a wish for a certain one.
	wantedError = regexp.MustCompile("^(?:[\\s:`]|\\b(?:to|have|be|an?|it|get|" + theCall + `)\b)*` +
		"(?:(?:rais|throw)\\w*\\s+(?:an?\\s+)?`?([A-Z]\\w+)|([A-Z]\\w*(?:Error|Exception))\\b)")
	// protest matches the words that make a True or a False a complaint.
	protest  = regexp.MustCompile(`(?i)\b(?:but|yet|(?:al)?though|despite|wrong(?:ly)?|incorrect(?:ly)?|bug)\b`)
	opposite = map[string]string{"True": "False", "False": "True"}
	// alike makes two spellings of a literal the same.
	alike = strings.NewReplacer(" ", "", `"`, "'")
)

// Symptom returns the example that the report amounts to, if the outcome is the bug that it tells of.
func (t Trial) Symptom(o Outcome) (_ Example, ok bool) {
	e := Example{Setup: t.Setup, Call: t.Call}
	if o.Listed {
		e.Call = "list(" + e.Call + ")"
	}
	switch c := t.claims; {
	case o == Outcome{}:
		return e, false
	case !t.guessed && c.wantsError() != "":
		e.Raises = c.wantsError()
		return e, e.Raises != o.Error && (!t.rivalled || c.shows(o.Error) || c.shows(o.Text))
	case o.Error != "":
		return t.crash(e, o)
	}
	return t.wrongResult(e, o)
}

// wantsError returns the exception that the last wish is for, or "".
func (c claims) wantsError() string {
	if len(c.wanted) > 0 {
		if m := wantedError.FindStringSubmatch(c.wanted[len(c.wanted)-1]); m != nil {
			return m[1] + m[2]
		}
	}
	return ""
}

func (t Trial) crash(e Example, o Outcome) (_ Example, ok bool) {
	c := t.claims
	told := c.shows(o.Error) || !t.rivalled && slices.ContainsFunc(c.actual, crashes.MatchString)
	if t.guessed || !told || c.shows("message") { // a complaint of how the error reads
		return e, false
	} else if wanted := c.wants(""); isValue(wanted) {
		return e.giving(wanted, o, true), true
	}
	e.Runs = true
	return e, !slices.ContainsFunc(slices.Concat(c.wanted, c.aside), aboutError.MatchString)
}

func (t Trial) wrongResult(e Example, o Outcome) (_ Example, ok bool) {
	c := t.claims
	if trimmed := strings.TrimSpace(o.Text); trimmed != o.Text && o.isText() && !c.shows(o.Repr) && c.shows(trimmed) {
		e.Call, o.Text, o.Repr = e.Call+".strip()", trimmed, "'"+trimmed+"'"
	}
	result, asCode := o.Text, c.shows(o.Repr) || !c.shows(o.Text) && isValue(o.Repr)
	if asCode {
		result = o.Repr
	}
	wanted, shown, doubtful := c.wants(result), c.shows(result), t.rivalled || t.guessed
	if wanted == "" && shown && !doubtful && slices.ContainsFunc(c.actual, protest.MatchString) {
		wanted = opposite[o.Repr]
	}
	like := likeness(unquoted(wanted), unquoted(result))
	switch {
	case !shown && doubtful:
		return e, false
	case !shown && t.showsPart(&e, o):
		return e, true
	case wanted == "", alike.Replace(wanted) == alike.Replace(o.Repr) && !o.isText(), unquoted(wanted) == o.Text && (wanted != o.Text || !asCode):
		return e, false // the call is right
	case isValue(o.Repr) && !isValue(wanted) && (!o.isText() || asCode && like < 0.4):
		return e, false // words, or code, that such a result can never equal
	case !shown && (o.Repr == "None" || isValue(o.Repr) && isValue(wanted) && sortOf(wanted) != sortOf(o.Repr)):
		return e, false // it is about what is printed, or a part of the result
	case t.guessed && strings.Contains(t.Call, o.Text) && (!t.named || number.FindString(o.Text) == o.Text),
		t.guessed && !t.named && (len(o.Text) < 4 || like < 0.4):
		return e, false // many a function gives back its input, or a small number
	}
	return e.giving(wanted, o, asCode), true
}

func isValue(text string) bool { return text != "" && LiteralAt(text) == text }

// sortOf tells texts, containers and other literals apart.
func sortOf(literal string) [2]bool {
	return [2]bool{unquoted(literal) != literal, Bracketed(literal) > 0}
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
	case isValue(wanted) && (asCode || !quoted && !number.MatchString(wanted)):
		return e
	case expression(wanted) == len(wanted) && LiteralAt(wanted) == "" && !o.isText():
		e.Call, wanted = "repr("+e.Call+")", strings.ReplaceAll(wanted, `"`, "'")
	case !o.isText():
		e.Call = "str(" + e.Call + ")"
	}
	if !quoted {
		e.Value = strconv.Quote(wanted)
	}
	return e
}
