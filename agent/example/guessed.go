package example

import (
	"slices"
	"strconv"
	"strings"
)

// maxInputs bounds the values of a report that are tried as arguments.
const maxInputs = 7

// Guesser makes up calls from the values in a report that quotes none.
type Guesser struct {
	claims claims
	inputs []string
}

// NewGuesser returns nil for a report that quotes no value, or wants nothing.
func NewGuesser(report string) *Guesser {
	g := &Guesser{claims: readClaims(report)}
	var numbers []string
	for _, clause := range g.claims.actual {
		for _, v := range values(clause, 1) {
			switch {
			case isValue(v.text):
				g.add(v.text)
			case v.marked || datum.MatchString(v.text):
				g.add(strconv.Quote(v.text))
				numbers = append(numbers, number.FindString(v.text)) // as of 13th or 30ms
			}
		}
	}
	for _, n := range numbers {
		if len(g.inputs) < maxInputs && n != "" && !strings.Contains(n, ".") {
			g.add(n)
		}
	}
	if len(g.inputs) == 0 || len(g.claims.wanted)+len(g.claims.aside) == 0 {
		return nil
	}
	return g
}

func (g *Guesser) add(input string) {
	if len(g.inputs) < maxInputs && !slices.Contains(g.inputs, input) {
		g.inputs = append(g.inputs, input)
	}
}

// Callee is a function, or under a dotted name a method.
type Callee struct {
	Name string
	// Arity is the most arguments that it takes, and Flags are the parameters that the report may switch on.
	Arity int
	Flags []string
	// Named reports that the report has each word of its name.
	Named bool
}

// Trials returns the calls of a function with one or two of the values.
func (g *Guesser) Trials(f Callee) (trials []Trial) {
	class, method, isMethod := strings.Cut(f.Name, ".")
	add := func(call string) {
		trials = append(trials, Trial{Call: call, claims: g.claims, guessed: true, named: f.Named})
	}
	for _, a := range g.inputs {
		add(f.Name + "(" + a + ")")
		for _, flag := range f.Flags {
			add(f.Name + "(" + a + ", " + flag + "=True)")
		}
		if isMethod {
			add(class + "(" + a + ")." + method + "()")
			add(class + "(" + a + ")." + method)
			add(class + "()." + method + "(" + a + ")")
		}
	}
	for _, a := range g.inputs {
		for _, b := range g.inputs {
			switch {
			case a == b || f.Arity < 2:
			case isMethod:
				add(class + "(" + a + ")." + method + "(" + b + ")")
			default:
				add(f.Name + "(" + a + ", " + b + ")")
			}
		}
	}
	return trials
}
