package main

import (
	"math"
	"slices"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

// decide applies the attempt's policy. The draw, uniform from 0 to 1, picks the jitter.
func decide(a llm.FailedAttempt, draw float64) llm.Decision {
	if !retryable(a) {
		return llm.Decision{}
	}
	asked := a.Failure.RetryAfter()
	switch {
	case asked > 0 && asked <= a.Policy.MaxDelay:
		return llm.Decision{Retry: true, Delay: asked}
	case asked > 0 && a.Policy.Mode != llm.RetryAlways:
		// An earlier retry would be refused, and a fallback target may be ready now.
		return llm.Decision{}
	default:
		return llm.Decision{Retry: true, Delay: backoff(a.Policy, a.Retries(), draw)}
	}
}

func retryable(a llm.FailedAttempt) bool {
	policy, code := a.Policy, a.Failure.Code()
	if code == llm.CodeAborted || policy.BeforeOutputOnly && a.OutputBegan {
		return false
	}
	switch policy.Mode {
	case llm.RetryAlways:
		return true
	case llm.RetryNormal:
		return a.Retries() < policy.MaxRetries && slices.Contains(policy.RetryableCodes, code)
	default:
		return false // A newer host's mode is for a newer plugin to decide.
	}
}

// backoff is the wait after so many earlier retries. It works in floating point,
// where doubling reaches infinity rather than wrapping round.
func backoff(p llm.RetryPolicy, earlier int, draw float64) time.Duration {
	limit := float64(p.MaxDelay)
	delay := min(math.Ldexp(float64(p.InitialDelay), min(earlier, math.MaxInt16)), limit)
	delay *= 1 + p.JitterRatio*(2*draw-1)
	if delay >= limit {
		return p.MaxDelay
	}
	return time.Duration(math.Round(delay))
}
