//go:build chaos && linux

package limits_test

import (
	"encoding/base64"
	"flag"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

var (
	wires   = flag.String("wires", "", "send each shape to these `routes` in place of its own, such as chat,responses,messages,gemini")
	divisor = flag.Int("divide", 8, "make the shapes and the limit on calls this many times smaller; 1 also adds the largest crowds")
)

const (
	// These leave room for the rest of a request.
	mostValues = 2_000_000 - 100
	mostBytes  = 64*mib - kib

	greeting = `"messages":[{"role":"user","content":"hi"}]`
)

// shape is a request with as many of one thing as the limits allow. A # in the item becomes its number.
type shape struct {
	name, path, route string
	head, item, tail  string
	count             int
}

func (s shape) body(route string, divisor int) string {
	var body strings.Builder
	body.WriteString(`{"model":"` + route + `/m","max_tokens":9,` + s.head)
	if count := s.count / divisor; strings.Contains(s.item, "#") {
		for i := range count {
			body.WriteString(strings.ReplaceAll(s.item, "#", strconv.Itoa(i)))
		}
	} else {
		body.WriteString(strings.Repeat(s.item, count))
	}
	body.WriteString(s.tail + "}")
	return body.String()
}

func tinyMessages() shape {
	return shape{"tiny messages", chatPath, "messages", `"messages":[`, `{"role":"user","content":"a"},`, `{"role":"user","content":"a"}]`, mostValues / 5}
}

func emptyValues() shape {
	return shape{"empty values", chatPath, "chat", greeting + `,"metadata":[`, "0,", "0]", mostValues}
}

func plainText() shape {
	return shape{"plain text", chatPath, "chat", `"messages":[{"role":"user","content":"`, "a", `"}]`, mostBytes}
}

func shapes() []shape {
	const text, encrypted = `"messages":[{"role":"user","content":"`, `"input":[{"role":"user","content":"hi"},{"type":"reasoning","encrypted_content":"llmhost1.`
	const note = `{"for":"abc","replay":{"data":"a"}}`
	encode := base64.RawURLEncoding.EncodeToString
	return []shape{
		plainText(),
		{"all escapes", messagesPath, "gemini", text + "a", `\b`, `"}]`, mostBytes / 2},
		{"an image", chatPath, "messages", `"messages":[{"role":"user","content":[{"type":"image_url","image_url":"data:image/png;base64,`, "AAAA", `"}]}]`, mostBytes / 4},
		tinyMessages(),
		emptyValues(),
		{"tiny tools", responsesPath, "chat", `"input":"hi","tools":[`, `{"type":"custom","name":"t#"},`, `{"type":"custom","name":"t"}]`, mostValues / 5},
		{"calls with one id", messagesPath, "responses", `"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":[`, `{"type":"tool_use","id":"c","name":"f","input":{}},`, `{"type":"text","text":"a"}]}]`, mostValues / 9},
		{"results without calls", chatPath, "gemini", `"messages":[`, `{"role":"tool","tool_call_id":"#"},`, `{"role":"user","content":"a"}]`, mostValues / 5},
		{"unknown members", chatPath, "chat", "", `"k#":0,`, greeting, mostValues / 2},
		{"unknown parts", chatPath, "chat", `"messages":[{"role":"user","content":[`, `{"type":"x"},`, `{"type":"x"}]}]`, mostValues / 3},
		{"stop sequences", chatPath, "chat", greeting + `,"stop":[`, `"a",`, `"a"]`, mostValues},
		{"a deep schema", chatPath, "gemini", greeting + `,"tools":[{"function":{"name":"f","parameters":{"anyOf":[`, strings.Repeat(`{"items":`, 120) + "{}" + strings.Repeat("}", 120) + ",", `{}]}}}]`, mostValues / 241},
		{"values inside arguments", chatPath, "messages", `"messages":[{"role":"user","content":"hi"},{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"f","arguments":"{\"a\":[`, "0,", `0]}"}}]}]`, mostBytes / 2},
		{"tiny state", responsesPath, "responses", encrypted + encode([]byte("[  ")), encode([]byte(note + ",")), encode([]byte(note+"]")) + `"}]`, mostBytes / 48},
		{"damaged state", responsesPath, "responses", encrypted + encode([]byte("[  ")), encode([]byte("{},")), encode([]byte("{}]")) + `"}]`, mostBytes / 4},
	}
}

// A cost that is quadratic in any of these would outlast the client's timeout.
func TestTheWorstShapesAreAnswered(t *testing.T) {
	for _, s := range shapes() {
		routes := []string{s.route}
		if *wires != "" {
			routes = strings.Split(*wires, ",")
		}
		for _, route := range routes {
			t.Run(s.name+" to "+route, func(t *testing.T) {
				t.Parallel()
				body := s.body(route, *divisor)
				g := serve(t, gib, "")
				r := g.post(s.path, body)
				if route != s.route && strings.Contains(r.body, "UNSUPPORTED_OPTION") {
					t.Skip("this wire cannot carry it")
				}
				r.expect(t, http.StatusOK, answer)
				t.Logf("%d MiB became %d MiB", len(body)/mib, g.provider.received.Load()/mib)
			})
		}
	}
}
