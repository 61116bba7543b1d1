//go:build chaos && linux

package limits_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const answer = "All is well."

// script is a response on the chat wire: head, then piece so many times or without end, then tail.
type script struct {
	status             int
	head, piece, tail  string
	times, headerBytes int
}

func scripts() map[string]script {
	const (
		open = `data: {"choices":[{"delta":{"content":"`
		shut = `"}}]}` + "\n\n"
		end  = `data: {"choices":[{"delta":{"content":"` + answer + `"},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
		call = `data: {"choices":[{"delta":{"tool_calls":[{"index":0,`
	)
	text := strings.Repeat("x", kib)
	return map[string]script{
		"large-event":    {status: 200, head: open, piece: text, times: 32*kib - 1, tail: shut + end},
		"endless-event":  {status: 200, head: open, piece: text},
		"large-answer":   {status: 200, piece: open + text + shut, times: 64*kib - 1, tail: end},
		"endless-answer": {status: 200, piece: open + text + shut},
		"endless-blocks": {status: 200, piece: open + "x" + shut + `data: {"choices":[{"delta":{"reasoning_content":"x` + shut},
		"endless-call":   {status: 200, head: call + `"id":"c","function":{"name":"f"}}]}}]}` + "\n\n", piece: call + `"function":{"arguments":"` + text + `"}}]}}]}` + "\n\n"},
		"endless-state":  {status: 200, piece: `data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.encrypted","data":"` + text + `"}]}}]}` + "\n\n"},
		"endless-error":  {status: 400, head: "It broke. ", piece: "and more "},
		"large-header":   {status: 200, headerBytes: mib - kib, times: 1, tail: end},
		"huge-header":    {status: 200, headerBytes: 16 * mib, times: 1, tail: end},
		"endless-page":   {status: 200, piece: "<p>Not a stream</p>\n"},
	}
}

// routes has one for each wire and each script, and "held", which answers once it is released.
func routes(url string) string {
	config := "providers:\n"
	add := func(name string, wire llm.Wire) {
		config += fmt.Sprintf("  %s: {plugin: llm-pi-ai, api: %s, baseURL: %q}\n", name, wire, url+"/"+name)
	}
	add("chat", llm.WireChat)
	add("responses", llm.WireResponses)
	add("messages", llm.WireMessages)
	add("gemini", llm.WireGemini)
	add("held", llm.WireChat)
	for name := range scripts() {
		add(name, llm.WireChat)
	}
	return config
}

// provider counts a request's bytes and keeps none, so that it costs little beside the gateway.
type provider struct {
	mock              http.Handler
	scripts           map[string]script
	received, waiting atomic.Int64
	released          chan struct{}
	release           func()
}

func newProvider() *provider {
	p := &provider{scripts: scripts(), released: make(chan struct{})}
	p.mock = mock.New(func(mock.Request) mock.Reply { return mock.Reply{Text: answer} })
	p.release = sync.OnceFunc(func() { close(p.released) })
	return p
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	size, _ := io.Copy(io.Discard, r.Body)
	p.received.Store(size)
	route := strings.Split(r.URL.Path, "/")[1]
	if s, scripted := p.scripts[route]; scripted {
		s.write(w)
		return
	}
	if route == "held" {
		p.waiting.Add(1)
		<-p.released
	}
	r.Body = io.NopCloser(strings.NewReader(`{"model":"m","stream":true,"max_tokens":9,"input":"hi",` +
		`"messages":[{"role":"user","content":"hi"}],"contents":[{"role":"user","parts":[{"text":"hi"}]}]}`))
	p.mock.ServeHTTP(w, r)
}

func (s script) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Filler", strings.Repeat("a", s.headerBytes))
	w.WriteHeader(s.status)
	_, err := io.WriteString(w, s.head)
	for i := 0; err == nil && (s.times == 0 || i < s.times); i++ {
		_, err = io.WriteString(w, s.piece)
	}
	_, _ = io.WriteString(w, s.tail)
}
