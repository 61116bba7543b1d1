package main

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/sdk/llm"
)

func chatAttempt(t *testing.T, host, compatJSON string, request *llm.Request) *attempt {
	t.Helper()
	a := &attempt{request: request, base: &url.URL{Scheme: "https", Host: host, Path: "/v1"}}
	if err := json.Unmarshal([]byte(compatJSON), &a.compat.chatCompat); err != nil {
		t.Fatal(err)
	}
	return a
}

func chatBody(t *testing.T, a *attempt) string {
	t.Helper()
	x, err := a.chat()
	if err != nil {
		t.Fatal(err)
	}
	return string(x.body)
}

func TestChatSpellsEffortsInEachFormat(t *testing.T) {
	for format, want := range map[string][2]string{
		"openai":             {`,"reasoning_effort":"high"`, ``},
		"deepseek":           {`,"reasoning_effort":"high","thinking":{"type":"enabled"}`, `,"thinking":{"type":"disabled"}`},
		"zai":                {`,"reasoning_effort":"high","thinking":{"type":"enabled","clear_thinking":false}`, `,"thinking":{"type":"disabled"}`},
		"qwen":               {`,"reasoning_effort":"high","enable_thinking":true`, `,"enable_thinking":false`},
		"together":           {`,"reasoning_effort":"high","reasoning":{"enabled":true}`, `,"reasoning":{"enabled":false}`},
		"openrouter":         {`,"reasoning":{"effort":"high"}`, `,"reasoning":{"effort":"none"}`},
		"string-thinking":    {`,"thinking":"high"`, `,"thinking":"none"`},
		"qwen-chat-template": {`,"chat_template_kwargs":{"enable_thinking":true,"preserve_thinking":true}`, `,"chat_template_kwargs":{"enable_thinking":false,"preserve_thinking":true}`},
	} {
		for effort, fields := range map[llm.Effort]string{llm.EffortHigh: want[0], llm.EffortOff: want[1], "": ""} {
			a := chatAttempt(t, "llm.test", `{"supportsStore":false,"supportsUsageInStreaming":false,"thinkingFormat":"`+format+`"}`, &llm.Request{ReasoningEffort: effort})
			if got := chatBody(t, a); !strings.HasSuffix(got, `"stream":true`+fields+"}") || a.compat.check() != nil {
				t.Errorf("%s at %q: got %s, want %s", format, effort, got, fields)
			}
		}
	}
}

func TestChatFollowsTheProvidersDialect(t *testing.T) {
	const usage = `"stream_options":{"include_usage":true},`
	for _, c := range []struct{ host, compat, want string }{
		{"llm.test", `{}`, `"system","content":"s"}],"stream":true,` + usage + `"max_completion_tokens":5,"store":false}`},
		{"api.openai.com", `{}`, `"developer","content":"s"}],"stream":true,` + usage + `"max_completion_tokens":5,"store":false,"prompt_cache_key":"one"}`},
		{"llm.test", `{"requiresMistralToolIds":true}`, `"stream":true,"max_tokens":5}`},
		{"llm.test", `{"cacheControlFormat":"anthropic"}`, `"text":"s","cache_control":{"type":"ephemeral"}}`},
	} {
		request := &llm.Request{MaxTokens: 5, SessionID: "one", Messages: []llm.Message{llm.System("s")}}
		if got := chatBody(t, chatAttempt(t, c.host, c.compat, request)); !strings.Contains(got, c.want) {
			t.Errorf("%s with %s: got %s, want %s in it", c.host, c.compat, got, c.want)
		}
	}
}

func TestChatCompatNamesTheSwitchWithABadWord(t *testing.T) {
	for _, key := range []string{"maxTokensField", "thinkingFormat", "cacheControlFormat"} {
		if err := chatAttempt(t, "llm.test", `{"`+key+`":"x"}`, nil).compat.check(); err == nil || err.Key != key {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
