package main

import (
	"strconv"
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
		NoTemperature:    !switchOr(a.compat.SupportsTemperature, !isOpus47OrLater(a.request.Model)),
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

// isOpus47OrLater picks out the models that take no temperature, however a gateway spells them.
func isOpus47OrLater(id string) bool {
	_, version, _ := strings.Cut(id, "claude-opus-")
	numbers := append(strings.FieldsFunc(version, func(c rune) bool { return c < '0' || c > '9' }), "", "")
	major, _ := strconv.Atoi(numbers[0]) // A missing number is 0.
	minor, _ := strconv.Atoi(numbers[1])
	const dates = 100 // A larger number is no version.
	return major > 4 && major < dates || major == 4 && minor >= 7 && minor < dates
}
