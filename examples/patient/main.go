// Patient is a recovery plugin. When a provider asks for a longer wait than the route's
// policy allows, llm-retry gives up; this waits, once a call and for up to two minutes.
//
//	go build -o bin/plugins/ ./examples/patient
package main

import (
	"context"
	"slices"
	"time"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

const longestWait = 2 * time.Minute

func decide(_ context.Context, attempt llm.FailedAttempt) llm.Decision {
	wait := attempt.Failure.RetryAfter()
	waitedBefore := slices.ContainsFunc(attempt.Earlier, func(t llm.RetryTally) bool { return t.Code == llm.CodeRateLimit })
	if attempt.Failure.Code() != llm.CodeRateLimit || waitedBefore || wait <= attempt.Policy.MaxDelay || wait > longestWait {
		return llm.Decision{}
	}
	return llm.Decision{Retry: true, Delay: wait}
}

func main() {
	sdk.Serve(sdk.Plugin{Name: "patient", Version: "1.0.0", Recover: decide})
}
