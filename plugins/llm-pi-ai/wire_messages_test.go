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
