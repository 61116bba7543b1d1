//go:build chaos && linux

package limits_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

// endless repeats a byte.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestABodyAtTheLimitIsAnswered(t *testing.T) {
	t.Parallel()
	g := serve(t, gib, "")
	g.post(chatPath, question("chat", strings.Repeat("a", 64*mib-len(question("chat", ""))))).expect(t, http.StatusOK, answer)
	if got := g.provider.received.Load(); got < mostBytes {
		t.Errorf("the provider got only %d bytes", got)
	}
}

func TestABodyPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	g := serve(t, gib, "")
	g.announce(64*mib+1, "").expect(t, http.StatusRequestEntityTooLarge, "64 MiB")
	g.send(chatPath, endless(' '), http.Header{}).expect(t, http.StatusRequestEntityTooLarge, "64 MiB")
	g.send(chatPath, strings.NewReader("x"), http.Header{"Content-Encoding": {"gzip"}}).expect(t, http.StatusUnsupportedMediaType, "compressed")
}

// A byte that is not UTF-8 becomes three, and a custom tool gains a schema.
func TestARequestThatOutgrowsAPluginsMessageIsRefused(t *testing.T) {
	t.Parallel()
	g := serve(t, gib, "")
	text := `"input":"` + strings.Repeat("a\xff", 31*mib) + `","tools":[`
	request := shape{head: text, item: `{"type":"custom","name":"t#"},`, tail: `{"type":"custom","name":"t"}]`, count: 50_000}
	g.post(responsesPath, request.body("chat", 1)).expect(t, http.StatusBadRequest, "INVALID_REQUEST")
}

func TestJSONAtItsLimitsIsAnswered(t *testing.T) {
	t.Parallel()
	g := serve(t, gib, "")
	g.post(chatPath, emptyValues().body("chat", 1)).expect(t, http.StatusOK, answer)
	g.post(chatPath, nested(128)).expect(t, http.StatusOK, answer)
}

func TestJSONPastItsLimitsIsRefused(t *testing.T) {
	t.Parallel()
	g := serve(t, gib, "")
	g.post(chatPath, nested(129)).expect(t, http.StatusBadRequest, "128 levels")
	g.post(chatPath, nested(30_000_000)).expect(t, http.StatusBadRequest, "128 levels")
	many := emptyValues()
	many.count = 30_000_000
	g.post(chatPath, many.body("chat", 1)).expect(t, http.StatusBadRequest, "2000000 keys and values")
}

func nested(levels int) string {
	return `{"model":"chat/m",` + greeting + `,"metadata":` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + "}"
}

func TestNamesAndHeadersAreBounded(t *testing.T) {
	t.Parallel()
	g := serve(t, gib, "")
	model := func(size int) reply {
		return g.post(chatPath, `{"model":"chat/`+strings.Repeat("m", size-len("chat/"))+`",`+greeting+"}")
	}
	model(512).expect(t, http.StatusOK, answer)
	model(513).expect(t, http.StatusBadRequest, "512 bytes")

	namespace := func(size int) reply {
		return g.post(responsesPath, `{"model":"chat/m","input":"hi","tools":[{"type":"namespace","name":"`+strings.Repeat("n", size)+`","tools":[{"type":"function","name":"f"}]}]}`)
	}
	namespace(256).expect(t, http.StatusOK, answer)
	namespace(257).expect(t, http.StatusBadRequest, "256 bytes")

	header := func(size int) reply {
		return g.send(chatPath, strings.NewReader(question("chat", "hi")), http.Header{"X-Filler": {strings.Repeat("a", size)}})
	}
	header(63*kib).expect(t, http.StatusOK, answer)
	header(128*kib).expect(t, http.StatusRequestHeaderFieldsTooLarge, "Too Large")
}

// announce sends only the start of a body, and waits for the response until the test ends.
func (g *gateway) announce(size int, start string) reply {
	connection, err := net.Dial("tcp", strings.TrimPrefix(g.url, "http://"))
	if err != nil {
		return reply{body: err.Error()}
	}
	defer connection.Close()
	defer context.AfterFunc(g.t.Context(), func() { _ = connection.Close() })()
	fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", chatPath, size)
	_, _ = io.WriteString(connection, start) // A refusal may come first.
	return read(http.ReadResponse(bufio.NewReader(connection), nil))
}

func (r reply) expectBusy(t *testing.T, text string) {
	t.Helper()
	if r.expect(t, http.StatusServiceUnavailable, text); r.header.Get("Retry-After") == "" {
		t.Error("the refusal has no Retry-After")
	}
}

// crowd sends n requests at once. The provider holds its answers until each has reached it or been refused.
func (g *gateway) crowd(n int, body, limit string) (answered int) {
	replies := make(chan reply, n)
	for range n {
		go func() { replies <- g.post(chatPath, body) }()
	}
	for int(g.provider.waiting.Load())+len(replies) < n {
		time.Sleep(10 * time.Millisecond)
	}
	g.provider.release()
	for range n {
		if r := <-replies; r.status == http.StatusOK {
			r.expect(g.t, http.StatusOK, answer)
			answered++
		} else {
			r.expectBusy(g.t, limit)
		}
	}
	g.t.Logf("%d of %d were answered", answered, n)
	return answered
}

func TestCallsPastTheLimitAreRefused(t *testing.T) {
	t.Parallel()
	limit := 8192 / *divisor
	g := serve(t, 2*gib, fmt.Sprintf("gateway: {maxCalls: %d}", limit))
	if answered := g.crowd(limit+limit/8, question("held", "hi"), fmt.Sprint(limit, " calls")); answered != limit {
		t.Errorf("%d were answered, want %d", answered, limit)
	}
}

func TestACrowdOfLargeRequestsIsCutToWhatFits(t *testing.T) {
	for _, test := range []struct {
		shape
		clients, fit int
	}{{plainText(), 32, 16}, {emptyValues(), 64, 8}, {tinyMessages(), 32, 7}} {
		t.Run(test.name, func(t *testing.T) {
			if *divisor > 1 && test.name != emptyValues().name {
				t.Skip("runs with -divide 1")
			}
			g := serve(t, 5*gib, "")
			if answered := g.crowd(test.clients, test.body("held", 1), "1024 MiB"); answered == 0 || answered > test.fit {
				t.Errorf("%d were answered, want 1 to %d", answered, test.fit)
			}
		})
	}
}

func TestStalledBodiesHoldNoMoreThanTheLimit(t *testing.T) {
	t.Parallel()
	const clients, fit = 64, 16
	g, start := serve(t, 2*gib, ""), strings.Repeat(" ", 5*mib)
	replies := make(chan reply, clients)
	for range clients {
		go func() { replies <- g.announce(mostBytes, start) }()
	}
	for range clients - fit {
		(<-replies).expectBusy(t, "1024 MiB")
	}
}
