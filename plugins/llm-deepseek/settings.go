package main

import (
	"fmt"
	"slices"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

type settings struct {
	BaseURL              string     `json:"baseURL"`
	Thinking             string     `json:"thinking"`
	ReasoningEffort      llm.Effort `json:"reasoningEffort"`
	MaxTokens            int        `json:"maxTokens"`
	DefaultContextWindow int        `json:"defaultContextWindow"`
	Models               []model    `json:"models"`
	Compat               struct {
		SupportsFinishReason bool `json:"supportsFinishReason"`
	} `json:"compat"`
}

type model struct {
	ID              string   `json:"id"`
	Name            string   `json:"name"`
	ContextWindow   int      `json:"contextWindow"`
	MaxTokens       int      `json:"maxTokens"`
	InputModalities []string `json:"inputModalities"`
}

func defaultModels() []model {
	vision := []string{"text", "image"}
	return []model{
		{ID: "deepseek-flash", Name: "DeepSeek-V4.1-Flash", InputModalities: vision},
		{ID: "deepseek-v4-pro", Name: "DeepSeek-V4-Pro"},
		{ID: "deepseek-v4-flash", Name: "DeepSeek-V4-Flash"},
		{ID: "deepseek-v4-flash-vision-exp", Name: "DeepSeek-V4-Flash-Vision-Exp", InputModalities: vision},
	}
}

func readSettings(raw *sdk.Settings) (settings, error) {
	s := settings{BaseURL: defaultBaseURL, Thinking: "enabled", MaxTokens: 256_000, DefaultContextWindow: 1_000_000}
	s.Compat.SupportsFinishReason = true
	if err := raw.Decode(&s); err != nil {
		return s, err
	}
	if s.Models == nil {
		s.Models = defaultModels()
	}
	if s.ReasoningEffort == "" {
		s.ReasoningEffort = llm.EffortHigh
		if s.Thinking == "disabled" {
			s.ReasoningEffort = llm.EffortOff
		}
	}
	return s, s.validate()
}

func (s *settings) efforts() []llm.Effort {
	if s.Thinking == "disabled" {
		return []llm.Effort{llm.EffortOff}
	}
	return []llm.Effort{llm.EffortOff, llm.EffortLow, llm.EffortHigh, llm.EffortMax}
}

// effortProblem says why the route cannot take an effort, or returns "".
func (s *settings) effortProblem(effort llm.Effort) string {
	switch {
	case slices.Contains(s.efforts(), effort):
		return ""
	case s.Thinking == "disabled":
		return fmt.Sprintf("%q is not off, and this route has thinking disabled", effort)
	default:
		return fmt.Sprintf("%q is not off, low, high or max", effort)
	}
}

func (s *settings) validate() error {
	switch problem := s.effortProblem(s.ReasoningEffort); {
	case s.Thinking != "enabled" && s.Thinking != "disabled":
		return &sdk.SettingsError{Key: "thinking", Message: fmt.Sprintf("%q is not enabled or disabled", s.Thinking)}
	case problem != "":
		return &sdk.SettingsError{Key: "reasoningEffort", Message: problem}
	case s.MaxTokens <= 0:
		return &sdk.SettingsError{Key: "maxTokens", Message: "must be above 0"}
	case s.DefaultContextWindow <= 0:
		return &sdk.SettingsError{Key: "defaultContextWindow", Message: "must be above 0"}
	}
	seen := make(map[string]bool)
	for i, m := range s.Models {
		if key, problem := m.problem(seen[m.ID]); problem != "" {
			return &sdk.SettingsError{Key: fmt.Sprintf("models.%d.%s", i, key), Message: problem}
		}
		seen[m.ID] = true
	}
	return nil
}

func (m model) problem(repeated bool) (key, problem string) {
	switch {
	case m.ID == "":
		return "id", "is missing"
	case repeated:
		return "id", fmt.Sprintf("%q is listed twice", m.ID)
	case m.ContextWindow < 0:
		return "contextWindow", "is negative"
	case m.MaxTokens < 0:
		return "maxTokens", "is negative"
	case slices.ContainsFunc(m.InputModalities, func(kind string) bool { return kind != "text" && kind != "image" }):
		return "inputModalities", "may hold only text and image"
	default:
		return "", ""
	}
}
