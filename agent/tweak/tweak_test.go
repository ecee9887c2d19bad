package tweak_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"nightjar/agent/tweak"
)

func variants(source, comment string) (all []string) {
	for _, e := range tweak.All(source, 0, len(source), comment, []string{"a", "b"}) {
		all = append(all, e.Apply(source))
	}
	return all
}

func TestSlipsAreUndone(t *testing.T) {
	for _, c := range []struct{ comment, wrong, right string }{
		{"#", "    return a[-1]\n", "    return a[0]\n"},
		{"#", "    return a < b\n", "    return a <= b\n"},
		{"#", "    return a / b\n", "    return a // b\n"},
		{"#", "    return a % b\n", "    return b % a\n"},
		{"#", "    return a[2]\n", "    return a[1]\n"},
		{"#", "    return a + f(b)[0].x\n", "    return a\n"},
		{"#", "    if a > 0 and f(b, 1):\n        go()\n", "    if a > 0:\n        go()\n"},
		{"#", "    if a > 0 and f(b, 1):\n        go()\n", "    if f(b, 1):\n        go()\n"},
		{"#", "    return abs(a - b)\n", "    return a - b\n"},
		{"#", "    return a.lower()\n", "    return a\n"},
		{"#", "    for i, v in f(a):\n        g(i)\n", "    for i, v in f(a):\n        g(v)\n"},
		{"#", "    return range(len(a))\n", "    return range(len(a) - 1)\n"},
		{"#", "    if a:\r\n        return 0\r\n    return b\r\n", "    return b\r\n"},
		{"#", "    return a is None\n", "    return a is not None\n"},
		{"#", "    if a in b:\n        go()\n", "    if a not in b:\n        go()\n"},
		{"#", "    a.strip()\n    return a\n", "    a = a.strip()\n    return a\n"},
		{"#", "    return '-'.join(a)\n", "    return '.'.join(a)\n"},
		{"#", "    return f(r'[a-f]{7}x+', a)\n", "    return f(r'[a-f]{7}x*', a)\n"},
		{"#", "    return a.x + b.y + b.y\n", "    return a.x + b.x + b.y\n"},
		{"#", "    return self.x + self.y + a.z\n", "    return self.x + a.y + a.z\n"},
		{"#", "    self.n = a\n", "    self.n = int(a)\n"},
		{"#", "    return f'{a + 1:d} {b}'\n", "    return f'{a - 1:d} {b}'\n"},
		{"//", "\tif !ok || a {\n\t\tb++\n\t}\n", "\tif !ok {\n\t\tb++\n\t}\n"},
		{"//", "\tif a {\n\t\tb++\n\t}\n\treturn b\n", "\treturn b\n"},
	} {
		if !slices.Contains(variants(c.wrong, c.comment), c.right) {
			t.Errorf("%q never became %q", c.wrong, c.right)
		}
	}
}

func TestSentencesAndCommentsAreLeftAlone(t *testing.T) {
	for _, v := range variants("    return a + 'x is not < 1'  # b > 2\n", "#") {
		if strings.Contains(v, "x is") && !strings.Contains(v, "'x is not < 1'") || v != "" && !strings.Contains(v, "# b > 2") {
			t.Errorf("got %q", v)
		}
	}
}

func TestEveryEditChangesOnlyTheBody(t *testing.T) {
	pieces := strings.Split("a|b|1|(|)|[|]|{|}|\n| |+|and|not|.|len|,|=|'|é|#|f|is", "|")
	rapid.Check(t, func(t *rapid.T) {
		const head, tail = "def f(a, b):\n", "\ndef g(): 1\n"
		source := head + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "body"), "") + tail
		for _, e := range tweak.All(source, len(head), len(source)-len(tail)+1, "#", []string{"a", "b"}) {
			if got := e.Apply(source); got == source || !strings.HasPrefix(got, head) || !strings.HasSuffix(got, tail[1:]) {
				t.Fatalf("%+v gave %q", e, got)
			}
		}
	})
}

func TestSplices(t *testing.T) {
	const source = "    return tuple(heap.least(k, seq))  # note\n"
	var all []string
	for _, e := range tweak.Splices(source, 0, len(source)-1, "return heap.most(k, seq[1:])  # other", "#") {
		all = append(all, e.Apply(source))
	}
	for _, want := range []string{"heap.most(k, seq[1:])", "tuple(heap.most(k, seq))", "tuple(heap.least(k, seq[1:]))"} {
		if !slices.Contains(all, "    return "+want+"  # note\n") {
			t.Errorf("%q lack %s", all, want)
		}
	}
}

func TestSplicesStayInTheirLine(t *testing.T) {
	line := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Split("a|b|(|)| |+|'|#|é", "|")), 0, 12), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		source := "x\n" + line.Draw(t, "line") + "\ny"
		for _, e := range tweak.Splices(source, 2, len(source)-2, line.Draw(t, "version"), "#") {
			if got := e.Apply(source); !strings.HasPrefix(got, "x\n") || !strings.HasSuffix(got, "\ny") {
				t.Fatalf("%+v gave %q", e, got)
			}
		}
	})
}
