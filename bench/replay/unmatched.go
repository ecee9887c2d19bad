package main

import (
	"context"

	"nightjar/inference"
)

// timeUnmatched returns the pace with drafts over that without, on invented prose, where no draft can be foreseen.
func timeUnmatched(ctx context.Context, engines ...generator) (float64, error) {
	const turns = 8
	var usage [2]inference.Usage
	for turn := range 2 * turns {
		i := (turn + turn/2) % 2
		reply, err := engines[i].Generate(ctx, inference.Request{
			Messages:  []inference.Message{{Role: inference.User, Content: "Invent a long, strange story."}},
			MaxTokens: 48, Temperature: 1.5, Seed: uint32(turn / 2),
		})
		if err != nil {
			return 0, err
		}
		usage[i] = usage[i].Add(reply.Usage)
	}
	return pace(usage[0]) / pace(usage[1]), nil
}
