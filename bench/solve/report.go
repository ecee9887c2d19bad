package main

import (
	"fmt"
	"io"
	"strings"
)

// report prints a Markdown table with a row for each agent.
func report(w io.Writer, results []result) {
	fmt.Fprint(w, "| Agent | Solved | Write | Fix | Called done | Wrongly | Seconds a task | Tokens read, written |\n|---|---|---|---|---|---|---|---|\n")
	var own, whole float64
	for name := range strings.SplitSeq(*names, ",") {
		var sum result
		count := map[string]int{}
		for _, r := range results {
			if r.Agent != name {
				continue
			}
			fix := strings.HasSuffix(r.Task, "fix")
			for what, is := range map[string]bool{"all": true, "write": r.Solved && !fix, "fix": r.Solved && fix, "done": r.Done, "wrong": r.Done && !r.Solved} {
				if is {
					count[what]++
				}
			}
			if r.Own > 0 {
				own, whole = own+r.Own, whole+r.Seconds
			}
			sum.Seconds, sum.Read, sum.Written = sum.Seconds+r.Seconds, sum.Read+r.Read, sum.Written+r.Written
		}
		n := max(count["all"], 1)
		tokens := fmt.Sprintf("%d, %d", sum.Read/n, sum.Written/n)
		if sum.Read == 0 {
			tokens = "not told"
		}
		fmt.Fprintf(w, "| %s | %d of %d | %d | %d | %d | %d | %.0f | %s |\n", name, count["write"]+count["fix"], count["all"],
			count["write"], count["fix"], count["done"], count["wrong"], sum.Seconds/float64(n), tokens)
	}
	if own > 0 {
		fmt.Fprintf(w, "\nnightjar's own overhead: %.1f%% of its time\n", 100*own/whole)
	}
}
