package role

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"nightjar/agent/example"
	"nightjar/agent/repomap"
	"nightjar/agent/syntax"
	"nightjar/agent/testrun"
)

// A task of more words than longTask that names no function may need several.
// A document of up to longestQuote bytes may stand for a task that only points at it.
const (
	longTask     = 80
	longestQuote = 6000
)

var (
	asksForTests   = regexp.MustCompile(`(?i)^(?:please\s+)?(?:(?:add|write|create)\s+(?:\w+\s+){0,2}?tests?(?:\s+cases?)?\s+(?:for|to|of|that|covering)\b|(?:increase|improve)\s+(?:\w+\s+){0,2}coverage\b)`)
	asksForDocs    = regexp.MustCompile(`(?i)^(?:please\s+)?(?:document\b|(?:add|write|update|improve|fix|create)\s+(?:(?:an?|the|missing|short)\s+)*(?:docstrings?|documentation|(?:doc|jsdoc|javadoc|kdoc) comments?|jsdoc|javadoc|kdoc)(?:\s+(?:to|for|of|in)\b|\W*$))`)
	asksToTidy     = regexp.MustCompile(`(?i)^(?:please\s+)?refactor\b|without changing (?:its |the |their )?behaviou?r`)
	reportsBug     = regexp.MustCompile(`(?i)\b(?:fix|bugs?|broken|wrong(?:ly)?|incorrect(?:ly)?|crash(?:es)?|fails?|failing|instead of|(?:I|we) expected|gives me|gave me|(?:I|we) wanted)\b`)
	asksForNew     = regexp.MustCompile(`(?i)\b(?:add|write|create|implement|define)\s+(?:\w+\s+){0,3}?(?:function|helper)\b`)
	asksToRun      = regexp.MustCompile(`(?i)\b(?:script|command[- ]line|cli|__main__|argv|argparse)\b`)
	namesModule    = regexp.MustCompile("(?i)\\bmodule\\s+(?:(?:named|called)\\s+`?|`)([\\w.]*\\w)|\\bthe\\s+`?([\\w.]+)`?\\s+module\\b")
	namesReadme    = regexp.MustCompile(`(?i)^(?:\S+\s+){1,6}?(readme|changelog)\b`)
	leadsWithProse = regexp.MustCompile(`(?i)^(?:\w+\s+){1,5}\W?(?:readme|changelog|\S+\.(?:md|rst))\b`)
	// citesProse matches a document that the task refers to rather than asks to change.
	citesProse = regexp.MustCompile(`(?i)^(?:please\s+)?(?:implement|build)\b|\b(?:(?:described|specified|documented|defined|explained|listed|shown|stated)\s+in|` +
		`according to|see|per|follows?|following|match(?:es)?)\s+(?:the\s+)?\W?(?:readme|\S+\.(?:md|rst))\b`)
	asksForProse = regexp.MustCompile(`(?i)^(?:please\s+)?(?:describe|mention|explain|note)\b`)
	// alsoProse matches a further clause that asks to change a document.
	alsoProse = regexp.MustCompile(`(?i)(?:\b(?:and|also|then)|[.;])\s+(?:(?:describe|mention|document|explain|note|update|add)(?:\s+\S+){0,5}?\s+|the\s+)?` +
		`\x60?(\S+\.(?:md|rst)|(?-i:README|CHANGELOG)|readme)\x60?(?:[.,:;]|$|\s+(?:to|too|accordingly|with|as well)\b)`)
)

// planner gathers what a task's text and the project say about the work.
type planner struct {
	*Team
	text string
	repo *repomap.Map
	// file is the source that the task names, and document any other file.
	file, document string
	// fresh are the definitions to create, targets the existing ones to change,
	// and others those that are only mentioned.
	fresh, targets, others []Symbol
	// verb is the lower-case word, such as "rename", that leads straight to the first target.
	verb string
	// ordered names the existing functions that a verb of their own asks to change.
	ordered []string
	// guessed reports that the task does not name its target.
	guessed bool
	// signatures are the lines in which the model named new functions.
	signatures []string
}

// Plan sorts a task and cuts it into steps. It returns a *Failure where it
// cannot tell what to work on.
func (t *Team) Plan(ctx context.Context, b Brief, suite testrun.Report) (Plan, error) {
	repo, err := t.ownMap(ctx)
	if err != nil {
		return Plan{}, err
	}
	p := &planner{Team: t, text: b.Task, repo: repo}
	p.readFiles()
	p.readNames()
	plan := Plan{Kind: p.kind()}
	if plan.Kind == Docs && p.document != "" {
		step := Step{File: p.document, Context: slices.Concat(p.targets, p.others)}
		for _, d := range repo.In(p.file) {
			step.Context = append(step.Context, symbolOf(d))
		}
		plan.Steps = []Step{step}
		return plan, t.Policy.check(p.document)
	}
	if t.Language.Traits().Opaque {
		return p.planOpaque(plan, suite)
	}
	if p.verb == "rename" && len(p.fresh) == 0 {
		return plan, &Failure{Hopeless: true, Reason: "the new name must be a plain one that is not in use; write: Rename OLD to NEW"}
	}
	if m := alsoProse.FindStringSubmatch(p.text); m != nil && !citesProse.MatchString(m[0]) {
		plan.Omitted = m[1]
	}
	var failing []userTest
	if plan.Kind.HasRed() {
		if plan.Quoted, err = p.quote(); err != nil {
			return plan, err
		}
		if failing, err = p.userTests(ctx, suite, plan.Kind); err != nil {
			return plan, err
		}
	}
	if len(p.targets) == 0 && (len(p.fresh) == 0 || plan.Kind == Refactor) {
		if err := p.guess(ctx, b, plan.Kind); err != nil {
			return plan, err
		}
	}
	p.place()
	plan.Steps = p.steps(plan.Kind, failing)
	for _, step := range plan.Steps {
		if err := t.Policy.check(step.File); err != nil && plan.Kind != TestsOnly {
			return plan, err
		}
	}
	if err := p.sign(ctx, b, plan.Steps); err != nil {
		return plan, err
	}
	return plan, p.relate(ctx, b, plan)
}

