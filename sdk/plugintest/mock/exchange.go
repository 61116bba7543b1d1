package mock

import (
	"cmp"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const keepAliveGap = 100 * time.Millisecond

// exchange plays one reply to one client.
type exchange struct {
	w     http.ResponseWriter
	wire  wire
	req   Request
	reply Reply
}

func (x *exchange) play() {
	if e := x.reply.apiError(); e.status != 0 && x.reply.Fault != ErrorIn200 {
		x.refuse(e)
		return
	}
	switch x.reply.Fault {
	case Empty:
		x.reply = Reply{Gap: x.reply.Gap}
	case HalfToolCall:
		x.reply.ToolCalls = halveLast(x.reply.ToolCalls)
	}
	if x.req.Stream {
		x.stream()
	} else {
		x.whole()
	}
	switch x.reply.Fault {
	case Reset:
		x.reset()
	case Stall:
		<-x.req.Closed
	}
}

func (x *exchange) refuse(e apiError) {
	if delay := x.reply.RetryAfter; delay > 0 {
		x.w.Header().Set("Retry-After", strconv.FormatInt(int64((delay+time.Second-1)/time.Second), 10))
		if delay%time.Second != 0 {
			x.w.Header().Set("Retry-After-Ms", strconv.FormatInt(delay.Milliseconds(), 10))
		}
	}
	x.w.WriteHeader(e.status)
	_, _ = io.WriteString(x.w, x.wire.errorBody(e)) // A client that has left needs no answer.
}

func (x *exchange) stream() {
	x.w.Header().Set("Content-Type", "text/event-stream")
	if x.reply.Fault == KeepAlives {
		x.repeat(x.wire.keepAlive)
		return
	}
	for event := range x.wire.content(x.req, x.reply) {
		if !x.send(event) || !x.pause(x.reply.Gap) {
			return
		}
	}
	switch x.reply.Fault {
	case None:
		x.send(x.wire.ending(x.req, x.reply))
	case BadJSON:
		x.send(x.wire.badEvent + x.wire.ending(x.req, x.reply))
	case ErrorIn200:
		x.send(x.wire.errorEvent(x.reply.apiError()))
	}
}

// whole answers without a stream. A fault that ends a stream early gives half the body.
func (x *exchange) whole() {
	switch body := x.wire.whole(x.req, x.reply); x.reply.Fault {
	case None:
		x.send(body)
	case KeepAlives:
		x.repeat("\n")
	case BadJSON:
		x.send("{oops" + body[1:])
	case ErrorIn200:
		x.send(x.wire.errorBody(x.reply.apiError()))
	default:
		x.send(firstHalf(body))
	}
}

func (x *exchange) repeat(text string) {
	for x.send(text) {
		if !x.pause(cmp.Or(x.reply.Gap, keepAliveGap)) {
			return
		}
	}
}

// send and pause report whether the client is still there.
func (x *exchange) send(text string) bool {
	_, err := io.WriteString(x.w, text)
	return err == nil && http.NewResponseController(x.w).Flush() == nil
}

func (x *exchange) pause(d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-x.req.Closed:
		return false
	}
}

func (x *exchange) reset() {
	conn, _, err := http.NewResponseController(x.w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // HTTP/2 has no connection to take. This resets its stream.
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // Makes the close a reset. Without it the stream is still broken.
	}
	_ = conn.Close()
}

func halveLast(calls []ToolCall) []ToolCall {
	if calls = slices.Clone(calls); len(calls) == 0 {
		calls = []ToolCall{{"call_1", "write_file", `{"path":"notes.txt","text":"hello"}`}}
	}
	last := &calls[len(calls)-1]
	last.Arguments = firstHalf(last.Arguments)
	return calls
}
