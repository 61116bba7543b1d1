package responses_test

import (
	"strings"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

func newEncoder(t *testing.T) dialect.Encoder {
	t.Helper()
	return mustParse(t, `{"input":"hi"}`).NewEncoder(dialect.Meta{ID: "X"})
}

func expect(t *testing.T, got []byte, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s is not in:\n%s", want, got)
		}
	}
}

func TestMaxTokensIsIncomplete(t *testing.T) {
	outcome := dialect.Outcome{
		Finish: llm.Finish{Reason: llm.FinishMaxTokens, Extra: extra(`{"service_tier":"flex"}`)},
		Usage:  llm.Usage{InputTokens: 1, CacheReadTokens: 2, CacheWriteTokens: 4, OutputTokens: 8},
	}
	expect(t, newEncoder(t).End(nil, outcome), "event: response.created\n", "event: response.incomplete\n",
		`{"reason":"max_output_tokens"}`, `"input_tokens":7,`, `"cached_tokens":2,`, `"total_tokens":15`, `"service_tier":"flex"`)
}

func TestKeepAliveHasOnePreambleAndTheOutputSoFar(t *testing.T) {
	e := newEncoder(t)
	stream := e.KeepAlive(e.Delta(e.Open(e.KeepAlive(nil), llm.BlockText), "So far"))
	if created, alive := strings.Count(string(stream), "event: response.created"), strings.Count(string(stream), "event: response.in_progress"); created != 1 || alive != 2 {
		t.Errorf("%d preambles and %d events in progress", created, alive)
	}
	expect(t, stream, `"text":"So far"`)
}

func TestAnnotationsAndHostedItemsPass(t *testing.T) {
	e := newEncoder(t)
	stream := e.Block(nil, dialect.Item{Block: llm.Block{Kind: llm.BlockOpaque, Extra: extra("{\n\"type\":\"web_search_call\"}")}})
	stream = e.Close(e.Open(stream, llm.BlockText), dialect.Item{Block: llm.Block{Kind: llm.BlockText, Text: "x", Extra: extra(`{"annotations":[{"url":"u"}]}`)}})
	expect(t, stream, `"output_index":0,"item":{"type":"web_search_call"}`, `"annotation":{"url":"u"}`, `"annotations":[{"url":"u"}]`)
}

func TestLongNamesFitAndComeBack(t *testing.T) {
	name := strings.Repeat("n", 64)
	request := mustParse(t, `{"input":"hi","tools":[{"type":"namespace","name":"mcp__a__","tools":[{"type":"function","name":"`+name+`"}]}]}`)
	call := &llm.ToolCall{ID: "a", Name: request.Tools[0].Name, Arguments: "{}"}
	if len(call.Name) > 64 {
		t.Errorf("the name %s is too long", call.Name)
	}
	stream := request.NewEncoder(dialect.Meta{}).Block(nil, dialect.Item{Block: llm.Block{Kind: llm.BlockToolCall, ToolCall: call}})
	expect(t, stream, `"namespace":"mcp__a__","name":"`+name+`"`)
}

func TestFailuresUseTheWordsOfCodex(t *testing.T) {
	for want, problem := range map[string]dialect.Problem{
		`"code":"context_length_exceeded"`: {Status: 400, Code: llm.CodeContextWindowExceeded},
		`"code":"insufficient_quota"`:      {Status: 429, Code: llm.CodeQuota},
		`"code":"invalid_prompt"`:          {Status: 401, Code: llm.CodeAuth},
		`"code":"server_is_overloaded"`:    {Status: 529, Code: llm.CodeServer},
		`"code":"server_error"`:            {Status: 502, Code: llm.CodeTransport},
		"Slow. Please try again in 1.500s": {Status: 429, Code: llm.CodeRateLimit, Message: "Slow.", RetryAfter: 1500 * time.Millisecond},
	} {
		expect(t, newEncoder(t).Fail(nil, problem), "event: response.failed\n", want)
	}
}
