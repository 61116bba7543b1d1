package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

// assumedWindow is for a model whose context window nobody has stated.
const assumedWindow = 128_000

// ResolveModel never asks the gateway, so an unreadable catalogue cannot hold up a call.
func (a *adapter) ResolveModel(id string) llm.Model {
	m := a.settings.model(id)
	return llm.Model{
		ID:              id,
		Name:            cmp.Or(m.Name, id),
		ContextWindow:   cmp.Or(m.ContextWindow, assumedWindow),
		MaxOutputTokens: m.MaxTokens,
		Efforts:         m.Efforts,
		Images:          m.takesImages(),
		Wire:            llm.WireChat,
	}
}

// ListModels returns the configured models or, without any, the account's catalogue.
func (a *adapter) ListModels(ctx context.Context, credential llm.Credential) ([]llm.Model, error) {
	var models []llm.Model
	if a.settings.Models != nil {
		for _, m := range a.settings.Models {
			models = append(models, a.ResolveModel(m.ID))
		}
		return models, nil
	}
	entries, err := a.catalogue(ctx, credential)
	if err != nil {
		return nil, fmt.Errorf("reading the catalogue: %w", err)
	}
	seen := make(map[string]bool)
	for _, e := range entries {
		if m := e.describe(); e.servesChat() && !seen[m.ID] {
			models, seen[m.ID] = append(models, m), true
		}
	}
	return models, nil
}

func (a *adapter) catalogue(ctx context.Context, credential llm.Credential) ([]entry, error) {
	account, err := a.account(credential)
	if err != nil {
		return nil, err
	}
	get := account.request("v3/config")
	setText(get.Header, "X-Department-Info", account.Fields[fieldDepartment])
	var common envelope[struct {
		Models []entry `json:"models"`
	}]
	if err := a.client.JSON(ctx, get, &common); err != nil {
		return nil, err
	}
	var own envelope[[]entry]
	if enterprise := account.Fields[fieldEnterprise]; enterprise != "" {
		get.URL = account.root.JoinPath("console/enterprises", url.PathEscape(enterprise), "config/models").String()
		if err := a.client.JSON(ctx, get, &own); err != nil {
			sdk.Logger(ctx).Warn("the enterprise's own models are left out", "error", err)
		}
	}
	return slices.Concat(common.data.Models, own.data), nil
}

// entry is a model in the gateway's catalogue.
type entry struct {
	ID                 string `json:"id"`
	Name               string `json:"name"`
	MaxAllowedSize     int    `json:"maxAllowedSize"`
	MaxInputTokens     int    `json:"maxInputTokens"`
	MaxOutputTokens    int    `json:"maxOutputTokens"`
	SupportsImages     bool   `json:"supportsImages"`
	Disabled           bool   `json:"disabled"`
	DisabledMultiModel bool   `json:"disabledMultiModel"`
	Reasoning          struct {
		SupportedEfforts []llm.Effort `json:"supportedEfforts"`
	} `json:"reasoning"`
}

func (e entry) window() int { return cmp.Or(e.MaxAllowedSize, e.MaxInputTokens) }

// servesChat tells chat models by their limits, which the others lack.
func (e entry) servesChat() bool {
	return e.ID != "" && e.window() > 0 && e.MaxOutputTokens > 0 && !e.Disabled && !e.DisabledMultiModel
}

func (e entry) describe() llm.Model {
	return llm.Model{
		ID:              e.ID,
		Name:            cmp.Or(e.Name, e.ID),
		ContextWindow:   e.window(),
		MaxOutputTokens: e.MaxOutputTokens,
		Efforts:         e.Reasoning.SupportedEfforts,
		Images:          e.SupportsImages,
		Wire:            llm.WireChat,
	}
}
