// Command codebuddy is the llmhost adapter for the CodeBuddy gateway. It is the
// worked example of an adapter with a retry policy and a login of its own.
package main

import (
	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/provider"
)

const (
	keyVariable  = "CODEBUDDY_API_KEY"
	defaultModel = "deepseek-v4.1-flash"
)

func main() {
	client := provider.NewClient()
	sdk.Serve(sdk.Plugin{
		Name:    "codebuddy",
		Version: sdk.Version(),
		Offers:  []sdk.Offer{{Route: "codebuddy", KeyEnv: keyVariable, DefaultModel: defaultModel, BaseURL: chinaRoot}},
		NewAdapter: func(route string, raw *sdk.Settings) (sdk.Adapter, error) {
			return newAdapter(client, route, raw)
		},
	})
}
