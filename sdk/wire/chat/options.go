// Package chat speaks the chat-completions wire, [llm.WireChat], in the dialects
// of the many providers that offer it.
package chat

import "encoding/json"

// Path is the endpoint, below a provider's base URL.
const Path = "chat/completions"

// Options describes a provider's dialect. The zero value takes only text and function tools.
type Options struct {
	// Fields are the dialect's own members of the request, such as its switch for reasoning.
	// [Encode] leaves [llm.Request.ReasoningEffort] to them.
	Fields []Field
	// MaxTokensField names the output limit. The default is "max_tokens".
	MaxTokensField string

	// ReasoningField is where all earlier reasoning goes back, whoever wrote it. If it
	// is empty, only a provider's own reasoning goes back, in the field that it came in.
	ReasoningField string
	// AlwaysReasoning sends ReasoningField with every assistant message, if only as "".
	AlwaysReasoning bool

	// Images, Documents and JSONSchema say what the model takes. The rest is refused.
	Images, Documents, JSONSchema bool

	// NoFinishReason is for a server that never sends one: [DONE] alone completes its streams.
	NoFinishReason bool
}

// Field is a member of a JSON object.
type Field struct {
	Name  string
	Value json.RawMessage
}
