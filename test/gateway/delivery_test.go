package gateway_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host/gateway"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// door is what these tests need to know of a dialect.
type door struct{ path, conversation, success, failure, keepAlive string }

var doors = []door{
	{"/v1/chat/completions", `"messages":[{"role":"user","content":"hi"}]`, `"finish_reason":"`, `"error":`, ": ping"},
	{"/v1/responses", `"input":"hi"`, "response.completed", "response.failed", "response.in_progress"},
	{"/v1/messages", `"max_tokens":9,"messages":[{"role":"user","content":"hi"}]`, "message_stop", "event: error", "event: ping"},
}

func (d door) body(model string) string {
	return fmt.Sprintf(`{"model":%q,"stream":true,%s}`, model, d.conversation)
}

var (
	good = mock.Reply{Text: "whole"}
	half = mock.Reply{Fault: mock.Cut, Text: "discard"}
)

func (r reply) expect(t *testing.T, status int, words ...string) {
	t.Helper()
	if r.Status != status {
		t.Errorf("got the status %d, want %d: %s", r.Status, status, r.Body)
	}
	for _, word := range words {
		unwanted, negated := strings.CutPrefix(word, "not ")
		if strings.Contains(r.Body, unwanted) == negated {
			t.Errorf("want %q in %.2000s", word, r.Body)
		}
	}
}

func (r reply) expectHeader(t *testing.T, name, want string) {
	t.Helper()
	if got := r.Header.Get(name); got != want {
		t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

func TestLiveDeliveryRetriesOnlyWhatIsUnseen(t *testing.T) {
	t.Parallel()
	for _, d := range doors {
		s := serve(t, mock.Sequence(mock.Reply{Fault: mock.Unavailable}, mock.Reply{Fault: mock.HalfToolCall}, good, half, half, good))
		got := s.Post(d.path, d.body("chat/m"))
		got.expect(t, http.StatusOK, "whole", d.success, "not write_file")
		got.expectHeader(t, "X-Llmhost-Attempts", "3")
		got.expectHeader(t, "X-Llmhost-Route", "chat")
		got.expectHeader(t, "X-Request-Id", "mock-3")

		s.Post(d.path, d.body("chat/m")).expect(t, http.StatusOK, "discard", d.failure, "TRANSPORT", "not "+d.success)
		s.Post(d.path, d.body("chat/m"), "X-Llmhost-Delivery: atomic").expect(t, http.StatusOK, "whole", d.success, "not discard")
	}
}

func TestALongWaitBecomesKeepAlives(t *testing.T) {
	t.Parallel()
	pause := mock.Reply{Fault: mock.RateLimit, RetryAfter: 300 * time.Millisecond}
	for _, d := range doors {
		options := gateway.Options{HeaderWait: 10 * time.Millisecond, KeepAlive: 10 * time.Millisecond}
		s := serveWith(t, mock.Sequence(pause, good, pause, mock.Reply{Fault: mock.Quota}), "", options)
		s.Post(d.path, d.body("chat/m")).expect(t, http.StatusOK, d.keepAlive, "whole", d.success)
		s.Post(d.path, d.body("chat/m")).expect(t, http.StatusOK, d.keepAlive, d.failure, "not "+d.success)
	}
}

func TestClientsAreToldWhetherToRetry(t *testing.T) {
	t.Parallel()
	d := doors[0]
	got := serve(t, mock.Sequence(mock.Reply{Fault: mock.Unavailable})).Post(d.path, d.body("chat/m"))
	got.expect(t, http.StatusServiceUnavailable, "overloaded", "mock-6")
	got.expectHeader(t, "X-Should-Retry", "false")

	got = serve(t, mock.Sequence(mock.Reply{Fault: mock.RateLimit, RetryAfter: time.Minute})).Post(d.path, d.body("chat/m"))
	got.expect(t, http.StatusTooManyRequests)
	got.expectHeader(t, "X-Should-Retry", "")
	got.expectHeader(t, "Retry-After", "60")
}

func TestNoAttemptStartsAfterTheRetryWindow(t *testing.T) {
	t.Parallel()
	s := serveWith(t, mock.Sequence(mock.Reply{Fault: mock.RateLimit, RetryAfter: 5 * time.Second}), "gateway: {retryWindowMs: 2000}", gateway.Options{})
	s.Post(doors[0].path, doors[0].body("chat/m")).expectHeader(t, "X-Llmhost-Attempts", "1")
}

func TestAnAliasFallsBackAndRemembers(t *testing.T) {
	t.Parallel()
	s := serveWith(t, func(r mock.Request) mock.Reply {
		return map[string]mock.Reply{"down": {Fault: mock.Quota}, "small": {Fault: mock.Overflow}, "up": good}[r.Model]
	}, "aliases: {claude-*: [chat/down, gemini/up], long: [chat/small, messages/up]}", gateway.Options{})
	for _, call := range [][3]string{{"claude-x[1m]", "2", "gemini"}, {"claude-y", "1", "gemini"}, {"long", "2", "messages"}, {"long", "2", "messages"}} {
		got := s.Post(doors[2].path, doors[2].body(call[0]))
		got.expect(t, http.StatusOK, "whole")
		got.expectHeader(t, "X-Llmhost-Attempts", call[1])
		got.expectHeader(t, "X-Llmhost-Route", call[2])
	}
	s.do(s.request(http.MethodGet, "/v1/models", nil)).expect(t, http.StatusOK, `"long"`, `"chat/mock"`, "not claude-*")
}

func TestAClientThatLeavesCancelsTheProvidersRequest(t *testing.T) {
	t.Parallel()
	s := serveWith(t, mock.Sequence(mock.Reply{Fault: mock.Stall, Text: "first"}), "", gateway.Options{MaxCalls: 1})
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	response, err := s.Client.Do(s.request(http.MethodPost, doors[0].path, strings.NewReader(doors[0].body("chat/m"))).WithContext(ctx))
	check(t, err)
	defer response.Body.Close()
	_, err = bufio.NewReader(response.Body).ReadString('\n')
	check(t, err)

	s.Post(doors[0].path, doors[0].body("chat/m")).expect(t, http.StatusServiceUnavailable, "limit of 1 calls")
	leave()
	<-s.Provider.Requests()[0].Closed
}

func TestAClientThatStopsReadingHoldsUpNobodyAndIsDropped(t *testing.T) {
	t.Parallel()
	flood := mock.Reply{Fault: mock.Stall, Text: strings.Repeat(strings.Repeat("x", 1<<18)+" ", 96)}
	s := serveWith(t, mock.Sequence(flood, good), "", gateway.Options{ClientTimeout: time.Second})
	response, err := s.Client.Do(s.request(http.MethodPost, doors[0].path, strings.NewReader(doors[0].body("chat/m"))))
	check(t, err)
	defer response.Body.Close()
	s.Post(doors[0].path, doors[0].body("chat/m")).expect(t, http.StatusOK, "whole")
	<-s.Provider.Requests()[0].Closed
	if _, err := io.Copy(io.Discard, response.Body); err == nil {
		t.Error("the dropped response ended cleanly")
	}
}

func TestEveryDialectRefusesWhatAnotherWireWouldLose(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(good))
	for _, d := range doors {
		const options = `{"seed":1,"logit_bias":{"1":2},"presence_penalty":1,"enable_thinking":true,`
		s.Post(d.path, options+d.body("gemini/m")[1:]).expect(t, http.StatusBadRequest, "seed, logit_bias, presence_penalty, enable_thinking")
	}
}
