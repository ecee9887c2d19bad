package main

import (
	"fmt"
	"slices"
	"time"
)

// sheet holds the times taken on one input, by the name of their row.
type sheet struct {
	names     []string
	wall, cpu map[string][]time.Duration
}

// add records a time. cpu is zero where it is not known.
func (s *sheet) add(name string, wall, cpu time.Duration) {
	if s.wall == nil {
		s.wall, s.cpu = map[string][]time.Duration{}, map[string][]time.Duration{}
	}
	if s.wall[name] == nil {
		s.names = append(s.names, name)
	}
	s.wall[name] = append(s.wall[name], wall)
	if cpu > 0 {
		s.cpu[name] = append(s.cpu[name], cpu)
	}
}

func median(times []time.Duration) string {
	if len(times) == 0 {
		return ""
	}
	middle := slices.Sorted(slices.Values(times))[len(times)/2]
	if middle >= time.Second {
		return fmt.Sprintf("%.1f s", middle.Seconds())
	}
	return fmt.Sprintf("%d ms", middle.Round(time.Millisecond).Milliseconds())
}
