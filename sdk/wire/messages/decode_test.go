package messages_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/internal/wiretest"
	"github.com/llmhost/llmhost/sdk/wire/messages"
)

func wire() wiretest.Wire {
	return func(out *sdk.Writer) provider.Decoder { return messages.NewDecoder(out, messages.Options{}) }
}

func event(kind, fields string) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields)
}

func block(index int, start string, deltas ...string) string {
	at := fmt.Sprintf(`,"index":%d`, index)
	events := []string{event("content_block_start", at+`,"content_block":{`+start+`}`)}
	for _, delta := range deltas {
		events = append(events, event("content_block_delta", at+`,"delta":{`+delta+`}`))
	}
	return strings.Join(events, "") + event("content_block_stop", at)
}

func end(delta string) string {
	return event("message_delta", `,"delta":{`+delta+`},"usage":{"input_tokens":null,"output_tokens":9}`) + event("message_stop", "")
}

func everyKindOfBlock() string {
	return event("message_start", `,"message":{"id":"m","content":[],"usage":{"input_tokens":3,"cache_read_input_tokens":4,"output_tokens":1,"service_tier":"batch"}}`) +
		block(0, `"type":"thinking"`, `"thinking":"hm"`, `"signature":"s"`, `"signature":"ig"`) +
		block(1, `"type":"redacted_thinking","data":"x"`) + event("ping", "") + event("novel", "") +
		block(2, `"type":"server_tool_use","input":{}`, `"partial_json":"{\"q\""`, `"partial_json":":1}"`) +
		block(3, `"type":"compaction","content":null`, `"content":"so "`, `"content":"far"`) +
		block(4, `"type":"text","text":"é"`, `"citation":{"url":"u"}`, `"text":"!"`) +
		block(5, `"type":"tool_use","id":"a","name":"f","input":{}`, `"partial_json":"{\"a\":1}"`) +
		block(6, `"type":"tool_use","id":"b","name":"f","input":{"b":2},"caller":{"type":"direct"}`) +
		end(`"stop_reason":"tool_use","stop_details":null,"container":{"id":"c"}`)
}

func TestDecodesEveryKindOfBlock(t *testing.T) {
	t.Parallel()
	got, err := wire().Decode(t, strings.NewReader(everyKindOfBlock()))
	want := &llm.Answer{
		Message: parse[llm.Message](t, assistant(thought+`,{"type":"reasoning","replay":{`+own+`,"data":"redacted:x"}},
			{"type":"opaque","extra":{`+own+`,"json":{"input":{"q":1},"type":"server_tool_use"}}},
			{"type":"opaque","extra":{`+own+`,"json":{"content":"so far","type":"compaction"}}},
			{"type":"text","text":"é!","extra":{`+own+`,"json":{"citations":[{"url":"u"}]}}},
			{"type":"tool-call","toolCall":{"id":"a","name":"f","arguments":"{\"a\":1}"}},
			{"type":"tool-call","toolCall":{"id":"b","name":"f","arguments":"{\"b\":2}"}}`)),
		Usage: &llm.Usage{InputTokens: 3, CacheReadTokens: 4, OutputTokens: 9},
		Finish: llm.Finish{
			Reason: llm.FinishToolCalls, ProviderReason: "tool_use",
			Extra: &llm.Extra{Wire: llm.WireMessages, JSON: []byte(`{"container":{"id":"c"},"usage":{"service_tier":"batch"}}`)},
		},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestSplitsAndCutsGiveTheWholeAnswerOrNone(t *testing.T) {
	t.Parallel()
	wire().CheckSplits(t, rand.New(rand.NewPCG(1, 2)), everyKindOfBlock())
	wire().CheckCuts(t, everyKindOfBlock())
}

func TestEndings(t *testing.T) {
	t.Parallel()
	cutSearch := block(1, `"type":"server_tool_use"`, `"partial_json":"{"`)
	for _, c := range []struct{ rest, want string }{
		{end(`"stop_reason":"stop_sequence","stop_sequence":"X"`), "stop stop_sequence X"},
		{end(`"stop_reason":"pause_turn"`), "stop pause_turn"},
		{cutSearch + end(`"stop_reason":"max_tokens"`), "max-tokens"},
		{cutSearch + end(`"stop_reason":"end_turn"`), "MALFORMED_RESPONSE"},
		{end(`"stop_reason":"refusal","stop_details":{"explanation":"No."}`), "CONTENT_BLOCKED: No."},
		{end(`"stop_reason":"odd"`), "the model stopped (stop_reason odd)"},
		{end(""), provider.ErrIncomplete.Error()},
		{event("error", `,"error":{"type":"overloaded_error","message":"Overloaded"}`), "Overloaded"},
		{`data: {"error":{"message":"unnamed"}}` + "\n\n", "unnamed"},
		{event("message_start", ""), "MALFORMED_RESPONSE"},
		{event("content_block_delta", `,"index":0,"delta":{"text":"late"}`), "MALFORMED_RESPONSE"},
		{block(1, `"type":"text"`, `"thinking":"astray"`), "MALFORMED_RESPONSE"},
		{"data: {\n\n", "MALFORMED_RESPONSE"},
	} {
		answer, err := wire().Decode(t, strings.NewReader(block(0, `"type":"text","text":"a"`)+c.rest))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintln(answer.Finish.Reason, answer.Finish.ProviderReason, answer.Finish.StopSequence)
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("got %s, want %s after\n%s", got, c.want, c.rest)
		}
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(everyKindOfBlock())
	f.Fuzz(func(t *testing.T, stream string) {
		if answer, err := wire().Decode(t, strings.NewReader(stream)); err == nil && answer.Finish.ProviderReason == "" {
			t.Error("an answer came without a stop reason")
		}
	})
}

func TestAnEndlessSignatureIsAFailure(t *testing.T) {
	t.Parallel()
	wire().CheckEndless(t, event("content_block_start", `,"content_block":{"type":"thinking"}`),
		event("content_block_delta", `,"delta":{"signature":"`+strings.Repeat("a", 1<<20)+`"}`))
}
