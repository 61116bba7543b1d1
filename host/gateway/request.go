package gateway

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	maxBodyBytes = 64 << 20
	// maxHeldBytes limits the bodies of all calls in flight, since each is kept for its retries.
	maxHeldBytes = 1 << 30
	// trustedBytes is how much is allocated on a client's word alone.
	trustedBytes   = 4 << 20
	maxPooledBytes = 16 << 20
	maxModelBytes  = 512
	// linger is how long a client may go on sending a body that has been refused.
	linger = 5 * time.Second
)

// load is what the calls in flight add up to.
type load struct{ calls, bytes atomic.Int64 }

// ticket is one call's share of the load.
type ticket struct {
	load  *load
	bytes int64
}

func (t *ticket) release() {
	t.load.calls.Add(-1)
	t.load.bytes.Add(-t.bytes)
}

// admit reads and parses a request. Release the ticket, whatever the outcome.
func (g *Handler) admit(w http.ResponseWriter, r *http.Request, d dialect.Dialect, t *ticket) (*dialect.Request, *dialect.Problem) {
	if g.load.calls.Add(1) > int64(g.options.MaxCalls) {
		return nil, busy("the gateway has its limit of %d calls in flight", g.options.MaxCalls)
	}
	buffer, _ := g.bodies.Get().(*[]byte)
	if buffer == nil {
		buffer = new([]byte)
	}
	defer g.bodies.Put(buffer)
	body, problem := g.readBody(w, r, t, *buffer)
	if problem != nil {
		return nil, problem
	}
	if cap(body) <= maxPooledBytes {
		*buffer = body
	}
	document, err := jsondoc.Parse(body)
	if err != nil {
		return nil, invalid(err)
	}
	defer document.Release()
	request := d.Parse(document, r.Header)
	if len(request.Model) > maxModelBytes {
		document.Get("model").Fail("is longer than %d bytes", maxModelBytes)
	}
	if err := document.Err(); err != nil {
		return nil, invalid(err)
	}
	request.Model = strings.Clone(request.Model) // It outlives the call, and would keep the whole body with it.
	return request, nil
}

func (g *Handler) readBody(w http.ResponseWriter, r *http.Request, t *ticket, buffer []byte) ([]byte, *dialect.Problem) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, refusal(http.StatusUnsupportedMediaType, llm.CodeInvalidRequest, "the gateway takes no compressed request")
	}
	if r.ContentLength > maxBodyBytes {
		return nil, tooLarge()
	}
	controller := http.NewResponseController(w)
	body := slices.Grow(buffer[:0], int(min(max(r.ContentLength+1, 512), trustedBytes)))
	for {
		if len(body) == cap(body) {
			body = slices.Grow(body, max(int(r.ContentLength)+1, 2*len(body))-len(body))
		}
		_ = controller.SetReadDeadline(time.Now().Add(g.options.ClientTimeout)) // Not every ResponseWriter has deadlines.
		n, err := r.Body.Read(body[len(body):cap(body)])
		body, t.bytes = body[:len(body)+n], t.bytes+int64(n)
		switch held := g.load.bytes.Add(int64(n)); {
		case len(body) > maxBodyBytes:
			return nil, tooLarge()
		case held > maxHeldBytes:
			return nil, busy("the requests in flight are at the gateway's limit of %d MiB", maxHeldBytes>>20)
		case errors.Is(err, io.EOF):
			_ = controller.SetReadDeadline(time.Time{})
			w.Header().Del("Connection") // With its body read, the connection can serve again.
			return body, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, refusal(http.StatusRequestTimeout, llm.CodeInvalidRequest, "the request's body stopped for %v", g.options.ClientTimeout)
		case err != nil:
			return nil, invalid(err)
		}
	}
}

// discardBody follows a response that came before the end of the request. Many clients read
// nothing until they have sent all, and would see a broken pipe in place of the refusal.
func discardBody(w http.ResponseWriter, r *http.Request, patience time.Duration) {
	controller, deadline := http.NewResponseController(w), time.Now().Add(patience)
	if controller.SetReadDeadline(deadline) == nil && controller.SetWriteDeadline(deadline) == nil && controller.Flush() == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

func tooLarge() *dialect.Problem {
	return refusal(http.StatusRequestEntityTooLarge, llm.CodeInvalidRequest, "the request is over the gateway's limit of %d MiB", maxBodyBytes>>20)
}