// quote reads the document that a task points at in place of naming any code, and returns what it adds to the task.
func (p *planner) quote() (string, error) {
	if len(p.fresh)+len(p.targets) > 0 || !IsProse(p.document) || !citesProse.MatchString(p.text) {
		return "", nil
	}
	text, err := p.Tree.Read(p.document)
	if err != nil {
		return "", err
	} else if text == "" || len(text) > longestQuote {
		return "", &Failure{Hopeless: true, Reason: fmt.Sprintf(
			"%s must be committed and hold at most %d bytes to stand for the task; or name the functions in the task", p.document, longestQuote)}
	}
	quoted := fmt.Sprintf("\n\n%s says:\n%s", p.document, strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, syntax.BOM), "\r\n", "\n")))
	p.text += quoted
	p.readFiles()
	p.readNames()
	return quoted, nil
}

func (p *planner) readFiles() {
	for _, name := range namedFiles(p.text) {
		if file := p.repo.Resolve(name); !p.isSource(file) {
			if repomap.FamilyOf(file) == "" || p.repo.Has(file) {
				p.document = cmp.Or(p.document, file)
			}
		} else if !repomap.IsTest(file) {
			p.file = cmp.Or(p.file, file)
		}
	}
	if m := namesModule.FindStringSubmatch(p.text); m != nil && p.file == "" {
		if file, exists := p.repo.FileOf(m[1] + m[2]); p.Language.Owns(file) && (exists || m[1] != "" && !slices.Contains(p.Language.Traits().Standard, m[1])) {
			p.file = file
		}
	}
	if m := namesReadme.FindStringSubmatch(p.text); m != nil && p.document == "" {
		if p.document = p.repo.Resolve(strings.ToUpper(m[1]) + ".rst"); !p.repo.Has(p.document) {
			p.document = p.repo.Resolve(strings.ToUpper(m[1]) + ".md")
		}
	}
}

// isSource reports whether a file is of the language, or would be once it is placed.
func (p *planner) isSource(file string) bool {
	return p.Language.Owns(file) || !p.repo.Has(file) && p.Language.Owns(p.Language.Place(p.repo, file, ""))
}

// work returns what the task is to create, or else to change.
func (p *planner) work() []Symbol {
	if len(p.fresh) > 0 {
		return p.fresh
	}
	return p.targets
}

func (p *planner) kind() Kind {
	var names []string
	for _, s := range slices.Concat(p.fresh, p.targets) {
		names = append(names, s.leaf())
	}
	behavioural := len(example.Find(p.text, names)) > 0
	switch {
	case asksForTests.MatchString(p.text) && len(p.fresh) == 0 && !reportsBug.MatchString(p.text):
		return TestsOnly
	case len(p.fresh) == 0 && !behavioural && (asksForDocs.MatchString(p.text) || p.aboutDocument()):
		return Docs
	case !behavioural && (asksToTidy.MatchString(p.text) || p.verb != "" && (len(p.fresh) == 0 || p.verb == "rename")):
		return Refactor
	case len(p.fresh) == 0 && p.reports():
		return Fix
	}
	return Feature
}

// aboutDocument reports whether the task is about a file that is not code,
// rather than about code that uses one.
func (p *planner) aboutDocument() bool {
	if p.document == "" || asksForNew.MatchString(p.text) {
		return false
	}
	if IsProse(p.document) {
		if citesProse.MatchString(p.text) {
			return false
		}
		return p.file == "" && len(p.targets) == 0 || leadsWithProse.MatchString(p.text) || asksForProse.MatchString(p.text)
	}
	return p.file == "" && len(p.targets) == 0
}

// IsProse reports whether a file is documentation.
func IsProse(file string) bool { return path.Ext(file) == ".md" || path.Ext(file) == ".rst" }

func (p *planner) askForNames(ctx context.Context, b Brief) error {
	lead, _, _ := strings.Cut(p.Language.Traits().Function, "{name}")
	signature := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(lead) + `.*?(` + identifier + `)(\(.*\)).*`)
	q := question{Task: p.text, Wanted: strings.TrimSpace(lead), Several: len(strings.Fields(p.text)) > longTask}
	req := p.request(b, p.fence()+lead, 40, "\n")
	if q.Several {
		req = p.request(b, p.fence()+lead, 200, "\n```")
	}
	reply, err := p.ask(ctx, "planner", "name", q, req)
	if err != nil {
		return err
	}
	for _, m := range signature.FindAllStringSubmatch(reply.Text, 5) {
		if s, exists := p.find(mention{name: m[1], noun: "function", code: true, declared: true}); exists {
			p.targets = append(p.targets, s)
		} else if !p.knows(m[1]) && !strings.HasPrefix(m[1], "test") {
			p.fresh, p.signatures = append(p.fresh, Symbol{Name: m[1], New: true, Params: m[2]}), append(p.signatures, m[0])
		}
	}
	if len(p.fresh)+len(p.targets) == 0 {
		return &Failure{Reason: "the model named no function to write; name one in the task"}
	}
	return nil
}
