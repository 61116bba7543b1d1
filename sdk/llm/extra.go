package llm

import "encoding/json"

// Wire names a provider API.
type Wire string

// The wires that llmhost itself speaks. An adapter may name its own.
const (
	WireChat      Wire = "openai-completions"
	WireResponses Wire = "openai-responses"
	WireMessages  Wire = "anthropic-messages"
	WireGemini    Wire = "google-generative-ai"
)

// Extra is what one wire says and this vocabulary does not model. It passes only
// between a client and a route of that wire.
type Extra struct {
	Wire Wire `json:"wire"`
	// JSON is an object, or empty.
	JSON    json.RawMessage `json:"json,omitempty"`
	Headers []Header        `json:"headers,omitempty"`
}

// Header is one HTTP header line.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// For returns the extra if it belongs to wire, and otherwise, or on nil, an empty one.
func (e *Extra) For(wire Wire) Extra {
	if e == nil || e.Wire != wire {
		return Extra{}
	}
	return *e
}

// Replay is state that a provider wants back with a block, such as a signature
// or encrypted reasoning. An adapter sets Wire and Data. The host notes the rest
// of the issuer, and shows the state to nobody else.
type Replay struct {
	Route   string `json:"route,omitempty"`
	Wire    Wire   `json:"wire"`
	Model   string `json:"model,omitempty"`
	Account string `json:"account,omitempty"`
	Data    string `json:"data,omitempty"`
}

// For returns the state's data if there is state and it belongs to wire.
func (r *Replay) For(wire Wire) (data string, ok bool) {
	if r == nil || r.Wire != wire {
		return "", false
	}
	return r.Data, true
}
