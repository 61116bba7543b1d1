package provider_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/chat"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	text   = `data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n"
	whole  = text + `data: {"choices":[{"finish_reason":"stop"}]}` + "\n\n"
	closed = whole + "data: [DONE]\n\n"
)

func serve(t *testing.T, handler http.HandlerFunc) (*provider.Client, provider.Request) {
	server, client := httptest.NewServer(handler), provider.NewClient()
	t.Cleanup(server.Close)
	t.Cleanup(client.Close)
	return client, provider.Request{URL: server.URL, Body: []byte("{}")}
}

func reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		w.(http.Flusher).Flush()
	}
}

func stream(ctx context.Context, client *provider.Client, request provider.Request) *llm.Failure {
	return sdk.Run(func([]llm.Chunk) error { return nil }, func(out *sdk.Writer) error {
		return client.Stream(ctx, request, chat.NewDecoder(out, chat.Options{}), out)
	}).Failure
}

func attempt(t *testing.T, handler http.HandlerFunc) *llm.Failure {
	client, request := serve(t, handler)
	return stream(t.Context(), client, request)
}

func TestClassifiesFailuresAndKeepsTheRequestID(t *testing.T) {
	const quota = `{"error":{"message":"You exceeded your current quota","details":[{"violations":[{"quotaId":"%s"}]}]}}`
	for _, c := range []struct {
		status int
		body   string
		want   llm.Code
	}{
		{403, `{"error":"no"}`, llm.CodeAuth},
		{400, `[{"error":{"message":"no","details":[{"reason":"API_KEY_INVALID"}]}}]`, llm.CodeAuth},
		{401, `{"error":{"message":"Insufficient balance"}}`, llm.CodeQuota},
		{500, `insufficient balance (1008)`, llm.CodeQuota},
		{400, `{"error":{"message":"Your credit balance is too low"}}`, llm.CodeQuota},
		{429, fmt.Sprintf(quota, "RequestsPerDay"), llm.CodeQuota},
		{429, fmt.Sprintf(quota, "RequestsPerMinute"), llm.CodeRateLimit},
		{429, `Quota exceeded for requests per minute; see billing`, llm.CodeRateLimit},
		{429, `Too many tokens, please wait`, llm.CodeRateLimit},
		{413, `Request too large for m on tokens per minute (TPM): rate limit`, llm.CodeRateLimit},
		{400, `{"message":"prompt is too long: 9 tokens > 8 maximum"}`, llm.CodeContextWindowExceeded},
		{400, `input (9 tokens) is longer than the model's context length (8 tokens)`, llm.CodeContextWindowExceeded},
		{400, `temperature exceeds the limit of 2`, llm.CodeInvalidRequest},
		{422, `{"detail":[{"msg":"Field required"}]}`, llm.CodeInvalidRequest},
		{400, `{"error":{"code":"content_filter"}}`, llm.CodeContentBlocked},
		{408, ``, llm.CodeTimeout},
		{502, `<html><title>Bad gateway</title></html>`, llm.CodeServer},
		{409, `busy`, "HTTP_409"},
		{200, `{"base_resp":{"status_code":1008,"status_msg":"insufficient balance"}}`, llm.CodeQuota},
		{200, text + `data: {"error":{"message":"no","status_code":400}}` + "\n\n", llm.CodeInvalidRequest},
		{200, text + `data: {"error":{"type":"rate_limit_error"}}` + "\n\n", llm.CodeRateLimit},
		{200, `<html>Sign in</html>`, llm.CodeMalformedResponse},
		{200, text, llm.CodeTransport},
		{200, ``, llm.CodeTransport},
	} {
		f := attempt(t, reply(c.status, c.body, "x-ds-trace-id", "r1"))
		if f == nil || f.Code() != c.want || f.RequestID() != "r1" || f.Message() == "" || c.status != 200 && f.Status() != c.status {
			t.Errorf("%d %s: got %#v, want %s", c.status, c.body, f, c.want)
		}
	}
}

func TestAnAdapterClassifiesFirstAndLast(t *testing.T) {
	for body, want := range map[string]llm.Code{`{"error":{"data":{"code":7,"msg":"overloaded"}}}`: "FIRST", `{"error":"overloaded"}`: llm.CodeServer, `{"error":"odd"}`: "LAST"} {
		client, request := serve(t, reply(200, body))
		request.Classifier.First = func(e *provider.Error) llm.Code { return map[string]llm.Code{"7": "FIRST"}[e.Code] }
		request.Classifier.Last = func(*provider.Error) llm.Code { return "LAST" }
		if f := stream(t.Context(), client, request); f.Code() != want {
			t.Errorf("%s: got %v, want %s", body, f, want)
		}
	}
}

