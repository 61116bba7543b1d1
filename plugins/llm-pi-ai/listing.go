package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

const (
	// A slow endpoint must not hold back the models that are known without it.
	listingTimeout = 5 * time.Second
	// The most that Anthropic and Google give at once, and far more than either has.
	listingPageSize = "1000"
)

// ListModels gives the configured models, the catalogue's, and then the endpoint's own.
func (a *adapter) ListModels(ctx context.Context, credential llm.Credential) ([]llm.Model, error) {
	var models []llm.Model
	positions := make(map[string]int)
	add := func(id string) *llm.Model {
		if _, seen := positions[id]; !seen {
			positions[id], models = len(models), append(models, a.ResolveModel(id))
		}
		return &models[positions[id]]
	}
	for _, m := range a.settings.Models {
		add(m.ID)
	}
	for _, m := range a.catalogued() {
		add(m.ID)
	}
	listed, err := a.fetchListing(ctx, credential)
	if err != nil {
		if len(models) == 0 {
			return nil, err
		}
		sdk.Logger(ctx).Debug("the endpoint's list of models is left out", "error", err)
	}
	for _, entry := range listed {
		if id := entry.id(); id != "" {
			entry.fill(add(id))
		}
	}
	return models, nil
}

func (a *adapter) fetchListing(ctx context.Context, credential llm.Credential) (listing, error) {
	if credential.Secret == "" && a.preset.keyEnv != "" && a.settings.BaseURL == "" {
		return nil, nil // A hosted provider is not contacted for a user who has no key to it.
	}
	wire := cmp.Or(a.settings.API, a.preset.wire)
	base, err := a.address(wire)
	if err != nil {
		return nil, err
	}
	path, query, header := "models", base.Query(), make(http.Header)
	switch wire {
	case llm.WireMessages:
		path = "v1/models"
		query.Set("limit", listingPageSize)
		header.Set("Anthropic-Version", "2023-06-01")
	case llm.WireGemini:
		query.Set("pageSize", listingPageSize)
	default:
	}
	address := base.JoinPath(path)
	address.RawQuery = query.Encode()
	request := a.request(wire, credential, header)
	request.URL = address.String()
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	var listed listing
	if err := a.client.JSON(ctx, request, &listed); err != nil {
		return nil, err
	}
	return listed, nil
}

// listing is an endpoint's models: under "data", under Google's "models", or as Together's bare array.
type listing []listedModel

func (l *listing) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*[]listedModel)(l))
	}
	var page struct {
		Data   []listedModel `json:"data"`
		Models []listedModel `json:"models"`
	}
	if err := json.Unmarshal(data, &page); err != nil {
		return err
	}
	// llama.cpp has both, and the first says more.
	if *l = page.Data; *l == nil {
		*l = page.Models
	}
	if reported := provider.FindError(data); *l == nil && reported != nil {
		return reported
	}
	return nil
}

// listedModel has each fact under all the names that providers give it.
type listedModel struct {
	ID                string   `json:"id"`
	Name              string   `json:"name"`
	DisplayName       string   `json:"display_name"`
	GoogleDisplayName string   `json:"displayName"`
	Methods           []string `json:"supportedGenerationMethods"`

	ContextWindow    int `json:"context_window"`
	ContextLength    int `json:"context_length"`
	MaxContextLength int `json:"max_context_length"`
	MaxModelLen      int `json:"max_model_len"`
	MaxInputTokens   int `json:"max_input_tokens"`
	InputTokenLimit  int `json:"inputTokenLimit"`

	MaxOutputTokens     int `json:"max_output_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	MaxTokens           int `json:"max_tokens"`
	OutputTokenLimit    int `json:"outputTokenLimit"`
}

// id is "" for a model that cannot chat.
func (e *listedModel) id() string {
	if e.Methods != nil && !slices.Contains(e.Methods, "generateContent") {
		return ""
	}
	return cmp.Or(e.ID, strings.TrimPrefix(e.Name, "models/"))
}

// fill sets the facts that m lacks.
func (e *listedModel) fill(m *llm.Model) {
	m.Name = cmp.Or(m.Name, e.DisplayName, e.GoogleDisplayName, e.Name)
	m.ContextWindow = max(0, cmp.Or(m.ContextWindow,
		e.ContextWindow, e.ContextLength, e.MaxContextLength, e.MaxModelLen, e.MaxInputTokens, e.InputTokenLimit))
	m.MaxOutputTokens = max(0, cmp.Or(m.MaxOutputTokens, e.MaxOutputTokens, e.MaxCompletionTokens, e.MaxTokens, e.OutputTokenLimit))
}
