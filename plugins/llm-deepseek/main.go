// Command llm-deepseek is the llmhost adapter for DeepSeek's API.
package main

import (
	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/provider"
)

const defaultBaseURL = "https://api.deepseek.com"

func main() {
	client := provider.NewClient()
	sdk.Serve(sdk.Plugin{
		Name:    "llm-deepseek",
		Version: sdk.Version(),
		Offers:  []sdk.Offer{{Route: "deepseek", KeyEnv: "DEEPSEEK_API_KEY", DefaultModel: "deepseek-flash", BaseURL: defaultBaseURL}},
		NewAdapter: func(_ string, raw *sdk.Settings) (sdk.Adapter, error) {
			return newAdapter(client, raw)
		},
	})
}
