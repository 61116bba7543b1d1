package main

import (
	"strings"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

// preset is one row of the table of providers. The zero value is a provider of which nothing is known.
type preset struct {
	route string
	wire  llm.Wire
	// families are the models that speak another wire.
	families []family
	baseURL  string
	// accountURL stands in for baseURL where the address has a part that only the user knows.
	accountURL string
	// paths are added to the address, where each wire has its own.
	paths  map[llm.Wire]string
	keyEnv string
	// keyHeader replaces the wire's own header. Its value is keyPrefix and the key.
	keyHeader, keyPrefix string
	// sessionHeader must carry a conversation's id.
	sessionHeader string
	headers       map[string]string
	// optIn is for a route whose key variable would make another route live too.
	optIn bool
	// catalogue is the provider's id in catwalk, if it is there.
	catalogue    string
	defaultModel string
	compat       compat
}

// family is the models whose ids start alike.
type family struct {
	prefix string
	wire   llm.Wire
}

func (p *preset) wireOf(id string) llm.Wire {
	for _, f := range p.families {
		if strings.HasPrefix(id, f.prefix) {
			return f.wire
		}
	}
	return p.wire
}

func (p *preset) offer() sdk.Offer {
	return sdk.Offer{
		Route: p.route, KeyEnv: p.keyEnv, DefaultModel: p.defaultModel, BaseURL: p.baseURL,
		OptIn: p.optIn || p.keyEnv == "" || p.baseURL == "",
	}
}

func offers() []sdk.Offer {
	var all []sdk.Offer
	for _, p := range presets() {
		all = append(all, p.offer())
	}
	return all
}

// findPreset goes by the route's name, and then by a hosted provider's address.
// A local address says nothing of the server behind it.
func findPreset(route, baseURL string) preset {
	var sameAddress preset
	for _, p := range presets() {
		if p.route == route {
			return p
		}
		if p.keyEnv != "" && p.baseURL != "" && p.baseURL == strings.TrimRight(baseURL, "/") {
			sameAddress = p
		}
	}
	return sameAddress
}
