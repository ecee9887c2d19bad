package repomap

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Other is the family of the languages that have no adapter of their own.
const Other = "other"

// DefaultExport stands for the name of a JavaScript module's nameless export.
const DefaultExport = "defaultExport"

const codeName = `[\pL_$][\pL\pN_$]*`

// kind describes the sources of one family of languages.
type kind struct {
	family string
	// languages gives each extension's language.
	languages map[string]string
	// test matches the name of a file of tests; with anyInFolder, every source in a folder of tests is one too.
	test        func() *regexp.Regexp
	anyInFolder bool
	// A line that starts a definition has one of the hints. The groups of the
	// patterns are class, function and owner, or "nameless". member is for indented lines.
	hints       []string
	top, member func() *regexp.Regexp
}

var (
	pythonHeader = lazily(`^(?:async +)?(?:def +(?P<function>` + codeName + `)|class +(?P<class>` + codeName + `))`)
	rustFunction = `(?:pub(?:\(.*?\))? +)?(?:(?:const|async|unsafe|extern "\w+") +)*fn (?P<function>\w+)`
	jvmMember    = `(?:@\w+ +)*(?:(?:\w+ +)*fun +(?:<.*?> *)?(?:[\w<>?]+\.)?(?P<function>` + codeName + `)\(|(?:[\w.<>\[\],?]+ +)+(?P<function>` + codeName + `)\([^=]*$)`
	otherHeader  = lazily(`^(?:(?:public|private|protected|static|local|final|abstract|export|pub) +)*(?:(?:class|module|struct|defmodule) +(?P<class>\w+)|` +
		`(?:def|defp|function|func|fn|sub|proc) +(?:\w+[.:])?(?P<function>\w+)|(?:[\w:<>\[\]]+[ *&]+)*(?P<function>\w+) *\([^;=]*$)`)

	kinds = []kind{
		{family: "Python", languages: map[string]string{".py": "Python"}, test: lazily(`^test_|_test\.py$|^tests?\.py$`),
			hints: []string{"def ", "class "}, top: pythonHeader, member: pythonHeader},
		{family: "Go", languages: map[string]string{".go": "Go"}, test: lazily(`_test\.go$`), hints: []string{"func ", "type "},
			top: lazily(`^(?:func (?:\((?:\w+ )?\*?(?P<owner>\w+).*?\) )?(?P<function>` + codeName + `)|type (?P<class>` + codeName + `))`)},
		{family: "JavaScript", anyInFolder: true, test: lazily(`[._-](test|spec)\.\w+$|^test([.-].*)?\.\w+$`), hints: []string{"(", "class ", "=>"},
			languages: map[string]string{".js": "JavaScript", ".mjs": "JavaScript", ".cjs": "JavaScript", ".jsx": "JavaScript",
				".ts": "TypeScript", ".mts": "TypeScript", ".cts": "TypeScript", ".tsx": "TypeScript"},
			top: lazily(`^(?:export (?:default )?|module\.exports = )?(?:(?:abstract )?class (?P<class>` + codeName + `)|(?:async )?function[ *]+(?P<function>` + codeName + `))|` +
				`^(?:(?:export )?(?:const|let|var) |(?:module\.)?exports\.|(?P<owner>` + codeName + `)\.prototype\.)(?P<function>` + codeName + `)(?::[^=]+)? = (?:async )?(?:function\b|[(<].*(?:=>|[({,]\s*$)|\w+ =>)|` +
				`^(?P<nameless>export default|module\.exports =) (?:async )?(?:function\b|\(|\w+ =>)`),
			member: lazily(`^(?:(?:public|private|protected|static|override|async|get|set) +)*\*?(?P<function>#?` + codeName + `)(?: *(?:<.*>)?\(| = (?:async )?\(.*=>)`)},
		{family: "Rust", languages: map[string]string{".rs": "Rust"}, anyInFolder: true, test: lazily(`^tests?\.rs$|_tests?\.rs$`),
			hints: []string{"fn ", "struct ", "enum ", "trait ", "impl"}, member: lazily(`^` + rustFunction),
			top: lazily(`^(?:` + rustFunction + `|(?:pub(?:\(.*?\))? +)?(?:struct|enum|trait) (?P<class>\w+)|impl(?:<.*?>)? (?:.* for )?(?P<owner>\w+))`)},
		{family: "Java", languages: map[string]string{".java": "Java", ".kt": "Kotlin"}, anyInFolder: true, test: lazily(`(\wTests?|\p{Ll}IT)\.\w+$`),
			hints: []string{"(", "class ", "interface ", "enum ", "object "}, member: lazily(`^` + jvmMember),
			top: lazily(`^(?:(?:@?\w+ +)*(?:class|interface|enum|record|object) +(?P<class>` + codeName + `)|` + jvmMember + `)`)},
		{family: Other, anyInFolder: true, test: lazily(`^test[_.-]|[_.-](test|spec)s?\.\w+$|\p{Ll}(Tests?|Spec)\.\w+$|\.(bats|t)$`),
			hints: []string{"(", "def", "class ", "module ", "sub ", "function "}, top: otherHeader, member: otherHeader,
			languages: map[string]string{".bats": "shell", ".c": "C", ".cc": "C++", ".clj": "Clojure", ".cpp": "C++", ".cs": "C#", ".dart": "Dart",
				".erl": "Erlang", ".ex": "Elixir", ".exs": "Elixir", ".fs": "F#", ".groovy": "Groovy", ".h": "C", ".hpp": "C++", ".hs": "Haskell", ".jl": "Julia",
				".lua": "Lua", ".ml": "OCaml", ".nim": "Nim", ".php": "PHP", ".pl": "Perl", ".pm": "Perl", ".R": "R", ".rb": "Ruby", ".scala": "Scala",
				".sh": "shell", ".swift": "Swift", ".t": "Perl", ".tcl": "Tcl", ".zig": "Zig"}},
	}
)

