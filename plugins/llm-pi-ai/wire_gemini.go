package main

import (
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/gemini"
)

func (a *attempt) gemini() (exchange, error) {
	modern := !a.geminiIs("gemini-1.", "gemini-2.", "gemma-2", "gemma-3")
	options := gemini.Options{
		Thinking:       a.geminiThinking(modern),
		Images:         a.model.Images,
		Documents:      a.model.Images, // Gemini reads a document by looking at its pages.
		CallIDs:        modern,
		MediaInResults: modern,
		FirstCallOnly:  a.request.ToolChoice.Single,
	}
	body, err := gemini.Encode(a.request, options)
	if err != nil {
		return exchange{}, err
	}
	return exchange{url: gemini.URL(a.base, a.request.Model), body: body, decoder: gemini.NewDecoder(a.out, options)}, nil
}

// geminiIs reports whether the model's id holds one of the names.
func (a *attempt) geminiIs(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(a.request.Model, name) })
}

func (a *attempt) geminiThinking(modern bool) *gemini.Thinking {
	effort := a.request.ReasoningEffort
	switch {
	case !a.model.mayReason(), effort == "" && a.model.Efforts == nil:
		return nil
	case effort == "":
		return &gemini.Thinking{IncludeThoughts: true}
	case modern && (a.model.hasLevels || a.model.Efforts == nil):
		return &gemini.Thinking{IncludeThoughts: effort != llm.EffortOff, Level: a.geminiLevel(effort)}
	default:
		return &gemini.Thinking{IncludeThoughts: effort != llm.EffortOff, Budget: new(a.geminiBudget(effort))}
	}
}

// geminiLevel gives the lowest level for "off", since a model with levels always thinks.
func (a *attempt) geminiLevel(effort llm.Effort) string {
	switch {
	case effort == llm.EffortMax:
		return "XHIGH"
	case effort != llm.EffortOff:
		return strings.ToUpper(string(effort))
	case slices.Contains(a.model.Efforts, llm.EffortMinimal):
		return "MINIMAL"
	default:
		return "LOW"
	}
}

func (a *attempt) geminiBudget(effort llm.Effort) int {
	isPro := a.geminiIs("-pro") // It cannot stop thinking, and can think for longer.
	switch {
	case effort == llm.EffortOff && !isPro:
		return 0
	case effort == llm.EffortMinimal && a.geminiIs("flash-lite"):
		return 512
	case effort == llm.EffortOff, effort == llm.EffortMinimal:
		return 128
	case effort == llm.EffortLow:
		return 2048
	case effort == llm.EffortMedium:
		return 8192
	case isPro:
		return 32768
	default:
		return 24576
	}
}
