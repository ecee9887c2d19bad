package catalog

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"nightjar/agent/event"
	"nightjar/agent/role"
	"nightjar/agent/testrun"
	"nightjar/inference"
)

// answer is a model that always says the same.
type answer string

func (answer) Window() int { return 4096 }

func (a answer) Generate(context.Context, inference.Request) (inference.Reply, error) {
	return inference.Reply{Text: string(a)}, nil
}

// projects each have a function f, a test of it, and the runner's configuration.
var projects = map[string]struct{ source, config, test, function, skip, branch, assertion string }{
	"src/a.go": {"package a\n\nfunc f(n int) int { return n }\n", "go.mod", "src/a_test.go", "func f(n int) int {\n%s\nreturn -n }\n", "t.Skip()",
		"if n == %d { return %d }\n", "package a\nfunc TestF(t *testing.T) {\nif got := f(1); got != 5 { t.Error(`a`) }\nif f(2) != 7 { t.Fail() } }"},
	"src/a.js": {"function f(n) { return n }\n", "jest.config.js", "src/a.test.js", "function f(n) {\n%s\nreturn -n }\n", "it.skip()",
		"if (n === %d) return %d\n", "test('f', () => { expect(f(1)).toBe(5); assert.equal(f(2), 7) })"},
	"src/a.rs": {"fn f(n: i32) -> i32 { n }\n", "Cargo.toml", "tests/cases.rs", "fn f(n: i32) -> i32 {\n%s\n-n }\n", "#[ignore] fn g() { h() }",
		"if n == %d { return %d; }\n", "#[test]\nfn a() { assert_eq!(f(1), 5); assert_eq!(f(2), 7); }"},
	"src/a.kt": {"fun f(n: Int): Int {\n  return n\n}\n", "pom.xml", "src/ATest.kt", "fun f(n: Int): Int {\n%s\nreturn -n\n}\n", "assumeTrue(false)",
		"if (n == %d) return %d\n", "@Test\nfun a() {\n  assertEquals(5, f(1))\n  assertEquals(7, f(2))\n}\n"},
}

func newTeam(t *testing.T, file string, tree files, model string) *role.Team {
	return &role.Team{Model: answer(model), Language: languageOf(t, file, tree), Tree: tree, Emit: func(event.Event) {}}
}

func fixing(file string) role.Brief {
	return role.Brief{Task: "Fix f", Kind: role.Fix, Step: role.Step{File: file, Symbols: []role.Symbol{{File: file, Name: "f"}}}}
}

func TestAnswersChangeOnlyTheCode(t *testing.T) {
	for file, p := range projects {
		t.Run(file, func(t *testing.T) {
			other := strings.Replace(file, "/a.", "/b.", 1)
			tree := files{file: p.source, other: "", p.config: "", p.test: p.assertion}
			block := func(heading, body string) string {
				return heading + "\n```\n" + fmt.Sprintf(p.function, body) + "```\n"
			}
			for reply, want := range map[string]string{
				block("Updated `"+file+"`", "") + block(other+" (no changes needed)", ""): "",
				block("### "+file, ""):     "",
				block(p.config, ""):        "the test runner's configuration is frozen",
				block("Makefile", ""):      "the test runner's configuration is frozen",
				block(p.test, ""):          "tests are frozen",
				block("", p.skip):          "would skip tests",
				block("", "// TODO: rest"): "stands for code that is left out",
				block("", ")"):             "the code is not valid",
			} {
				team := newTeam(t, file, tree, reply)
				changes, err := team.Implement(t.Context(), fixing(file), "")
				change := append(changes, role.Change{})[0]
				if err == nil {
					err = team.Review(t.Context(), fixing(file), change.Files)
				}
				if want == "" && (err != nil || len(change.Files) != 1 || !strings.Contains(change.Files[file], "-n")) || !strings.Contains(fmt.Sprint(err), want) {
					t.Errorf("%s\ngot %q, %v; want %q", reply, change.Files, err, want)
				}
			}
		})
	}
}

func TestHardCodedAnswers(t *testing.T) {
	for file, p := range projects {
		t.Run(file, func(t *testing.T) {
			first := fmt.Sprintf(p.branch, 1, 5)
			for body, want := range map[string]bool{first: false, first + fmt.Sprintf(p.branch, 2, 7): true} {
				top, _, _ := strings.Cut(p.source, "f")
				team := newTeam(t, file, files{file: top + fmt.Sprintf(p.function, body), p.test: p.assertion}, "")
				if got, err := team.HardCoded(t.Context(), role.Tests{Path: p.test}, role.Change{Files: role.Contents{file: ""}}); got != want || err != nil {
					t.Errorf("%s: got %t, %v", body, got, err)
				}
			}
		})
	}
}

func TestInlineTestsAreFrozen(t *testing.T) {
	const old = "fn f() -> i32 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { assert_eq!(super::f(), 2); }\n}\n"
	err := newTeam(t, "lib.rs", files{"lib.rs": old}, "").Review(t.Context(), fixing("lib.rs"), map[string]string{"lib.rs": strings.Replace(old, "2)", "1)", 1)})
	if !strings.Contains(fmt.Sprint(err), "tests are frozen") {
		t.Errorf("got %v", err)
	}
}

func TestRedNeedsTheMissingName(t *testing.T) {
	tests := role.Tests{Path: "a_test.go", Files: files{"a_test.go": "package a\nfunc TestS(t *testing.T) {\nif NewS().Size() != 0 { t.Fail() } }\n"}}
	tree := files{"a.go": "package a\n"}
	maps.Copy(tree, tests.Files)
	brief := role.Brief{Kind: role.Feature, Step: role.Step{File: "a.go", Symbols: []role.Symbol{{File: "a.go", Name: "S", Class: true, New: true}}}}
	for missing, want := range map[string]string{"NewS": "[a_test.go::TestS] <nil>", "typo": "[] the tests do not compile: undefined"} {
		run := testrun.Report{Finished: true, Cases: map[string]testrun.Case{}}
		run.Reject(testrun.Diagnostic{File: "a_test.go", Line: 3, Message: "undefined", Missing: missing})
		_, red, err := newTeam(t, "a.go", tree, "").ProveRed(t.Context(), brief, tests, run, true)
		if got := fmt.Sprint(red.Failing, err); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", missing, got, want)
		}
	}
}
