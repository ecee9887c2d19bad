package syntax

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"nightjar/sandbox"
)

// resident keeps the Python helper running, since starting it takes ten times as long as a parse.
// It lives as long as the context of the question that started it.
type resident struct {
	mu      sync.Mutex
	socket  io.Writer
	replies *json.Decoder
	ended   <-chan struct{}
}

// ask reports whether the helper answered.
func (r *resident) ask(ctx context.Context, server sandbox.Server, cmd sandbox.Command, request []byte, reply any) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.ended:
		r.socket = nil
	default:
	}
	if r.socket == nil {
		socket, err := server.Serve(ctx, cmd)
		if err != nil {
			return false
		}
		r.socket, r.replies, r.ended = socket, json.NewDecoder(socket), ctx.Done()
	}
	if _, err := r.socket.Write(append(request, '\n')); err != nil || r.replies.Decode(reply) != nil {
		r.socket = nil
	}
	return r.socket != nil
}
