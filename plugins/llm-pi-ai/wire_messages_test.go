package main

import (
	"net/url"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/sdk/llm"
)

func TestMessagesThinksAsTheModelDoes(t *testing.T) {
	t.Parallel()
	for id, c := range map[string]struct {
		levels, force bool
		want          string
	}{
		"claude-sonnet-5":  {levels: true, want: `"type":"adaptive"`},
		"claude-opus-4-5":  {levels: true, want: `"budget_tokens":2048`},
		"claude-haiku-4-5": {want: `"budget_tokens":2048`},
		"unlisted":         {force: true, want: `"type":"adaptive"`},
	} {
		a := attempt{
			request: &llm.Request{Model: id, Messages: []llm.Message{llm.User("hi")}, ReasoningEffort: llm.EffortLow},
			model:   model{hasLevels: c.levels},
			base:    &url.URL{Scheme: "http", Host: "localhost", Path: "/anthropic"},
		}
		a.compat.ForceAdaptiveThinking = c.force
		x, err := a.messages()
		if err != nil || !strings.Contains(string(x.body), c.want) || x.url != "http://localhost/anthropic/v1/messages" {
			t.Errorf("%s: got %s to %s, %v; want %s", id, x.body, x.url, err, c.want)
		}
	}
}

func TestALateOpusIsRefusedATemperature(t *testing.T) {
	t.Parallel()
	for id, refused := range map[string]bool{
		"claude-opus-4-7": true, "anthropic/claude-opus-4.8-fast": true, "claude-opus-5": true,
		"claude-opus-4-6": false, "claude-opus-4-20250514": false, "claude-3-opus-20240229": false, "other": false,
	} {
		a := attempt{request: &llm.Request{Model: id, Messages: []llm.Message{llm.User("hi")}, Temperature: new(0.5)}, base: &url.URL{}}
		if _, err := a.messages(); refused != (err != nil) || refused && !strings.Contains(err.Error(), "temperature") {
			t.Errorf("%s: got %v", id, err)
		}
	}
}
