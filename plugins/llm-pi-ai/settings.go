package main

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

const wireNames = "openai-completions, openai-responses, anthropic-messages or google-generative-ai"

type settings struct {
	API     llm.Wire          `json:"api"`
	BaseURL string            `json:"baseURL"`
	Headers map[string]string `json:"headers"`
	Models  []modelSettings   `json:"models"`
	Compat  compat            `json:"compat"`
}

// modelSettings adds a model, or corrects the fields that it sets of a known one.
type modelSettings struct {
	ID               string       `json:"id"`
	Name             string       `json:"name"`
	API              llm.Wire     `json:"api"`
	ContextWindow    int          `json:"contextWindow"`
	MaxTokens        int          `json:"maxTokens"`
	InputModalities  []string     `json:"inputModalities"`
	ReasoningEfforts []llm.Effort `json:"reasoningEfforts"`
}

// readSettings returns a route's settings, and the row of the table that they are laid over.
func readSettings(route string, raw *sdk.Settings) (settings, preset, error) {
	var address settings
	if err := raw.Decode(&address); err != nil {
		return settings{}, preset{}, err
	}
	p := findPreset(route, address.BaseURL)
	s := settings{Compat: p.compat}
	if err := raw.Decode(&s); err != nil {
		return s, p, err
	}
	if problem := s.check(p.route == ""); problem != nil {
		return s, p, problem
	}
	return s, p, nil
}

func (s *settings) check(custom bool) *sdk.SettingsError {
	switch {
	case custom && s.API == "":
		return &sdk.SettingsError{Key: "api", Message: "is missing; a route that is not built in needs one of " + wireNames}
	case wireProblem(s.API) != "":
		return &sdk.SettingsError{Key: "api", Message: wireProblem(s.API)}
	case custom && s.BaseURL == "":
		return &sdk.SettingsError{Key: "baseURL", Message: "is missing; a route that is not built in needs one"}
	}
	headers := make(map[string]bool)
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		canonical := http.CanonicalHeaderKey(name)
		if problem := headerProblem(canonical, s.Headers[name], headers[canonical]); problem != "" {
			return &sdk.SettingsError{Key: "headers." + name, Message: problem}
		}
		headers[canonical] = true
	}
	models := make(map[string]bool)
	for i, m := range s.Models {
		if key, problem := m.problem(models[m.ID]); problem != "" {
			return &sdk.SettingsError{Key: fmt.Sprintf("models.%d.%s", i, key), Message: problem}
		}
		models[m.ID] = true
	}
	problem := s.Compat.check()
	if problem != nil {
		problem.Key = "compat." + problem.Key
	}
	return problem
}

func wireProblem(wire llm.Wire) string {
	switch wire {
	case "", llm.WireChat, llm.WireResponses, llm.WireMessages, llm.WireGemini:
		return ""
	default:
		return fmt.Sprintf("%q is not %s", wire, wireNames)
	}
}

// headerProblem never quotes the value, which may be a secret.
func headerProblem(name, value string, repeated bool) string {
	reserved := []string{
		"Accept", "Accept-Encoding", "Connection", "Content-Encoding", "Content-Length", "Content-Type",
		"Host", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "User-Agent",
	}
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return "is not a header's name"
	case slices.Contains(reserved, name):
		return "is set by the adapter itself"
	case repeated:
		return "is given twice, in different case"
	case value == "":
		return "is empty"
	case !httpguts.ValidHeaderFieldValue(value):
		return "has a control character, such as a line break"
	default:
		return ""
	}
}

func (m *modelSettings) problem(repeated bool) (key, problem string) {
	switch {
	case m.ID == "":
		return "id", "is missing"
	case repeated:
		return "id", fmt.Sprintf("%q is listed twice", m.ID)
	case wireProblem(m.API) != "":
		return "api", wireProblem(m.API)
	case m.ContextWindow < 0:
		return "contextWindow", "is negative"
	case m.MaxTokens < 0:
		return "maxTokens", "is negative"
	case !within(m.InputModalities, []string{"text", "image"}):
		return "inputModalities", "may hold only text and image"
	case !within(m.ReasoningEfforts, allEfforts()):
		return "reasoningEfforts", "may hold only " + joinEfforts(allEfforts())
	default:
		return "", ""
	}
}

func within[T comparable](values, allowed []T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return !slices.Contains(allowed, v) })
}
