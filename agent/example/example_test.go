package example

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func spell(examples []Example) string {
	var parts []string
	for _, e := range examples {
		sign := " = "
		if e.Loose {
			sign = " ~ "
		}
		parts = append(parts, e.Call+sign+e.Value+e.Raises)
	}
	return strings.Join(parts, "; ")
}

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		`f(1) == 2 and f("a)") == "b, c".`:                   `f(1) = 2; f("a)") = "b, c"`,
		"`f([1, 2], key='x')` -> `{'a': (1, None)}`":         `f([1, 2], key='x') = {'a': (1, None)}`,
		">>> f(0.5)\n    -1.5\n>>> f()\n'x'":                 `f(0.5) = -1.5; f() = 'x'`,
		"f(true) ➞ false\nf('true') => 1  # why":             `f(true) = false; f('true') = 1`,
		"m.f(3) should return 6, but f(4) must be 8":         `f(3) = 6; f(4) = 8`,
		"f(3) returns 5 instead of 6":                        `f(3) = 6`,
		"f(3) should return 6 instead of 5":                  `f(3) = 6`,
		"f(3) gives 5, but it should be 6.":                  `f(3) = 6`,
		"f(3) returns 5, expected 6":                         `f(3) = 6`,
		"f(3) gives 5. I expected 6, since it doubles":       `f(3) = 6`,
		"1 + f(2) == 3":                                      ``,
		"f(1) == f(2) gives True":                            ``,
		"f(3) is 6, not 5":                                   `f(3) ~ 6`,
		"f(0) raises ZeroDivisionError":                      `f(0) ~ ZeroDivisionError`,
		"f(-1) should raise a ValueError":                    `f(-1) = ValueError`,
		"f([]int{1}) == []int{2}, f(&[1]) == Some(vec![2])":  `f([]int{1}) = []int{2}; f(&[1]) = Some(vec![2])`,
		"f({a: null}) === 1\nf(2); // 3\nf(0) must throw":    `f({a: null}) = 1; f(2) = 3; f(0) = `,
		"// >>> f(1)\n// 2":                                  `f(1) = 2`,
		"Input: xs = [1, 2], k = 1\nOutput: [2]":             `f([1, 2], 1) = [2]`,
		"For s = 'a' the result should be 'b'.":              `f('a') = 'b'`,
		"For 3 it returns 5":                                 `f(3) ~ 5`,
		"For an odd number the result should be 1":           ``,
		"f(2).area() == 4":                                   `f(2).area() = 4`,
		"f(n) == 2, f(1) returns 3 items, f(2) == 2 + x":     ``,
		"f(1) should not return 2, g(1) == 2, f(1) != 2":     ``,
		"f(1) == f(2), f(1) is None of these, f(1) == [a]":   ``,
		"f(1) == 1,000 or f(2) == 1.5.2 or f(3) returns 1/2": ``,
	} {
		if got := spell(Find(WithCalls(text, "f"), []string{"f"})); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestComposed(t *testing.T) {
	for text, want := range map[string]string{
		`m.f(date(2020, 1, 1), by=span(days=2)) gives "a". I expected "b".`: `f(date(2020, 1, 1), by=span(days=2)) = "b"`,
		`os.path.basename(f("a")) == "a" and len(f()) is 0`:                 `os.path.basename(f("a")) = "a"; len(f()) ~ 0`,
		`f("g(1)") == 1, f(g(x)) == 2, f(g(1) + 1) == 3`:                    ``,
		`"{:.2f}".format(f([1])) == "1.00", sum(f(3)) / len(f(3)) == 2.5`:   ``,
		`str(f(1)) == 2.5, f(date.today()) == 3, f(Decimal("1.5")) == 1.5`:  ``,
		"print(f(1)) should give 2\n>>> list(f(1))\n[1]":                    ``,
	} {
		if got := spell(Composed(text, []string{"f"})); got != want {
			t.Errorf("%s gave %s", text, got)
		}
	}
	got := spell(Vary(Composed(`len(f(span(days=2))) == 1`, []string{"f"}), 1))
	if want := `len(f(span(days=3))) = 1`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReported(t *testing.T) {
	for text, want := range map[string]string{
		"I expected the integer 3 from `V(str, g(int)).run('3')` but got '3'": `V(str, g(int)).run('3') = 3`,
		"It mangles:\n\n>>> m.f('ab')\n'aab'\n\nThat should be 'a'.":          `f('ab') = 'a'`,
		"f() is broken. V.parse('1') gives 2. It should be 1.":                `V.parse('1') = 1`,
		"f(1) gives 2 and f(2) gives 3. It should be 4.":                      ``,
		"f(1) gives 2. It should be 3 items.":                                 ``,
		"f(1) gives 2. It should be larger, and the default should be 4.":     ``,
		"f(1) gives 2. That should be 3 instead of 2.":                        `f(1) = 3`,
		"f(1) gives 2 (it should be 3).":                                      `f(1) = 3`,
		"f(x) gives 2. It should be 3.":                                       ``,
		"2 * f(1) gives 2. It should be 4.":                                   ``,
	} {
		names := []string{"f", "V"}
		stated := Reported(text, names)
		if got := spell(append(Find(stated, names), Composed(stated, names)...)); got != want {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestVaryKeepsTheShapeOfACall(t *testing.T) {
	got := spell(Vary(Find(`f(2, "ab") == 1, f([]int{1, -4}) == 2`, []string{"f"}), 40))
	for _, want := range []string{`f(3, "ab") = 1`, `f(2, "ba") = 1`, `f([]int{-4, 1}) = 2`, `f([]int{}) = 2`, `f([]int{1, -3}) = 2`} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
	if strings.Contains(got, `f(2, "ab")`) || strings.Contains(got, "f(0") {
		t.Errorf("%s repeats an example, or leaves its range", got)
	}
}

func TestFindsAnyLiteral(t *testing.T) {
	atom := rapid.SampledFrom([]string{"1", "-2.5", "None", `"a, b"`, `'it\'s ('`, `"]"`, "[]", `"é == 1"`})
	literal := rapid.Custom(func(t *rapid.T) string {
		value := atom.Draw(t, "atom")
		for range rapid.IntRange(0, 3).Draw(t, "depth") {
			shape := rapid.SampledFrom([]string{"[A, B]", "(A, B)", "{B: A}"}).Draw(t, "shape")
			value = strings.NewReplacer("A", value, "B", atom.Draw(t, "atom")).Replace(shape)
		}
		return value
	})
	rapid.Check(t, func(t *rapid.T) {
		call, value := "f("+literal.Draw(t, "argument")+")", literal.Draw(t, "value")
		if got := spell(Find("So "+call+" == "+value+". Thanks", []string{"f"})); got != call+" = "+value {
			t.Fatalf("got %s", got)
		}
	})
}

func TestDoctestKeepsOnlyLiteralOutputs(t *testing.T) {
	text := "Intro\r\n  >>> for x in y:\r\n  ...     f(x)\r\n  >>> g(1)  # doctest: +ELLIPSIS\r\n  [1,\r\n   2]\r\n  >>> g(2)\n  <Thing>\n\n" +
		"  >>> print(g(3))\n  3\n  >>> g(4)  # doctest: +SKIP\n  4\n  >>> g(5)\n  Traceback (most recent call last):\n  >>> g(6)\n  True\n  \"\"\"\n" +
		">>> g(7)  # doctest: +ELLIPSIS\n'a-...'\n>>> g(8)\nIndexError: empty\n>>> g(9)  # raises\n>>> g('#')  # a note\n3\n```\n"
	want := []Exchange{{"for x in y:\n    f(x)", ""}, {"g(1)", "[1, 2]"}, {"g(2)", ""}, {"print(g(3))", ""}, {"g(6)", "True"}, {"g(7)", ""}, {"g('#')", "3"}}
	if got := Doctest(text); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
