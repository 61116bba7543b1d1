package main

import (
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"github.com/llmhost/llmhost/sdk/llm"
)

// catalogue returns catwalk's models, by its provider ids. The first call parses them.
type catalogue func() map[string][]model

func newCatalogue() catalogue {
	return sync.OnceValue(func() map[string][]model {
		models, rows := make(map[string][]model), presets()
		for _, source := range embedded.GetAll() {
			if id := string(source.ID); slices.ContainsFunc(rows, func(p preset) bool { return p.catalogue == id }) {
				models[id] = fromCatwalk(source.Models)
			}
		}
		return models
	})
}

func fromCatwalk(source []catwalk.Model) []model {
	// A capability that none of a provider's models has was not recorded, and stays unknown.
	knowsReasoning := slices.ContainsFunc(source, func(m catwalk.Model) bool { return m.CanReason })
	knowsImages := slices.ContainsFunc(source, func(m catwalk.Model) bool { return m.SupportsImages })
	models := make([]model, len(source))
	for i, m := range source {
		models[i] = model{
			Model: llm.Model{
				ID: m.ID, Name: m.Name, ContextWindow: int(m.ContextWindow), MaxOutputTokens: int(m.DefaultMaxTokens),
				Images: m.SupportsImages, Price: priceOf(&m),
			},
			hasLevels: m.CanReason && len(m.ReasoningLevels) > 0,
			textOnly:  knowsImages && !m.SupportsImages,
		}
		if knowsReasoning {
			models[i].Efforts = effortsOf(&m)
		}
	}
	return models
}

func effortsOf(m *catwalk.Model) []llm.Effort {
	switch {
	case !m.CanReason:
		return []llm.Effort{llm.EffortOff}
	case len(m.ReasoningLevels) == 0:
		return budgetEfforts()
	}
	return slices.DeleteFunc(allEfforts(), func(effort llm.Effort) bool {
		if effort == llm.EffortOff {
			effort = "none"
		}
		return !slices.Contains(m.ReasoningLevels, string(effort))
	})
}

// priceOf sorts out catwalk's two cached prices, whose order differs between providers:
// reading is cheaper than input, and writing is not. A missing one is the price of input.
func priceOf(m *catwalk.Model) llm.Price {
	price := llm.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: m.CostPer1MIn, CacheWrite: m.CostPer1MIn}
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if cached > 0 {
			price.CacheRead, price.CacheWrite = min(price.CacheRead, cached), max(price.CacheWrite, cached)
		}
	}
	return price
}

// claude finds Anthropic's own entry for a model that a gateway lists, perhaps
// with a prefix, with dots in its version or without its date.
func (c catalogue) claude(id string) (model, bool) {
	id = strings.ReplaceAll(id[strings.LastIndexByte(id, '/')+1:], ".", "-")
	for _, m := range c()["anthropic"] {
		if m.ID == id || strings.HasPrefix(m.ID, id+"-20") {
			return m, true
		}
	}
	return model{}, false
}
