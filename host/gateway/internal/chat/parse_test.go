package chat_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/host/gateway/internal/chat"
	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

func parse(body string) (*dialect.Request, error) {
	document, err := jsondoc.Parse([]byte(body))
	if err != nil {
		return nil, err
	}
	request := chat.Dialect().Parse(document, http.Header{})
	return request, document.Err()
}

func mustParse(t *testing.T, body string) *dialect.Request {
	t.Helper()
	request, err := parse(body)
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func with(members string) string {
	return `{"messages":[{"role":"user","content":"hi"}],` + members + "}"
}

func withPart(part string) string { return `{"messages":[{"role":"user","content":[` + part + "]}]}" }

func own(object string) *llm.Extra { return &llm.Extra{Wire: llm.WireChat, JSON: []byte(object)} }

const everything = `{"model":"a/m","stream":true,"stream_options":{"include_usage":true},"n":1,"api_key":"secret",
"max_tokens":1,"max_completion_tokens":9,"temperature":0,"stop":"END","reasoning_effort":"none","prompt_cache_key":"k",
"response_format":{"type":"json_schema","json_schema":{"name":"r","schema":{},"strict":true}},
"parallel_tool_calls":false,"tool_choice":{"type":"custom","custom":{"name":"patch"}},
"tools":[{"type":"function","function":{"name":"f","parameters":{},"strict":true,"y":2},"x":1},
 {"type":"custom","custom":{"name":"patch","format":{"type":"grammar","grammar":{"syntax":"regex","definition":"a+"}}}}],
"messages":[{"role":"developer","content":"rules","cache_control":{"ttl":"1h"}},
 {"role":"user","name":"u","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,aGk=","detail":"low"}},
  {"type":"file","file":{"filename":"a.pdf","file_data":"aGk="},"cache_control":{}}]},
 {"role":"assistant","content":null,"reasoning":"hm","annotations":[],"reasoning_details":[{"type":"reasoning.encrypted","data":"foreign"}],
  "tool_calls":[{"index":0,"id":"1","type":"function","function":{"name":"f","arguments":"{}"}},{"id":"2","type":"custom","custom":{"name":"patch","input":"aa"}}]},
 {"role":"tool","tool_call_id":"1","content":"one"},
 {"role":"tool","tool_call_id":"2","content":[{"type":"text","text":"two","cache_control":{}}]}]}`

func TestAWholeRequestIsRead(t *testing.T) {
	want := llm.Request{
		Model: "a/m", MaxTokens: 9, Temperature: new(0.0), Stop: []string{"END"}, ReasoningEffort: llm.EffortOff,
		SessionID: "k", Extra: own(`{"prompt_cache_key":"k"}`),
		ResponseFormat: &llm.ResponseFormat{Name: "r", Schema: []byte("{}"), Strict: true},
		ToolChoice:     llm.ToolChoice{Mode: llm.ToolsRequired, Name: "patch", Single: true},
		Tools: []llm.Tool{
			{Name: "f", Schema: []byte("{}"), Strict: true, Extra: own(`{"function":{"y":2},"x":1}`)},
			{Kind: llm.ToolFreeForm, Name: "patch", Extra: &llm.Extra{Wire: llm.WireResponses, JSON: []byte(`{"format":{"type":"grammar","syntax":"regex","definition":"a+"}}`)}},
		},
		Messages: []llm.Message{
			{Role: llm.RoleSystem, Blocks: []llm.Block{{Kind: llm.BlockText, Text: "rules", Cache: llm.CacheLong}}},
			{Role: llm.RoleUser, Extra: own(`{"name":"u"}`), Blocks: []llm.Block{
				{Kind: llm.BlockImage, Media: &llm.Media{Type: "image/png", Data: []byte("hi")}, Extra: own(`{"image_url":{"detail":"low"}}`)},
				{Kind: llm.BlockDocument, Media: &llm.Media{Type: "application/pdf", Data: []byte("hi"), Name: "a.pdf"}, Cache: llm.CacheShort},
			}},
			{Role: llm.RoleAssistant, Blocks: []llm.Block{
				{Kind: llm.BlockReasoning, Text: "hm"},
				{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: "1", Name: "f", Arguments: "{}"}},
				{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: "2", Name: "patch", Arguments: "aa", FreeForm: true}},
			}},
			{Role: llm.RoleUser, Blocks: []llm.Block{
				{Kind: llm.BlockToolResult, ToolResult: &llm.ToolResult{CallID: "1", Blocks: []llm.Block{llm.Text("one")}}},
				{Kind: llm.BlockToolResult, ToolResult: &llm.ToolResult{CallID: "2", Blocks: []llm.Block{llm.Text("two")}}, Cache: llm.CacheShort},
			}},
		},
	}
	if diff := cmp.Diff(want, mustParse(t, everything).Request); diff != "" {
		t.Error(diff)
	}
}

