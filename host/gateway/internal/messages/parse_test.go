package messages_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/host/gateway/internal/messages"
	"github.com/llmhost/llmhost/sdk/llm"
)

const everything = `{"model":"m","max_tokens":99,"stream":true,"temperature":0,"top_p":0.5,"stop_sequences":["END"],
"metadata":{"user_id":"u"},"output_format":{"type":"json_schema","schema":{}},
"system":[{"type":"text","text":"a"},{"type":"text","text":"b","cache_control":{"type":"ephemeral","ttl":"1h"}}],
"tools":[{"name":"f","description":"d","input_schema":{},"strict":true,"cache_control":{"type":"ephemeral","scope":"global"}}],
"tool_choice":{"type":"tool","name":"f","disable_parallel_tool_use":true},
"messages":[
{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"aGk="}},
  {"type":"document","title":"t","source":{"type":"text","media_type":"text/plain","data":"hi"}}]},
{"role":"assistant","content":[{"type":"thinking","thinking":"hm","signature":"a provider's"},{"type":"redacted_thinking","data":"too"}]},
{"role":"assistant","content":[{"type":"server_tool_use"},{"type":"tool_use","id":"c","name":"f","input":{"a": 1}}]},
{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"no","is_error":true,"new":1}]}]}`

func parse(body string, header http.Header) (*dialect.Request, error) {
	document, err := jsondoc.Parse([]byte(body))
	if err != nil {
		return nil, err
	}
	request := messages.Dialect().Parse(document, header)
	return request, document.Err()
}

// with is a small request, in which members replace those of the same name.
func with(members string) string {
	return `{"model":"m","messages":[{"role":"user","content":"hi"}],` + members + "}"
}

func saying(role, block string) string {
	return `"messages":[{"role":"` + role + `","content":[` + block + `]}]`
}

func extra(object string) *llm.Extra { return &llm.Extra{Wire: llm.WireMessages, JSON: []byte(object)} }

func TestEveryPartOfARequestIsRead(t *testing.T) {
	got, err := parse(everything, http.Header{"Anthropic-Beta": {"x", "y"}, "X-Api-Key": {"secret"}, "X-Claude-Code-Session-Id": {"s"}})
	if err != nil || !got.Stream || got.OwnWireOnly != nil {
		t.Fatalf("got %+v, %v", got, err)
	}
	want := llm.Request{
		Model: "m", MaxTokens: 99, Temperature: new(0.0), TopP: new(0.5), Stop: []string{"END"}, SessionID: "s",
		ResponseFormat: &llm.ResponseFormat{Schema: []byte("{}")},
		ToolChoice:     llm.ToolChoice{Mode: llm.ToolsRequired, Name: "f", Single: true},
		Extra:          extra(`{"metadata":{"user_id":"u"}}`),
		Tools: []llm.Tool{{
			Name: "f", Description: "d", Schema: []byte("{}"), Strict: true,
			Cache: llm.CacheShort, Extra: extra(`{"cache_control":{"type":"ephemeral","scope":"global"}}`),
		}},
		Messages: []llm.Message{
			{Role: llm.RoleSystem, Blocks: []llm.Block{llm.Text("a"), {Kind: llm.BlockText, Text: "b", Cache: llm.CacheLong}}},
			{Role: llm.RoleUser, Blocks: []llm.Block{
				{Kind: llm.BlockImage, Media: &llm.Media{Type: "image/png", Data: []byte("hi")}},
				{Kind: llm.BlockDocument, Media: &llm.Media{Type: "text/plain", Data: []byte("hi"), Name: "t"}},
			}},
			{Role: llm.RoleAssistant, Blocks: []llm.Block{
				{Kind: llm.BlockReasoning, Text: "hm"},
				{Kind: llm.BlockOpaque, Extra: extra(`{"type":"server_tool_use"}`)},
				{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: "c", Name: "f", Arguments: `{"a": 1}`}},
			}},
			{Role: llm.RoleUser, Blocks: []llm.Block{{
				Kind: llm.BlockToolResult, Extra: extra(`{"new":1}`),
				ToolResult: &llm.ToolResult{CallID: "c", Blocks: []llm.Block{llm.Text("no")}, IsError: true},
			}}},
		},
	}
	want.Extra.Headers = []llm.Header{{Name: "anthropic-beta", Value: "x"}, {Name: "anthropic-beta", Value: "y"}}
	if diff := cmp.Diff(want, got.Request); diff != "" {
		t.Error(diff)
	}
}

