package example

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Vary returns up to n calls that differ a little from the examples' own. Each
// keeps its example's result, which is of the right type and no more.
func Vary(examples []Example, n int) (varied []Example) {
	examples = slices.DeleteFunc(slices.Clone(examples), func(e Example) bool { return e.Value == "" })
	calls := make([][]string, len(examples))
	for i, e := range examples {
		calls[i] = varyCall(e.Call)
	}
	for round := range n {
		for i, e := range examples {
			if len(calls[i]) == 0 {
				continue
			}
			// Each example starts at another kind of change.
			e.Call = calls[i][(round+i)%len(calls[i])]
			same := func(o Example) bool { return o.Call == e.Call }
			if len(varied) < n && !slices.ContainsFunc(varied, same) && !slices.ContainsFunc(examples, same) {
				varied = append(varied, Example{Setup: e.Setup, Call: e.Call, Value: e.Value})
			}
		}
	}
	return varied
}

func varyCall(call string) (calls []string) {
	open := strings.IndexByte(call, '(')
	if open < 0 || Bracketed(call[open:]) == 0 {
		return nil
	}
	end := open + Bracketed(call[open:]) - 1
	args := elements(call[open+1 : end])
	for i, arg := range args {
		for _, other := range varyValue(arg) {
			calls = append(calls, call[:open+1]+strings.Join(replaced(args, i, other), ", ")+call[end:])
		}
	}
	return calls
}

var (
	whole   = regexp.MustCompile(`^-?\d{1,9}$`)
	digits  = regexp.MustCompile(`\d{1,9}`)
	plain   = regexp.MustCompile(`^(?:"[^"\\]*"|'[^'\\]{2,}')$`) // 'a' may be a character
	keyword = regexp.MustCompile(`^` + identifier + `\s*=\s*`)
	listing = regexp.MustCompile(`(?s)^((?:` + maker + `[({\[])|\[)(.*)([)}\]])$`)
)

// varyValue returns literals near a number, a text, a list, or a call with such arguments. A number keeps its sign.
func varyValue(value string) (others []string) {
	if m := listing.FindStringSubmatch(value); m != nil && m[1] != "Some(" && m[1] != "Ok(" {
		items := elements(m[2])
		lists := rearranged(items)
		for i, item := range items[:min(len(items), 3)] {
			if near := varyValue(item); len(near) > 0 {
				lists = append(lists, replaced(items, i, near[0]))
			}
		}
		for _, list := range lists {
			others = append(others, m[1]+strings.Join(list, ", ")+m[3])
		}
	} else if name := keyword.FindString(value); name != "" {
		for _, other := range varyValue(value[len(name):]) {
			others = append(others, name+other)
		}
	} else if at := callee.FindStringIndex(value); m == nil && at != nil && at[0] == 0 && Bracketed(value[at[1]-1:]) > 0 {
		others = varyCall(value)
	} else if whole.MatchString(value) {
		n, _ := strconv.Atoi(value)
		for _, other := range []int{n + 1, n - 1, n + 2, 2 * n, n / 2, n + 3, n + 7} {
			if other != n && other != 0 && (other < 0) == (n < 0) {
				others = append(others, strconv.Itoa(other))
			}
		}
	} else if plain.MatchString(value) {
		quote, text, gap := value[:1], value[1:len(value)-1], ""
		if strings.Contains(text, " ") {
			gap = " "
		}
		for _, parts := range rearranged(strings.Split(text, gap)) {
			others = append(others, quote+strings.Join(parts, gap)+quote)
		}
		for _, at := range digits.FindAllStringIndex(value, 4) { // a date or a version stays one
			n, _ := strconv.Atoi(value[at[0]:at[1]])
			others = append(others, fmt.Sprintf("%s%0*d%s", value[:at[0]], at[1]-at[0], n+1, value[at[1]:]))
		}
	} else if x, err := strconv.ParseFloat(value, 64); err == nil {
		others = []string{strconv.FormatFloat(x*1.5, 'f', 3, 64), strconv.FormatFloat(x/4, 'f', 3, 64)}
	}
	return others
}

func rearranged(items []string) [][]string {
	n := len(items)
	if n == 0 {
		return nil
	}
	reversed := slices.Clone(items)
	slices.Reverse(reversed)
	return [][]string{items[1:], slices.Concat(items, items), reversed, items[:n-1], slices.Concat(items[n/2:], items[:n/2]), items[:1], {}}
}

func replaced(items []string, i int, item string) []string {
	return slices.Concat(items[:i], []string{item}, items[i+1:])
}

// elements splits a list of literals at its own commas.
func elements(list string) (items []string) {
	start := 0
	for i := 0; i < len(list); i++ {
		if list[i] == ',' {
			items, start = append(items, strings.TrimSpace(list[start:i])), i+1
		} else {
			i += max(0, Bracketed(list[i:])-1, len(stringLiteral.FindString(list[i:]))-1)
		}
	}
	if last := strings.TrimSpace(list[start:]); last != "" {
		items = append(items, last)
	}
	return items
}
