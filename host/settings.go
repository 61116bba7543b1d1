package host

import (
	"slices"

	"github.com/llmhost/llmhost/sdk/llm"
)

// settings is the part of a request that Prepare pins.
type settings struct {
	model             string
	temperature, topP optionalNumber
	maxTokens         int
	stop              []string
	effort            llm.Effort
}

type optionalNumber struct {
	set   bool
	value float64
}

func numberAt(p *float64) optionalNumber {
	if p == nil {
		return optionalNumber{}
	}
	return optionalNumber{true, *p}
}

func settingsOf(r *llm.Request) settings {
	return settings{r.Model, numberAt(r.Temperature), numberAt(r.TopP), r.MaxTokens, slices.Clone(r.Stop), r.ReasoningEffort}
}

// differ names the first setting that is not the same, or returns "".
func (s settings) differ(other settings) string {
	switch {
	case s.model != other.model:
		return "model"
	case s.temperature != other.temperature:
		return "temperature"
	case s.topP != other.topP:
		return "topP"
	case s.maxTokens != other.maxTokens:
		return "maxTokens"
	case !slices.Equal(s.stop, other.stop):
		return "stop"
	case s.effort != other.effort:
		return "reasoningEffort"
	}
	return ""
}
