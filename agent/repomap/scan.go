package repomap

import (
	"slices"
	"strings"
)

// keywords start lines that look like a definition to a pattern.
var keywords = strings.Fields("if else for foreach while switch catch return new throw await super this synchronized try do when")

// scan reads lines, not syntax: what it finds are candidates to parse.
func scan(file, source string) []Definition {
	k := kindOf(file)
	if k == nil {
		return nil
	}
	var (
		found               []Definition
		class, memberIndent string
		start, offset       int
	)
	for line := range strings.Lines(source) {
		offset += len(line)
		text := strings.TrimLeft(line, " \t")
		indent, pattern := line[:len(line)-len(text)], k.top
		if strings.HasPrefix(line, "}") && k.family != "Python" {
			class = ""
		} else if indent != "" {
			if pattern = k.member; pattern == nil || class == "" || memberIndent != "" && memberIndent != indent {
				continue
			}
		}
		if !slices.ContainsFunc(k.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
			continue
		}
		var d Definition
		owner := ""
		text, _, _ = strings.Cut(strings.TrimRight(text[:min(len(text), 400)], "\r\n"), "{ ")
		for i, part := range pattern().FindStringSubmatch(text) {
			switch group := pattern().SubexpNames()[i]; {
			case part == "" || group == "":
			case group == "owner":
				owner = part
			case group == "nameless":
				d.Name = DefaultExport
			default:
				d.Name, d.Class = part, group == "class"
			}
		}
		first, _, _ := strings.Cut(text, " ")
		switch {
		case d.Name == "" && owner != "": // a block of methods
			class, memberIndent = owner, ""
			continue
		case d.Name == "" || slices.Contains(keywords, first) || strings.HasPrefix(text, d.Name) && slices.Contains(keywords, d.Name) || k.family == "Java" && d.Name == class:
			continue
		case indent != "":
			d.Name, memberIndent = class+"."+d.Name, indent
		case d.Class:
			class, memberIndent = d.Name, ""
		case owner != "":
			d.Name, class = owner+"."+d.Name, ""
		default:
			class = ""
		}
		if len(found) > 0 {
			found[len(found)-1].text = source[start : offset-len(line)]
		}
		start = offset - len(line)
		d.File, d.text = file, source[start:]
		found = append(found, d)
	}
	return found
}
