// Package messages speaks Anthropic's Messages API, [llm.WireMessages].
package messages

import (
	"net/http"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// Path is the endpoint, below a provider's base URL.
	Path = "v1/messages"
	// HeaderPrefix starts the response headers that a client of this wire should get.
	HeaderPrefix = "anthropic-"

	version = "2023-06-01"
)

// Options describes a model and its provider's departures from the wire.
type Options struct {
	// MaxOutputTokens is the most that the model can write, or 0 if that is unknown.
	MaxOutputTokens int
	Thinking        Thinking
	// Images and Documents say what the model takes. The rest is refused.
	Images, Documents bool
	// EagerToolInput asks for a call's arguments as they are written, not once they are whole.
	EagerToolInput bool
	// UnsignedThinking sends the provider's own reasoning back even without a signature.
	UnsignedThinking bool
	// NoTemperature refuses any temperature but the default, 1.
	NoTemperature bool
	// NoToolCache leaves out cache hints on tools. NoLongCache makes long hints short.
	NoToolCache, NoLongCache bool
}

// Thinking says how a model is told its effort.
type Thinking int

// The ways to ask for thinking.
const (
	ThinkingBudget   Thinking = iota // as a number of tokens
	ThinkingAdaptive                 // by name
	ThinkingNone                     // the model does not think
)

// Header returns the wire's headers for a request, without the key. The betas of a
// client of this wire join those that the request needs, and its version wins.
func Header(request *llm.Request, options Options) http.Header {
	header := http.Header{"Anthropic-Version": {version}}
	var betas []string
	for _, h := range request.Extra.For(llm.WireMessages).Headers {
		switch name := http.CanonicalHeaderKey(h.Name); {
		case name == "Anthropic-Version" && h.Value != "":
			header.Set(name, h.Value)
		case name == "Anthropic-Beta":
			betas = append(betas, strings.FieldsFunc(h.Value, func(c rune) bool { return c == ',' || c == ' ' })...)
		}
	}
	const interleaved = "interleaved-thinking-2025-05-14"
	if options.Thinking == ThinkingBudget && thinks(request.ReasoningEffort) &&
		!clientSettings(request).decideThinking() && !slices.Contains(betas, interleaved) {
		betas = append(betas, interleaved)
	}
	if len(betas) > 0 {
		header.Set("Anthropic-Beta", strings.Join(betas, ","))
	}
	return header
}
