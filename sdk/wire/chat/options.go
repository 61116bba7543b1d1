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
	// Defaults are Fields that give way to a member of the same name in the request's extra.
	Defaults []Field
	// MaxTokensField names the output limit. The default is "max_tokens".
	MaxTokensField string

	// ReasoningField is where all earlier reasoning goes back, whoever wrote it. If it
	// is empty, only a provider's own reasoning goes back, in the field that it came in.
	ReasoningField string
	// AlwaysReasoning sends ReasoningField with every assistant message, if only as "".
	AlwaysReasoning bool

	// Images, Documents and JSONSchema say what the model takes. The rest is refused.
	Images, Documents, JSONSchema bool

	// MaxCallIDLength, unless it is 0, limits the ids of tool calls. Longer ones get an alias.
	MaxCallIDLength int
	// NineCharacterCallIDs gives an alias to each id that is not nine letters and digits, for Mistral.
	NineCharacterCallIDs bool
	// ObjectArguments sends {} for earlier arguments that are no JSON object, for a server that parses them.
	ObjectArguments bool
	// ToolResultName names the tool in each result.
	ToolResultName bool
	// AssistantAfterResults adds a turn between tool results and any other message but the assistant's.
	AssistantAfterResults bool
	// DeveloperRole sends system messages under the role "developer".
	DeveloperRole bool

	// CacheControl sends cache hints as Anthropic's cache_control, and LongCache lets them ask for an hour.
	CacheControl, LongCache bool

	// NoStrictTools is for a server that rejects "strict" on a function: it is left out.
	NoStrictTools bool
	// NoStreamOptions is for a server that rejects stream_options. It may then report no usage.
	NoStreamOptions bool
	// NoFinishReason is for a server that never sends one: [DONE] alone completes its streams.
	NoFinishReason bool
}

// Field is a member of a JSON object.
type Field struct {
	Name  string
	Value json.RawMessage
}
