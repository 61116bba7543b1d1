package main

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

// attempt is one request, with all that the route and the model add to it.
// Each wire has a method that turns it into an exchange.
type attempt struct {
	// request has the effort in force, which the model is known to take or may take.
	request *llm.Request
	model   model
	compat  compat
	base    *url.URL
	out     *sdk.Writer
}

// exchange is what a wire wants sent. The adapter adds the key and the route's headers.
type exchange struct {
	url     string
	header  http.Header
	body    []byte
	decoder provider.Decoder
	// relay is the prefix of the response headers that a client of the same wire gets, or "".
	relay string
}

func (a *attempt) exchange() (exchange, error) {
	switch a.model.Wire {
	case llm.WireResponses:
		return a.responses()
	case llm.WireMessages:
		return a.messages()
	case llm.WireGemini:
		return a.gemini()
	default:
		return a.chat()
	}
}

// model is what is known of a model. One that nothing describes is trusted to take whatever is asked.
type model struct {
	// Model.Efforts is nil if they are unknown, and only "off" if the model does not reason.
	llm.Model
	// hasLevels says that the provider takes named efforts for this model, and not just a budget or a switch.
	hasLevels bool
	// textOnly says that the model is known to take no images. In an attempt, Model.Images is its opposite.
	textOnly bool
}

// mayReason is false only for a model that is known not to.
func (m model) mayReason() bool { return !slices.Equal(m.Efforts, []llm.Effort{llm.EffortOff}) }

// compat holds a provider's departures from its wire. The Responses wire shares chat's switches.
type compat struct {
	chatCompat
	messagesCompat
}
