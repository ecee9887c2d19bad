package agent

import (
	"slices"
	"testing"

	"nightjar/agent/task"
	"nightjar/store"
)

func TestWhichTasksBeginTogether(t *testing.T) {
	const a, b = "Add double(n) to a.py: double(-1) raises ValueError", "Add same(n) to b.py: same(None) raises ValueError"
	for name, c := range map[string]struct {
		tasks []store.Task
		want  []int
	}{
		"independent":           {[]store.Task{{Text: a}, {Text: b}, {Text: "The last page is missing"}}, []int{0, 1, 2}},
		"one file":              {[]store.Task{{Text: a}, {Text: "Add half(n) to src/a.py"}, {Text: b}}, []int{0, 2}},
		"one definition":        {[]store.Task{{Text: a}, {Text: "Write tests for double"}}, []int{0}},
		"a class's method":      {[]store.Task{{Text: "Add a class Cart"}, {Text: "Fix Cart.total"}}, []int{0}},
		"behind one that waits": {[]store.Task{{Text: a}, {Text: "Add quad(n), using double"}, {Text: "Document quad"}}, []int{0}},
		"after one that ended":  {[]store.Task{{Text: a, State: store.Failed}, {Text: b}, {Text: "Fix double()"}}, []int{1, 2}},
		"a sequel":              {[]store.Task{{Text: a}, {Text: "Then update README.md"}, {Text: b}}, []int{0}},
		"task.txt":              {[]store.Task{{Text: a}, {Text: b, Last: true}}, []int{0}},
		"after a crash":         {[]store.Task{{Text: a, Crashes: 1}, {Text: b}}, []int{0}},
		"a repair":              {[]store.Task{{Text: a}, {Text: b, Repair: &store.Repair{}}}, []int{1}},
	} {
		for i := range c.tasks {
			if c.tasks[i].ID = task.New(c.tasks[i].Text).ID; c.tasks[i].State == "" {
				c.tasks[i].State = store.Pending
			}
		}
		var (
			s   schedule
			got []int
		)
		for i := s.next(c.tasks, ""); i >= 0; i = s.next(c.tasks, "") {
			s.inHand, got = append(s.inHand, c.tasks[i]), append(got, i)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v began, want %v", name, got, c.want)
		}
	}
}
