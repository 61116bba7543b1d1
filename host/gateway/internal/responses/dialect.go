// Package responses is the gateway's side of OpenAI's Responses API. It stores nothing:
// each request carries the whole conversation.
package responses

import (
	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

const wire = llm.WireResponses

// Dialect serves POST /v1/responses.
func Dialect() dialect.Dialect {
	return dialect.Dialect{Wire: wire, Parse: parse, ErrorBody: dialect.OpenAIErrorBody}
}
