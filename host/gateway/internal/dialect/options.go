package dialect

import (
	"slices"

	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
)

// NoteOwnWireOptions notes the body's members that change the answer and are not modelled.
// Servers borrow these from each other, so one list serves all dialects.
func (r *Request) NoteOwnWireOptions(body jsondoc.Value, modelled ...string) {
	for key, value := range body.Members() {
		if value.Exists() && !slices.Contains(modelled, key) && changesAnswer(key, value) {
			r.NeedsOwnWire(key)
		}
	}
}

func changesAnswer(key string, value jsondoc.Value) bool {
	switch key {
	case "frequency_penalty", "presence_penalty", "min_p", "top_a":
		return differs(value, 0)
	case "repetition_penalty", "n":
		return differs(value, 1)
	case "top_k":
		return differs(value, 0) && differs(value, -1) // Servers turn it off with either.
	case "logit_bias":
		return value.Rest() != nil
	case "reasoning":
		return value.Kind() != jsondoc.Object || !value.Get("effort").Exists() && value.Rest("summary", "exclude") != nil
	case "seed", "stop", "stop_token_ids", "min_tokens", "web_search_options", "search_parameters",
		"thinking", "enable_thinking", "thinking_budget", "chat_template_kwargs", "reasoning_effort",
		"response_format", "grammar", "structured_outputs", "guided_json", "guided_regex", "guided_choice", "guided_grammar":
		return true
	default:
		return false
	}
}

func differs(number jsondoc.Value, neutral float64) bool {
	n := number.Float()
	return n != nil && *n != neutral
}
