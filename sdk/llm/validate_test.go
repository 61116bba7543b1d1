package llm_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk/llm"
)

func conversation() *llm.Request {
	return &llm.Request{
		Messages: []llm.Message{
			{Role: llm.RoleUser, Blocks: []llm.Block{{Kind: llm.BlockImage, Media: &llm.Media{Type: "image/png", Data: []byte{1}}}}},
			{Role: llm.RoleAssistant, Blocks: []llm.Block{call("{}", false), {Kind: llm.BlockReasoning, Replay: &llm.Replay{Data: "d"}}}},
			{Role: llm.RoleUser, Blocks: []llm.Block{{Kind: llm.BlockToolResult, ToolResult: &llm.ToolResult{CallID: "c", Blocks: []llm.Block{llm.Text("4")}}}}},
			llm.System("Be brief."),
		},
		Tools: []llm.Tool{{Name: "f"}}, Stop: []string{"END"}, Temperature: new(0.0), TopP: new(1.0), ResponseFormat: &llm.ResponseFormat{},
	}
}

// mistakes maps a part of each error to the change of a conversation that causes it.
func mistakes() map[string]func(*llm.Request) {
	broken := []byte("{")
	return map[string]func(*llm.Request){
		"messages: there are none":            func(r *llm.Request) { r.Messages = nil },
		`messages[3].role: "tool"`:            func(r *llm.Request) { r.Messages[3].Role = "tool" },
		"messages[3].extra.json":              func(r *llm.Request) { r.Messages[3].Extra = &llm.Extra{JSON: broken} },
		`content[0]: unknown type "audio"`:    func(r *llm.Request) { r.Messages[3].Blocks[0].Kind = "audio" },
		"reasoning belongs":                   func(r *llm.Request) { r.Messages[3].Blocks[0].Kind = llm.BlockReasoning },
		"an opaque block needs":               func(r *llm.Request) { r.Messages[3].Blocks[0].Kind = llm.BlockOpaque },
		"the document needs either":           func(r *llm.Request) { r.Messages[3].Blocks[0].Kind = llm.BlockDocument },
		`cache: "forever"`:                    func(r *llm.Request) { r.Messages[3].Blocks[0].Cache = "forever" },
		"the image needs either":              func(r *llm.Request) { r.Messages[0].Blocks[0].Media.URL = "https://example.com" },
		"the image needs media.type":          func(r *llm.Request) { r.Messages[0].Blocks[0].Media.Type = "" },
		"messages[1].content[0]: a tool call": func(r *llm.Request) { r.Messages[1].Blocks[0].ToolCall.Name = "" },
		"content[0]: a tool result":           func(r *llm.Request) { r.Messages[2].Role = llm.RoleAssistant },
		"toolResult.content[0]":               func(r *llm.Request) { r.Messages[2].Blocks[0].ToolResult.Blocks[0] = r.Messages[2].Blocks[0] },
		"tools[0]: has no name":               func(r *llm.Request) { r.Tools[0].Name = "" },
		"tools[0]: an opaque tool":            func(r *llm.Request) { r.Tools[0].Kind = llm.ToolOpaque },
		"tools[0]: unknown type":              func(r *llm.Request) { r.Tools[0].Kind = "magic" },
		"tools[0]: parameters":                func(r *llm.Request) { r.Tools[0].Schema = broken },
		"toolChoice.mode":                     func(r *llm.Request) { r.ToolChoice.Mode = "any" },
		"toolChoice.name":                     func(r *llm.Request) { r.ToolChoice.Name = "f" },
		"maxTokens":                           func(r *llm.Request) { r.MaxTokens = -1 },
		"temperature":                         func(r *llm.Request) { *r.Temperature = math.NaN() },
		"topP":                                func(r *llm.Request) { *r.TopP = math.Inf(1) },
		"responseFormat.schema":               func(r *llm.Request) { r.ResponseFormat.Schema = broken },
		"extra.json":                          func(r *llm.Request) { r.Extra = &llm.Extra{JSON: broken} },
	}
}

func TestValidateNamesThePartThatIsWrong(t *testing.T) {
	if err := conversation().Validate(); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range mistakes() {
		r := conversation()
		spoil(r)
		if err := r.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChangingACloneLeavesTheOriginal(t *testing.T) {
	original := conversation()
	for _, spoil := range mistakes() {
		spoil(original.Clone())
	}
	clone := original.Clone()
	clone.Stop[0], clone.Messages[1].Blocks[1].Replay.Data = "", ""
	if d := cmp.Diff(conversation(), original); d != "" {
		t.Error(d)
	}
}
