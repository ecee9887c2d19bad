//go:build llama

package llama

/*
#include <stdlib.h>
#include <llama.h>
*/
import "C"

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"nightjar/inference"
	"nightjar/inference/chat"
)

const defaultWindow = 4096

// Model is a loaded model with its KV cache. Concurrent calls take turns.
type Model struct {
	window   int
	lexicon  *lexicon
	template *chat.Template

	mu        sync.Mutex
	abort     abortFlag
	placement placement
	weights   *C.struct_llama_model // nil once closed
	decoder   *decoder
	cache     *cache
	drafter   drafter
}

var _ inference.Model = (*Model)(nil)

// Open loads the GGUF file at path, or the split model whose first shard that is.
func Open(ctx context.Context, path string, opts Options) (*Model, error) {
	startBackend()
	m := &Model{abort: newAbortFlag()}
	release := m.abort.follow(ctx)
	err := m.load(path, opts)
	release()
	if err = cmp.Or(ctx.Err(), err); err != nil {
		m.free()
		return nil, fmt.Errorf("load %s: %w", path, err)
	}
	return m, nil
}

// Window is the number of tokens that a prompt and its answer share.
func (m *Model) Window() int { return m.window }

// Close frees the model's memory, after waiting for any call in progress.
func (m *Model) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.weights != nil {
		m.free()
	}
	return nil
}

func (m *Model) free() {
	if m.decoder != nil {
		m.decoder.free()
	}
	C.llama_model_free(m.weights)
	m.placement.free()
	m.abort.free()
	m.weights, m.decoder, m.cache = nil, nil, nil
}

func (m *Model) load(path string, opts Options) error {
	if _, err := os.Stat(path); err != nil {
		return errors.Unwrap(err)
	}
	if opts.ContextSize < 0 || opts.GPULayers < 0 || opts.CPUExpertLayers < 0 || opts.Threads < 0 {
		return errors.New("the context size, layers and threads must not be negative")
	}
	err := m.loadWeights(path, opts)
	if err != nil {
		return err
	}

	m.lexicon = newLexicon(m.weights)
	source := cmp.Or(opts.Template, C.GoString(C.llama_model_chat_template(m.weights, nil)))
	if source == "" {
		return errors.New("the model has no chat template, as is usual for a base model: use its instruct or chat variant")
	}
	if m.template, err = chat.Parse(source, m.lexicon.spellings()); err != nil {
		return err
	}

	m.window = cmp.Or(opts.ContextSize, min(defaultWindow, int(C.llama_model_n_ctx_train(m.weights))))
	if m.decoder, err = newDecoder(m.weights, m.window, opts); err != nil {
		return err
	}
	m.abort.watchDecode(m.decoder.ctx)
	m.cache = &cache{decoder: m.decoder}
	if opts.StateDir != "" && !m.decoder.recurrent {
		m.cache.shelf = openShelf(opts.StateDir, path, opts)
	}
	m.drafter = drafter{off: opts.NoDrafts || m.decoder.recurrent, costs: newCosts(m.decoder.pacer == nil)}
	return nil
}

func (m *Model) loadWeights(path string, opts Options) error {
	params := C.llama_model_default_params()
	m.placement.apply(&params, opts)
	// Weights that are repacked for the CPU would be resident twice if mapped,
	// and mapped pages count as free memory though every token reads them.
	params.use_mmap = false
	m.abort.watchLoad(&params)

	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	engineErrors.take()
	if m.weights = C.llama_model_load_from_file(name, params); m.weights != nil {
		return nil
	}
	return loadError(engineErrors.take())
}
