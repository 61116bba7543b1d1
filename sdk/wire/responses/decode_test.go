package responses_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/internal/wiretest"
	"github.com/llmhost/llmhost/sdk/wire/responses"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func wire() wiretest.Wire {
	return func(out *sdk.Writer) provider.Decoder { return responses.NewDecoder(out, responses.Options{}) }
}

func event(name, members string) string {
	return `data: {"type":"response.` + name + `",` + members + "}\n\n"
}

func added(index, item string) string {
	return event("output_item.added", `"output_index":`+index+`,"item":`+item)
}

func done(index, item string) string {
	return event("output_item.done", `"output_index":`+index+`,"item":`+item)
}

func delta(name, index, text string) string {
	return event(name+".delta", `"output_index":`+index+`,"delta":"`+text+`"`)
}

func completed(output string) string { return event("completed", `"response":{"output":[`+output+`]}`) }

func own(object string) *llm.Extra { return &llm.Extra{Wire: llm.WireResponses, JSON: []byte(object)} }

func replay(data string) *llm.Replay { return &llm.Replay{Wire: llm.WireResponses, Data: data} }

func call(id, name, arguments string, freeForm bool) llm.Block {
	return llm.Block{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: id, Name: name, Arguments: arguments, FreeForm: freeForm}}
}

const (
	hello    = `{"type":"message","content":[{"type":"output_text","text":"Hello"}]}`
	openCall = `{"type":"function_call","call_id":"c","name":"f"}`
	fullCall = `{"type":"function_call","call_id":"c","name":"f","arguments":"{\"a\":1}"}`
)

func toolTurn() string {
	return added("0", `{"type":"reasoning","id":"rs_1"}`) + delta("reasoning_summary_text", "0", "One") +
		event("reasoning_summary_text.delta", `"output_index":0,"summary_index":1,"delta":"Two"`) +
		done("0", `{"type":"reasoning","id":"rs_1","encrypted_content":"E","summary":[{"type":"summary_text","text":"One"},{"type":"summary_text","text":"Two"}]}`) +
		delta("output_text", "1", "Hé") + done("1", `{"type":"message","id":"msg_1","phase":"commentary","content":[{"text":"Hé!"}]}`) +
		added("2", openCall) + added("3", `{"type":"custom_tool_call","call_id":"d","name":"patch"}`) +
		delta("function_call_arguments", "2", "{") + delta("custom_tool_call_input", "3", "***") +
		done("3", `{"type":"custom_tool_call","id":"ctc_1","call_id":"d","name":"patch","input":"***"}`) +
		done("2", `{"type":"function_call","id":"fc_1","call_id":"c","name":"f","arguments":"{}"}`) +
		event("completed", `"response":{"id":"r","tools":[],"service_tier":"flex","usage":{"input_tokens":10,"output_tokens":5,`+
			`"input_tokens_details":{"cached_tokens":3,"cache_write_tokens":2},"output_tokens_details":{"reasoning_tokens":4}}}`)
}

func TestAToolTurnGoesBackAsItCame(t *testing.T) {
	answer, err := wire().Decode(t, strings.NewReader(toolTurn()))
	if err != nil {
		t.Fatal(err)
	}
	want := &llm.Answer{
		Message: answer.Message,
		Usage:   &llm.Usage{InputTokens: 5, CacheReadTokens: 3, CacheWriteTokens: 2, OutputTokens: 5, ReasoningTokens: 4},
		Finish:  llm.Finish{Reason: llm.FinishToolCalls, ProviderReason: "completed", Extra: own(`{"service_tier":"flex"}`)},
	}
	if diff := cmp.Diff(want, answer); diff != "" || answer.Message.Reasoning() != "One\n\nTwo" {
		t.Errorf("reasoning %q\n%s", answer.Message.Reasoning(), diff)
	}
	checkBody(t, llm.Request{Messages: []llm.Message{answer.Message, user(result("d", llm.Text("ok")), result("c"))}}, responses.Options{}, `{"input":[
		{"type":"reasoning","id":"rs_1","encrypted_content":"E","summary":[{"type":"summary_text","text":"One"},{"type":"summary_text","text":"Two"}]},
		{"type":"message","role":"assistant","id":"msg_1","status":"completed","phase":"commentary","content":[{"type":"output_text","annotations":[],"text":"Hé!"}]},
		{"type":"function_call","id":"fc_1","call_id":"c","name":"f","arguments":"{}"},
		{"type":"custom_tool_call","id":"ctc_1","call_id":"d","name":"patch","input":"***"},
		{"type":"function_call_output","call_id":"c","output":"(no output)"},
		{"type":"custom_tool_call_output","call_id":"d","output":"ok"}]}`)
}

func TestSplitsAndCutsNeverChangeTheAnswer(t *testing.T) {
	wire().CheckSplits(t, rand.New(rand.NewPCG(1, 2)), toolTurn())
	wire().CheckCuts(t, toolTurn())
}

