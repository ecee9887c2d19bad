package role

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"nightjar/agent/edit"
	"nightjar/agent/example"
	"nightjar/agent/language"
	"nightjar/agent/testrun"
)

// Tests are the tests that judge one step.
type Tests struct {
	// Written has the new ones. Its Path is "" where the user's own tests are all.
	language.Written
	// User lists the ids, without parameters, of the user's failing tests.
	User []string
	// Source is the text in which examples were looked for.
	Source string
	// Examples counts the tests made from examples, and Generated those from the model.
	Examples, Generated int
	// Whole reports that they run only with the whole suite, whose ids name no file.
	Whole bool
}

// Paths lists the files to run.
func (t Tests) Paths() []string {
	var paths []string
	if t.Path != "" {
		paths = append(paths, t.Path)
	}
	for _, id := range t.User {
		if !t.Whole && !slices.Contains(paths, testrun.File(id)) {
			paths = append(paths, testrun.File(id))
		}
	}
	return paths
}

// isOwn reports whether a result is that of a new test.
func (t Tests) isOwn(id string) bool {
	return testrun.File(id) == t.Path && (t.Scope == "" || testrun.Under(id, testrun.ID(t.Path, t.Scope)))
}

// includes reports whether a result belongs to these tests.
func (t Tests) includes(id string) bool {
	return t.isOwn(id) || slices.ContainsFunc(t.User, func(user string) bool { return testrun.Under(id, user) })
}

// isStated reports whether the test with a dotted name was made from an example.
func (t Tests) isStated(name string) bool {
	return slices.Contains(t.Stated, Symbol{Name: name}.leaf())
}

// IsGenerated reports whether the model wrote a test.
func (t Tests) IsGenerated(id string) bool {
	return t.isOwn(id) && !t.isStated(testrun.Name(id)) || t.Whole && t.Generated > 0
}

// Origin says where the tests came from, as a phrase.
func (t Tests) Origin() string {
	var origins []string
	if len(t.User) > 0 {
		origins = append(origins, "your own tests")
	}
	if t.Examples > 0 {
		origins = append(origins, "the task's examples")
	}
	if t.Generated > 0 {
		origins = append(origins, "tests that the model wrote")
	}
	return strings.Join(origins, " and ")
}

// WriteTests returns a step's tests. The user's failing tests and the task's
// examples come first; the model adds its own only where there is no such test
// and fewer than enough examples. It returns a *Failure for an unusable answer.
func (t *Team) WriteTests(ctx context.Context, b Brief, enough int) (Tests, error) {
	sc, err := t.look(ctx, b.Step)
	if err != nil {
		return Tests{}, err
	} else if len(b.Step.Symbols) == 0 {
		return t.writeOpaqueTests(ctx, b, sc.repo)
	}
	tests := Tests{User: b.Step.UserTests, Source: sc.statedText(b)}
	file, err := t.newTests(ctx, b, sc)
	if err != nil {
		return tests, err
	}
	examples, err := file.AddExamples(ctx, tests.Source)
	if err != nil || len(tests.User) > 0 && examples == 0 {
		return tests, err
	}
	if len(tests.User) == 0 && examples < enough {
		err = t.generateTests(ctx, b, sc, file)
	}
	if err == nil {
		tests.Written, err = file.Write(ctx)
	}
	if invalid, ok := errors.AsType[language.InvalidError](err); ok {
		name := t.Language.Traits().Name
		return tests, refuse(TestWriter, "Write tests as valid "+name+".", "the tests are not valid %s: %s", name, syntaxError(invalid.Module))
	} else if err != nil {
		return tests, err
	}
	if err := t.Policy.allows(tests.Path); err != nil {
		return tests, &Failure{Reason: "its tests need a new file, and " + err.Error(), Hopeless: true}
	}
	if tests.Path == b.Step.File {
		created := t.created(sc.repo, tests.Path)
		delete(created, tests.Path)
		maps.Copy(tests.Files, created)
	}
	return t.ReviewTests(ctx, b, tests)
}

func (t *Team) newTests(ctx context.Context, b Brief, sc scene) (language.TestFile, error) {
	subjects, err := t.subjects(ctx, sc)
	if err != nil {
		return nil, err
	}
	return t.Language.NewTests(language.TestRequest{Repo: sc.repo, Module: sc.modules[b.Step.File], Framework: b.Framework, Subjects: subjects, Sole: b.Sole,
		Symptoms: b.Step.Symptoms})
}

// subjects describes the step's symbols to the language.
func (t *Team) subjects(ctx context.Context, sc scene) (subjects []language.Subject, err error) {
	for _, s := range sc.step.Symbols {
		subject := language.Subject{File: s.File, Name: s.Name, Class: s.Class, Signature: s.Signature}
		_, found, exists := sc.find(s)
		if subject.Definition = found; !exists && s.Signature != "" {
			if subject.Definition, err = t.outlineSignature(ctx, s.File, s.Signature); err != nil {
				return nil, err
			}
		}
		subjects = append(subjects, subject)
	}
	return subjects, nil
}

func (sc scene) underTest() []string {
	var names []string
	for _, s := range sc.step.Symbols {
		names = append(names, s.top(), s.leaf())
	}
	return names
}

// statedText returns the task, and the documentation where the task is to make the code do what that says.
func (sc scene) statedText(b Brief) string {
	var text strings.Builder
	if len(b.Step.Symptoms) == 0 {
		text.WriteString(cmp.Or(b.reported(), b.Task))
	}
	for _, s := range b.Step.Symbols {
		if m, statement, ok := sc.find(s); ok && (statement.Stub || b.Kind == Fix) {
			text.WriteString("\n\n" + opening(m, statement))
		}
	}
	if b.Sole && len(b.Step.Symbols) == 1 {
		return example.WithCalls(text.String(), b.Step.Symbols[0].Name)
	}
	return text.String()
}

// reported returns the example that the report of a bug amounts to, or "". The report's own text would pass the bug for one.
func (b Brief) reported() string {
	if b.Kind != Fix || !b.Sole {
		return ""
	}
	return example.Reported(b.Task, b.Step.tops())
}

var needsSetup = regexp.MustCompile(`(?i)\b(?:raises?|raising|throws?|files?|paths?|prints?|stdout|in[- ]place|mutates?)\b`)

func (t *Team) generateTests(ctx context.Context, b Brief, sc scene, file language.TestFile) error {
	q, s := b.question(), b.Step.Symbols[0]
	q.Excerpts = sc.interfaces()
	if q.Existing = b.Kind == TestsOnly; q.Existing {
		q.Excerpts = sc.sources()
	} else if s.New && !s.Requested {
		q.Names = "`" + s.Name + s.Params + "`"
	}
	prompt := file.Prompt(!needsSetup.MatchString(fileName.ReplaceAllString(b.Task, "")) && b.Attempt%3 != 2)
	q.Wanted = prompt.Wanted
	reply, err := t.ask(ctx, string(TestWriter), "tests", q, t.request(b, t.fence()+prompt.Opening, prompt.MaxTokens, append([]string{"\n```"}, prompt.Stops...)...))
	if err != nil {
		return err
	}
	return file.AddAnswer(ctx, t.codeOf(edit.Blocks(reply.Text)), reply.Truncated)
}
