package responses

import (
	"encoding/json"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Codex brings tools in the middle of its input, and finds more with a search that it runs itself.
// No other wire has either, so such tools join the request's, and the search becomes a function.
const (
	searchTool = "tool_search"
	byClient   = "client"
)

// runByClient tells a client's search from a provider's, which stays opaque.
func runByClient(v jsondoc.Value) bool { return v.Get("execution").Text() == byClient }

func isClientSearch(v jsondoc.Value) bool {
	return v.Get("type").Text() == searchTool && runByClient(v)
}

// loadingItem reports whether the item was one that loads tools.
func (p *parser) loadingItem(v jsondoc.Value, kind string) bool {
	switch {
	case kind == "additional_tools":
		p.load(v.Get("tools").Required())
	case kind == "tool_search_call" && runByClient(v):
		call := &llm.ToolCall{ID: nonEmpty(v.Get("call_id")), Name: searchTool, Arguments: string(schema(v.Get("arguments").Required()))}
		p.turn = append(p.turn, dialect.Item{Block: llm.Block{Kind: llm.BlockToolCall, ToolCall: call}})
	case kind == "tool_search_output" && runByClient(v):
		result := &llm.ToolResult{CallID: nonEmpty(v.Get("call_id")), Blocks: []llm.Block{llm.Text(found(p.load(v.Get("tools"))))}}
		p.result(llm.Block{Kind: llm.BlockToolResult, ToolResult: result})
	default:
		return false
	}
	return true
}

func (p *parser) load(list jsondoc.Value) []llm.Tool {
	before := len(p.Tools)
	p.loaded = true
	p.addTools(list)
	return p.Tools[before:]
}

func found(tools []llm.Tool) string {
	if len(tools) == 0 {
		return "No tool matches."
	}
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return "These tools can now be called: " + strings.Join(names, ", ")
}

// latestOf gives a tool that was loaded more than once its first place and its last definition.
func latestOf(tools []llm.Tool) (latest []llm.Tool) {
	places := make(map[string]int, len(tools))
	for _, tool := range tools {
		if place, again := places[tool.Name]; again && tool.Kind != llm.ToolOpaque {
			latest[place] = tool
			continue
		}
		places[tool.Name], latest = len(latest), append(latest, tool)
	}
	return latest
}

func (e *encoder) isSearch(call *llm.ToolCall) bool {
	return e.clientSearch && call != nil && call.Name == searchTool
}

// searchItem is a call of the search, whose arguments are an object and not its text.
func searchItem(id, status string, call *llm.ToolCall) json.RawMessage {
	arguments := json.RawMessage(call.Arguments)
	if !json.Valid(arguments) {
		arguments = json.RawMessage("{}") // The client then tells the model what is missing.
	}
	return dialect.AppendJSON(nil, struct {
		ID        string          `json:"id"`
		Type      string          `json:"type"`
		Status    string          `json:"status"`
		CallID    string          `json:"call_id"`
		Execution string          `json:"execution"`
		Arguments json.RawMessage `json:"arguments"`
	}{id, "tool_search_call", status, call.ID, byClient, arguments}, nil)
}
