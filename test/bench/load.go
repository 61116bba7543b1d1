//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// path is a client's dialect and the route that it asks.
type path struct{ dialect, route string }

// work is some streams at once, each making its calls one after the other.
type work struct {
	path
	streams, calls, chunks int
	gap                    time.Duration
	promptBytes            int
}

// sample is what one run of the work cost.
type sample struct {
	work
	wall, cpu, firstChunk time.Duration
	pss                   int64
}

// dialect is how to ask, where a delta's text starts, and what only a whole answer holds.
type dialect struct{ url, request, beforeText, end string }

func dialects() map[string]dialect {
	return map[string]dialect{
		"chat":      {"/v1/chat/completions", `{"model":%q,"stream":true,"messages":%s}`, `"content":"`, `"finish_reason":"stop"`},
		"responses": {"/v1/responses", `{"model":%q,"stream":true,"input":%s}`, `"delta":"`, `event: response.completed`},
		"messages":  {"/v1/messages", `{"model":%q,"stream":true,"max_tokens":4096,"messages":%s}`, `"text":"`, `event: message_stop`},
	}
}

// history is like an agent's: turns of 4 KB of source code, with the escapes that this brings.
func history(size int) []byte {
	type message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	const code = "func (s *Server) greet(name string) error {\n\t// The visitor’s name comes from the request.\n" +
		"\tif _, err := fmt.Fprintf(s.out, \"hello, %s\\n\", name); err != nil {\n\t\treturn err\n\t}\n\treturn nil\n}\n\n"
	turn := strings.Repeat(code, 4096/len(code))
	quoted, _ := json.Marshal(turn)
	var messages []message
	for range size / (len(quoted) + 30) / 2 {
		messages = append(messages, message{"user", turn}, message{"assistant", turn})
	}
	list, _ := json.Marshal(append(messages, message{"user", "Go on."}))
	return list
}

func (w work) run(ctx context.Context, target *server) (sample, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	d := dialects()[w.dialect]
	body := fmt.Appendf(nil, d.request, w.route+"/"+script{w.chunks, w.gap}.String(), history(w.promptBytes))
	firsts := make([][]time.Duration, w.streams)

	result, cpu, start := sample{work: w}, target.cpu(), time.Now()
	var streams sync.WaitGroup
	for i := range w.streams {
		streams.Go(func() {
			// Paced streams start over ten gaps, or they would all tick at the same moment.
			time.Sleep(10 * w.gap * time.Duration(i) / time.Duration(w.streams))
			for range w.calls {
				first, err := w.call(ctx, target, d, body)
				if firsts[i] = append(firsts[i], first); err != nil {
					fail(err)
					return
				}
			}
		})
	}
	if w.streams > 1 && w.gap > 0 {
		time.Sleep(w.gap * time.Duration(w.chunks) * 9 / 10)
		result.pss = target.pss()
	}
	streams.Wait()
	result.wall, result.firstChunk = time.Since(start), median(slices.Concat(firsts...))
	time.Sleep(300 * time.Millisecond) // The journal's last batch counts too.
	result.cpu = target.cpu() - cpu
	return result, context.Cause(ctx)
}

// call checks every byte of the answer's text, and returns the time to the first.
func (w work) call(ctx context.Context, target *server, d dialect, body []byte) (first time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.url+d.url, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	start := time.Now()
	response, err := target.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()

	var text, last []byte
	ended, lines := false, bufio.NewScanner(response.Body)
	for lines.Scan() {
		if _, rest, found := bytes.Cut(lines.Bytes(), []byte(d.beforeText)); found {
			delta, _, _ := bytes.Cut(rest, []byte(`"`))
			if text = append(text, delta...); first == 0 && len(text) > 0 {
				first = time.Since(start)
			}
		}
		ended = ended || bytes.Contains(lines.Bytes(), []byte(d.end))
		if len(lines.Bytes()) > 0 {
			last = append(last[:0], lines.Bytes()...)
		}
	}
	var want []byte
	for i := range w.chunks {
		want = appendWord(want, i)
	}
	if !ended || !bytes.Equal(text, want) {
		return 0, errors.Join(lines.Err(), fmt.Errorf("no whole answer from %s: %s, %d of %d bytes, marked as whole: %t, last line: %q",
			target.url, response.Status, len(text), len(want), ended, last))
	}
	return first, lines.Err()
}
