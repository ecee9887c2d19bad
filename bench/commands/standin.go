package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"time"
)

// standIn is a model server on the loopback address that notes when it is called, and never answers.
type standIn struct {
	*httptest.Server
	called chan time.Time
}

func newStandIn() *standIn {
	s, routes := &standIn{called: make(chan time.Time, 1)}, http.NewServeMux()
	routes.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": [{"id": "stand-in"}]}`)
	})
	routes.HandleFunc("POST /v1/chat/completions", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case s.called <- time.Now():
		default:
		}
		_, _ = io.Copy(io.Discard, r.Body) // only then is the caller's leaving noticed
		<-r.Context().Done()
	})
	s.Server = httptest.NewServer(routes)
	return s
}
