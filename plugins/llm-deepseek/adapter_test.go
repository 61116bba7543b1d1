package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// ask returns what the provider was sent, or the failure.
func ask(t *testing.T, settings string, effort llm.Effort) string {
	t.Helper()
	seen := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- fmt.Sprintf("%s %s %s", r.URL.Path, r.Header.Get("Authorization"), body)
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}`+"\n\n")
	}))
	defer server.Close()
	client := provider.NewClient()
	defer client.Close()
	a, err := newAdapter(client, sdk.NewSettings(fmt.Sprintf(`{%s"baseURL":"%s/v1/"}`, settings, server.URL)))
	if err != nil {
		t.Fatal(err)
	}
	request := &llm.Request{Model: "m", ReasoningEffort: effort, Messages: []llm.Message{llm.Assistant("hi")}}
	finish := sdk.Run(func([]llm.Chunk) error { return nil }, func(out *sdk.Writer) error {
		return a.Stream(t.Context(), &sdk.Call{Request: request, Credential: llm.Credential{Secret: "key"}}, out)
	})
	if finish.Failure != nil {
		return finish.Failure.Error()
	}
	return <-seen
}

func TestSettingsAndEffortShapeTheRequest(t *testing.T) {
	for _, c := range []struct {
		settings string
		effort   llm.Effort
		want     string
	}{
		{"", "", `/v1/chat/completions Bearer key {"model":"m","messages":[{"role":"assistant","content":"hi","reasoning_content":""}]`},
		{"", "", `"max_tokens":256000,"thinking":{"type":"enabled"},"reasoning_effort":"high"}`},
		{`"reasoningEffort":"low",`, llm.EffortMax, `"reasoning_effort":"max"}`},
		{"", llm.EffortOff, `"content":"hi"}]`},
		{`"thinking":"disabled","models":[{"id":"m","maxTokens":7}],`, "", `"max_tokens":7,"thinking":{"type":"disabled"}}`},
		{`"thinking":"disabled",`, llm.EffortLow, "UNSUPPORTED_REASONING_EFFORT"},
		{"", llm.EffortMedium, "UNSUPPORTED_REASONING_EFFORT"},
	} {
		if got := ask(t, c.settings, c.effort); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s in it", got, c.want)
		}
	}
}

func TestAMistakeNamesItsKey(t *testing.T) {
	for settings, want := range map[string]string{
		`{"baseURL":"api.deepseek.com"}`:                  "baseURL",
		`{"thinking":"on"}`:                               "thinking",
		`{"thinking":"disabled","reasoningEffort":"max"}`: "reasoningEffort",
		`{"maxTokens":0}`:                                 "maxTokens",
		`{"models":[{"id":"a"},{"id":"a"}]}`:              "models.1.id",
	} {
		_, err := newAdapter(nil, sdk.NewSettings(settings))
		if refused, ok := errors.AsType[*sdk.SettingsError](err); !ok || refused.Key != want {
			t.Errorf("%s: got %v, want the key %s", settings, err, want)
		}
	}
}

func TestConfiguredModelsReplaceTheList(t *testing.T) {
	a, err := newAdapter(nil, sdk.NewSettings(`{"thinking":"disabled","models":[{"id":"a","contextWindow":9,"inputModalities":["image"]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	got, err := a.ListModels(t.Context(), llm.Credential{})
	want := []llm.Model{{ID: "a", Name: "a", ContextWindow: 9, MaxOutputTokens: 256_000, Efforts: []llm.Effort{llm.EffortOff}, Images: true, Wire: llm.WireChat}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
