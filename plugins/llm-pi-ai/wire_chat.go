package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/chat"
)

// OpenAI's limits on what a chat completion names.
const (
	maxChatCallID  = 40
	maxChatSession = 64
)

// chatCompat holds the switches of openai-completions, and those that wires share.
type chatCompat struct {
	// These default to true.
	SupportsStore              *bool `json:"supportsStore,omitempty"`
	SupportsReasoningEffort    *bool `json:"supportsReasoningEffort,omitempty"`
	SupportsUsageInStreaming   *bool `json:"supportsUsageInStreaming,omitempty"`
	SupportsStrictMode         *bool `json:"supportsStrictMode,omitempty"`
	SupportsFinishReason       *bool `json:"supportsFinishReason,omitempty"`
	SupportsLongCacheRetention *bool `json:"supportsLongCacheRetention,omitempty"`
	// On this wire, these default to true only at OpenAI's own address.
	SupportsDeveloperRole  *bool `json:"supportsDeveloperRole,omitempty"`
	SupportsPromptCacheKey *bool `json:"supportsPromptCacheKey,omitempty"`

	MaxTokensField     string `json:"maxTokensField,omitempty"`
	ThinkingFormat     string `json:"thinkingFormat,omitempty"`
	CacheControlFormat string `json:"cacheControlFormat,omitempty"`

	// RequiresMistralToolIDs also sets the other defaults to what Mistral takes.
	RequiresMistralToolIDs                      bool `json:"requiresMistralToolIds,omitempty"`
	RequiresReasoningContentOnAssistantMessages bool `json:"requiresReasoningContentOnAssistantMessages,omitempty"`
	RequiresToolResultName                      bool `json:"requiresToolResultName,omitempty"`
	RequiresAssistantAfterToolResult            bool `json:"requiresAssistantAfterToolResult,omitempty"`
	ZaiToolStream                               bool `json:"zaiToolStream,omitempty"`
	SendSessionAffinityHeaders                  bool `json:"sendSessionAffinityHeaders,omitempty"`
}

// check finds a word that its switch does not take. The error's key is relative to compat.
func (c chatCompat) check() *sdk.SettingsError {
	oneOf := func(key, value string, words ...string) *sdk.SettingsError {
		if value == "" || slices.Contains(words, value) {
			return nil
		}
		return &sdk.SettingsError{Key: key, Message: fmt.Sprintf("%q is not one of %s", value, strings.Join(words, ", "))}
	}
	return cmp.Or(
		oneOf("maxTokensField", c.MaxTokensField, "max_completion_tokens", "max_tokens"),
		oneOf("thinkingFormat", c.ThinkingFormat, "openai", "deepseek", "ant-ling", "zai", "qwen", "qwen-chat-template", "openrouter", "together", "string-thinking"),
		oneOf("cacheControlFormat", c.CacheControlFormat, "anthropic"),
	)
}

// switchOr is the value of a switch that may be unset.
func switchOr(value *bool, unset bool) bool { return *cmp.Or(value, &unset) }

func (a *attempt) chat() (exchange, error) {
	options, request := a.chatOptions(), a.request
	if options.CacheControl {
		request = withChatCacheHints(request)
	}
	body, err := chat.Encode(request, options)
	if err != nil {
		return exchange{}, err
	}
	header := http.Header{}
	if session := chatSession(request.SessionID); session != "" && a.compat.SendSessionAffinityHeaders {
		header.Set("X-Session-Affinity", session)
		header.Set("X-Session-Id", session)
	}
	return exchange{url: a.base.JoinPath(chat.Path).String(), header: header, body: body, decoder: chat.NewDecoder(a.out, options)}, nil
}

func (a *attempt) chatOptions() chat.Options {
	c := a.compat.chatCompat
	mistral, openAI := c.RequiresMistralToolIDs, a.base.Hostname() == "api.openai.com"
	options := chat.Options{
		Defaults:              slices.Concat(a.chatThinking(), a.chatStorage(openAI)),
		MaxTokensField:        c.MaxTokensField,
		Images:                a.model.Images,
		Documents:             true,
		JSONSchema:            true,
		ObjectArguments:       true,
		NineCharacterCallIDs:  mistral,
		ToolResultName:        c.RequiresToolResultName,
		AssistantAfterResults: c.RequiresAssistantAfterToolResult || mistral,
		DeveloperRole:         switchOr(c.SupportsDeveloperRole, openAI) && a.model.mayReason(),
		CacheControl:          c.CacheControlFormat != "",
		LongCache:             switchOr(c.SupportsLongCacheRetention, true),
		NoStrictTools:         !switchOr(c.SupportsStrictMode, true),
		NoStreamOptions:       !switchOr(c.SupportsUsageInStreaming, !mistral), // Mistral reports usage unasked.
		NoFinishReason:        !switchOr(c.SupportsFinishReason, true),
	}
	if !mistral {
		options.MaxTokensField = cmp.Or(c.MaxTokensField, "max_completion_tokens")
	}
	if openAI || strings.HasSuffix(a.base.Hostname(), ".azure.com") {
		options.MaxCallIDLength = maxChatCallID
	}
	if c.RequiresReasoningContentOnAssistantMessages && a.model.mayReason() {
		options.ReasoningField, options.AlwaysReasoning = "reasoning_content", a.request.ReasoningEffort != llm.EffortOff
	}
	if c.ZaiToolStream && len(a.request.Tools) > 0 {
		options.Defaults = append(options.Defaults, chatField("tool_stream", "true"))
	}
	return options
}

