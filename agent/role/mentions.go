package role

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"nightjar/agent/example"
	"nightjar/agent/repomap"
)

// mention is a place where a task seems to name a definition.
type mention struct {
	name string
	// params is the bracketed parameter list that follows, if it is one.
	params string
	// noun is "function", "method" or "class" where the task calls it that.
	noun string
	// code reports that it is written as code, not as a word of English.
	code bool
	// declared reports that the task introduces it as something to write.
	declared bool
	// joined reports that only a comma or "and" parts it from the mention before.
	joined bool
	// before is the text that leads up to it, and after all that follows.
	before, after string
}

const identifier = `[\pL_][\pL\pN_]*`

var (
	fileName = regexp.MustCompile(`(?:[\pL\pN_.-]+/)*[\pL\pN_-]+\.(?:py|go|[cm]?[jt]s|[jt]sx|rs|java|kt|md|rst|txt|toml|json|ya?ml|cfg|ini)\b`)
	dotted   = regexp.MustCompile(identifier + `(?:\.` + identifier + `)*`)
	// quoted matches string literals, but not the apostrophes of English.
	quoted     = regexp.MustCompile(`"[^"\n]*"|\B'[^'\n]*'\B`)
	parameters = regexp.MustCompile(`^\(\s*(?:[*/]{0,2}(?:` + identifier + `)?\s*(?:[:=](?:[^,()\[\]]|\[.*?\]|\(\))+)?(?:,\s*)?)*\)$`)
	// typedParameters matches those with a type before or after each name.
	typedParameters = regexp.MustCompile(`^\([\w\s,.:*&<>\[\]?'|]*[\w\]>?][ :]+[\w*&\[.][\w\s,.:*&<>\[\]?'|]*\)$`)
	scoped          = regexp.MustCompile(`\b(\p{Lu}\w*)::(\w)`)
	// arrow matches the opening of a JavaScript function that is a constant.
	arrow = regexp.MustCompile(`\b(?:const|let)\s+(\w+)\s*=\s*(?:async\s*)?\(`)
	// modified matches what follows a keyword or a type that opens a signature.
	modified   = regexp.MustCompile(`^(?:<[^\x60]*?>|\[\])* +[\pL_]`)
	codeLike   = regexp.MustCompile(`_|\.|\p{Ll}\p{Lu}`)
	nounBefore = regexp.MustCompile("(?i)\\b(function|method|class|struct|def|func|fn)(?:s|es)?:?\\s+(?:(?:named|called)\\s+)?[`'\"]?$")
	nounAfter  = regexp.MustCompile("(?i)^[`'\"]?\\s+(function|method|class|struct)\\b")
	creating   = regexp.MustCompile("(?i)(?:\\b(?:add|write|implement|create|define|complete|provide|need|with|and|helper|new)|[,:]|(?:^|\n)\\s*(?:[-*]|\\d+[.)])?)" +
		"\\s*(?:(?:an?|the)\\s+)?[`'\"]?$")
	joiner = regexp.MustCompile("^[`\\s]*(?:,|,?\\s*and)[`\\s]*$")
)

// english lists the words that follow "function" or precede it in a sentence without being its name.
var english = strings.Fields(`a an the this that these which to for in of on with and or is it its so named called new python go rust java kotlin javascript typescript struct func fn exported
	helper utility simple small pure recursive static private public existing same each every one should must will can
	returning taking using def class function method async data base test returns takes`)

var builtinNames = strings.Fields(`abs all any bool dict enumerate filter float int isinstance len list map max min open print
	range repr reversed round set sorted str vec println sum super tuple type zip True False None`)

// namedFiles lists the paths in a task, in order.
func namedFiles(text string) []string {
	var files []string
	for _, name := range fileName.FindAllString(quoted.ReplaceAllStringFunc(text, keepPaths), -1) {
		if name = path.Clean(name); !slices.Contains(files, name) {
			files = append(files, name)
		}
	}
	return files
}

// keepPaths drops a quoted string unless it is the name of a source or a document.
func keepPaths(literal string) string {
	if ext := path.Ext(literal[:len(literal)-1]); repomap.FamilyOf(ext) != "" || ext == ".md" || ext == ".rst" {
		return literal
	}
	return ""
}

