package example

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func gave(repr string) Outcome { return Outcome{Repr: repr, Text: unquoted(repr)} }

// symptoms spells those of the trials that hold a call, given its outcome.
func symptoms(trials []Trial, call string, o Outcome) (all []string) {
	for _, trial := range trials {
		if e, ok := trial.Symptom(o); ok && strings.Contains(trial.Call, call) {
			all = append(all, strings.ReplaceAll(e.Setup, "\n", "; ")+e.String())
		}
	}
	return all
}

func TestSymptomsOfQuotedCalls(t *testing.T) {
	version, crash := Outcome{Repr: "V('1-2')", Text: "1-2"}, Outcome{Error: "KeyError"}
	for _, c := range []struct {
		report string
		got    Outcome
		want   string
	}{
		{"f(1) gives 2 instead of 3.", gave("2"), "f(1) == 3"},
		{"f(1) should give 3 instead of 2.", gave("2"), "f(1) == 3"},
		{"f(1) returns 2, not 3", gave("2"), "f(1) == 3"},
		{"Instead of the expected 3, `m.f(1)` comes back as 2.", gave("2"), "m.f(1) == 3"},
		{"I expected f(1) to return [1, 2], but got [1].", gave("[1]"), "f(1) == [1, 2]"},
		{"I expected the integer 3 from `f('3')` but got '3'", gave("'3'"), "f('3') == 3"},
		{`f("a b") returns "a+b"; the RFC says it should be "a%20b".`, gave("'a+b'"), `f("a b") == "a%20b"`},
		{`f("a b") returns "a+b", but the RFC says "a%20b".`, gave("'a+b'"), `f("a b") == "a%20b"`},
		{`f("ab") gives 'x-ab' where I'd expect 'x_ab'.`, gave("'x-ab'"), `f("ab") == 'x_ab'`},
		{`f("ab") gives 'x-ab' when it should obviously be 'y'.`, gave("'x-ab'"), `f("ab") == 'y'`},
		{`Calling f({"a": 1}) yields {'a': 2}. Shouldn't that be {'a': 1}?`, gave("{'a': 2}"), `f({"a": 1}) == {'a': 1}`},
		{"f(1)['a'] evaluates to -2 rather than 2.", gave("-2"), "f(1)['a'] == 2"},
		{"f(1).g(2)[0].h comes out as 2 and should be 4", gave("2"), "f(1).g(2)[0].h == 4"},
		{"f('1+2') gives me 1-2, whereas it ought to be 1.2+3.", version, `str(f('1+2')) == "1.2+3"`},
		{"f('1+2') returns V('1-2') instead of V(\"1.2\").", version, `repr(f('1+2')) == "V('1.2')"`},
		{"f(3000) shows 3.0 KiB, but should be 2.9 KiB.", gave("'3.0 KiB'"), `f(3000) == "2.9 KiB"`},
		{"`f('*a*')` renders `<p>*a* b</p>` instead of `<p><i>a</i> b</p>`", Outcome{Repr: `'<p>*a* b</p>\n'`, Text: "<p>*a* b</p>\n"}, `f('*a*').strip() == "<p><i>a</i> b</p>"`},
		{"f('<') puts <td><</td> in it. I expected <td>&lt;</td>.", gave("'<tr><td><</td></tr>'"), `("<td>&lt;</td>" in str(f('<'))) == True`},
		{"f(1) == f(2) is True, though they differ.", gave("True"), "(f(1) == f(2)) == False"},
		{"f(2) gives [0, 1], but should give [1].", Outcome{Repr: "[0, 1]", Text: "[0, 1]", Listed: true}, "list(f(2)) == [1]"},
		{"It mangles:\r\n\r\n>>> c = C(2)\r\n>>> c.add(1)\r\n>>> c.f(0)\r\n'aab'\r\n\r\nThat should be 'a'.", gave("'aab'"), "c = C(2); c.add(1); c.f(0) == 'a'"},
		{"```python\nfrom m import f\nprint(f(\n    1,\n))\n```\nActual:\n```\n2\n```\nExpected:\n```\n3\n```", gave("2"), "from m import f; f(\n    1,\n) == 3"},
		{"```\nf(1)  # 2, expected 3\ng(1)  # 5\n```", gave("2"), "f(1) == 3"},
		{"After `d = D(); d['a'] = 1`, `d.f()` gives 0 instead of 1.", gave("0"), "d = D(); d['a'] = 1; d.f() == 1"},
		{"f(1) gives 2 instead of 3, while g(1) is fine.", gave("2"), "f(1) == 3"},
		{"f(-1) returns 0, but it should raise ValueError.", gave("0"), "f(-1) raises ValueError"},
		{"f(1) raises KeyError instead of ValueError.", crash, "f(1) raises ValueError"},
		{"f(1) raises KeyError: 1. It should return 5.", crash, "f(1) == 5"},
		{"f(1) raises a KeyError instead of returning 'a'.", crash, "f(1) == 'a'"},
		{"f(1) blows up.", crash, "f(1) raises nothing"},
		{"f(1) should not raise KeyError.", crash, "f(1) raises nothing"},
		{">>> f(1)\nTraceback (most recent call last):\n  File \"m\", line 1\n    g(2)\nKeyError: 1", crash, "f(1) raises nothing"},
		{"Bits don't survive: f('101') doesn't give me '101' back.", gave("'001'"), "f('101') == '101'"},
		{"f(6) returns 2 (expected: 3)", gave("2"), "f(6) == 3"},
		{"f(6) returns 2, but it should return **3**.", gave("2"), "f(6) == 3"},
		{"f(6) is off.\n\n### Expected result\n\n3\n\n### Actual result\n\n2", gave("2"), "f(6) == 3"},
		{"f(6)\nExpected: [1, 2]\nReceived: [1]", gave("[1]"), "f(6) == [1, 2]"},
		{"f(6) gives None instead of an empty list.", gave("None"), "f(6) == []"},
		{"f('a b') gives 'x/a+b/y'. The space should come out as in 'x/a%20b/y'.", gave("'x/a+b/y'"), "f('a b') == 'x/a%20b/y'"},
		{"```\nx = f(1)\n```\nThat is 2 but should be 3.", gave("2"), "f(1) == 3"},
		{"f('x') gives 0. It should raise InvalidVersion.", gave("0"), "f('x') raises InvalidVersion"},
		{"f('') raises KeyError. It should return None without raising KeyError.", crash, "f('') == None"},
		{"f('') returns None. It used to raise ValueError, but it should return 0.", gave("None"), "f('') == 0"},

		// The wish is about something else.
		{"f(3) returns 9. With cube=True it should return 27.", gave("9"), ""},
		{"f([1, 2]) gives 1.5. An empty list should raise ValueError.", gave("1.5"), ""},
		{"f(4) returns True. Make it accept strings too.", gave("True"), ""},
		{"f(4) returns True, which is correct, but it is slow.", gave("True"), ""},
		{`f("bob") prints "Hi bob" instead of "Hi Bob".`, gave("None"), ""},
		{`f(-1) raises KeyError. The message should be "must be positive".`, crash, ""},
		{"f([1, 5]) has length 2, expected 3.", gave("[1, 5]"), ""},
		{"f(1) returns {'a': 1, 'b': 2}; b should be 3.", gave("{'a': 1, 'b': 2}"), ""},
		{"f(1) gives 2. It should return `math.inf`.", gave("2"), ""},
		{"f(1) gives 3.0. It should be approximately 3.14.", gave("3.0"), ""},
		{"f(1) gives 1000. It should be less than 1001.", gave("1000"), ""},

		// The call gives what is wanted, or the report does not say what that is.
		{"f(1) gives 2 instead of 3.", gave("3"), ""},
		{"f(1) should give 3 instead of 2.", gave("3"), ""},
		{`f(1) gives "a" instead of "b".`, gave("'b'"), ""},
		{"f(1) should be True.", gave("True"), ""},
		{"f(1) gives 2. It should be larger.", gave("2"), ""},
		{"f(1) gives 2. It should be larger than 4.", gave("2"), ""},
		{"f(1) gives 2. It should be 3 items.", gave("2"), ""},
		{"f(1) gives 2. It should not be 0.", gave("2"), ""},
		{"f('a-b') gives 'ab'. It should keep the '-'.", gave("'ab'"), ""},
		{"f(1) is True, but g(1) is False.", gave("True"), ""},
		{"f(1) raises KeyError, and the message is unclear.", crash, ""},
		{"f(1) should raise KeyError.", crash, ""},
		{"f(x) gives 2. It should be 3.", Outcome{}, ""},
		{"2 * f(1) gives 2. It should be 4.", gave("1"), ""},
	} {
		if got := strings.Join(symptoms(Quoted(c.report), "f(", c.got), " | "); got != c.want {
			t.Errorf("%s\n\tgave %s, not %s", c.report, got, c.want)
		}
	}
}

