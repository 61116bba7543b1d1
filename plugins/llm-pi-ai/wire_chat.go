package main

import "github.com/llmhost/llmhost/sdk"

// chatCompat holds the switches of the chat-completions wire, and those that wires share.
type chatCompat struct {
	SupportsStore                               *bool  `json:"supportsStore,omitempty"`
	SupportsDeveloperRole                       *bool  `json:"supportsDeveloperRole,omitempty"`
	SupportsReasoningEffort                     *bool  `json:"supportsReasoningEffort,omitempty"`
	SupportsUsageInStreaming                    *bool  `json:"supportsUsageInStreaming,omitempty"`
	SupportsStrictMode                          *bool  `json:"supportsStrictMode,omitempty"`
	SupportsFinishReason                        *bool  `json:"supportsFinishReason,omitempty"`
	SupportsLongCacheRetention                  *bool  `json:"supportsLongCacheRetention,omitempty"`
	SupportsPromptCacheKey                      *bool  `json:"supportsPromptCacheKey,omitempty"`
	MaxTokensField                              string `json:"maxTokensField,omitempty"`
	ThinkingFormat                              string `json:"thinkingFormat,omitempty"`
	CacheControlFormat                          string `json:"cacheControlFormat,omitempty"`
	RequiresReasoningContentOnAssistantMessages bool   `json:"requiresReasoningContentOnAssistantMessages,omitempty"`
	RequiresMistralToolIDs                      bool   `json:"requiresMistralToolIds,omitempty"`
	RequiresToolResultName                      bool   `json:"requiresToolResultName,omitempty"`
	RequiresAssistantAfterToolResult            bool   `json:"requiresAssistantAfterToolResult,omitempty"`
	ZaiToolStream                               bool   `json:"zaiToolStream,omitempty"`
	SendSessionAffinityHeaders                  bool   `json:"sendSessionAffinityHeaders,omitempty"`
}

func (c chatCompat) check() *sdk.SettingsError { return nil }

func (a *attempt) chat() (exchange, error) { return exchange{}, nil }
