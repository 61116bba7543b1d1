package main

import (
	"strings"

	"github.com/llmhost/llmhost/sdk/wire/messages"
)

// messagesCompat holds the switches of anthropic-messages.
type messagesCompat struct {
	SupportsEagerToolInputStreaming *bool `json:"supportsEagerToolInputStreaming"`
	SupportsCacheControlOnTools     *bool `json:"supportsCacheControlOnTools"`
	SupportsTemperature             *bool `json:"supportsTemperature"`
	ForceAdaptiveThinking           bool  `json:"forceAdaptiveThinking"`
	AllowEmptySignature             bool  `json:"allowEmptySignature"`
}

func (a *attempt) messages() (exchange, error) {
	options := a.messagesOptions()
	body, err := messages.Encode(a.request, options)
	if err != nil {
		return exchange{}, err
	}
	return exchange{
		url:     a.base.JoinPath(messages.Path).String(),
		header:  messages.Header(a.request, options),
		body:    body,
		decoder: messages.NewDecoder(a.out, options),
		relay:   messages.HeaderPrefix,
	}, nil
}

func (a *attempt) messagesOptions() messages.Options {
	off := func(setting *bool) bool { return setting != nil && !*setting }
	options := messages.Options{
		MaxOutputTokens:  a.model.MaxOutputTokens,
		Images:           a.model.Images,
		Documents:        true,
		EagerToolInput:   !off(a.compat.SupportsEagerToolInputStreaming),
		UnsignedThinking: a.compat.AllowEmptySignature,
		NoTemperature:    off(a.compat.SupportsTemperature),
		NoToolCache:      off(a.compat.SupportsCacheControlOnTools),
		NoLongCache:      off(a.compat.SupportsLongCacheRetention),
	}
	switch {
	case !a.model.mayReason():
		options.Thinking = messages.ThinkingNone
	case a.compat.ForceAdaptiveThinking, a.model.hasLevels && !isOpus45(a.request.Model):
		options.Thinking = messages.ThinkingAdaptive
	}
	return options
}

// isOpus45 picks out the model that has named efforts but thinks only by budget.
func isOpus45(id string) bool {
	return strings.Contains(id, "opus-4-5") || strings.Contains(id, "opus-4.5")
}
