// Package chat serves clients of OpenAI's chat completions, POST /v1/chat/completions.
package chat

import (
	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Dialect returns the chat-completions dialect.
func Dialect() dialect.Dialect {
	return dialect.Dialect{Wire: llm.WireChat, Parse: parse, ErrorBody: dialect.OpenAIErrorBody, MergesReasoning: true}
}
