package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/chat"
)

// classified returns the failure for an error object, sent in a response with this status.
func classified(t *testing.T, status int, object string) *llm.Failure {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.WriteHeader(status)
		_, _ = w.Write([]byte(`data: {"error":` + object + "}\n\n"))
	}))
	defer server.Close()
	client := provider.NewClient()
	defer client.Close()
	finish := sdk.Run(func([]llm.Chunk) error { return nil }, func(out *sdk.Writer) error {
		return client.Stream(t.Context(), provider.Request{URL: server.URL, Body: []byte("{}"), Classifier: classifier()}, chat.NewDecoder(out, chat.Options{}), out)
	})
	return finish.Failure
}

func TestBareTextGetsItsCodeAndKeepsItsWording(t *testing.T) {
	for want, texts := range map[llm.Code][]string{
		llm.CodeTransport: {
			"terminated", "Premature close", "other side closed", "HTTP2 request did not get a response", "WebSocket closed unexpectedly",
			"ECONNRESET socket closed", "ECONNREFUSED", "Anthropic stream ended before message_stop",
			"OpenAI Responses stream ended before a terminal response event", "openrouter stream ended without a terminal event",
			"Stream ended without finish_reason", "Provider finish_reason: network_error", "unexpected EOF",
			"dial tcp: lookup api.example.com: no such host", "stream error: stream ID 401; INTERNAL_ERROR", "read tcp 10.0.0.1:403: connection reset",
		},
		llm.CodeAuth:      {"HTTP 401: bad key", "HTTP 403: rate limit"},
		llm.CodeQuota:     {"HTTP 429: insufficient_quota"},
		llm.CodeRateLimit: {"HTTP 429: rate limit", "HTTP 429", "429 Rate limit reached: Limit 30000, Used 29900, Requested 403"},
		llm.CodeInvalidRequest: {
			"HTTP 413: Payload Too Large", "Failed to buffer the request body: length limit exceeded",
			"HTTP 400: invalid input: temperature exceeds maximum allowed value", "HTTP 400: bad timeout",
		},
		llm.CodeContextWindowExceeded: {
			"HTTP 400: input exceeds the model context window limit", "HTTP 400: request too large for model context",
			"prompt is too long: 213462 tokens > 200000 maximum",
		},
		llm.CodeServer: {
			"HTTP 500: backend down", "HTTP 504: timeout", `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`,
			"Provider finish_reason: error", "Error Code server_error: failed",
		},
		llm.CodeTimeout:  {"provider timed out", "context deadline exceeded", "connection timed out after 500 ms"},
		codeUnclassified: {"vector length limit exceeded", "ECONN", "prefetch failed", "model x500 is odd"},
	} {
		for _, text := range texts {
			if got := classified(t, http.StatusOK, fmt.Sprintf(`{"message":%q}`, text)); got.Code() != want || !strings.Contains(got.Error(), text) {
				t.Errorf("%s: got %v, want %s", text, got, want)
			}
		}
	}
}

func TestStatusAndStructuredCodesOutrankText(t *testing.T) {
	for _, c := range []struct {
		status int
		object string
		want   llm.Code
	}{
		{http.StatusBadGateway, `{"message":"HTTP 401"}`, llm.CodeServer},
		{http.StatusConflict, `{"message":"connection"}`, "HTTP_409"},
		{http.StatusOK, `{"type":"invalid_request_error","message":"HTTP 401"}`, llm.CodeInvalidRequest},
		{http.StatusOK, `{"code":"novel","message":"odd"}`, llm.CodeServer},
	} {
		if got := classified(t, c.status, c.object); got.Code() != c.want {
			t.Errorf("%d %s: got %v, want %s", c.status, c.object, got, c.want)
		}
	}
}
