package main

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/chat"
)

type adapter struct {
	client   *provider.Client
	endpoint string
	settings settings
}

var (
	_ sdk.ModelLister   = (*adapter)(nil)
	_ sdk.ModelResolver = (*adapter)(nil)
)

func newAdapter(client *provider.Client, raw *sdk.Settings) (*adapter, error) {
	s, err := readSettings(raw)
	if err != nil {
		return nil, err
	}
	base, err := provider.ParseBaseURL(s.BaseURL)
	if err != nil {
		return nil, err
	}
	return &adapter{client: client, endpoint: base.JoinPath(chat.Path).String(), settings: s}, nil
}

func (a *adapter) Stream(ctx context.Context, call *sdk.Call, out *sdk.Writer) error {
	request, model := call.Request, a.ResolveModel(call.Request.Model)
	effort := cmp.Or(request.ReasoningEffort, a.settings.ReasoningEffort)
	if problem := a.settings.effortProblem(effort); problem != "" {
		return sdk.Refuse(llm.CodeUnsupportedEffort, "reasoningEffort: %s", problem)
	}
	request.MaxTokens = cmp.Or(request.MaxTokens, model.MaxOutputTokens)
	options := chat.Options{
		Fields:         thinkingFields(effort),
		ReasoningField: "reasoning_content",
		// While it thinks, the API refuses a turn of tool calls without the field.
		AlwaysReasoning: effort != llm.EffortOff,
		Images:          model.Images,
		NoFinishReason:  !a.settings.Compat.SupportsFinishReason,
	}
	body, err := chat.Encode(request, options)
	if err != nil {
		return err
	}
	return a.client.Stream(ctx, provider.Request{
		URL:     a.endpoint,
		Header:  provider.Bearer(call.Credential.Secret),
		Forward: request.Extra.For(llm.WireChat).Headers,
		Body:    body,
		Secrets: []string{call.Credential.Secret},
	}, chat.NewDecoder(out, options), out)
}

func thinkingFields(effort llm.Effort) []chat.Field {
	if effort == llm.EffortOff {
		return []chat.Field{{Name: "thinking", Value: []byte(`{"type":"disabled"}`)}}
	}
	return []chat.Field{
		{Name: "thinking", Value: []byte(`{"type":"enabled"}`)},
		{Name: "reasoning_effort", Value: strconv.AppendQuote(nil, string(effort))},
	}
}

func (a *adapter) ListModels(context.Context, llm.Credential) ([]llm.Model, error) {
	models := make([]llm.Model, len(a.settings.Models))
	for i, m := range a.settings.Models {
		models[i] = a.describe(m)
	}
	return models, nil
}

func (a *adapter) ResolveModel(id string) llm.Model {
	for _, m := range a.settings.Models {
		if m.ID == id {
			return a.describe(m)
		}
	}
	return a.describe(model{ID: id})
}

func (a *adapter) describe(m model) llm.Model {
	return llm.Model{
		ID:              m.ID,
		Name:            cmp.Or(m.Name, m.ID),
		ContextWindow:   cmp.Or(m.ContextWindow, a.settings.DefaultContextWindow),
		MaxOutputTokens: cmp.Or(m.MaxTokens, a.settings.MaxTokens),
		Efforts:         a.settings.efforts(),
		Images:          slices.Contains(m.InputModalities, "image"),
		Wire:            llm.WireChat,
	}
}