func TestAllowedToolsLeaveOutTheOthers(t *testing.T) {
	got := mustParse(t, with(`"tools":[{"function":{"name":"a"}},{"function":{"name":"b"}}],
		"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"required","tools":[{"function":{"name":"b"}}]}}`))
	if diff := cmp.Diff([]llm.Tool{{Name: "b"}}, got.Tools); diff != "" || got.ToolChoice.Mode != llm.ToolsRequired {
		t.Error(diff, got.ToolChoice)
	}
}

func TestOnlyWhatChangesTheAnswerNeedsTheSameWire(t *testing.T) {
	for body, want := range map[string][]string{
		with(`"user":"u","store":false,"seed":null,"presence_penalty":0,"top_k":-1,"logit_bias":{},"logprobs":false,"new":1`): nil,

		with(`"seed":0,"presence_penalty":1,"logit_bias":{"1":2}`):   {"seed", "presence_penalty", "logit_bias"},
		with(`"enable_thinking":false,"reasoning":{"max_tokens":9}`): {"enable_thinking", "reasoning"},
		with(`"reasoning":{"effort":"low","enabled":true}`):          nil,
		with(`"tools":[{"type":"web_search"}]`):                      {`the tool type "web_search"`},
		with(`"response_format":{"type":"regex"}`):                   {"response_format"},
		withPart(`{"type":"input_audio"}`):                           {`the content type "input_audio"`},
		withPart(`{"type":"file","file":{"file_id":"f"}}`):           {"file_id"},
	} {
		if diff := cmp.Diff(want, mustParse(t, body).OwnWireOnly); diff != "" {
			t.Error(body, diff)
		}
	}
}

func mistakes() map[string]string {
	return map[string]string{
		`[]`:                             "",
		`{}`:                             "messages",
		`{"messages":[]}`:                "messages",
		`{"messages":[{"role":"king"}]}`: "messages[0].role",
		`{"messages":[{"role":"user"}]}`: "messages[0].content",
		`{"messages":[{"role":"tool"}]}`: "messages[0].tool_call_id",

		withPart(`{"type":"text","text":1}`):                           "messages[0].content[0].text",
		withPart(`{"type":"image_url","image_url":{"url":""}}`):        "messages[0].content[0].image_url.url",
		withPart(`{"type":"file","file":{"file_data":"%"}}`):           "messages[0].content[0].file.file_data",
		with(`"tools":[{"function":{"name":"f","parameters":"all"}}]`): "tools[0].function.parameters",

		with(`"tool_choice":"maybe"`):  "tool_choice",
		with(`"max_tokens":-1`):        "max_tokens",
		with(`"n":2`):                  "n",
		with(`"logprobs":true`):        "logprobs",
		with(`"modalities":["audio"]`): "modalities[0]",
		with(`"functions":[{}]`):       "functions[0]",
	}
}

func TestAMistakeIsNamedByItsPath(t *testing.T) {
	for body, path := range mistakes() {
		_, err := parse(body)
		if mistake, ok := errors.AsType[*jsondoc.Error](err); !ok || mistake.Path != path {
			t.Errorf("%s: got %v, want a mistake at %q", body, err, path)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everything)
	for body := range mistakes() {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if request, err := parse(body); err == nil {
			if err := request.Validate(); err != nil {
				t.Error(err)
			}
		}
	})
}
