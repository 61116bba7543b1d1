package main

import (
	"net/url"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/sdk/llm"
)

func TestGeminiEffortBecomesALevelOrABudget(t *testing.T) {
	levels := model{Model: llm.Model{Efforts: []llm.Effort{llm.EffortMinimal, llm.EffortHigh}}, hasLevels: true}
	for _, c := range []struct {
		id     string
		model  model
		effort llm.Effort
		want   string
	}{
		{"gemini-3-flash", levels, "", `{"thinkingConfig":{"includeThoughts":true}}`},
		{"gemini-3-flash", levels, llm.EffortHigh, `{"thinkingConfig":{"includeThoughts":true,"thinkingLevel":"HIGH"}}`},
		{"gemini-3-flash", levels, llm.EffortOff, `{"thinkingConfig":{"thinkingLevel":"MINIMAL"}}`},
		{"unlisted", model{}, llm.EffortOff, `{"thinkingConfig":{"thinkingLevel":"LOW"}}`},
		{"unlisted", model{}, "", `{}`},
		{"gemini-2.5-flash", model{}, llm.EffortOff, `{"thinkingConfig":{"thinkingBudget":0}}`},
		{"gemini-2.5-flash-lite", model{}, llm.EffortMinimal, `{"thinkingConfig":{"includeThoughts":true,"thinkingBudget":512}}`},
		{"gemini-2.5-pro", model{}, llm.EffortOff, `{"thinkingConfig":{"thinkingBudget":128}}`},
		{"gemini-2.5-pro", model{}, llm.EffortHigh, `{"thinkingConfig":{"includeThoughts":true,"thinkingBudget":32768}}`},
		{"gemini-2.0-flash", model{Model: llm.Model{Efforts: []llm.Effort{llm.EffortOff}}}, llm.EffortOff, `{}`},
	} {
		request := &llm.Request{Model: c.id, Messages: []llm.Message{llm.User("hi")}, ReasoningEffort: c.effort}
		a := attempt{request: request, model: c.model, base: &url.URL{Scheme: "https", Host: "example.test"}}
		got, err := a.gemini()
		if err != nil || !strings.Contains(string(got.body), `"generationConfig":`+c.want) {
			t.Errorf("%s at %q: got %s, %v, want %s", c.id, c.effort, got.body, err, c.want)
		}
		if want := "https://example.test/models/" + c.id + ":streamGenerateContent?alt=sse"; got.url != want {
			t.Errorf("got %s, want %s", got.url, want)
		}
	}
}
