package gateway

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

// pieceBytes is the most that a client must accept within one deadline.
const pieceBytes = 256 << 10

var errClientGone = errors.New("the client stopped reading")

// client is the response of one call. Events collect in a buffer until flush. Its lock
// is shared with the timer that sends keep-alives.
type client struct {
	w       http.ResponseWriter
	encoder dialect.Encoder
	options Options
	// leave cancels the call.
	leave context.CancelCauseFunc

	mu sync.Mutex
	// headers tell of the current attempt, and are sent with the first bytes.
	headers  []llm.Header
	buffer   []byte
	timer    *time.Timer
	lastSent time.Time
	begun    bool
	closed   bool
}

func newClient(w http.ResponseWriter, encoder dialect.Encoder, options Options, leave context.CancelCauseFunc) *client {
	return &client{w: w, encoder: encoder, options: options, leave: leave}
}

func (c *client) setHeaders(headers []llm.Header) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.headers = headers
}

func (c *client) addHeaders(headers []llm.Header) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.headers = append(c.headers, headers...)
}

func (c *client) write(encode func(e dialect.Encoder, dst []byte) []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.buffer = encode(c.encoder, c.buffer); len(c.buffer) >= pieceBytes {
		c.send(false)
	}
}

// flush never fails: a client that is gone cancels the call, which then ends as aborted.
func (c *client) flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.send(true)
	return nil
}

// keepAliveAfter begins the stream if nothing has by then, and from its beginning keeps it from falling silent.
func (c *client) keepAliveAfter(wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer = time.AfterFunc(wait, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.closed {
			return
		}
		if !c.begun || time.Since(c.lastSent) >= c.options.KeepAlive {
			c.buffer = c.encoder.KeepAlive(c.buffer)
			c.send(true)
		}
		c.timer.Reset(c.options.KeepAlive - time.Since(c.lastSent))
	})
}

// send is called with c.mu held.
func (c *client) send(flush bool) {
	if len(c.buffer) == 0 || c.closed {
		c.buffer = c.buffer[:0]
		return
	}
	if !c.begun {
		c.begin("text/event-stream")
		c.w.Header().Set("Cache-Control", "no-cache")
		c.w.Header().Set("X-Accel-Buffering", "no")
		c.timer.Reset(c.options.KeepAlive)
	}
	c.transmit(flush)
}

func (c *client) begin(contentType string) {
	c.begun = true
	c.w.Header().Set("Content-Type", contentType)
	for _, header := range c.headers {
		// A provider may repeat a name, and a failure repeats its attempt's request id.
		if value := headerValue(header.Value); !slices.Contains(c.w.Header().Values(header.Name), value) {
			c.w.Header().Add(header.Name, value)
		}
	}
}

func (c *client) transmit(flush bool) {
	controller := http.NewResponseController(c.w)
	var err error
	for piece := range slices.Chunk(c.buffer, pieceBytes) {
		c.lastSent = time.Now()
		_ = controller.SetWriteDeadline(c.lastSent.Add(c.options.ClientTimeout)) // Not every ResponseWriter has deadlines.
		if _, err = c.w.Write(piece); err != nil {
			break
		}
	}
	if err == nil && flush {
		err = controller.Flush()
	}
	if c.buffer = c.buffer[:0]; err != nil && !errors.Is(err, http.ErrNotSupported) {
		c.closed = true
		c.leave(errClientGone)
	}
}

func (c *client) writeWhole(outcome dialect.Outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.buffer = c.encoder.Whole(c.buffer, outcome)
	c.begin("application/json")
	c.w.Header().Set("Content-Length", strconv.Itoa(len(c.buffer)))
	c.transmit(false)
}

// fail answers with a status if it still can, and otherwise with the dialect's error event.
func (c *client) fail(d dialect.Dialect, problem dialect.Problem, stream bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.begun || len(c.buffer) > 0 || stream && c.encoder.FailsInStream(problem) {
		c.headers = append(c.headers, llm.Header{Name: headerCode, Value: string(problem.Code)})
		c.buffer = c.encoder.Fail(c.buffer, problem)
		c.send(false)
	} else {
		c.begin("application/json")
		refuse(c.w, d, problem)
	}
	c.closed = true
}

// end writes a stream's last event. No keep-alive may follow it.
func (c *client) end(outcome dialect.Outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.buffer = c.encoder.End(c.buffer, outcome)
	c.send(false) // The server flushes when the handler returns, together with the end of the body.
	c.closed = true
}

// close keeps the timer off a response whose handler has returned.
func (c *client) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed = true; c.timer != nil {
		c.timer.Stop()
	}
}