// lazily compiles a pattern at its first use, which spares every command's start those of all languages.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func kindOf(file string) *kind {
	ext := path.Ext(file)
	for i := range kinds {
		if kinds[i].languages[ext] != "" {
			return &kinds[i]
		}
	}
	return nil
}

// FamilyOf returns the family of a file's language, or "" for a file that is not known as code.
func FamilyOf(file string) string {
	if k := kindOf(file); k != nil {
		return k.family
	}
	return ""
}

// LanguageOf names a file's language, or else its extension.
func LanguageOf(file string) string {
	if k := kindOf(file); k != nil {
		return k.languages[path.Ext(file)]
	}
	return strings.TrimPrefix(path.Ext(file), ".")
}

// IsData reports whether a file is a document, settings or data.
func IsData(file string) bool {
	return slices.Contains(strings.Fields(".cfg .conf .csv .html .ini .json .lock .md .mod .properties .rst .svg .toml .tsv .txt .xml .yaml .yml"), path.Ext(file)) || IsRunnerConfig(file)
}

// IsCode reports whether a file is worth indexing, as a source or a test.
func IsCode(file string) bool {
	k := kindOf(file)
	return k != nil && !IsRunnerConfig(file) && !strings.HasSuffix(file, ".min.js") && !strings.HasSuffix(file, ".d.ts") &&
		(k.family == "Python" || !inFolder(file, "node_modules", "vendor", "dist", "testdata"))
}

func inFolder(file string, names ...string) bool {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if slices.Contains(names, folder) {
			return true
		}
	}
	return false
}

var testFolders = []string{"test", "tests", "__tests__"}

// IsTest reports whether a path is a test, or something that tests rest on.
func IsTest(file string) bool {
	return isTestModule(file) || inFolder(file, testFolders...) || inFolder(file, "testdata", "__snapshots__", "__mocks__", "testFixtures", "androidTest")
}

func isTestModule(file string) bool {
	k := kindOf(file)
	return k != nil && (k.test().MatchString(path.Base(file)) && !strings.Contains(file, "src/main/") || k.anyInFolder && inFolder(file, testFolders...))
}

var (
	runnerConfig = strings.Fields(`makefile gnumakefile justfile cmakelists.txt meson.build rakefile gemfile composer.json phpunit.xml phpunit.xml.dist
		conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml setup.cfg setup.py tox.ini noxfile.py sitecustomize.py usercustomize.py
		go.mod go.sum go.work go.work.sum
		package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml
		cargo.toml cargo.lock build.rs rust-toolchain rust-toolchain.toml
		pom.xml mvnw gradlew build.gradle build.gradle.kts settings.gradle settings.gradle.kts gradle.properties junit-platform.properties testng.xml`)
	runnerConfigStart = []string{"jest.config.", "jest.setup.", "vitest.config.", "vitest.setup.", "vitest.workspace.", "vite.config.", "babel.config.", "setuptests.", "tsconfig."}
)

// IsRunnerConfig reports whether a file decides which tests run and how.
func IsRunnerConfig(file string) bool {
	base := strings.ToLower(path.Base(file))
	return slices.Contains(runnerConfig, base) || inFolder(file, "buildSrc", "build-logic") ||
		slices.ContainsFunc(runnerConfigStart, func(start string) bool { return strings.HasPrefix(base, start) })
}
