package cli

import (
	"fmt"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

// policy is a route's effective retry policy, under the names that configuration uses.
type policy struct {
	Mode             setting[llm.RetryMode] `json:"mode"`
	MaxRetries       setting[int]           `json:"maxRetries"`
	RetryableCodes   setting[[]llm.Code]    `json:"retryableCodes"`
	Backoff          backoff                `json:"backoff"`
	BeforeOutputOnly setting[bool]          `json:"beforeOutputOnly"`
}

type backoff struct {
	InitialDelayMs setting[int64]   `json:"initialDelayMs"`
	MaxDelayMs     setting[int64]   `json:"maxDelayMs"`
	JitterRatio    setting[float64] `json:"jitterRatio"`
}

// setting is a value and who chose it: "config", "adapter" or "default".
type setting[T any] struct {
	Value T      `json:"value"`
	From  string `json:"from"`
}

func chosen[T any](value T, byUser, byAdapter bool) setting[T] {
	switch {
	case byUser:
		return setting[T]{value, "config"}
	case byAdapter:
		return setting[T]{value, "adapter"}
	default:
		return setting[T]{value, "default"}
	}
}

// effectivePolicy is nil for a route that cannot serve.
func effectivePolicy(route host.RouteInfo) *policy {
	if route.Problem != nil {
		return nil
	}
	p, user, adapter := route.Policy, route.UserRetry, route.AdapterRetry
	return &policy{
		Mode:           chosen(p.Mode, user.Mode != "", adapter.Mode != ""),
		MaxRetries:     chosen(p.MaxRetries, user.MaxRetries != nil, adapter.MaxRetries != nil),
		RetryableCodes: chosen(p.RetryableCodes, user.RetryableCodes != nil, adapter.RetryableCodes != nil),
		Backoff: backoff{
			InitialDelayMs: chosen(p.InitialDelay.Milliseconds(), user.InitialDelay != nil, adapter.InitialDelay != nil),
			MaxDelayMs:     chosen(p.MaxDelay.Milliseconds(), user.MaxDelay != nil, adapter.MaxDelay != nil),
			JitterRatio:    chosen(p.JitterRatio, user.JitterRatio != nil, adapter.JitterRatio != nil),
		},
		BeforeOutputOnly: chosen(p.BeforeOutputOnly, user.BeforeOutputOnly != nil, adapter.BeforeOutputOnly != nil),
	}
}

// describe leaves out the fields that the mode ignores.
func (p *policy) describe(r *report) {
	p.Mode.describe(r, "mode")
	if p.Mode.Value == llm.RetryNormal {
		p.MaxRetries.describe(r, "maxRetries")
		p.RetryableCodes.describe(r, "retryableCodes")
		p.BeforeOutputOnly.describe(r, "beforeOutputOnly")
	}
	p.Backoff.InitialDelayMs.describe(r, "initialDelayMs")
	p.Backoff.MaxDelayMs.describe(r, "maxDelayMs")
	p.Backoff.JitterRatio.describe(r, "jitterRatio")
}

func (s setting[T]) describe(r *report, name string) {
	r.row("", name, s.From, fmt.Sprint(s.Value))
}
