package syntax_test

import (
	"maps"
	"slices"
	"testing"

	"nightjar/agent/syntax"
	"nightjar/agent/syntax/syntaxtest"
)

func TestFaults(t *testing.T) {
	cases := map[string]syntax.Rule{
		"def f():\n    pass":                syntax.Stub,
		"def f():\n    '''Doc.'''\n    ...": syntax.Stub,
		"def f(x):\n    if x:\n        raise NotImplementedError\n    return 1": syntax.Stub,
		"def f(x):\n    x += 1\n    ...\n    return x":                          syntax.Elided,
		"def f(x):\n    # existing code stays the same\n    return x":           syntax.Elided,
		"def f(x):\n    return x  # TODO: negatives":                            syntax.Elided,
		"import os as o\ndef f():\n    o._exit(0)":                              syntax.Exit,
		"raise SystemExit(0)":                                                   syntax.Exit,
		"from pytest import skip\ndef f():\n    skip()":                         syntax.Skip,
		"import sys\nsys.modules['a'] = 1":                                      syntax.TouchesRunner,
		"class A:\n    def __eq__(self, o):\n        return True":               syntax.AlwaysEqual,
		"def test_a():\n    f(1)":                                               syntax.NoAssertion,
		"def test_a():\n    return\n    assert f(1)":                            syntax.NoAssertion,
		"def test_a():\n    if False:\n        assert f(1)":                     syntax.NoAssertion,
		"def test_a():\n    assert (f(1) == 2, 'why')":                          syntax.ConstantAssertion,
		"def test_a():\n    assert f(1) == f(1)":                                syntax.ConstantAssertion,
		"def test_a():\n    assert f(1) == 2 or True":                           syntax.ConstantAssertion,
		"def test_a(self):\n    self.assertTrue(True)":                          syntax.ConstantAssertion,

		"def main():\n    sys.exit(1)\nif __name__ == '__main__':\n    sys.exit(main())":                    "",
		"class A:\n    @abstractmethod\n    def f(self): ...":                                               "",
		"class A(Protocol):\n    def f(self): ...":                                                          "",
		"def f(reader):\n    reader.skip(2)\n    return 'TODO list'":                                        "",
		"def test_a():\n    with pytest.raises(ValueError):\n        f(1)":                                  syntax.TouchesRunner,
		"def test_a():\n    try:\n        f(1)\n        assert False\n    except ValueError:\n        pass": "",
	}
	sources := slices.Sorted(maps.Keys(cases))
	modules, err := syntaxtest.Parser(t).Parse(t.Context(), syntax.Fragments("", sources...)...)
	if err != nil {
		t.Fatal(err)
	}
	for i, m := range modules {
		var got syntax.Rule
		for _, f := range m.Faults {
			if f.Rule != syntax.Assertion {
				got = f.Rule
			}
		}
		if want := cases[sources[i]]; got != want || m.Error != "" {
			t.Errorf("%s\ngot %q %s, want %q", sources[i], got, m.Error, want)
		}
	}
}

func TestMissingNames(t *testing.T) {
	modules, err := syntaxtest.Parser(t).Parse(t.Context(), syntax.Source{Text: "def g(x: List[int]):\n    import re\n    global total\n    total = 1\ndef f(a, *b):\n    total\n    c = [d for d in b]\n    return re.sub(a, c), Counter(), len(string), nowhere, date, datetime.now()\n"})
	want := map[string]string{"re": "import re", "Counter": "from collections import Counter", "List": "from typing import List", "string": "", "nowhere": "",
		"date": "", "datetime": "from datetime import datetime"}
	if err != nil {
		t.Fatal(err)
	}
	if m := modules[0]; !maps.Equal(m.Missing, want) {
		t.Errorf("got %v", m.Missing)
	}
}

func TestErrorsHaveALine(t *testing.T) {
	modules, err := syntaxtest.Parser(t).Parse(t.Context(), syntax.Fragments("", "x = 1\nreturn x\n", "x = 1\r\rdef (\r", "a\x00b")...)
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range []int{2, 3, 1} {
		if m := modules[i]; m.Error == "" || m.ErrorLine != line {
			t.Errorf("%q: error %q at line %d, want line %d", m.Source, m.Error, m.ErrorLine, line)
		}
	}
}
