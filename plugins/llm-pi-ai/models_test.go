package main

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

func TestEveryOfferWorksWithoutSettings(t *testing.T) {
	facts, routes, keys := newCatalogue(), make(map[string]bool), make(map[string]bool)
	for _, offer := range offers() {
		// Without a catalogue, so that a Configure which read it would panic.
		a, err := newAdapter(nil, nil, offer.Route, sdk.NewSettings("{}"))
		must(t, err)
		a.catalogue = facts
		if m := a.ResolveModel(offer.DefaultModel); m.Wire == "" || a.preset.catalogue != "" && m.ID != "" && m.ContextWindow == 0 {
			t.Errorf("%s: the default model is %+v", offer.Route, m)
		}
		if routes[offer.Route] || !offer.OptIn && keys[offer.KeyEnv] {
			t.Errorf("%s repeats a name, or comes alive with another route's key", offer.Route)
		}
		routes[offer.Route], keys[offer.KeyEnv] = true, true
	}
}

func TestModelFactsAreLayered(t *testing.T) {
	facts := newCatalogue()
	for _, c := range []struct{ route, settings, id, want string }{
		{"openai", `{}`, "gpt-5.6-sol", "openai-responses 1050000 [off low medium high xhigh max] true {5 0.5 6.25}"},
		{"anthropic", `{}`, "claude-sonnet-4-6", "anthropic-messages 200000 [off low medium high max] true {3 0.3 3.75}"},
		{"minimax", `{}`, "MiniMax-M2.7", "anthropic-messages 200000 [] false {0.3 0.06 0.375}"},
		{"moonshotai", `{}`, "kimi-k3", "openai-completions 1048576 [off minimal low medium high] true {3 0.3 3}"},
		{"xai", `{}`, "grok-4.5", "openai-responses 500000 [low medium high] true {2 0.3 2}"},
		{"xai", `{"models":[{"id":"grok-4.5","contextWindow":9,"reasoningEfforts":[]}]}`, "grok-4.5", "openai-responses 9 [off] true {2 0.3 2}"},
		{"work", `{"baseURL":"https://api.x.ai/v1/"}`, "grok-4.5", "openai-responses 500000 [low medium high] true {2 0.3 2}"},
		{"google", `{}`, "new", "google-generative-ai 0 [] false {0 0 0}"},
	} {
		a, err := newAdapter(nil, facts, c.route, sdk.NewSettings(c.settings))
		must(t, err)
		m := a.ResolveModel(c.id)
		got := fmt.Sprintf("%s %d %v %t {%v %v %v}", m.Wire, m.ContextWindow, m.Efforts, m.Images, m.Price.Input, m.Price.CacheRead, m.Price.CacheWrite)
		if got != c.want {
			t.Errorf("%s/%s: got %s, want %s", c.route, c.id, got, c.want)
		}
	}
}

func TestAGatewaysClaudeThinksAsAnthropicsDoes(t *testing.T) {
	a, err := newAdapter(nil, newCatalogue(), "opencode", sdk.NewSettings("{}"))
	must(t, err)
	if older, newer := a.describe("claude-haiku-4-5"), a.describe("claude-opus-4-7"); older.hasLevels || !newer.hasLevels {
		t.Errorf("want a budget for %+v and levels for %+v", older, newer)
	}
}

func TestEveryShapeOfListingIsRead(t *testing.T) {
	for _, c := range []struct {
		wire          llm.Wire
		address, body string
	}{
		{llm.WireChat, "/models\n", `[{"id":"m","display_name":"M","context_length":9,"max_tokens":3}]`},
		{llm.WireResponses, "/models\n", `{"data":[{"id":"m","name":"M","context_window":9,"max_output_tokens":3},{"id":"m"}]}`},
		{llm.WireMessages, "/v1/models?limit=1000\n", `{"data":[{"id":"m","display_name":"M","max_input_tokens":9,"max_tokens":3}]}`},
		{llm.WireGemini, "/models?pageSize=1000\n", `{"models":[{"name":"models/m","displayName":"M","inputTokenLimit":9,"outputTokenLimit":3},
			{"name":"models/e","supportedGenerationMethods":["embedContent"]}]}`},
	} {
		e := newEndpoint(t, "p", fmt.Sprintf(`"api":%q,"models":[{"id":"m","maxTokens":5}],`, c.wire), http.StatusOK, c.body)
		got, err := e.ListModels(t.Context(), llm.Credential{Secret: "key-123"})
		must(t, err)
		if diff := cmp.Diff([]llm.Model{{ID: "m", Name: "M", ContextWindow: 9, MaxOutputTokens: 5, Wire: c.wire}}, got); diff != "" {
			t.Errorf("%s: %s", c.wire, diff)
		}
		wantParts(t, <-e.seen, c.address, "key-123")
	}
}

func TestAFailedListingHidesNoKnownModel(t *testing.T) {
	models, err := newEndpoint(t, "openai", "", http.StatusBadGateway, "down").ListModels(t.Context(), llm.Credential{})
	if err != nil || !slices.ContainsFunc(models, func(m llm.Model) bool { return m.ID == "o3" }) {
		t.Errorf("got %v, %v", models, err)
	}
	_, err = newEndpoint(t, "vllm", "", http.StatusOK, `{"error":{"message":"down"}}`).ListModels(t.Context(), llm.Credential{})
	wantParts(t, fmt.Sprint(err), "down")
}

func TestOffIsRefusedWhereNoRequestCouldSayIt(t *testing.T) {
	t.Parallel()
	facts := func() map[string][]model {
		return map[string][]model{"groq": {{Model: llm.Model{ID: "m", Efforts: budgetEfforts()}}}}
	}
	for settings, refused := range map[string]bool{`{}`: true, `{"compat":{"thinkingFormat":"qwen"}}`: false} {
		a, err := newAdapter(nil, facts, "groq", sdk.NewSettings(settings))
		must(t, err)
		if _, err := a.plan(&llm.Request{Model: "m", ReasoningEffort: llm.EffortOff}, nil); refused != (err != nil) {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}
