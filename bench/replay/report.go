package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"nightjar/bench/internal/gpu"
	"nightjar/inference"
)

// report prints a Markdown table, and returns the ratios.
func report(calls []call, all []*contender) map[string]float64 {
	var kinds []string
	for _, c := range calls {
		kinds = append(kinds, c.kind)
	}
	kinds = append(slices.Compact(slices.Sorted(slices.Values(kinds))), whole)
	fmt.Printf("%s, %d threads, GPU %t, %d calls. Seconds, and tokens written, by kind of call:\n\n| Engine |", filepath.Base(*model), threads, gpu.Layers() > 0, len(calls))
	for _, kind := range kinds {
		fmt.Printf(" %s |", kind)
	}
	fmt.Printf(" Prompt tokens | Evaluated |\n|%s\n", slices.Repeat([]byte("---|"), len(kinds)+3))
	for _, c := range all {
		fmt.Printf("| %s |", c.name)
		for _, kind := range kinds {
			fmt.Printf(" %.2f (%d) |", c.seconds[kind], c.usage[kind].Written)
		}
		read := fmt.Sprint(c.usage[whole].Read)
		if _, peer := c.generator.(served); peer {
			read = "not told"
		}
		fmt.Printf(" %d | %s |\n", c.usage[whole].Prompt, read)
	}
	ours := all[0].seconds
	best := slices.MinFunc(all[2:], func(a, b *contender) int { return cmp.Compare(a.seconds[whole], b.seconds[whole]) })
	ratios := map[string]float64{"ratio": best.seconds[whole] / ours[whole]}
	if ours[rewriting] > 0 {
		ratios["rewrite_ratio"] = pace(all[0].usage[rewriting]) / pace(all[1].usage[rewriting])
	}
	return ratios
}

// pace is tokens written a second, once the prompt is read.
func pace(u inference.Usage) float64 { return float64(u.Written) / u.WriteTime.Seconds() }
