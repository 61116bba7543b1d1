// Command llm-pi-ai is the llmhost adapter for providers that speak the chat-completions,
// Responses, Messages or Gemini API. docs/providers.md lists them.
package main

import (
	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/provider"
)

//go:generate go test -vet=off -run=^TestTheManualIsCurrent$ . -update

func main() {
	client, facts := provider.NewClient(), newCatalogue()
	sdk.Serve(sdk.Plugin{
		Name:    "llm-pi-ai",
		Version: sdk.Version(),
		Offers:  offers(),
		NewAdapter: func(route string, raw *sdk.Settings) (sdk.Adapter, error) {
			return newAdapter(client, facts, route, raw)
		},
	})
}
