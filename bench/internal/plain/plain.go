// Package plain is the baseline of one prompt and one greedy answer.
package plain

import (
	"context"
	"fmt"
	"strings"

	"nightjar/agent/edit"
	"nightjar/bench/internal/gpu"
	"nightjar/inference"
	"nightjar/inference/llama"
)

// Ask gives a model a task, with the faulty code if there is any. It returns the answer's first block that holds name.
func Ask(ctx context.Context, model, task, faulty, name string) (code string, reply inference.Reply, err error) {
	m, err := llama.Open(ctx, model, llama.Options{GPULayers: gpu.Layers()})
	if err != nil {
		return "", reply, err
	}
	defer m.Close()
	if faulty != "" {
		task += fmt.Sprintf("\n\n```\n%s```\n\nAnswer with the corrected code.", faulty)
	}
	reply, err = m.Generate(ctx, inference.Request{Messages: []inference.Message{{Role: inference.User, Content: task}}, MaxTokens: 1024})
	for _, block := range edit.Blocks(reply.Text) {
		if strings.Contains(block.Body, name) {
			return block.Body, reply, err
		}
	}
	return "", reply, err
}
