// Package gemini speaks Google's Generative Language API, [llm.WireGemini].
package gemini

import (
	"net/url"
	"strings"
)

// URL returns the streaming endpoint of a model, which may be named as Google lists
// it, after "models/". Whatever else the name holds stays within one path segment.
func URL(base *url.URL, model string) string {
	// A colon would start the name of the method.
	segment := strings.ReplaceAll(url.PathEscape(strings.TrimPrefix(model, "models/")), ":", "%3A")
	endpoint := base.JoinPath("models", segment+":streamGenerateContent")
	query := endpoint.Query()
	query.Set("alt", "sse")
	endpoint.RawQuery = query.Encode()
	return endpoint.String()
}

// Options describes a model. The zero value suits any, and refuses images and documents.
type Options struct {
	// Thinking is nil to leave it to the model. [Encode] leaves [llm.Request.ReasoningEffort] to it.
	Thinking *Thinking
	// Images and Documents say what the model takes.
	Images, Documents bool
	// CallIDs sends the ids of tool calls, which models use from Gemini 3 on.
	CallIDs bool
	// MediaInResults keeps media inside their tool result, as models take them from
	// Gemini 3 on. Otherwise they follow in a user turn.
	MediaInResults bool
	// FirstCallOnly makes the decoder drop every call after the first. The API has no
	// switch for [llm.ToolChoice.Single], so without this it is refused.
	FirstCallOnly bool
}

// Thinking is a request's thinkingConfig. Set at most one of Level and Budget.
type Thinking struct {
	// IncludeThoughts asks for summaries of the reasoning.
	IncludeThoughts bool `json:"includeThoughts,omitempty"`
	// Level is a name such as "LOW".
	Level string `json:"thinkingLevel,omitempty"`
	// Budget is in tokens: 0 turns thinking off, and -1 lets the model choose.
	Budget *int `json:"thinkingBudget,omitempty"`
}
