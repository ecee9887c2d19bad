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
		{"//", "\tif !ok || a {\n\t\tb++\n\t}\n", "\tif !ok {\n\t\tb++\n\t}\n"},
		{"//", "\tif a {\n\t\tb++\n\t}\n\treturn b\n", "\treturn b\n"},
	} {
		if !slices.Contains(variants(c.wrong, c.comment), c.right) {
			t.Errorf("%q never became %q", c.wrong, c.right)
		}
	}
}

func TestTextAndCommentsAreLeftAlone(t *testing.T) {
	for _, v := range variants("    return a + 'x < 1'  # b > 2\n", "#") {
		if strings.Contains(v, "x") && !strings.Contains(v, "'x < 1'") || v != "" && !strings.Contains(v, "# b > 2") {
			t.Errorf("got %q", v)
		}
	}
}

func TestEveryEditChangesOnlyTheBody(t *testing.T) {
	pieces := strings.Split("a|b|1|(|)|[|]|{|}|\n| |+|and|not|.|len|,|=|'|é|#", "|")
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
