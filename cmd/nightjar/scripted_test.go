package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"time"

	"nightjar/agent/event"
	"nightjar/cmd/nightjar/config"
	"nightjar/inference"
)

// scriptedModels serves a file named *.script as a model, and any other name as the product does.
//
// A script holds answers, each after a line `=== PATTERN`. A prompt gets the
// first unused answer whose pattern it matches, or else the last that matches,
// with $1 standing for the pattern's group. Prompts are appended to SCRIPT.calls.
// Lines of +++ part several samples, and the sample `!until enough` is written until it is cancelled.
// An answer may instead be one of the actions in scripted.act.
// A first line `!after TEXT` holds it back until some prompt has had that text.
type scriptedModels struct{ localModels }

func (m scriptedModels) choose(ctx context.Context, dir string, cfg config.Config, flag string) (string, error) {
	if flag == "" && strings.HasSuffix(cfg.PreferredModel, ".script") {
		return cfg.PreferredModel, nil
	}
	return m.localModels.choose(ctx, dir, cfg, flag)
}

func (m scriptedModels) open(ctx context.Context, model string, cfg config.Config, emit event.Sink) (engine, error) {
	if strings.HasSuffix(model, ".script") {
		return &scripted{path: model, spare: max(cfg.Resource.MaxRAM.Bytes(), 600<<20)}, nil
	}
	return m.localModels.open(ctx, model, cfg, emit)
}

func (m scriptedModels) examine(ctx context.Context, cfg config.Config, flag string, report func(string, error)) {
	if strings.HasSuffix(cmp.Or(flag, cfg.PreferredModel), ".script") {
		report("scripted", nil)
		return
	}
	m.localModels.examine(ctx, cfg, flag, report)
}

type scripted struct {
	path  string
	spare uint64
	held  [][]byte
}

func (*scripted) Window() int     { return 4096 }
func (s *scripted) Spare() uint64 { return s.spare }
func (s *scripted) Free() bool    { return strings.HasSuffix(s.path, "free.script") }
func (*scripted) Shrink() bool    { return true }
func (*scripted) Unload()         {}

func (s *scripted) Generate(ctx context.Context, req inference.Request) (inference.Reply, error) {
	prompt := req.Messages[len(req.Messages)-1].Content
	if tokens := len(prompt) / 3; tokens+req.MaxTokens > s.Window() {
		return inference.Reply{}, &inference.OverflowError{Prompt: tokens, Answer: req.MaxTokens, Window: s.Window()}
	}
	script, err := os.ReadFile(s.path)
	if err != nil {
		return inference.Reply{}, err
	}
	chosen, answer := "", ""
	for i, entry := range strings.Split("\n"+string(script), "\n=== ")[1:] {
		pattern, text, _ := strings.Cut(entry, "\n")
		re := regexp.MustCompile(pattern)
		if at := re.FindStringSubmatchIndex(prompt); at != nil {
			chosen, answer = fmt.Sprintf("%s.used%d", s.path, i), string(re.ExpandString(nil, text, prompt, at))
			if _, err := os.Stat(chosen); err != nil {
				break
			}
		}
	}
	if chosen == "" {
		return inference.Reply{}, fmt.Errorf("the script has no answer to:\n%s", prompt)
	}
	calls, err := os.OpenFile(s.path+".calls", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return inference.Reply{}, err
	}
	defer calls.Close()
	if err := os.WriteFile(chosen, nil, 0o644); err != nil {
		return inference.Reply{}, err
	}
	fmt.Fprintf(calls, "CALL %s\n", strings.ReplaceAll(prompt, "\n", " "))
	if held, ok := strings.CutPrefix(answer, "!after "); ok {
		held, answer, _ = strings.Cut(held, "\n")
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			if asked, _ := os.ReadFile(calls.Name()); strings.Contains(string(asked), held) {
				break
			}
		}
	}
	samples := strings.Split(answer, "\n+++\n")
	for i := 0; req.Ended != nil && i < len(samples); i++ {
		if samples[i] == "!until enough" {
			for samples = samples[:i]; !req.Enough() && ctx.Err() == nil; {
				time.Sleep(10 * time.Millisecond)
			}
		} else {
			req.Ended(samples[i])
		}
	}
	return inference.Reply{Text: samples[0], Others: samples[1:]}, s.act(ctx, strings.TrimSpace(answer))
}

func (s *scripted) act(ctx context.Context, action string) error {
	switch action {
	case "!abort":
		_ = syscall.Kill(os.Getpid(), syscall.SIGABRT)
	case "!grow": // to a gibibyte at most
		for len(s.held) < 128 && ctx.Err() == nil {
			s.held = append(s.held, []byte(strings.Repeat("x", 8<<20)))
			time.Sleep(40 * time.Millisecond)
		}
	case "!hang":
	default:
		return nil
	}
	<-ctx.Done()
	return ctx.Err()
}
