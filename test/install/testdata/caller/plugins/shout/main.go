// Shout is an adapter of another module. It answers with the prompt in capitals.
package main

import (
	"context"
	"strings"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

type shout struct{}

func (shout) Stream(_ context.Context, call *sdk.Call, out *sdk.Writer) error {
	out.Text(strings.ToUpper(call.Request.Messages[0].Text()))
	out.Finish(llm.Finish{Reason: llm.FinishStop})
	return nil
}

func main() {
	sdk.Serve(sdk.Plugin{
		Name:       "shout",
		Version:    "1.0.0",
		Offers:     []sdk.Offer{{Route: "shout"}},
		NewAdapter: func(string, *sdk.Settings) (sdk.Adapter, error) { return shout{}, nil },
	})
}
