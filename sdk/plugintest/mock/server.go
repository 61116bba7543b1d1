package mock

import (
	"context"
	"net"
	"net/http/httptest"
	"slices"
	"sync"
)

// maxRecorded bounds what a [Server] remembers.
const maxRecorded = 256

// Server is a [Provider] on a loopback port that records its requests.
type Server struct {
	// URL is the base address, such as http://127.0.0.1:40123.
	URL string

	server *httptest.Server
	stop   context.CancelFunc

	mu       sync.Mutex
	requests []Request
	count    int
	arrived  chan struct{} // closed and replaced at each request
}

// Start serves script until [Server.Close]. Like [httptest.NewServer], it panics
// if it cannot listen.
func Start(script Script) *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{stop: stop, arrived: make(chan struct{})}
	s.server = httptest.NewUnstartedServer(New(func(r Request) Reply {
		s.record(r)
		return script(r)
	}))
	s.server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.server.Start()
	s.URL = s.server.URL
	return s
}

// Close ends every request, stalled ones too, and waits for their handlers.
func (s *Server) Close() {
	s.server.CloseClientConnections()
	s.stop()
	s.server.Close()
}

// Requests returns the last 256 requests for an answer, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Wait returns once n requests for an answer have come, or with the error of ctx.
func (s *Server) Wait(ctx context.Context, n int) error {
	for {
		s.mu.Lock()
		count, arrived := s.count, s.arrived
		s.mu.Unlock()
		if count >= n {
			return nil
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Server) record(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.requests) == maxRecorded {
		s.requests = slices.Delete(s.requests, 0, 1)
	}
	s.requests = append(s.requests, r)
	s.count++
	close(s.arrived)
	s.arrived = make(chan struct{})
}
