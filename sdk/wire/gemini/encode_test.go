package gemini_test

import (
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/gemini"
)

func TestModelStaysOnePathSegment(t *testing.T) {
	base := &url.URL{Scheme: "https", Host: "example.test", Path: "/v1beta/", RawQuery: "a=b"}
	for model, segment := range map[string]string{
		"gemini-2.5-pro":        "gemini-2.5-pro",
		"models/gemini-2.5-pro": "gemini-2.5-pro",
		"..":                    "..",
		"../../files/x":         "..%2F..%2Ffiles%2Fx",
		"m:countTokens?alt=x#":  "m%3AcountTokens%3Falt=x%23",
		"%2e%2e\\ é\n":          "%252e%252e%5C%20%C3%A9%0A",
	} {
		want := "https://example.test/v1beta/models/" + segment + ":streamGenerateContent?a=b&alt=sse"
		if got := gemini.URL(base, model); got != want {
			t.Errorf("%q: got %s, want %s", model, got, want)
		}
	}
}

func say(role llm.Role, blocks ...llm.Block) llm.Message {
	return llm.Message{Role: role, Blocks: blocks}
}

func call(id, name, arguments string) llm.Block {
	return llm.Block{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: id, Name: name, Arguments: arguments}}
}

func result(id string, blocks ...llm.Block) llm.Block {
	return llm.Block{Kind: llm.BlockToolResult, ToolResult: &llm.ToolResult{CallID: id, Blocks: blocks}}
}

func thought(text string) llm.Block { return llm.Block{Kind: llm.BlockReasoning, Text: text} }

func signed(b llm.Block, signature string) llm.Block {
	b.Replay = &llm.Replay{Wire: llm.WireGemini, Data: signature}
	return b
}

func image() llm.Block {
	return llm.Block{Kind: llm.BlockImage, Media: &llm.Media{Type: "image/png", Data: []byte("png")}}
}

func own(text string) *llm.Extra { return &llm.Extra{Wire: llm.WireGemini, JSON: []byte(text)} }

// checkMembers compares the members of the body that want has.
func checkMembers(t *testing.T, request llm.Request, options gemini.Options, want string) {
	t.Helper()
	body, err := gemini.Encode(&request, options)
	var got, wanted map[string]any
	if err := errors.Join(err, json.Unmarshal(body, &got), json.Unmarshal([]byte(want), &wanted)); err != nil {
		t.Fatalf("%v in %s", err, body)
	}
	for key := range wanted {
		if diff := cmp.Diff(wanted[key], got[key]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", key, diff)
		}
	}
}

