package chat_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/chat"
)

func encode(t *testing.T, requestJSON string, options chat.Options) ([]byte, error) {
	t.Helper()
	var request llm.Request
	if err := json.Unmarshal([]byte(requestJSON), &request); err != nil {
		t.Fatal(err)
	}
	return chat.Encode(&request, options)
}

func TestEncodesAWholeConversation(t *testing.T) {
	got, err := encode(t, `{"model":"m","maxTokens":5,"temperature":0,"stop":["x"],"responseFormat":{},
		"tools":[{"name":"f"}],"toolChoice":{"mode":"required","name":"f","single":true},
		"extra":{"wire":"openai-completions","json":{"model":"other","seed":1,"seed":2}},
		"messages":[
		{"role":"system","content":[{"type":"text","text":"a\""},{"type":"text"},{"type":"text","text":"\nb"}]},
		{"role":"assistant","content":[{"type":"reasoning","text":"foreign"},{"type":"tool-call","toolCall":{"id":"1","name":"f"}}]},
		{"role":"user","extra":{"wire":"anthropic-messages","json":{"x":1}},"content":[{"type":"text","text":"go on"},
			{"type":"tool-result","toolResult":{"callId":"1","content":[{"type":"image","media":{"type":"image/png","data":"AQI="}}]}}]}]}`,
		chat.Options{Images: true})
	want := `{"model":"m","messages":[{"role":"system","content":"a\"\nb"},` +
		`{"role":"assistant","content":"","tool_calls":[{"id":"1","type":"function","function":{"name":"f","arguments":"{}"}}]},` +
		`{"role":"tool","tool_call_id":"1","content":"(see the attachment below)"},` +
		`{"role":"user","content":[{"type":"text","text":"Attached image(s) from tool result:"},{"type":"image_url","image_url":{"url":"data:image/png;base64,AQI="}}]},` +
		`{"role":"user","content":"go on"}],"stream":true,"stream_options":{"include_usage":true},"max_tokens":5,"temperature":0,"stop":["x"],` +
		`"tools":[{"type":"function","function":{"name":"f","parameters":{"type":"object","properties":{}}}}],` +
		`"tool_choice":{"type":"function","function":{"name":"f"}},"parallel_tool_calls":false,"response_format":{"type":"json_object"},"seed":1}`
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestNestedUnmodelledMembersPass(t *testing.T) {
	got, err := encode(t, `{"tools":[{"name":"f","extra":{"wire":"openai-completions","json":{"function":{"x":1}}}}],"messages":[{"role":"user",
		"content":[{"type":"image","media":{"url":"u"},"extra":{"wire":"openai-completions","json":{"image_url":{"detail":"low"}}}}]}]}`, chat.Options{Images: true})
	if err != nil || !strings.Contains(string(got), `"image_url":{"url":"u","detail":"low"}}`) || !strings.Contains(string(got), `"properties":{}},"x":1}}`) {
		t.Errorf("%v: %s", err, got)
	}
}

func TestRefusesByNameWhatTheDialectLacks(t *testing.T) {
	for request, want := range map[string]string{
		`{"messages":[{"role":"user","content":[{"type":"image","media":{"url":"u"}}]}]}`:    "UNSUPPORTED_CONTENT: image",
		`{"messages":[{"role":"user","content":[{"type":"document","media":{"url":"u"}}]}]}`: "UNSUPPORTED_CONTENT: document",
		`{"tools":[{"type":"free-form","name":"patch"}]}`:                                    "UNSUPPORTED_OPTION: tools[0]",
		`{"responseFormat":{"schema":{}}}`:                                                   "UNSUPPORTED_OPTION: responseFormat.schema",
		`{"extra":{"wire":"openai-completions","json":{"n":2}}}`:                             "UNSUPPORTED_OPTION: n",
		`{"extra":{"wire":"openai-completions","json":[]}}`:                                  "INVALID_REQUEST: extra.json",
	} {
		if _, err := encode(t, request, chat.Options{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", request, err, want)
		}
	}
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	for stream, want := range map[string]string{
		delta(`"reasoning_text":"r","reasoning_opaque":"old"`) + delta(`"reasoning_opaque":"s"`): `"reasoning_opaque":"s","reasoning_text":"r"`,
		delta(`"content":[{"type":"thinking","thinking":[{"text":"r"}]}]`):                       `"content":[{"type":"thinking","thinking":[{"type":"text","text":"r"}]},{"type":"text","text":"a"}]}`,
		delta(`"reasoning_text":"r"`): `"reasoning_text":"r"`,
		delta(`"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a"}]`) +
			delta(`"reasoning_details":[{"type":"reasoning.text","text":"b","signature":"s"}]`): `"reasoning_details":[{"type":"reasoning.text","text":"ab","signature":"s","index":0}]`,
		delta(`"tool_calls":[{"function":{"name":"f"},"extra_content":{"google":1}}]`): `"extra_content":{"google":1}`,
	} {
		answer, err := wire(chat.Options{}).Decode(t, strings.NewReader(stream+say("a")+finish("stop")))
		if err != nil {
			t.Fatal(err)
		}
		body, err := chat.Encode(&llm.Request{Messages: []llm.Message{answer.Message}}, chat.Options{})
		if err != nil || !strings.Contains(string(body), want) {
			t.Errorf("got %s, %v; want %s in it", body, err, want)
		}
	}
}

func BenchmarkEncode1MB(b *testing.B) {
	turn := llm.User(strings.Repeat("\tif err := step(ctx, \"name\"); err != nil { return err }\n", 180))
	request := &llm.Request{Model: "m", Messages: slices.Repeat([]llm.Message{turn}, 100)}
	b.SetBytes(int64(100 * len(turn.Text())))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := chat.Encode(request, chat.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestBrokenArgumentsGoBackAsTheDialectTakesThem(t *testing.T) {
	const request = `{"messages":[{"role":"assistant","content":[{"type":"tool-call","toolCall":{"id":"1","name":"f","arguments":"{oops"}}]}]}`
	for want, options := range map[string]chat.Options{`"arguments":"{oops"`: {}, `"arguments":"{}"`: {ObjectArguments: true}} {
		if got, err := encode(t, request, options); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}