// mentions lists the words of a task, with what marks each as a name.
func mentions(text string) []mention {
	text = arrow.ReplaceAllString(scoped.ReplaceAllString(text, "$1.$2"), "function $1(")
	blank := func(s string) string { return strings.Repeat(" ", len(s)) }
	prose := fileName.ReplaceAllStringFunc(text, blank)
	for _, at := range quoted.FindAllStringIndex(prose, -1) {
		// A quoted word is data, unless the task calls it a function or a class.
		if !nounBefore.MatchString(tail(text[:at[0]])) && !nounAfter.MatchString(text[at[1]:]) {
			prose = prose[:at[0]] + blank(prose[at[0]:at[1]]) + prose[at[1]:]
		}
	}
	var found []mention
	lastEnd, skipTo := -1, 0
	for _, at := range dotted.FindAllStringIndex(prose, -1) {
		if at[0] < skipTo {
			continue
		}
		m := mention{name: prose[at[0]:at[1]], before: tail(text[:at[0]])}
		end, called := at[1], false
		if n := example.Bracketed(text[end:]); n > 0 && text[end] == '(' && text[end:end+n] != "(s)" || strings.HasPrefix(text[end:], "(s)") && !isWord(m) {
			if called = true; (parameters.MatchString(text[end:end+n]) || typedParameters.MatchString(text[end:end+n])) && !example.IsLiteral(text[end+1:end+n-1]) || n == 2 {
				m.params = text[end : end+n]
			}
			end += n
			skipTo = end
		}
		if noun := nounBefore.FindStringSubmatch(m.before); noun != nil {
			m.noun = nounOf(noun[1])
		} else if noun := nounAfter.FindStringSubmatch(text[end:]); noun != nil {
			m.noun = nounOf(noun[1])
		}
		ticked := strings.HasSuffix(m.before, "`")
		if ticked && !called && modified.MatchString(text[end:]) || m.name == "JavaScript" || m.name == "TypeScript" {
			continue
		}
		marked := called || ticked || codeLike.MatchString(m.name)
		if !marked && slices.Contains(english, strings.ToLower(m.name)) || len(m.name) < 2 && m.params == "" || m.name == "O" || m.name == "e.g" || m.name == "i.e" {
			continue
		}
		named := strings.HasSuffix(strings.TrimRight(m.before, " `'\""), "named") || strings.HasSuffix(strings.TrimRight(m.before, " `'\""), "called")
		// "Class names with a digit are wrong" opens with its subject.
		subject := strings.HasSuffix(m.name, "s") && len(strings.Fields(m.before)) <= 1
		m.code = marked || m.noun != "" && (named || m.noun == "class" && m.name != strings.ToLower(m.name) ||
			!subject && nounBefore.MatchString(m.before) && opensClause(text[end:]))
		m.declared = m.code && (m.noun != "" || m.params != "" && creating.MatchString(m.before) && !slices.Contains(builtinNames, m.name))
		m.after = text[end:]
		m.joined = lastEnd >= 0 && joiner.MatchString(text[lastEnd:at[0]])
		found, lastEnd = append(found, m), end
	}
	return found
}

func nounOf(word string) string {
	switch word = strings.ToLower(word); word {
	case "def", "func", "fn":
		return "function"
	case "struct":
		return "class"
	}
	return word
}

// isWord tells "item(s)" from a function with the parameter s.
func isWord(m mention) bool {
	return !codeLike.MatchString(m.name) && !nounBefore.MatchString(m.before) && !strings.HasSuffix(m.before, "`") &&
		!regexp.MustCompile(`(?i)\b(add|write|implement|create|define|fix)\s+$`).MatchString(m.before)
}

var clauseStart = regexp.MustCompile("^[`'\"]?(\\s+(that|which|to|in|with|so|taking|returning)\\b|[,:.]|\\s*$)")

func opensClause(rest string) bool { return clauseStart.MatchString(rest) }

// tail keeps enough of a text's end for the patterns that look back.
func tail(text string) string { return text[max(0, len(text)-48):] }
