package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"nightjar/agent/event"
	"nightjar/cmd/nightjar/config"
	"nightjar/hwprobe"
	"nightjar/inference"
	"nightjar/inference/hub"
	"nightjar/inference/llama"
)

// leastContext holds a prompt with one long function, and its answer.
const leastContext = 2048

// runner is a loaded GGUF file: in this process, or in a server.
type runner interface {
	inference.Model
	Close() error
}

// slot holds the one local model that is loaded, since a plan counts on all the free memory.
type slot struct {
	// held has one place, which whoever uses the rest fills.
	held   chan struct{}
	owner  *localModel
	runner runner
}

func newSlot() *slot { return &slot{held: make(chan struct{}, 1)} }

func (s *slot) lock()   { s.held <- struct{}{} }
func (s *slot) unlock() { <-s.held }

// await locks the slot, unless ctx ends while another job has it.
func (s *slot) await(ctx context.Context) error {
	select {
	case s.held <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *slot) empty() {
	if s.runner != nil {
		_ = s.runner.Close() // there is nothing more to do about it
	}
	s.owner, s.runner = nil, nil
}

// localModel is a GGUF file, which is loaded when it is first needed.
type localModel struct {
	cfg  config.Config
	emit event.Sink
	slot *slot
	// window is read while another job has the slot.
	window atomic.Int64

	// The rest is guarded by slot once the model is in use.
	endpoint config.Endpoint
	file     hub.Local
	// noFile is why locate has failed, and noEngine why the built-in engine cannot load the file.
	noFile, noEngine error
}

// locate finds the file, and downloads it if it must.
func (m *localModel) locate(ctx context.Context) (hub.Local, error) {
	if m.file.Path == "" && m.noFile == nil {
		m.file, m.noFile = findModel(ctx, m.endpoint.Model, m.cfg, func(path string) error {
			_, err := m.fitFile(ctx, path)
			return err
		})
	}
	return m.file, m.noFile
}

// inProcess reports whether the built-in engine is to load the model.
func (m *localModel) inProcess() bool {
	return m.endpoint.Backend == config.InProcess && engineBuilt() && m.noEngine == nil
}

var engineBuilt = sync.OnceValue(func() bool {
	_, err := llama.Open(context.Background(), "", llama.Options{})
	return !errors.Is(err, llama.ErrNotBuilt)
})

// fit plans how the model fits this machine now.
func (m *localModel) fit(ctx context.Context) (hwprobe.Plan, error) {
	file, err := m.locate(ctx)
	if err != nil {
		return hwprobe.Plan{}, err
	}
	plan, err := m.fitFile(ctx, file.Path)
	if err == nil {
		m.window.Store(int64(plan.ContextSize))
	}
	return plan, err
}

func (m *localModel) fitFile(ctx context.Context, path string) (hwprobe.Plan, error) {
	model, err := hwprobe.Inspect(path)
	if err != nil {
		return hwprobe.Plan{}, err
	}
	hardware, err := hwprobe.Probe()
	if err != nil {
		return hwprobe.Plan{}, err
	}
	hardware.Threads = cmp.Or(m.cfg.LlamaCpp.Threads, hardware.Threads)
	return hwprobe.Fit(model, hardware, hwprobe.Limits{
		MaxRAM: m.cfg.Resource.MaxRAM.Bytes(), MaxVRAM: m.cfg.Resource.MaxVRAM.Bytes(),
		ContextSize: m.endpoint.ContextSize, GPUOffload: len(hardware.GPUs) > 0 && gpuOffload(ctx, m.inProcess())})
}

func (m *localModel) check(ctx context.Context) (string, error) {
	if _, err := m.fit(ctx); err != nil || m.inProcess() {
		return cmp.Or(m.file.Ollama, m.file.Path) + " fits", err
	}
	server, err := m.findServer(ctx)
	return fmt.Sprintf("%s fits, and will run in %s", cmp.Or(m.file.Ollama, m.file.Path), server.name), err
}

func (m *localModel) load(ctx context.Context) error {
	m.slot.lock()
	defer m.slot.unlock()
	return m.occupy(ctx)
}

// occupy plans afresh each time, since what is free has changed.
func (m *localModel) occupy(ctx context.Context) error {
	if m.slot.owner == m {
		return nil
	}
	m.slot.empty()
	start := time.Now()
	loaded, plan, where, err := m.start(ctx)
	if err != nil {
		return err
	}
	m.slot.owner, m.slot.runner = m, loaded
	m.window.Store(int64(loaded.Window()))
	m.emit(event.Notice(fmt.Sprintf("loaded %s%s in %.1fs: context %d, threads %d, GPU layers %s, at most %s of RAM",
		cmp.Or(m.file.Ollama, filepath.Base(m.file.Path)), where, time.Since(start).Seconds(),
		m.Window(), plan.Threads, plan.Placement(), humanize.IBytes(plan.RAM.Total()))))
	return nil
}

// start loads the model in this process if it can, and otherwise in a server.
func (m *localModel) start(ctx context.Context) (loaded runner, plan hwprobe.Plan, where string, err error) {
	if plan, err = m.fit(ctx); err != nil {
		return nil, plan, "", err
	}
	if !m.inProcess() {
		server, err := m.findServer(ctx)
		if err == nil {
			loaded, err = server.start(ctx, plan)
		}
		return loaded, plan, " into " + server.name, err
	}
	loaded, plan, err = openLocal(ctx, plan, m.emit)
	_, short := errors.AsType[*llama.MemoryError](err)
	// Some of Ollama's files load only in its own, patched llama.cpp.
	if errors.Is(err, llama.ErrUnknownArchitecture) || err != nil && m.file.Ollama != "" && !short && ctx.Err() == nil {
		m.noEngine = err
		m.emit(event.Notice("the built-in engine cannot load " + m.endpoint.Name() + ", so a server is needed"))
		return m.start(ctx)
	}
	return loaded, plan, "", err
}

func (m *localModel) Generate(ctx context.Context, req inference.Request) (inference.Reply, error) {
	if err := m.slot.await(ctx); err != nil {
		return inference.Reply{}, err
	}
	defer m.slot.unlock()
	if err := m.occupy(ctx); err != nil {
		return inference.Reply{}, err
	}
	reply, err := m.slot.runner.Generate(ctx, req)
	if fault, ok := errors.AsType[*inference.Fault](err); ok && (fault.Kind == inference.Broken || fault.Kind == inference.Absent) {
		m.slot.empty() // the next try starts a server that has died or hung again
	}
	return reply, err
}

func (m *localModel) Window() int { return cmp.Or(int(m.window.Load()), leastContext) }

// shrink halves the context of a loaded model, and reports whether there was enough to halve.
func (m *localModel) shrink() bool {
	m.slot.lock()
	defer m.slot.unlock()
	if m.slot.owner != m || m.Window()/2 < leastContext {
		return false
	}
	m.endpoint.ContextSize = m.Window() / 2
	m.window.Store(int64(m.endpoint.ContextSize))
	m.slot.empty()
	return true
}

func (m *localModel) unload() {
	m.slot.lock()
	defer m.slot.unlock()
	m.slot.empty()
}
