// Command replay gives the model calls of prompts logs to nightjar's engine and
// to Ollama, in turns, and times them. docs/benchmarks.md has the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	gguf "github.com/gpustack/gguf-parser-go"

	"nightjar/bench/internal/gpu"
	"nightjar/bench/internal/ollama"
	"nightjar/inference"
	"nightjar/inference/chat"
	"nightjar/inference/llama"
)

var (
	model    = flag.String("model", "", "GGUF `file` (required)")
	program  = flag.String("ollama", "ollama", "Ollama's `program`")
	parallel = flag.Int("parallel", 16, "how many `samples` a tuned Ollama writes at once; each takes a KV cache")
	window   = flag.Int("window", 1280, "the `tokens` of each such cache")
	resume   = flag.Int("resume", 4000, "the `tokens` of the prompt to resume; 0 leaves that out")

	threads = runtime.GOMAXPROCS(0)
)

type generator interface {
	Generate(context.Context, inference.Request) (inference.Reply, error)
}

// contender is an engine, with its totals by kind of call.
type contender struct {
	name string
	generator
	seconds map[string]float64
	usage   map[string]inference.Usage
}

const whole = "all"

func main() {
	log.SetFlags(0)
	if flag.Parse(); *model == "" {
		log.Fatal("usage: replay -model FILE.gguf PROMPTS.log...")
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var calls []call
	for _, file := range flag.Args() {
		more, err := readCalls(file)
		if err != nil {
			return err
		}
		calls = append(calls, more...)
	}
	if len(calls) == 0 {
		return errors.New("no model calls: name a prompts log from a project's .agent_logs")
	}
	scratch, err := os.MkdirTemp("", "nightjar-replay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	summary, err := replay(ctx, calls, scratch)
	if err == nil && *resume > 0 {
		summary["resume_ratio"], err = timeResume(ctx, filepath.Join(scratch, "resume"))
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(summary)
}

func replay(ctx context.Context, calls []call, scratch string) (map[string]float64, error) {
	var all []*contender
	enter := func(name string, g generator) {
		all = append(all, &contender{name: name, generator: g, seconds: map[string]float64{}, usage: map[string]inference.Usage{}})
	}
	for _, name := range []string{"nightjar", "nightjar without drafts"} {
		m, err := llama.Open(ctx, *model, llama.Options{ContextSize: 8192, GPULayers: gpu.Layers(), StateDir: filepath.Join(scratch, name), NoDrafts: name != "nightjar"})
		if err != nil {
			return nil, err
		}
		defer m.Close()
		enter(name, m)
	}
	template, err := chatTemplate()
	if err != nil {
		return nil, err
	}
	// OLLAMA_MULTIUSER_CACHE shares a prompt between samples, but crashes the default engine.
	tuned := []string{fmt.Sprint("OLLAMA_FLASH_ATTENTION=", gpu.Layers() > 0), fmt.Sprint("OLLAMA_NUM_PARALLEL=", *parallel)}
	for _, peer := range []struct {
		name   string
		window int
		env    []string
	}{
		{"Ollama, defaults", 4096, nil},
		{"Ollama, parallel", *window, tuned},
		{"Ollama, parallel, new engine", *window, append([]string{"OLLAMA_NEW_ENGINE=1", "OLLAMA_MULTIUSER_CACHE=1"}, tuned...)},
	} {
		server, err := ollama.Start(ctx, *program, filepath.Join(scratch, "ollama"), *model, "", peer.env...)
		if err != nil {
			return nil, err
		}
		defer server.Close()
		enter(peer.name, served{server, template, peer.window})
	}
	warmUp := call{Messages: []inference.Message{{Role: inference.User, Content: "Hello"}}, MaxTokens: 2}
	for i, c := range append([]call{warmUp}, calls...) {
		log.Printf("call %d of %d", i, len(calls))
		for turn := range all {
			if err := all[(i+turn)%len(all)].take(ctx, c); err != nil {
				return nil, err
			}
		}
	}
	ratios := report(calls, all)
	ratios["unmatched_ratio"], err = timeUnmatched(ctx, all[0], all[1])
	return ratios, err
}

func chatTemplate() (*chat.Template, error) {
	file, err := gguf.ParseGGUFFile(*model, gguf.SkipLargeMetadata())
	if err != nil {
		return nil, err
	}
	source, ok := file.Header.MetadataKV.Get("tokenizer.chat_template")
	if !ok {
		return nil, errors.New("the model has no chat template")
	}
	return chat.Parse(source.ValueString(), chat.Vocabulary{})
}

func (c *contender) take(ctx context.Context, call call) error {
	start := time.Now()
	reply, err := c.Generate(ctx, call.Request)
	if call.kind != "" {
		for _, kind := range []string{call.kind, whole} {
			c.seconds[kind] += time.Since(start).Seconds()
			c.usage[kind] = c.usage[kind].Add(reply.Usage)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.name, err)
	}
	return nil
}
