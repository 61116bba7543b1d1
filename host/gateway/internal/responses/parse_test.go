package responses_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/host/gateway/internal/responses"
	"github.com/llmhost/llmhost/sdk/llm"
)

func parse(body string) (*dialect.Request, error) {
	document, err := jsondoc.Parse([]byte(body))
	if err != nil {
		return nil, err
	}
	request := responses.Dialect().Parse(document, nil)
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

func extra(object string) *llm.Extra {
	return &llm.Extra{Wire: llm.WireResponses, JSON: json.RawMessage(object)}
}

const conversation = `{"model":"m","instructions":"Be brief.","stream":true,"stream_options":{},"store":false,
"reasoning":{"effort":"none","summary":"auto"},"prompt_cache_key":"s1","max_output_tokens":99,"parallel_tool_calls":false,
"text":{"format":{"type":"json_object"}},"tool_choice":{"type":"custom","name":"patch"},
"tools":[{"type":"custom","name":"patch","format":{"type":"text"}},
 {"type":"namespace","name":"files","description":"Files.","tools":[{"type":"function","name":"read","description":"Reads.","parameters":{}}]}],
"input":[
 {"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,aGk=","detail":"low"},{"type":"input_file","filename":"a.pdf","file_data":"aGk="}]},
 {"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hm."}],"content":null,"encrypted_content":"a provider's own"},
 {"type":"message","id":"msg_1","status":"completed","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"On it."}]},
 {"type":"function_call","id":"fc_1","status":"completed","call_id":"a","namespace":"files","name":"read","arguments":"{}"},
 {"type":"custom_tool_call","call_id":"b","name":"patch","input":"+x"},
 {"type":"function_call_output","call_id":"a","output":"one"},
 {"type":"custom_tool_call_output","call_id":"b","output":[{"type":"input_text","text":"two"}]}]}`

func TestItemsBecomeTurns(t *testing.T) {
	result := func(id, text string) llm.Block {
		return llm.Block{Kind: llm.BlockToolResult, ToolResult: &llm.ToolResult{CallID: id, Blocks: []llm.Block{llm.Text(text)}}}
	}
	want := llm.Request{
		Model: "m", MaxTokens: 99, SessionID: "s1", ReasoningEffort: llm.EffortOff, ResponseFormat: &llm.ResponseFormat{},
		ToolChoice: llm.ToolChoice{Mode: llm.ToolsRequired, Name: "patch", Single: true},
		Extra:      extra(`{"reasoning":{"summary":"auto"},"store":false,"text":{"format":{"type":"json_object"}}}`),
		Tools: []llm.Tool{
			{Kind: llm.ToolFreeForm, Name: "patch", Extra: extra(`{"format":{"type":"text"}}`)},
			{Name: "files__read", Description: "Files.\n\nReads.", Schema: json.RawMessage("{}")},
		},
		Messages: []llm.Message{
			llm.System("Be brief."),
			{Role: llm.RoleUser, Blocks: []llm.Block{
				{Kind: llm.BlockImage, Media: &llm.Media{Type: "image/png", Data: []byte("hi")}, Extra: extra(`{"detail":"low"}`)},
				{Kind: llm.BlockDocument, Media: &llm.Media{Type: "application/pdf", Data: []byte("hi"), Name: "a.pdf"}},
			}},
			{Role: llm.RoleAssistant, Extra: extra(`{"phase":"commentary"}`), Blocks: []llm.Block{
				{Kind: llm.BlockReasoning, Text: "Hm."},
				llm.Text("On it."),
				{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: "a", Name: "files__read", Arguments: "{}"}},
				{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: "b", Name: "patch", Arguments: "+x", FreeForm: true}},
			}},
			{Role: llm.RoleUser, Blocks: []llm.Block{result("a", "one"), result("b", "two")}},
		},
	}
	if diff := cmp.Diff(want, mustParse(t, conversation).Request); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyWhatChangesTheAnswerNeedsItsOwnWire(t *testing.T) {
	for members, want := range map[string]string{
		`"user":"u","novel":1,"presence_penalty":0,"include":["reasoning.encrypted_content"]`: "",
		`"input":[{"type":"web_search_call","id":"ws_1"}]`:                                    "",
		`"tools":[{"type":"web_search"}]`:                                                     "the tool web_search",
		`"tool_choice":{"type":"allowed_tools"}`:                                              "the tool_choice allowed_tools",
		`"presence_penalty":1,"prompt":{"id":"p"}`:                                            "presence_penalty, prompt",
		`"input":[{"type":"compaction"}]`:                                                     "the item compaction",
		`"input":[{"role":"user","content":[{"type":"input_file","file_id":"f"}]}]`:           "file_id",
	} {
		if got := strings.Join(mustParse(t, `{"input":"hi",`+members+`}`).OwnWireOnly, ", "); got != want {
			t.Errorf("%s: got %q, want %q", members, got, want)
		}
	}
}

func mistakes() map[string]string {
	return map[string]string{
		`"input":null`:               "input",
		`"input":[]`:                 "input",
		`"previous_response_id":"r"`: "previous_response_id",
		`"conversation":{"id":"c"}`:  "conversation",
		`"background":true`:          "background",
		`"top_logprobs":2`:           "top_logprobs",
		`"tool_choice":"any"`:        "tool_choice",
		`"input":[{"id":"msg_1"}]`:   "input[0]",
		`"input":[{"role":"user"}]`:  "input[0].content",

		`"reasoning":{"effort":"huge"}`:                                               "reasoning.effort",
		`"text":{"format":{"type":"json_schema"}}`:                                    "text.format.schema",
		`"tools":[{"type":"function","function":{"name":"f"}}]`:                       "tools[0].name",
		`"input":[{"role":"tool","content":"x"}]`:                                     "input[0].role",
		`"input":[{"type":"function_call","call_id":"a","name":"f","arguments":{}}]`:  "input[0].arguments",
		`"input":[{"role":"user","content":[{"type":"input_image","image_url":""}]}]`: "input[0].content[0].image_url",

		`"tools":[{"type":"custom","name":"a__b"},{"type":"namespace","name":"a","tools":[{"type":"custom","name":"b"}]}]`: "tools",
	}
}

func TestMistakesAreNamedByPath(t *testing.T) {
	for members, path := range mistakes() {
		_, err := parse(`{"input":"hi",` + members + `}`)
		if mistake, ok := errors.AsType[*jsondoc.Error](err); !ok || mistake.Path != path {
			t.Errorf("%s: got %v, want a mistake at %s", members, err, path)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(conversation)
	for members := range mistakes() {
		f.Add(`{"input":"hi",` + members + `}`)
	}
	f.Fuzz(func(t *testing.T, body string) {
		request, err := parse(body)
		if err != nil {
			return
		}
		if err := request.Validate(); err != nil {
			t.Fatal(err)
		}
		if whole := request.NewEncoder(dialect.Meta{}).Whole(nil, dialect.Outcome{}); !json.Valid(whole) {
			t.Fatalf("the response is not JSON: %s", whole)
		}
	})
}
