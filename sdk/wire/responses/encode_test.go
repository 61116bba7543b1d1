package responses_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/responses"
)

func user(blocks ...llm.Block) llm.Message { return llm.Message{Role: llm.RoleUser, Blocks: blocks} }

func assistant(blocks ...llm.Block) llm.Message {
	return llm.Message{Role: llm.RoleAssistant, Blocks: blocks}
}

func result(id string, blocks ...llm.Block) llm.Block {
	return llm.Block{Kind: llm.BlockToolResult, ToolResult: &llm.ToolResult{CallID: id, Blocks: blocks}}
}

func opaque(object string) llm.Block { return llm.Block{Kind: llm.BlockOpaque, Extra: own(object)} }

func media(kind llm.BlockKind) llm.Block {
	return llm.Block{Kind: kind, Media: &llm.Media{Type: "a/b", Data: []byte("hi")}}
}

// checkBody compares the body with members, laid over those that every body has.
func checkBody(t *testing.T, request llm.Request, options responses.Options, members string) {
	t.Helper()
	body, err := responses.Encode(&request, options)
	var got map[string]any
	want := map[string]any{"model": "", "input": []any{}, "stream": true, "store": false}
	if err := errors.Join(err, json.Unmarshal(body, &got), json.Unmarshal([]byte(members), &want)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSettingsAreEncoded(t *testing.T) {
	checkBody(t, llm.Request{
		Model: "m", MaxTokens: 1, Temperature: new(0.0), SessionID: "s",
		Tools: []llm.Tool{
			{Name: "f", Cache: llm.CacheLong},
			{Kind: llm.ToolFreeForm, Name: "p", Extra: own(`{"format":{"type":"grammar"}}`)},
			{Kind: llm.ToolOpaque, Extra: own(`{"type":"web_search"}`)},
		},
		ToolChoice:     llm.ToolChoice{Mode: llm.ToolsRequired, Name: "p", Single: true},
		ResponseFormat: &llm.ResponseFormat{Schema: []byte("{}"), Strict: true},
	}, responses.Options{Effort: "low", EncryptedReasoning: true, LongCache: true}, `{
		"model":"m","max_output_tokens":16,"temperature":0,"prompt_cache_key":"s","prompt_cache_retention":"24h",
		"tools":[{"type":"function","name":"f","strict":false,"parameters":{"type":"object","properties":{}}},
			{"type":"custom","name":"p","format":{"type":"grammar"}},{"type":"web_search"}],
		"tool_choice":{"type":"custom","name":"p"},"parallel_tool_calls":false,
		"text":{"format":{"type":"json_schema","name":"response","schema":{},"strict":true}},
		"reasoning":{"effort":"low","summary":"auto"},"include":["reasoning.encrypted_content"]}`)
}

func TestAClientsSettingsWinOrAreMerged(t *testing.T) {
	checkBody(t, llm.Request{
		SessionID: "s", ResponseFormat: &llm.ResponseFormat{},
		Extra: own(`{"stream":false,"store":true,"prompt_cache_key":"k","text":{"verbosity":"low"},"reasoning":{"summary":"detailed"},"include":["x"]}`),
	}, responses.Options{Effort: "low", EncryptedReasoning: true}, `{
		"store":true,"prompt_cache_key":"k","text":{"verbosity":"low","format":{"type":"json_object"}},
		"reasoning":{"effort":"low","summary":"detailed"},"include":["x","reasoning.encrypted_content"]}`)
}

func TestMediaAndOpaqueBlocksKeepTheirPlaces(t *testing.T) {
	checkBody(t, llm.Request{Messages: []llm.Message{
		llm.System("Be brief"),
		user(media(llm.BlockDocument), opaque(`{"type":"input_audio"}`), opaque(`{"type":"item_reference"}`)),
		assistant(opaque(`{"type":"local_shell_call","call_id":"c"}`)),
		user(result("c", media(llm.BlockImage))),
	}}, responses.Options{DeveloperRole: true, Images: true, Documents: true}, `{"input":[
		{"role":"developer","content":"Be brief"},
		{"role":"user","content":[{"type":"input_file","filename":"document","file_data":"data:a/b;base64,aGk="},{"type":"input_audio"}]},
		{"type":"item_reference"},{"type":"local_shell_call","call_id":"c"},
		{"type":"function_call_output","call_id":"c","output":[{"type":"input_image","detail":"auto","image_url":"data:a/b;base64,aGk="}]}]}`)
}

func TestReasoningAndItemIDsNeverGoBackAlone(t *testing.T) {
	f := call("c", "f", "", false)
	f.Replay = replay(`{"id":"fc_1"}`)
	checkBody(t, llm.Request{Messages: []llm.Message{assistant(
		llm.Block{Kind: llm.BlockReasoning, Text: "foreign"},
		llm.Block{Kind: llm.BlockReasoning, Replay: replay("damaged")},
		f,
		llm.Block{Kind: llm.BlockReasoning, Replay: replay(`{"encrypted_content":"E"}`)},
	)}}, responses.Options{}, `{"input":[
		{"type":"function_call","call_id":"c","name":"f","arguments":"{}"},
		{"type":"function_call_output","call_id":"c","output":"No result provided"}]}`)
}

func TestWhatCannotBeHonouredIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		request llm.Request
		want    llm.Code
	}{
		"stop":         {llm.Request{Stop: []string{"x"}}, llm.CodeUnsupportedOption},
		"foreign tool": {llm.Request{Tools: []llm.Tool{{Kind: llm.ToolOpaque}}}, llm.CodeUnsupportedOption},
		"no tools":     {llm.Request{ToolChoice: llm.ToolChoice{Mode: llm.ToolsRequired}}, llm.CodeInvalidRequest},
		"image":        {llm.Request{Messages: []llm.Message{user(media(llm.BlockImage))}}, llm.CodeUnsupportedContent},
		"document":     {llm.Request{Messages: []llm.Message{user(media(llm.BlockDocument))}}, llm.CodeUnsupportedContent},
	} {
		_, err := responses.Encode(&c.request, responses.Options{})
		if failure, ok := errors.AsType[*llm.Failure](err); !ok || failure.Code() != c.want {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}