func TestDialectsGiveEachBlockOnce(t *testing.T) {
	text, f := []llm.Block{llm.Text("Hello")}, call("c", "f", `{"a":1}`, false)
	search := `{"type":"web_search_call","arguments":[1],"content":"x"}`
	for name, c := range map[string]struct {
		stream string
		want   []llm.Block
	}{
		"deltas alone":       {delta("output_text", "0", "Hello") + completed(""), text},
		"done alone, twice":  {done("0", hello) + done("0", hello) + completed(hello), text},
		"final output alone": {completed(hello + "," + fullCall), []llm.Block{text[0], f}},
		"final output moved": {delta("output_text", "4", "Hel") + completed(hello), text},
		"refusal":            {delta("refusal", "0", "Hello") + completed(""), text},
		"unknown event":      {event("audio.delta", `"delta":{}`) + completed(hello), text},
		"name comes late":    {delta("function_call_arguments", "0", "{") + done("0", fullCall) + completed(fullCall), []llm.Block{f}},
		"one index for all": {
			done("0", fullCall) + done("0", `{"type":"function_call","call_id":"d","name":"g","arguments":{}}`) + completed(""),
			[]llm.Block{f, call("d", "g", "{}", false)},
		},
		"hosted tool": {done("0", search) + completed(search), []llm.Block{{Kind: llm.BlockOpaque, Extra: own(search)}}},
		"annotations": {
			completed(`{"type":"message","content":[{"text":"é"},{"text":"b","annotations":[{"start_index":0}]}]}`),
			[]llm.Block{{Kind: llm.BlockText, Text: "éb", Extra: own(`{"annotations":[{"start_index":1}]}`)}},
		},
		"encrypted reasoning comes late": {
			done("0", `{"type":"reasoning","id":"rs"}`) + completed(`{"type":"reasoning","id":"rs","encrypted_content":"E"},`+hello),
			[]llm.Block{{Kind: llm.BlockReasoning, Replay: replay(`{"id":"rs","encrypted_content":"E"}`)}, text[0]},
		},
		"limit cuts a call": {
			done("0", hello) + added("1", openCall) + event("incomplete", `"response":{"incomplete_details":{"reason":"max_output_tokens"}}`), text,
		},
	} {
		t.Run(name, func(t *testing.T) {
			answer, err := wire().Decode(t, strings.NewReader(c.stream))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, answer.Message.Blocks); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBrokenAnswersFail(t *testing.T) {
	const malformed = "MALFORMED_RESPONSE"
	for name, c := range map[string]struct{ stream, want string }{
		"flat error":        {`data: {"type":"error","code":"server_error","message":"oh"}` + "\n\n", "server_error: oh"},
		"nested error":      {`data: {"error":{"code":"insufficient_quota","message":"pay"}}` + "\n\n", "insufficient_quota: pay"},
		"failed":            {event("failed", `"response":{"error":{"code":"rate_limit_exceeded","message":"wait"}}`), "rate_limit_exceeded: wait"},
		"failed in silence": {event("completed", `"response":{"status":"failed"}`), "SERVER"},
		"filter":            {event("incomplete", `"response":{"incomplete_details":{"reason":"content_filter"}}`), "CONTENT_BLOCKED"},
		"other limit":       {event("incomplete", `"response":{"incomplete_details":{"reason":"max_messages"}}`), "max_messages"},
		"only [DONE]":       {done("0", hello) + "data: [DONE]\n\n", provider.ErrIncomplete.Error()},
		"nothing":           {completed(""), "EMPTY_RESPONSE"},
		"not JSON":          {"data: {oh\n\n", malformed},
		"unfinished call":   {added("0", openCall) + completed(""), malformed},
		"other arguments":   {added("0", openCall) + delta("function_call_arguments", "0", "{}") + completed(fullCall), malformed},
		"gap in the text":   {delta("output_text", "0", "Hlo") + completed(hello), malformed},
		"delta after done":  {done("0", hello) + delta("output_text", "0", "!") + completed(""), malformed},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := wire().Decode(t, strings.NewReader(c.stream))
			if reported, ok := errors.AsType[*provider.Error](err); ok {
				err = errors.New(reported.Code + ": " + reported.Message)
			}
			if err == nil || !strings.HasPrefix(err.Error(), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

// The harness fails if the chunks break the grammar.
func FuzzDecoder(f *testing.F) {
	f.Add(toolTurn())
	f.Add(added("0", openCall) + completed(fullCall+","+hello+`,{"type":"reasoning","encrypted_content":"E"},{"type":"x"}`))
	f.Fuzz(func(t *testing.T, stream string) {
		if answer, err := wire().Decode(t, strings.NewReader(stream)); (answer == nil) == (err == nil) {
			t.Errorf("got %v and %v", answer, err)
		}
	})
}

func TestEndlessArgumentsOfANamelessCallAreAFailure(t *testing.T) {
	t.Parallel()
	wire().CheckEndless(t, "", delta("function_call_arguments", "0", strings.Repeat("a", 1<<20)))
}

func TestCutTextIsNotWholeEvenInACompletedResponse(t *testing.T) {
	for _, stream := range []string{
		completed(`{"type":"message","status":"incomplete","content":[{"text":"Hel"}]}`),
		event("completed", `"response":{"status":"completed","incomplete_details":{"reason":"max_output_tokens"},"output":[`+hello+`]}`),
	} {
		if answer, err := wire().Decode(t, strings.NewReader(stream)); err != nil || answer.Finish.Reason != llm.FinishMaxTokens {
			t.Errorf("got %+v, %v from %s", answer, err, stream)
		}
	}
}
