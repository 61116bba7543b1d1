package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

func (a *adapter) ResolveModel(id string) llm.Model { return a.describe(id).Model }

// describe lays the user's settings over the catalogue's facts.
func (a *adapter) describe(id string) model {
	m, set := model{Model: llm.Model{ID: id}}, a.configured(id)
	known := a.catalogued()
	i := slices.IndexFunc(known, func(m model) bool { return m.ID == id })
	if i >= 0 {
		m = known[i]
	}
	m.Wire = cmp.Or(set.API, a.settings.API, a.preset.wireOf(id))
	if i >= 0 {
		a.fitEfforts(&m)
	}
	m.Name = cmp.Or(set.Name, m.Name)
	m.ContextWindow = cmp.Or(set.ContextWindow, m.ContextWindow)
	m.MaxOutputTokens = cmp.Or(set.MaxTokens, m.MaxOutputTokens)
	if set.InputModalities != nil {
		m.Images = slices.Contains(set.InputModalities, "image")
		m.textOnly = !m.Images
	}
	if set.ReasoningEfforts != nil {
		m.Efforts = slices.DeleteFunc(allEfforts(), func(e llm.Effort) bool { return !slices.Contains(set.ReasoningEfforts, e) })
		if len(m.Efforts) == 0 {
			m.Efforts = []llm.Effort{llm.EffortOff}
		}
		// On the other two wires, a model may take its efforts as budgets.
		if m.Wire == llm.WireChat || m.Wire == llm.WireResponses {
			m.hasLevels = m.mayReason()
		}
	}
	return m
}

// fitEfforts corrects the catalogue, which knows neither the wire nor the route's switches.
func (a *adapter) fitEfforts(m *model) {
	if m.Wire == llm.WireMessages {
		// Gateways list levels for models that this wire can only give a budget.
		own, isClaude := a.catalogue.claude(m.ID)
		if m.hasLevels = own.hasLevels; isClaude {
			m.Efforts = own.Efforts
		}
	}
	format := a.settings.Compat.ThinkingFormat
	hasSwitch := m.Wire == llm.WireMessages || m.Wire == llm.WireChat && format != "" && format != "openai"
	if hasSwitch && m.Efforts != nil && !slices.Contains(m.Efforts, llm.EffortOff) {
		m.Efforts = append([]llm.Effort{llm.EffortOff}, m.Efforts...)
	}
	namesEffort := m.hasLevels && switchOr(a.settings.Compat.SupportsReasoningEffort, true)
	if m.Wire == llm.WireChat && !hasSwitch && !namesEffort && m.mayReason() {
		// No request could tell this model to stop reasoning.
		m.Efforts = slices.DeleteFunc(slices.Clone(m.Efforts), func(e llm.Effort) bool { return e == llm.EffortOff })
	}
}

func (a *adapter) catalogued() []model {
	if a.preset.catalogue == "" {
		return nil
	}
	return a.catalogue()[a.preset.catalogue]
}

func (a *adapter) configured(id string) modelSettings {
	if i := slices.IndexFunc(a.settings.Models, func(m modelSettings) bool { return m.ID == id }); i >= 0 {
		return a.settings.Models[i]
	}
	return modelSettings{}
}

// admit refuses what the model is known to lack.
func (m model) admit(request *llm.Request) error {
	if effort := request.ReasoningEffort; effort != "" && m.Efforts != nil && !slices.Contains(m.Efforts, effort) {
		return sdk.Refuse(llm.CodeUnsupportedEffort, "reasoningEffort: %s does not take %q, only %s", m.ID, effort, joinEfforts(m.Efforts))
	}
	if m.textOnly && slices.ContainsFunc(request.Messages, func(message llm.Message) bool { return hasImage(message.Blocks) }) {
		return sdk.Refuse(llm.CodeUnsupportedContent, "image: %s takes only text", m.ID)
	}
	return nil
}

func hasImage(blocks []llm.Block) bool {
	return slices.ContainsFunc(blocks, func(b llm.Block) bool {
		return b.Kind == llm.BlockImage || b.ToolResult != nil && hasImage(b.ToolResult.Blocks)
	})
}

// budgetEfforts are those of a model that reasons, but by a token budget or a switch.
func budgetEfforts() []llm.Effort {
	return []llm.Effort{llm.EffortOff, llm.EffortMinimal, llm.EffortLow, llm.EffortMedium, llm.EffortHigh}
}

func allEfforts() []llm.Effort { return append(budgetEfforts(), llm.EffortXHigh, llm.EffortMax) }

func joinEfforts(efforts []llm.Effort) string {
	names := make([]string, len(efforts))
	for i, effort := range efforts {
		names[i] = string(effort)
	}
	return strings.Join(names, ", ")
}
