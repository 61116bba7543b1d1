package cli

import (
	"fmt"

	"github.com/llmhost/llmhost/host/internal/status"
	"github.com/llmhost/llmhost/sdk/llm"
)

// policy leaves out the fields that the mode ignores.
func (r *report) policy(p *status.Policy) {
	r.row(settingRow("mode", p.Mode)...)
	if p.Mode.Value == llm.RetryNormal {
		r.row(settingRow("maxRetries", p.MaxRetries)...)
		r.row(settingRow("retryableCodes", p.RetryableCodes)...)
		r.row(settingRow("beforeOutputOnly", p.BeforeOutputOnly)...)
	}
	r.row(settingRow("initialDelayMs", p.Backoff.InitialDelayMs)...)
	r.row(settingRow("maxDelayMs", p.Backoff.MaxDelayMs)...)
	r.row(settingRow("jitterRatio", p.Backoff.JitterRatio)...)
}

func settingRow[T any](name string, s status.Setting[T]) []string {
	return []string{"", name, s.From, fmt.Sprint(s.Value)}
}
