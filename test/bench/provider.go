//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	eventBytes = 250
	// idleConnections keeps every connection of the largest load.
	idleConnections = 8192
	announcement    = "listens on "
)

// play serves as the provider, or as a proxy for the address that role is.
func play(role string) error {
	var handler http.Handler = http.HandlerFunc(provide)
	if role != "provider" {
		upstream, err := url.Parse(role)
		if err != nil {
			return err
		}
		proxy := httputil.NewSingleHostReverseProxy(upstream)
		proxy.Transport = &http.Transport{MaxIdleConnsPerHost: idleConnections}
		handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// Or an answer that comes at once makes the server close the body that is being forwarded.
			_ = http.NewResponseController(w).EnableFullDuplex()
			proxy.ServeHTTP(w, r)
		})
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, announcement+"http://"+listener.Addr().String())
	return (&http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}).Serve(listener)
}

// script says what to stream. It travels as the model's name.
type script struct {
	chunks int
	gap    time.Duration
}

const scriptFormat = "bench-%d-%d"

func (s script) String() string { return fmt.Sprintf(scriptFormat, s.chunks, s.gap) }

func appendWord(dst []byte, i int) []byte {
	return append(strconv.AppendInt(append(dst, 'w'), int64(10000+i), 10), ' ')
}

// wire is a stream's framing. A delta is padded at its ~, and has its text at its @.
type wire struct{ start, delta, end string }

func wireAt(path string) wire {
	const usage = `"usage":{"input_tokens":9,"output_tokens":9}`
	data := func(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }
	switch {
	case strings.HasSuffix(path, "/responses"):
		return wire{
			data(`{"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","content":[]}}`),
			data(`{"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"@","obfuscation":"~"}`),
			data(`{"type":"response.completed","response":{"status":"completed","output":[],` + usage + `}}`),
		}
	case strings.HasSuffix(path, "/messages"):
		return wire{
			data(`{"type":"message_start","message":{"id":"msg_1",`+usage+`}}`, `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`),
			data(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"@"},"padding":"~"}`),
			data(`{"type":"content_block_stop","index":0}`, `{"type":"message_delta","delta":{"stop_reason":"end_turn"},`+usage+`}`, `{"type":"message_stop"}`),
		}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return wire{
			"", data(`{"candidates":[{"content":{"parts":[{"text":"@"}],"role":"model"},"index":0}],"modelVersion":"bench","responseId":"~"}`),
			data(`{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9,"candidatesTokenCount":9}}`),
		}
	default:
		return wire{
			"", data(`{"id":"~","object":"chat.completion.chunk","created":1790000000,"model":"bench","system_fingerprint":"fp_0123456789",` +
				`"choices":[{"index":0,"delta":{"content":"@"},"logprobs":null,"finish_reason":null}]}`),
			data(`{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":9}}`, "[DONE]"),
		}
	}
}

// provide flushes every event by itself, as providers do.
func provide(w http.ResponseWriter, r *http.Request) {
	head, _ := io.ReadAll(io.LimitReader(r.Body, 256))
	_, _ = io.Copy(io.Discard, r.Body)
	head = append(head, r.URL.Path...)
	var s script
	if _, err := fmt.Sscanf(string(head[max(bytes.Index(head, []byte("bench-")), 0):]), scriptFormat, &s.chunks, &s.gap); err != nil {
		http.NotFound(w, r)
		return
	}
	frames := wireAt(r.URL.Path)
	padding := strings.Repeat("x", eventBytes-len(frames.delta)-len(appendWord(nil, 0))+len("~@"))
	before, after, _ := strings.Cut(strings.Replace(frames.delta, "~", padding, 1), "@")

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Request-Id", "bench")
	event, start := []byte(frames.start), time.Now()
	for i := range s.chunks {
		event = append(appendWord(append(event, before...), i), after...)
		if _, err := w.Write(event); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		event = event[:0]
		time.Sleep(time.Until(start.Add(time.Duration(i+1) * s.gap)))
	}
	_, _ = io.WriteString(w, frames.end)
}