func TestReadsTheDelayInAllItsForms(t *testing.T) {
	for want, handler := range map[time.Duration]http.HandlerFunc{
		0:                       reply(429, "", "retry-after", "Mon, 02 Jan 2006 15:04:05 GMT"),
		time.Second:             reply(429, "", "retry-after", "1", "retry-after-ms", "0"),
		20 * time.Millisecond:   reply(503, "", "retry-after", "1", "retry-after-ms", "20"),
		1500 * time.Millisecond: reply(429, "", "retry-after", "1.5"),
		365 * 24 * time.Hour:    reply(429, "", "retry-after", "Fri, 01 Jan 2500 00:00:00 GMT"),
		36 * time.Second:        reply(429, `{"error":{"details":[{"retryDelay":"36s"}]}}`),
		6570 * time.Millisecond: reply(429, "Please try again in 6.57s."),
		time.Minute:             reply(429, "", "x-ratelimit-remaining-tokens", "0", "x-ratelimit-reset-tokens", "1m"),
	} {
		if got := attempt(t, handler).RetryAfter(); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestNoPartOfASecretReachesAFailure(t *testing.T) {
	for _, padding := range []int{0, 1990} {
		client, request := serve(t, reply(401, strings.Repeat(".", padding)+"SECRET-in-header SECRET-in-query SECRET-password"))
		request.URL = strings.Replace(request.URL, "//", "//me:SECRET-password@", 1) + "?key=SECRET-in-query"
		request.Header = provider.Bearer("SECRET-in-header")
		if f := stream(t.Context(), client, request); f.Code() != llm.CodeAuth || strings.Contains(f.Message(), "SECRET") {
			t.Errorf("got %v", f)
		}
	}
}

func TestMisbehavingServersEndTheAttempt(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	reset := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	flood := func(w http.ResponseWriter, _ *http.Request) {
		for block := []byte(strings.Repeat("x", 1<<16)); ; {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	}
	for name, c := range map[string]struct {
		first, then http.HandlerFunc
		want        llm.Code
	}{
		"hang after the sentinel":    {reply(200, closed), hang, ""},
		"hang after a whole answer":  {reply(200, whole), hang, ""},
		"reset after a whole answer": {reply(200, whole), reset, ""},
		"reset before the end":       {reply(200, text), reset, llm.CodeTransport},
		"error body that hangs":      {reply(503, "a"), hang, llm.CodeServer},
		"endless error body":         {reply(503, "a"), flood, llm.CodeServer},
		"endless event":              {reply(200, "data: "), flood, llm.CodeMalformedResponse},
		"redirect":                   {reply(307, "", "location", "/elsewhere"), reset, "HTTP_307"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var got llm.Code
			if f := attempt(t, func(w http.ResponseWriter, r *http.Request) { c.first(w, r); c.then(w, r) }); f != nil {
				got = f.Code()
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestCancellingClosesTheConnection(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client, request := serve(t, func(w http.ResponseWriter, r *http.Request) {
		reply(200, text)(w, r)
		cancel()
		<-r.Context().Done()
	})
	if f := stream(ctx, client, request); f.Code() != llm.CodeAborted {
		t.Errorf("got %v", f)
	}
}

func TestConnectionsAreReused(t *testing.T) {
	const calls = 10
	peers := make(chan string, calls)
	client, request := serve(t, func(w http.ResponseWriter, r *http.Request) {
		peers <- r.RemoteAddr
		reply(200, closed)(w, r)
	})
	distinct := make(map[string]bool)
	for range calls {
		if f := stream(t.Context(), client, request); f != nil {
			t.Fatal(f)
		}
		distinct[<-peers] = true
	}
	if len(distinct) == calls {
		t.Error("every call opened a connection")
	}
}

func TestJSONDecodesAnAnswerAndClassifiesAFailure(t *testing.T) {
	var got struct{ ID string }
	client, request := serve(t, reply(200, `{"id":"m"}`))
	if err := client.JSON(t.Context(), request, &got); err != nil || got.ID != "m" {
		t.Errorf("got %v, %v", got, err)
	}
	client, request = serve(t, reply(401, `{"error":"no"}`))
	if err := client.JSON(t.Context(), request, &got); err == nil || err.Error() != "AUTH: no" {
		t.Errorf("got %v", err)
	}
}
