// Package messages is the gateway's dialect for clients of Anthropic's Messages API.
package messages

import (
	"net/http"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	wire = llm.WireMessages
	// overflow is the wording on which clients compact their history.
	overflow         = "prompt is too long"
	statusOverloaded = 529
)

// Dialect serves POST /v1/messages and its count_tokens.
func Dialect() dialect.Dialect {
	return dialect.Dialect{Wire: wire, Parse: parse, ErrorBody: errorBody}
}

type errorJSON struct {
	Type      string      `json:"type"`
	Error     errorDetail `json:"error"`
	RequestID string      `json:"request_id,omitempty"`
}

type errorDetail struct {
	Type    string   `json:"type"`
	Message string   `json:"message"`
	OurCode llm.Code `json:"llmhost_code"`
}

func errorBody(p dialect.Problem) []byte {
	if p.Code == llm.CodeContextWindowExceeded && !strings.HasPrefix(p.Message, overflow) {
		p.Message = overflow + ": " + p.Message
	}
	return dialect.AppendJSON(nil, errorJSON{"error", errorDetail{errorType(p), p.Message, p.Code}, p.RequestID}, nil)
}

func errorType(p dialect.Problem) string {
	if p.Code == llm.CodeQuota {
		return "billing_error"
	}
	switch p.Status {
	case http.StatusUnauthorized:
		return "authentication_error"
	case http.StatusForbidden:
		return "permission_error"
	case http.StatusNotFound:
		return "not_found_error"
	case http.StatusRequestEntityTooLarge:
		return "request_too_large"
	case http.StatusTooManyRequests:
		return "rate_limit_error"
	case http.StatusServiceUnavailable, statusOverloaded:
		return "overloaded_error"
	case http.StatusGatewayTimeout:
		return "timeout_error"
	}
	if p.Status >= http.StatusInternalServerError {
		return "api_error"
	}
	return "invalid_request_error"
}
