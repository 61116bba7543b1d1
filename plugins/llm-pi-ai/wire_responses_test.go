package main

import (
	"testing"

	"github.com/llmhost/llmhost/sdk/llm"
)

func TestResponsesAsksForReasoningOnlyWhereItCanBeHad(t *testing.T) {
	levels := llm.Model{Efforts: []llm.Effort{llm.EffortOff, llm.EffortHigh}}
	for name, c := range map[string]struct {
		model     model
		effort    llm.Effort
		want      string
		encrypted bool
	}{
		"unknown model":        {model{}, "", "", false},
		"unknown, with effort": {model{}, llm.EffortLow, "low", true},
		"does not reason":      {model{Model: llm.Model{Efforts: []llm.Effort{llm.EffortOff}}}, llm.EffortOff, "", false},
		"default effort":       {model{Model: levels, hasLevels: true}, "", "", true},
		"named effort":         {model{Model: levels, hasLevels: true}, llm.EffortHigh, "high", true},
		"turned off":           {model{Model: levels, hasLevels: true}, llm.EffortOff, "none", false},
		"no levels":            {model{Model: levels}, llm.EffortHigh, "", true},
	} {
		a := attempt{request: &llm.Request{ReasoningEffort: c.effort}, model: c.model}
		if got := a.responsesOptions(); got.Effort != c.want || got.EncryptedReasoning != c.encrypted {
			t.Errorf("%s: got %+v, want the effort %q and encrypted reasoning %t", name, got, c.want, c.encrypted)
		}
	}
}
