// Package responses speaks OpenAI's Responses API, [llm.WireResponses]. Each request
// carries the whole conversation and asks the provider not to store it.
package responses

// Path is the endpoint, below a provider's base URL.
const Path = "responses"

// Options describes a provider and its model. The zero value takes only text and tools.
type Options struct {
	// Effort is the provider's word for how hard to reason, "none" to turn it off, or ""
	// for its default. [Encode] leaves [llm.Request.ReasoningEffort] to it.
	Effort string
	// EncryptedReasoning asks for the state that lets reasoning go back in a later turn.
	EncryptedReasoning bool
	// DeveloperRole sends system messages with the role "developer".
	DeveloperRole bool
	// LongCache lets an [llm.CacheLong] hint ask for a day's retention.
	LongCache bool
	// Images and Documents say what the model takes. The rest is refused.
	Images, Documents bool
}
