package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"nightjar/agent/event"
	"nightjar/cmd/nightjar/config"
	"nightjar/hwprobe"
	"nightjar/inference"
	"nightjar/inference/failover"
)

// modelSource finds and opens the models of a run.
type modelSource interface {
	// choose fetches what must be downloaded, and fails if no model could work.
	// It returns what open takes in place of the flag.
	choose(ctx context.Context, dir string, cfg config.Config, flag string) (string, error)
	open(ctx context.Context, flag string, cfg config.Config, emit event.Sink) (engine, error)
	// examine checks each of the models, and reports on it.
	examine(ctx context.Context, cfg config.Config, flag string, report func(detail string, err error))
}

// engine is a model that can give memory back.
type engine interface {
	inference.Model
	// Spare is the RAM that the run may use beside the model.
	Spare() uint64
	// Free reports that every model is a file on this machine, so that more attempts cost only time.
	Free() bool
	// Shrink halves the context, and reports whether there was enough to halve.
	Shrink() bool
	// Unload frees the model until it is next needed.
	Unload()
}

// member is one model of a chain.
type member interface {
	inference.Model
	// check finds out, at little cost, whether the model could work, and describes it.
	check(ctx context.Context) (string, error)
	// load makes the model ready to answer.
	load(ctx context.Context) error
	unload()
}

// localModels are the models that this machine is set up to use, wherever they run.
type localModels struct{}

func (localModels) choose(ctx context.Context, _ string, cfg config.Config, flag string) (string, error) {
	e, err := newChainEngine(cfg, flag, func(event.Event) {})
	if err != nil {
		return "", err
	}
	// A fallback that cannot be had now is reported when its turn comes.
	for _, local := range e.locals {
		_, _ = local.locate(ctx)
	}
	return flag, e.Prepare(ctx, func(p *failover.Provider) error {
		_, err := p.Model.(member).check(ctx)
		return err
	})
}

func (localModels) open(ctx context.Context, flag string, cfg config.Config, emit event.Sink) (engine, error) {
	e, err := newChainEngine(cfg, flag, emit)
	if err != nil {
		return nil, err
	}
	if len(e.Order) > 1 {
		var names []string
		for _, p := range e.Order {
			names = append(names, p.Name)
		}
		emit(event.Notice("models, in order: " + strings.Join(names, ", ")))
	}
	hardware, err := hwprobe.Probe()
	if err != nil {
		return nil, err
	}
	// Any of the local models may be loaded later, so the tests must leave room for each.
	e.spare = within(hardware.AvailableRAM, cfg.Resource.MaxRAM)
	for _, local := range e.locals {
		if plan, err := local.fit(ctx); err == nil {
			e.spare = min(e.spare, plan.RAMBudget-plan.RAM.Total())
		}
	}
	return e, e.Prepare(ctx, func(p *failover.Provider) error { return p.Model.(member).load(ctx) })
}

func (localModels) examine(ctx context.Context, cfg config.Config, flag string, report func(string, error)) {
	e, err := newChainEngine(cfg, flag, func(event.Event) {})
	if err != nil {
		report("", err)
		return
	}
	for _, p := range e.all {
		detail, err := p.Model.(member).check(ctx)
		if remote, ok := p.Model.(*remoteModel); ok && err == nil {
			err = remote.checkOffered(ctx)
		}
		if err != nil && len(e.all) > 1 {
			err = fmt.Errorf("%s: %w", p.Name, err)
		}
		report(detail, err)
	}
}

// chainEngine is the engine of a run: every model that the user chose, in a failover chain.
type chainEngine struct {
	failover.Chain
	all    []*failover.Provider
	locals []*localModel
	spare  uint64
}

func newChainEngine(cfg config.Config, flag string, emit event.Sink) (*chainEngine, error) {
	chain, err := cfg.Chain(flag)
	if err != nil {
		return nil, usage(err)
	}
	e := &chainEngine{}
	e.Patience, e.Notify = cfg.LLM.MaxOutage, func(text string) { emit(event.Notice(text)) }
	providers, slot := map[config.Endpoint]*failover.Provider{}, newSlot()
	for _, endpoint := range chain.All() {
		var model member
		if endpoint.Local() {
			local := &localModel{endpoint: endpoint, cfg: cfg, emit: emit, slot: slot}
			model, e.locals = local, append(e.locals, local)
		} else {
			model = newRemoteModel(endpoint, cfg, emit)
		}
		providers[endpoint] = &failover.Provider{Name: endpoint.Name(), Model: model}
		e.all = append(e.all, providers[endpoint])
	}
	for _, endpoint := range chain.Order {
		if !slices.Contains(e.Order, providers[endpoint]) {
			e.Order = append(e.Order, providers[endpoint])
		}
	}
	e.Stronger, e.Roles = providers[chain.Stronger], map[string]*failover.Provider{}
	for role, endpoint := range chain.Roles {
		e.Roles[role] = providers[endpoint]
	}
	return e, nil
}

func (e *chainEngine) Spare() uint64 { return e.spare }

func (e *chainEngine) Free() bool { return len(e.locals) == len(e.all) }

func (e *chainEngine) Shrink() bool { return slices.ContainsFunc(e.locals, (*localModel).shrink) }

func (e *chainEngine) Unload() {
	for _, p := range e.all {
		p.Model.(member).unload()
	}
}

func within(free uint64, limit config.Gigabytes) uint64 {
	return min(free, cmp.Or(limit.Bytes(), free))
}
