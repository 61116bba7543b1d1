// Command llm-retry is the recovery plugin that applies a route's retry policy.
// It only decides: the host counts the retries and does the waiting.
package main

import (
	"context"
	"math/rand/v2"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

func main() {
	sdk.Serve(sdk.Plugin{
		Name:    "llm-retry",
		Version: sdk.Version(),
		Recover: func(_ context.Context, attempt llm.FailedAttempt) llm.Decision {
			return decide(attempt, rand.Float64()) //nolint:gosec // Jitter needs no secrecy.
		},
	})
}