func TestConversationBecomesTurnsThatGeminiAccepts(t *testing.T) {
	const (
		hi       = `{"role":"user","parts":[{"text":"hi"}]}`
		unsigned = `{"functionCall":{"name":"f","args":{}},"thoughtSignature":"skip_thought_signature_validator"}`
		png      = `{"inlineData":{"mimeType":"image/png","data":"cG5n"}}`
	)
	withImage := []llm.Message{llm.User("hi"), say(llm.RoleAssistant, call("a", "f", "")), say(llm.RoleUser, result("a", image()))}
	for name, c := range map[string]struct {
		messages []llm.Message
		options  gemini.Options
		want     string
	}{
		"system messages anywhere": {
			messages: []llm.Message{llm.System("a"), llm.System("b"), llm.User("hi"), llm.User(""), llm.System("hi")},
			want:     `{"systemInstruction":{"parts":[{"text":"a"},{"text":"b"}]},"contents":[` + hi + `,` + hi + `]}`,
		},
		"a system message alone": {messages: []llm.Message{llm.System("hi")}, want: `{"systemInstruction":null,"contents":[` + hi + `]}`},
		"signatures stay on their parts": {
			messages: []llm.Message{
				llm.User("hi"),
				say(llm.RoleAssistant, thought("unsigned"), signed(thought("t"), "s1"), signed(call("a", "f", `{"x":1}`), "s2"), signed(llm.Text(""), "s3")),
				say(llm.RoleUser, result("a", llm.Text("ok")), llm.Text("hi")),
			},
			options: gemini.Options{CallIDs: true},
			want: `{"contents":[` + hi + `,{"role":"model","parts":[{"text":"t","thought":true,"thoughtSignature":"s1"},
				{"functionCall":{"id":"a","name":"f","args":{"x":1}},"thoughtSignature":"s2"},{"text":"","thoughtSignature":"s3"}]},
				{"role":"user","parts":[{"functionResponse":{"id":"a","name":"f","response":{"output":"ok"}}}]},` + hi + `]}`,
		},
		"foreign calls get the placeholder, a user before them and results": {
			messages: []llm.Message{llm.Assistant("x"), say(llm.RoleAssistant, call("a", "f", "["), call("b", "f", "")), say(llm.RoleUser, result("b"))},
			want: `{"contents":[{"role":"user","parts":[{"text":"(start of the conversation)"}]},
				{"role":"model","parts":[{"text":"x"},` + unsigned + `,` + unsigned + `]},{"role":"user","parts":[
				{"functionResponse":{"name":"f","response":{"error":"No result provided"}}},
				{"functionResponse":{"name":"f","response":{"output":"(no output)"}}}]}]}`,
		},
		"an image inside its result": {
			messages: withImage, options: gemini.Options{Images: true, MediaInResults: true},
			want: `{"contents":[` + hi + `,{"role":"model","parts":[` + unsigned + `]},
				{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"output":"(see the attachment)"},"parts":[` + png + `]}}]}]}`,
		},
		"an image after its result": {
			messages: withImage, options: gemini.Options{Images: true},
			want: `{"contents":[` + hi + `,{"role":"model","parts":[` + unsigned + `]},
				{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"output":"(see the attachment)"}}}]},
				{"role":"user","parts":[{"text":"Attachments of the tool results:"},` + png + `]}]}`,
		},
		"a document by URL and an opaque part": {
			messages: []llm.Message{say(llm.RoleUser,
				llm.Block{Kind: llm.BlockDocument, Media: &llm.Media{URL: "gs://b/d"}}, llm.Block{Kind: llm.BlockOpaque, Extra: own(`{"x":1}`)})},
			options: gemini.Options{Documents: true},
			want:    `{"contents":[{"role":"user","parts":[{"fileData":{"fileUri":"gs://b/d"}},{"x":1}]}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) { checkMembers(t, llm.Request{Messages: c.messages}, c.options, c.want) })
	}
}

func TestSettingsReachTheirFields(t *testing.T) {
	for name, c := range map[string]struct {
		request llm.Request
		want    string
	}{
		"sampling and format": {
			llm.Request{MaxTokens: 9, Temperature: new(0.0), TopP: new(0.5), Stop: []string{"x"}, ResponseFormat: &llm.ResponseFormat{Schema: []byte(`{"const":1}`)}},
			`{"generationConfig":{"maxOutputTokens":9,"temperature":0,"topP":0.5,"stopSequences":["x"],"thinkingConfig":{"thinkingBudget":0},
				"responseMimeType":"application/json","responseJsonSchema":{"enum":[1]}}}`,
		},
		"the client's own settings": {
			llm.Request{MaxTokens: 9, Extra: own(`{"cachedContent":"c","generationConfig":{"topK":3,"thinkingConfig":{"thinkingBudget":7}}}`)},
			`{"cachedContent":"c","generationConfig":{"maxOutputTokens":9,"topK":3,"thinkingConfig":{"thinkingBudget":7}}}`,
		},
		"a named tool, where const is a keyword, a name and data": {
			llm.Request{ToolChoice: llm.ToolChoice{Mode: llm.ToolsRequired, Name: "f"}, Tools: []llm.Tool{
				{Kind: llm.ToolOpaque, Extra: own(`{"googleSearch":{}}`)},
				{Name: "f", Schema: []byte(`{"properties": {"const": {"anyOf": [{"enum": [1, 2], "const": 2}, true]}}, "default": {"const": 3}}`)},
			}},
			`{"toolConfig":{"functionCallingConfig":{"mode":"ANY","allowedFunctionNames":["f"]}},"tools":[{"functionDeclarations":[{"name":"f","description":"",
				"parametersJsonSchema":{"properties":{"const":{"anyOf":[{"enum":[2]},true]}},"default":{"const":3}}}]},{"googleSearch":{}}]}`,
		},
		"a strict tool": {llm.Request{Tools: []llm.Tool{{Name: "f", Strict: true}}}, `{"toolConfig":{"functionCallingConfig":{"mode":"VALIDATED"}}}`},
	} {
		c.request.Messages = []llm.Message{llm.User("hi")}
		t.Run(name, func(t *testing.T) {
			checkMembers(t, c.request, gemini.Options{Thinking: &gemini.Thinking{Budget: new(0)}}, c.want)
		})
	}
}

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	for name, c := range map[string]struct {
		request llm.Request
		code    llm.Code
	}{
		"image":          {llm.Request{Messages: []llm.Message{say(llm.RoleUser, image())}}, llm.CodeUnsupportedContent},
		"messages":       {llm.Request{Messages: []llm.Message{llm.User("")}}, llm.CodeInvalidRequest},
		"free-form":      {llm.Request{Tools: []llm.Tool{{Kind: llm.ToolFreeForm, Name: "f"}}}, llm.CodeUnsupportedOption},
		"single":         {llm.Request{Tools: []llm.Tool{{Name: "f"}}, ToolChoice: llm.ToolChoice{Single: true}}, llm.CodeUnsupportedOption},
		"toolChoice":     {llm.Request{ToolChoice: llm.ToolChoice{Mode: llm.ToolsRequired}}, llm.CodeInvalidRequest},
		"candidateCount": {llm.Request{Extra: own(`{"generationConfig":{"candidateCount":2}}`)}, llm.CodeUnsupportedOption},
	} {
		if c.request.Messages == nil {
			c.request.Messages = []llm.Message{llm.User("hi")}
		}
		_, err := gemini.Encode(&c.request, gemini.Options{})
		if f, ok := errors.AsType[*llm.Failure](err); !ok || f.Code() != c.code || !strings.Contains(f.Message(), name) {
			t.Errorf("%s: got %v, want %s", name, err, c.code)
		}
	}
}