func chatField(name, value string) chat.Field { return chat.Field{Name: name, Value: []byte(value)} }

// chatThinking spells the effort in the route's format. Without one, the provider decides.
func (a *attempt) chatThinking() []chat.Field {
	effort := a.request.ReasoningEffort
	if effort == "" || !a.model.mayReason() {
		return nil
	}
	on, word, state := effort != llm.EffortOff, `"none"`, `{"type":"disabled"}`
	if on {
		word, state = fmt.Sprintf("%q", effort), `{"type":"enabled"}`
	}
	var level []chat.Field
	if switchOr(a.compat.SupportsReasoningEffort, true) && (a.model.hasLevels || on && a.model.Efforts == nil) {
		level = []chat.Field{chatField("reasoning_effort", word)}
	}
	var toggle chat.Field
	switch a.compat.ThinkingFormat {
	case "deepseek", "ant-ling":
		toggle = chatField("thinking", state)
	case "zai":
		toggle = chatField("thinking", strings.Replace(state, `"enabled"`, `"enabled","clear_thinking":false`, 1))
	case "qwen":
		toggle = chatField("enable_thinking", fmt.Sprint(on))
	case "together":
		toggle = chatField("reasoning", fmt.Sprintf(`{"enabled":%t}`, on))
	case "openrouter":
		return []chat.Field{chatField("reasoning", `{"effort":`+word+"}")}
	case "qwen-chat-template":
		return []chat.Field{chatField("chat_template_kwargs", fmt.Sprintf(`{"enable_thinking":%t,"preserve_thinking":true}`, on))}
	case "string-thinking":
		return []chat.Field{chatField("thinking", word)}
	default:
		return level
	}
	if !on {
		return []chat.Field{toggle}
	}
	return append(level, toggle)
}

// chatStorage says what the provider may keep: the prompt's cache, but not the conversation.
func (a *attempt) chatStorage(openAI bool) (fields []chat.Field) {
	if switchOr(a.compat.SupportsStore, !a.compat.RequiresMistralToolIDs) {
		fields = append(fields, chatField("store", "false"))
	}
	if !switchOr(a.compat.SupportsPromptCacheKey, openAI) {
		return fields
	}
	if session := chatSession(a.request.SessionID); session != "" {
		fields = append(fields, chatField("prompt_cache_key", fmt.Sprintf("%q", session)))
	}
	if switchOr(a.compat.SupportsLongCacheRetention, true) && hasChatCacheHint(a.request, llm.CacheLong) {
		fields = append(fields, chatField("prompt_cache_retention", `"24h"`))
	}
	return fields
}

// chatSession returns the id, or its hash if it is too long or unfit for a header.
func chatSession(id string) string {
	if len(id) <= maxChatSession && !strings.ContainsFunc(id, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:])
}

func hasChatCacheHint(request *llm.Request, hints ...llm.CacheHint) bool {
	return slices.ContainsFunc(request.Tools, func(t llm.Tool) bool { return slices.Contains(hints, t.Cache) }) ||
		slices.ContainsFunc(request.Messages, func(m llm.Message) bool {
			return slices.ContainsFunc(m.Blocks, func(b llm.Block) bool { return slices.Contains(hints, b.Cache) })
		})
}

// withChatCacheHints marks the last tool, the system prompt and the last message, unless the caller has marked anything.
func withChatCacheHints(request *llm.Request) *llm.Request {
	if hasChatCacheHint(request, llm.CacheShort, llm.CacheLong) {
		return request
	}
	request = request.Clone()
	if n := len(request.Tools); n > 0 {
		request.Tools[n-1].Cache = llm.CacheShort
	}
	for i, m := range request.Messages {
		if n := len(m.Blocks); n > 0 && (i == 0 && m.Role == llm.RoleSystem || i == len(request.Messages)-1) {
			m.Blocks[n-1].Cache = llm.CacheShort
		}
	}
	return request
}