func TestThinkingSetsTheEffortAndStaysForTheSameWire(t *testing.T) {
	for members, want := range map[string]llm.Effort{
		`"thinking":{"type":"enabled","budget_tokens":1024}`:              llm.EffortLow,
		`"thinking":{"type":"enabled","budget_tokens":4096}`:              llm.EffortMedium,
		`"thinking":{"type":"enabled","budget_tokens":31999}`:             llm.EffortHigh,
		`"thinking":{"type":"adaptive"}`:                                  "",
		`"thinking":{"type":"adaptive"},"output_config":{"effort":"max"}`: llm.EffortMax,
		`"thinking":{"type":"disabled"},"output_config":{"effort":"low"}`: llm.EffortOff,
	} {
		got, err := parse(with(members), nil)
		if err != nil || got.ReasoningEffort != want || string(got.Extra.JSON) != "{"+members+"}" {
			t.Errorf("%s: got %+v, %v", members, got, err)
		}
	}
}

func TestWhatOnlyThisWireCarriesIsNamed(t *testing.T) {
	for members, want := range map[string]string{
		`"mcp_servers":[],"context_management":{},"service_tier":"auto"`: "",
		`"top_k":5,"container":"c","mcp_servers":[{}]`:                   "top_k, container, mcp_servers",
		`"tools":[{"type":"web_search_20250305","name":"web_search"}]`:   `a tool of type "web_search_20250305"`,

		saying("user", `{"type":"search_result"}`):                  `content of type "search_result"`,
		saying("user", `{"type":"image","source":{"type":"file"}}`): `a source of type "file"`,

		saying("user", `{"type":"document","source":{"type":"url","url":"u"},"citations":{"enabled":true}}`): "a document's citations",
	} {
		got, err := parse(with(members), nil)
		if err != nil || strings.Join(got.OwnWireOnly, ", ") != want {
			t.Errorf("%s: got %+v, %v", members, got, err)
		}
	}
}

func TestAMistakeNamesItsPath(t *testing.T) {
	for _, test := range [][2]string{
		{`"model":null`, "model: is required"},
		{`"messages":[],"system":"s"`, "messages: must have"},
		{`"max_tokens":0`, "max_tokens: must be at least 1"},
		{`"system":1`, "system: must be a string or an array"},
		{`"tools":[{"name":"f"}]`, "tools[0].input_schema: is required"},
		{`"tool_choice":{"type":"tool"}`, "tool_choice.name: is required"},
		{`"output_config":{"effort":"huge"}`, "output_config.effort: must be"},
		{saying("tool", ""), "messages[0].role: must be"},
		{saying("user", `{"type":"text","text":1}`), "messages[0].content[0].text: must be a string"},
		{saying("user", `{"type":"tool_use"}`), "messages[0].content[0]: a tool_use block belongs"},
		{saying("user", `{"type":"tool_result","tool_use_id":"c","content":[{"type":"tool_result"}]}`), "messages[0].content[0].content[0]: "},
		{saying("user", `{"type":"image","source":{"type":"base64","media_type":"a/b","data":"!"}}`), "messages[0].content[0].source.data: must be base64"},
	} {
		if _, err := parse(with(test[0]), nil); err == nil || !strings.HasPrefix(err.Error(), test[1]) {
			t.Errorf("%s: got %v, want %s", test[0], err, test[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everything)
	f.Add(with(`"thinking":{"type":"enabled","budget_tokens":1024},"tools":[{"type":"bash"}]`))
	f.Fuzz(func(t *testing.T, body string) {
		if request, err := parse(body, nil); err == nil {
			if err := request.Validate(); err != nil {
				t.Error(err)
			}
		}
	})
}
