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
	// valueBytes is what a JSON key or value counts for, beside its text. A tiny one costs
	// as much memory, in the host and the plugin, as that many bytes of a prompt.
	valueBytes = 64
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

// hold changes the call's share, and reports whether the load is still within its limit.
func (t *ticket) hold(bytes int) bool {
	t.bytes += int64(bytes)
	return t.load.bytes.Add(int64(bytes)) <= maxHeldBytes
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
	document, err := jsondoc.ParseWithin(body, func(values int) bool { return t.hold(values * valueBytes) })
	if errors.Is(err, jsondoc.ErrNoRoom) {
		return nil, full()
	}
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
	for body, room := buffer[:0], 0; ; {
		if len(body) == room {
			// Room counts before it is filled, or stalled clients could hold any amount of it.
			if room = nextRoom(room, int(r.ContentLength)); !t.hold(room - len(body)) {
				return nil, full()
			}
			body = slices.Grow(body, room-len(body))
		}
		_ = controller.SetReadDeadline(time.Now().Add(g.options.ClientTimeout)) // Not every ResponseWriter has deadlines.
		n, err := r.Body.Read(body[len(body):room])
		switch body = body[:len(body)+n]; {
		case len(body) > maxBodyBytes:
			return nil, tooLarge()
		case errors.Is(err, io.EOF):
			t.hold(len(body) - room)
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

// nextRoom is the size for a buffer that is full. One byte more than the body lets a read meet its end.
func nextRoom(room, announced int) int {
	switch {
	case announced < room: // The length is unknown.
		return min(max(2*room, 512), maxBodyBytes+1)
	case room == 0:
		return min(announced+1, trustedBytes)
	default:
		return announced + 1
	}
}

// discardBody follows a response that came before the end of the request. Many clients read
// nothing until they have sent all, and would see a broken pipe in place of the refusal.
func discardBody(w http.ResponseWriter, r *http.Request, clientTimeout time.Duration) {
	controller := http.NewResponseController(w)
	sent := controller.SetWriteDeadline(time.Now().Add(clientTimeout)) == nil && controller.Flush() == nil
	if controller.SetReadDeadline(time.Now().Add(min(linger, clientTimeout))) == nil && sent {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

func full() *dialect.Problem {
	return busy("the requests in flight are at the gateway's limit of %d MiB", maxHeldBytes>>20)
}

func tooLarge() *dialect.Problem {
	return refusal(http.StatusRequestEntityTooLarge, llm.CodeInvalidRequest, "the request is over the gateway's limit of %d MiB", maxBodyBytes>>20)
}
