package chat_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

func TestAStreamGivesItsStateOnceAndBeforeTheCalls(t *testing.T) {
	e := mustParse(t, everything).NewEncoder(dialect.Meta{ID: "1", Model: "m", Created: time.Unix(2, 0)})
	call := dialect.Item{Block: llm.Block{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: "c", Name: "patch", Arguments: "aa", FreeForm: true}}}
	out := e.Delta(e.Open(e.KeepAlive(nil), llm.BlockReasoning), "hm")
	out = e.Close(out, dialect.Item{Block: llm.Block{Kind: llm.BlockReasoning}, State: "a"})
	out = e.Delta(e.Open(out, llm.BlockText), "hi\n")
	out = e.Close(out, dialect.Item{Block: llm.Block{Kind: llm.BlockText, Extra: own(`{"annotations":[{"url":"u"}]}`)}})
	out = e.Block(e.Block(out, dialect.Item{Block: llm.Block{Kind: llm.BlockReasoning}, State: "b"}), call)
	out = e.End(out, dialect.Outcome{
		Items: []dialect.Item{call}, Finish: llm.Finish{Reason: llm.FinishToolCalls, ProviderReason: "tool_use", Extra: own(`{"x":1}`)},
		Usage: llm.Usage{InputTokens: 1, CacheReadTokens: 2, CacheWriteTokens: 4, OutputTokens: 8, ReasoningTokens: 3},
	})

	const head = `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":2,"model":"m","choices":[`
	delta := func(members string) string {
		return head + `{"index":0,"delta":{` + members + `},"logprobs":null,"finish_reason":null}]}`
	}
	want := []string{
		": ping\n" + delta(`"role":"assistant"`),
		delta(`"reasoning_content":"hm"`),
		delta(`"content":"hi\n"`),
		delta(`"reasoning_details":[{"type":"reasoning.encrypted","data":"a","index":0},{"type":"reasoning.encrypted","data":"b","index":1}],"annotations":[{"url":"u"}]`),
		delta(`"tool_calls":[{"index":0,"id":"c","type":"custom","custom":{"name":"patch","input":"aa"}}]`),
		head + `{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls","native_finish_reason":"tool_use"}],"x":1}`,
		head + `],"usage":{"prompt_tokens":7,"completion_tokens":8,"total_tokens":15,` +
			`"prompt_tokens_details":{"cached_tokens":2,"cache_write_tokens":4},"completion_tokens_details":{"reasoning_tokens":3}},"x":1}`,
		"data: [DONE]", "",
	}
	if diff := cmp.Diff(want, strings.Split(string(out), "\n\n")); diff != "" {
		t.Error(diff)
	}
}

func TestAStreamCutByTheLimitSaysLengthAndGivesNoUsageUnasked(t *testing.T) {
	e := mustParse(t, with(`"stream":true`)).NewEncoder(dialect.Meta{})
	got := string(e.End(nil, dialect.Outcome{Finish: llm.Finish{Reason: llm.FinishMaxTokens}}))
	if !strings.Contains(got, `"role":"assistant"`) || !strings.Contains(got, `"finish_reason":"length"`) || strings.Contains(got, "usage") {
		t.Error(got)
	}
}

func TestADeltaDoesNotAllocate(t *testing.T) {
	e := mustParse(t, everything).NewEncoder(dialect.Meta{})
	buffer := e.Open(make([]byte, 0, 1024), llm.BlockText)
	if n := testing.AllocsPerRun(10, func() { e.Delta(buffer, "a \"word\"") }); n > 0 {
		t.Errorf("got %v allocations", n)
	}
}
