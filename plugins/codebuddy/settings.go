package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

const chinaRoot = "https://copilot.tencent.com"

// environment is a deployment of the service. One without a root is the user's own.
type environment struct{ root, platform string }

func environments() map[string]environment {
	return map[string]environment{
		"internal":           {chinaRoot, "CLI"},
		"ioa":                {chinaRoot, "CLI"},
		"external":           {"https://www.codebuddy.ai", "CLI"},
		"workbuddy":          {"https://www.workbuddy.cn", "workbuddy"},
		"workbuddy-external": {"https://www.workbuddy.ai", "workbuddy"},
		"cloudhosted":        {"", "CLI"},
		"selfhosted":         {"", "CLI"},
	}
}

func isVendorRoot(root string) bool {
	for _, e := range environments() {
		if e.root == strings.TrimRight(root, "/") {
			return true
		}
	}
	return false
}

type settings struct {
	BaseURL     string  `json:"baseURL"`
	Environment string  `json:"environment"`
	Models      []model `json:"models"`
	Compat      struct {
		SupportsFinishReason bool `json:"supportsFinishReason"`
	} `json:"compat"`
}

type model struct {
	ID               string       `json:"id"`
	Name             string       `json:"name"`
	ContextWindow    int          `json:"contextWindow"`
	MaxTokens        int          `json:"maxTokens"`
	InputModalities  []string     `json:"inputModalities"`
	Efforts          []llm.Effort `json:"efforts"`
	SupportsToolCall *bool        `json:"supportsToolCall"`
}

func readSettings(raw *sdk.Settings) (settings, error) {
	s := settings{Environment: "internal"}
	s.Compat.SupportsFinishReason = true
	if err := raw.Decode(&s); err != nil {
		return s, err
	}
	place, known := environments()[s.Environment]
	if !known {
		names := strings.Join(slices.Sorted(maps.Keys(environments())), ", ")
		return s, &sdk.SettingsError{Key: "environment", Message: fmt.Sprintf("%q is not one of %s", s.Environment, names)}
	}
	if s.BaseURL = cmp.Or(strings.TrimSpace(s.BaseURL), place.root); s.BaseURL == "" {
		return s, &sdk.SettingsError{Key: "environment", Message: s.Environment + " has no usual address, so it needs baseURL"}
	}
	if _, err := provider.ParseBaseURL(s.BaseURL); err != nil {
		return s, err
	}
	return s, checkModels(s.Models)
}

func checkModels(models []model) error {
	seen := make(map[string]bool)
	for i, m := range models {
		refuse := func(key, problem string) error {
			return &sdk.SettingsError{Key: fmt.Sprintf("models.%d.%s", i, key), Message: problem}
		}
		switch {
		case m.ID == "" || seen[m.ID]:
			return refuse("id", "must be given, and differ from those before it")
		case m.ContextWindow < 0:
			return refuse("contextWindow", "is negative")
		case m.MaxTokens < 0:
			return refuse("maxTokens", "is negative")
		case !within(m.InputModalities, []string{"text", "image"}):
			return refuse("inputModalities", "may hold only text and image")
		case !within(m.Efforts, gatewayEfforts()):
			return refuse("efforts", fmt.Sprintf("may hold only %v", gatewayEfforts()))
		}
		seen[m.ID] = true
	}
	return nil
}

func within[T comparable](values, allowed []T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return !slices.Contains(allowed, v) })
}

func gatewayEfforts() []llm.Effort {
	return []llm.Effort{llm.EffortMinimal, llm.EffortLow, llm.EffortMedium, llm.EffortHigh, llm.EffortXHigh, llm.EffortMax}
}

// model returns what is known of a model without asking the gateway.
func (s *settings) model(id string) model {
	if i := slices.IndexFunc(s.Models, func(m model) bool { return m.ID == id }); i >= 0 {
		return s.Models[i]
	}
	if id == defaultModel {
		return model{ID: id, ContextWindow: 1_000_000, Efforts: []llm.Effort{llm.EffortLow, llm.EffortHigh, llm.EffortMax}}
	}
	return model{ID: id}
}

func (m model) takesImages() bool { return slices.Contains(m.InputModalities, "image") }

func (m model) isDeepSeek() bool { return strings.Contains(strings.ToLower(m.ID), "deepseek") }