func TestSymptomsOfGuessedCalls(t *testing.T) {
	for _, c := range []struct {
		report, call string
		named        bool
		got          Outcome
		want         string
	}{
		{"It shows 13rd, where I would expect 13th.", "f(13)", false, gave("'13rd'"), `f(13) == "13th"`},
		{"In binary, 3000 bytes shows as 3.0 KiB, but should be 2.9 KiB.", "f(3000, binary=True)", false, gave("'3.0 KiB'"), `f(3000, binary=True) == "2.9 KiB"`},
		{`"a_b" becomes "Ab" rather than "AB".`, `f("a_b")`, true, gave("'Ab'"), `f("a_b") == "AB"`},
		{"Bumping 1.1.0 hands back 1.1.0 instead of 1.2.0.", `f("1.1.0")`, true, gave("'1.1.0'"), `f("1.1.0") == "1.2.0"`},

		{"Bumping 1.1.0 hands back 1.1.0 instead of 1.2.0.", `f("1.1.0")`, false, gave("'1.1.0'"), ""},
		{"The default timeout is 30 but should be 60.", "f(30)", true, gave("30"), ""},
		{"The size of 10 is 2 instead of 3.", "f(10)", false, gave("2"), ""},
		{"The size of 10 is 25 instead of 35.", "f(10)", true, gave("2"), ""},
		{"It raises KeyError for 10 instead of giving 3.", "f(10)", true, Outcome{Error: "KeyError"}, ""},
	} {
		trials := NewGuesser(c.report).Trials(Callee{Name: "f", Arity: 1, Flags: []string{"binary"}, Named: c.named})
		if got := strings.Join(symptoms(trials, c.call, c.got), " | "); got != c.want {
			t.Errorf("%s\n\tgave %s, not %s", c.report, got, c.want)
		}
	}
}

func TestAnyReportIsRead(t *testing.T) {
	words := rapid.SampledFrom(strings.Split("f(|1|)|`|```|\n|    |\t|>>> |... |'|\"|é| |should be |instead of |x = |@|Traceback (|.|#|print(|[|]| == ", "|"))
	text := rapid.Map(rapid.SliceOfN(words, 0, 24), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		report := text.Draw(t, "report")
		trials := Quoted(report)
		if g := NewGuesser(report); g != nil {
			trials = append(trials, g.Trials(Callee{Name: "C.m", Arity: 2})...)
		}
		for _, trial := range trials {
			if e, ok := trial.Symptom(gave(text.Draw(t, "result"))); ok && e.Value == "" {
				t.Fatalf("%+v has no result", e)
			}
		}
	})
}
