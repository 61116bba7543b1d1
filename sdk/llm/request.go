package llm

import (
	"encoding/json"
	"slices"
)

// Request is one question to a model.
type Request struct {
	// Model is "route/model" or an alias. An adapter sees the model's id alone.
	Model          string          `json:"model,omitempty"`
	Messages       []Message       `json:"messages"`
	Tools          []Tool          `json:"tools,omitempty"`
	ToolChoice     ToolChoice      `json:"toolChoice,omitzero"`
	ResponseFormat *ResponseFormat `json:"responseFormat,omitempty"`
	Temperature    *float64        `json:"temperature,omitempty"`
	TopP           *float64        `json:"topP,omitempty"`
	// MaxTokens limits the answer. Zero leaves the limit to the adapter.
	MaxTokens       int      `json:"maxTokens,omitempty"`
	Stop            []string `json:"stop,omitempty"`
	ReasoningEffort Effort   `json:"reasoningEffort,omitempty"`
	// SessionID is the same for all calls of a conversation. Providers use it as a cache key.
	SessionID string `json:"sessionId,omitempty"`
	Extra     *Extra `json:"extra,omitempty"`
}

// Clone returns a copy whose settings, messages, blocks and tools can be changed
// freely. Byte slices and [Extra] values are shared: replace them, do not edit them.
func (r *Request) Clone() *Request {
	c := *r
	c.Messages = slices.Clone(r.Messages)
	for i := range c.Messages {
		c.Messages[i].Blocks = cloneBlocks(c.Messages[i].Blocks)
	}
	c.Tools = slices.Clone(r.Tools)
	c.Stop = slices.Clone(r.Stop)
	c.ResponseFormat = clonePointer(r.ResponseFormat)
	c.Temperature = clonePointer(r.Temperature)
	c.TopP = clonePointer(r.TopP)
	return &c
}

func cloneBlocks(blocks []Block) []Block {
	blocks = slices.Clone(blocks)
	for i := range blocks {
		b := &blocks[i]
		b.Media, b.ToolCall, b.Replay = clonePointer(b.Media), clonePointer(b.ToolCall), clonePointer(b.Replay)
		if b.ToolResult = clonePointer(b.ToolResult); b.ToolResult != nil {
			b.ToolResult.Blocks = cloneBlocks(b.ToolResult.Blocks)
		}
	}
	return blocks
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// Effort is how hard a model should reason. The empty value leaves it to the adapter.
type Effort string

// The efforts, in rising order. Few models take them all.
const (
	EffortOff     Effort = "off"
	EffortMinimal Effort = "minimal"
	EffortLow     Effort = "low"
	EffortMedium  Effort = "medium"
	EffortHigh    Effort = "high"
	EffortXHigh   Effort = "xhigh"
	EffortMax     Effort = "max"
)

// Tool is something that the model may call.
type Tool struct {
	Kind        ToolKind `json:"type,omitempty"`
	Name        string   `json:"name,omitempty"`
	Description string   `json:"description,omitempty"`
	// Schema describes a function's parameters, as JSON Schema.
	Schema json.RawMessage `json:"parameters,omitempty"`
	Strict bool            `json:"strict,omitempty"`
	Cache  CacheHint       `json:"cache,omitempty"`
	// Extra is the whole definition of an opaque tool.
	Extra *Extra `json:"extra,omitempty"`
}

// ToolKind says what a tool takes. The empty value means [ToolFunction].
type ToolKind string

// The kinds of tool.
const (
	ToolFunction ToolKind = "function"  // takes JSON arguments
	ToolFreeForm ToolKind = "free-form" // takes any text
	ToolOpaque   ToolKind = "opaque"    // known to one wire only, such as a provider-hosted search
)

// ToolChoice steers the use of tools. The zero value leaves it to the provider.
type ToolChoice struct {
	Mode ToolMode `json:"mode,omitempty"`
	// Name picks the tool under [ToolsRequired]. Empty allows any.
	Name string `json:"name,omitempty"`
	// Single allows at most one call in the answer.
	Single bool `json:"single,omitempty"`
}

// ToolMode says whether the model may, must or must not call a tool.
type ToolMode string

// The tool modes.
const (
	ToolsAuto     ToolMode = "auto"
	ToolsNone     ToolMode = "none"
	ToolsRequired ToolMode = "required"
)

// ResponseFormat asks for an answer in JSON.
type ResponseFormat struct {
	// Schema is JSON Schema. Without it, any object will do.
	Schema      json.RawMessage `json:"schema,omitempty"`
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Strict      bool            `json:"strict,omitempty"`
}
