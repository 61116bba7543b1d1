package messages_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

func newEncoder(t *testing.T) dialect.Encoder {
	t.Helper()
	request, err := parse(everything, nil)
	if err != nil {
		t.Fatal(err)
	}
	return request.NewEncoder(dialect.Meta{ID: "1", Model: "m"})
}

func TestAProvidersOwnPartsReachTheSDK(t *testing.T) {
	outcome := dialect.Outcome{
		Items: []dialect.Item{
			{Block: llm.Block{Kind: llm.BlockReasoning}, State: "state"},
			{Block: llm.Block{Kind: llm.BlockOpaque, Extra: extra("{\n" + `"type":"server_tool_use","id":"s","name":"web_search","input":{"query":"q"}}`)}},
			{Block: llm.Block{Kind: llm.BlockText, Text: "a\nb", Extra: extra(`{"citations":[{"type":"char_location","cited_text":"c"}]}`)}},
		},
		Finish: llm.Finish{Reason: llm.FinishStop, ProviderReason: "stop_sequence", StopSequence: "END", Extra: extra(`{"container":{"id":"box"},"usage":{"server_tool_use":{"web_search_requests":5}}}`)},
		Usage:  llm.Usage{InputTokens: 1, CacheReadTokens: 2, CacheWriteTokens: 3, OutputTokens: 4},
	}
	e := newEncoder(t)
	stream := e.Block(e.Block(e.KeepAlive(nil), outcome.Items[0]), outcome.Items[1])
	stream = e.End(e.Close(e.Delta(e.Open(stream, llm.BlockText), "a\nb"), outcome.Items[2]), outcome)

	var streamed, whole anthropic.Message
	for line := range strings.Lines(string(stream)) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			var event anthropic.MessageStreamEventUnion
			if err := errors.Join(json.Unmarshal([]byte(data), &event), streamed.Accumulate(event)); err != nil {
				t.Fatal(line, err)
			}
		}
	}
	if err := json.Unmarshal(newEncoder(t).Whole(nil, outcome), &whole); err != nil {
		t.Fatal(err)
	}
	want := []string{"state", `{"query":"q"}`, "a\nb", "c", "stop_sequence", "END", "box", "1 2 3 4 5"}
	for _, m := range []anthropic.Message{streamed, whole} {
		got := []string{
			m.Content[0].Data, string(m.Content[1].Input), m.Content[2].Text, m.Content[2].Citations[0].CitedText, string(m.StopReason), m.StopSequence,
			m.Container.ID, fmt.Sprint(m.Usage.InputTokens, m.Usage.CacheReadInputTokens, m.Usage.CacheCreationInputTokens, m.Usage.OutputTokens, m.Usage.ServerToolUse.WebSearchRequests),
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestADeltaDoesNotAllocate(t *testing.T) {
	e := newEncoder(t)
	buffer := e.Open(nil, llm.BlockText)
	if n := testing.AllocsPerRun(10, func() { buffer = e.Delta(buffer[:0], "word ") }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
