package examples_test

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func question(route string) *llm.Request {
	return &llm.Request{Model: route + "/mock", Messages: []llm.Message{llm.User("Héllo")}}
}

// tryAdapter runs `plugins check` and real calls through the plugin in this folder.
func tryAdapter(t *testing.T, folder string) {
	t.Helper()
	route := filepath.Base(folder)
	dirs := []string{filepath.Dir(folder), programs.Folder(t, "llm-retry")}
	t.Run("passes plugins check", func(t *testing.T) {
		run(t, "", programs.Path("llmhost"), "plugins", "check", folder)
	})
	t.Run("answers whole after a cut", func(t *testing.T) { answersAfterACut(t, route, dirs) })
	t.Run("has its own retry policy", func(t *testing.T) {
		h, provider := open(t, route, "{backoff: {initialDelayMs: 1}}", dirs, mock.Reply{Fault: mock.ServerError})
		_, err := h.Call(t.Context(), question(route), host.CallOptions{})
		wantFailure(t, err, llm.CodeServer, "had an error")
		if got := len(provider.Requests()); got != 4 {
			t.Errorf("made %d requests, want 1 and 3 retries", got)
		}
	})
	t.Run("refuses by name what it does not send", func(t *testing.T) {
		h, provider := open(t, route, "{}", dirs)
		request := question(route)
		request.ReasoningEffort = llm.EffortHigh
		_, err := h.Call(t.Context(), request, host.CallOptions{})
		wantFailure(t, err, llm.CodeUnsupportedEffort, "cannot send reasoning")
		if got := len(provider.Requests()); got != 0 {
			t.Errorf("made %d requests, want none", got)
		}
	})
}

func answersAfterACut(t *testing.T, route string, dirs []string) {
	reply := mock.Reply{Reasoning: "Let me think", Text: "Un café, 谢谢 🙂"}
	h, provider := open(t, route, "{}", dirs, reply.Spoil(mock.Cut), reply)
	request := question(route)
	request.Temperature = new(0.0)
	result, err := h.Call(t.Context(), request, host.CallOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if got := result.Message.Text(); got != reply.Text || len(result.Attempts) != 2 {
		t.Fatalf("got %q in %d attempts, want %q in 2", got, len(result.Attempts), reply.Text)
	}

	type message struct{ Role, Content string }
	type body struct {
		Model       string
		Temperature *float64
		Messages    []message
	}
	var got body
	sent := provider.Requests()[1]
	if err := json.Unmarshal(sent.Body, &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(body{"mock", new(0.0), []message{{"user", "Héllo"}}}, got); diff != "" {
		t.Errorf("request (-want +got):\n%s", diff)
	}
	if got := sent.Header.Get("Authorization"); got != "Bearer "+key {
		t.Errorf("Authorization is %q", got)
	}
}

func wantFailure(t *testing.T, err error, code llm.Code, words string) {
	t.Helper()
	if f, ok := errors.AsType[*llm.Failure](err); !ok || f.Code() != code || !strings.Contains(f.Message(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}
