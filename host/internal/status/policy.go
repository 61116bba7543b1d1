package status

import (
	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Policy is a route's effective retry policy, under the names that configuration uses.
type Policy struct {
	Mode             Setting[llm.RetryMode] `json:"mode"`
	MaxRetries       Setting[int]           `json:"maxRetries"`
	RetryableCodes   Setting[[]llm.Code]    `json:"retryableCodes"`
	Backoff          Backoff                `json:"backoff"`
	BeforeOutputOnly Setting[bool]          `json:"beforeOutputOnly"`
}

// Backoff is how long a policy waits.
type Backoff struct {
	InitialDelayMs Setting[int64]   `json:"initialDelayMs"`
	MaxDelayMs     Setting[int64]   `json:"maxDelayMs"`
	JitterRatio    Setting[float64] `json:"jitterRatio"`
}

// Setting is a value and who chose it: "config", "adapter" or "default".
type Setting[T any] struct {
	Value T      `json:"value"`
	From  string `json:"from"`
}

func chosen[T any](value T, byUser, byAdapter bool) Setting[T] {
	switch {
	case byUser:
		return Setting[T]{value, "config"}
	case byAdapter:
		return Setting[T]{value, "adapter"}
	default:
		return Setting[T]{value, "default"}
	}
}

// effectivePolicy is nil for a route that cannot serve.
func effectivePolicy(route host.RouteInfo) *Policy {
	if route.Problem != nil {
		return nil
	}
	p, user, adapter := route.Policy, route.UserRetry, route.AdapterRetry
	return &Policy{
		Mode:           chosen(p.Mode, user.Mode != "", adapter.Mode != ""),
		MaxRetries:     chosen(p.MaxRetries, user.MaxRetries != nil, adapter.MaxRetries != nil),
		RetryableCodes: chosen(p.RetryableCodes, user.RetryableCodes != nil, adapter.RetryableCodes != nil),
		Backoff: Backoff{
			InitialDelayMs: chosen(p.InitialDelay.Milliseconds(), user.InitialDelay != nil, adapter.InitialDelay != nil),
			MaxDelayMs:     chosen(p.MaxDelay.Milliseconds(), user.MaxDelay != nil, adapter.MaxDelay != nil),
			JitterRatio:    chosen(p.JitterRatio, user.JitterRatio != nil, adapter.JitterRatio != nil),
		},
		BeforeOutputOnly: chosen(p.BeforeOutputOnly, user.BeforeOutputOnly != nil, adapter.BeforeOutputOnly != nil),
	}
}
