package role

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"nightjar/agent/event"
	"nightjar/agent/language/python"
	"nightjar/agent/syntax/syntaxtest"
	"nightjar/agent/testrun"
	"nightjar/inference"
)

type files map[string]string

func (f files) Files() []string                  { return slices.Sorted(maps.Keys(f)) }
func (f files) Read(name string) (string, error) { return f[name], nil }

// answer is a model that always says the same.
type answer string

func (answer) Window() int { return 4096 }

func (a answer) Generate(context.Context, inference.Request) (inference.Reply, error) {
	return inference.Reply{Text: string(a)}, nil
}

func newTeam(t *testing.T, tree files, model answer) *Team {
	return &Team{Model: model, Language: python.New(tree, syntaxtest.Parser(t), []string{"queue", "re"}), Tree: tree, Emit: func(event.Event) {}}
}

func TestPlan(t *testing.T) {
	team := newTeam(t, files{
		"README.md":     "",
		"SPEC.md":       "# Sums\nIn calc.py, a function triple(n).\n",
		"app/text.py":   "def slugify(text):\n    return text\ndef wrap(text, width):\n    return text\ndef parse(line):\n    return line\n",
		"app/cart.py":   "class Cart:\n    def add(self, item):\n        self.items.append(item)\n    def total(self):\n        return sum(self.items) * discount\n",
		"app/paging.py": "def last_page(count, size):\n    return count // size\n",
	}, "def guessed(text):")
	for text, want := range map[string]string{
		"Add is_prime(n) to maths.py": "feature: +is_prime maths.py",
		"Write a Python function `has_close(numbers: List[float], t: float = 0.5) -> bool` in solution.py to solve this": "feature: +has_close solution.py",
		"Create a function called fizzbuzz that uses range(n) and str(x)":                                                "feature: +fizzbuzz app/fizzbuzz.py",
		"Implement gcd(a, b) and lcm(a, b) in maths.py in O(n)":                                                          "feature: +gcd maths.py | +lcm maths.py",
		"Add titles(s) which calls slugify() on the item(s)":                                                             "feature: +titles app/text.py",
		"Add a function that counts the words in a sentence":                                                             "feature: +guessed app/guessed.py",
		"Write a function to parse dates":                                                                                "feature: +guessed app/guessed.py",
		"Add word_count to text.py":                                                                                      "feature: +word_count app/text.py",
		"roman(4) == 'IV' and roman(9) == 'IX'":                                                                          "feature: +roman app/roman.py",
		"Create a Queue class with push(x), pop() and size()":                                                            "feature: +Queue[push pop size] app/my_queue.py",
		"Add a remove(item) method to the Cart class":                                                                    "feature: +Cart.remove app/cart.py",
		"Add a peek() method to Cart that returns the last item":                                                         "feature: +Cart.peek app/cart.py",
		"Create NOTES.md describing text.py":                                                                             "docs: NOTES.md",
		"Add Cart.clear()":                                                                                               "feature: +Cart.clear app/cart.py",
		"Add add(a, b) to calc.py":                                                                                       "feature: +add calc.py",
		"Write a function add(a, b)":                                                                                     "feature: +add app/add.py",
		"Make slugify strip accents":                                                                                     "feature: slugify app/text.py",
		"Add a `separator` parameter to slugify()":                                                                       "feature: slugify app/text.py",
		"Add support for negative widths to wrap":                                                                        "feature: wrap app/text.py",
		"Make `wrap` use `slugify` for headings":                                                                         "feature: wrap app/text.py",
		"Simplify fractions in Cart.total":                                                                               "feature: Cart.total app/cart.py",
		"Fix `slugify` and `wrap`: both drop tabs":                                                                       "fix: slugify app/text.py | wrap app/text.py",
		"Fix bugs in last_page.":                                                                                         "fix: last_page app/paging.py",
		"The cart's total is wrong when there is a discount":                                                             "fix: Cart.total app/cart.py",
		"wrap('a b', 1) returns 'a b' instead of 'a\\nb'":                                                                "fix: wrap app/text.py",
		"Fix the off-by-one in paging":                                                                                   "fix: last_page app/paging.py",
		"Add unit tests for `wrap`":                                                                                      "tests only: wrap app/text.py",
		"Write tests for text.py":                                                                                        "tests only: slugify app/text.py | wrap app/text.py | parse app/text.py",
		"Document the Cart class":                                                                                        "docs: Cart app/cart.py",
		"Describe slugify() in the README":                                                                               "docs: README.md",
		"Refactor wrap() to avoid recursion":                                                                             "refactor: wrap app/text.py",
		"Rename wrap to fold":                                                                                            "refactor: +fold -wrap app/text.py",
		"Remove parse()":                                                                                                 "refactor: -parse app/text.py",
		"Remove duplicates from the result of parse()":                                                                   "feature: parse app/text.py",
		"Make parse() read its defaults from settings.json":                                                              "feature: parse app/text.py",
		"Add tidy(s) and use it in wrap()":                                                                               "feature: +tidy app/text.py | wrap app/text.py",
		"Fix wrap(): it drops tabs. Also fix parse()":                                                                    "fix: wrap app/text.py | parse app/text.py",
		"Remove parse() calls from wrap()":                                                                               "feature: wrap app/text.py",
		"Remove parse() from wrap()":                                                                                     "feature: wrap app/text.py",
		"Remove parse() from text.py":                                                                                    "refactor: -parse app/text.py",
		"Rename wrap's parameter width to columns":                                                                       "refactor: wrap app/text.py",
		"Rename wrap to util.fold":                                                                                       "the new name must be a plain one that is not in use; write: Rename OLD to NEW",
		"Refactor paging.py: extract a helper function ceil_div(a, b)":                                                   "refactor: +ceil_div last_page app/paging.py",
		"Fix parse() so that it skips blank lines, as described in README.md":                                            "fix: parse app/text.py",
		"Implement the features in SPEC.md":                                                                              "feature: +triple calc.py",
		"The last page is missing when the count is odd":                                                                 "fix: last_page app/paging.py",
		"Class names with a digit are wrapped wrongly":                                                                   "fix: wrap app/text.py",
		"slugify('A') gives me A, whereas it ought to be a":                                                              "fix: slugify app/text.py",
		"Class Settings in settings.py":                                                                                  "feature: +Settings settings.py",
		"Wrapping text drops the last word":                                                                              "fix: wrap app/text.py",
		"A wrapped text loses its last word":                                                                             "fix: wrap app/text.py",
		"I wrap my text twice, and the last word is gone":                                                                "fix: wrap app/text.py",
		"Long words don't fit when I call wrap()":                                                                        "fix: wrap app/text.py",
		"`slugify('A').size` gives 2, but there is one letter":                                                           "fix: slugify app/text.py",
		"I want wrap() to keep tabs":                                                                                     "feature: wrap app/text.py",
		"A helper for counting vowels":                                                                                   "feature: +guessed app/guessed.py",
		"We need a way to count vowels":                                                                                  "feature: +guessed app/guessed.py",
		"Fix the typo in README.md":                                                                                      "docs: README.md",
		"Refactor the frobnicator":                                                                                       "no code in the project matches the task; name the function or the file",
		"Add f(x) to ../../x.py":                                                                                         "../../x.py may not be changed: it is protected",
	} {
		plan, err := team.Plan(t.Context(), Brief{Task: text}, testrun.Report{})
		var steps []string
		for _, step := range plan.Steps {
			var words []string
			for _, s := range step.Symbols {
				if s.New {
					s.Name = "+" + s.Name
				}
				if s.Members != nil {
					s.Name += fmt.Sprint(s.Members)
				}
				words = append(words, s.Name)
			}
			for _, name := range step.Remove {
				words = append(words, "-"+name)
			}
			steps = append(steps, strings.Join(append(words, step.File), " "))
		}
		got := fmt.Sprintf("%s: %s", plan.Kind, strings.Join(steps, " | "))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
