// Echo is the smallest adapter: it answers with the words of the last message.
//
//	go build -o bin/plugins/ ./examples/echo
//	bin/llmhost run -m echo "Hello there"
package main

import (
	"context"
	"strings"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

type echo struct{}

func (echo) Stream(_ context.Context, call *sdk.Call, out *sdk.Writer) error {
	messages := call.Request.Messages
	for word := range strings.SplitAfterSeq(messages[len(messages)-1].Text(), " ") {
		out.Text(word)
	}
	out.Finish(llm.Finish{Reason: llm.FinishStop})
	return nil
}

func main() {
	sdk.Serve(sdk.Plugin{
		Name:       "echo",
		Version:    "1.0.0",
		Offers:     []sdk.Offer{{Route: "echo", DefaultModel: "parrot"}},
		NewAdapter: func(string, *sdk.Settings) (sdk.Adapter, error) { return echo{}, nil },
	})
}
