package dialect

import (
	"net/http"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
)

// OpenAIError is a problem as both OpenAI dialects give it. Type and Code are the
// words that clients act on; ours is beside them.
type OpenAIError struct {
	Message   string   `json:"message"`
	Type      string   `json:"type"`
	Param     *string  `json:"param"`
	Code      string   `json:"code"`
	OurCode   llm.Code `json:"llmhost_code"`
	RequestID string   `json:"request_id,omitempty"`
}

// OpenAI words the problem for an OpenAI client.
func (p Problem) OpenAI() OpenAIError {
	e := OpenAIError{Message: p.Message, Type: "invalid_request_error", Code: strings.ToLower(string(p.Code)), OurCode: p.Code, RequestID: p.RequestID}
	if p.Param != "" {
		e.Param = &p.Param
	}
	switch {
	case p.Code == llm.CodeContextWindowExceeded:
		e.Code = "context_length_exceeded"
	case p.Code == llm.CodeQuota:
		e.Type, e.Code = "insufficient_quota", "insufficient_quota"
	case p.Code == llm.CodeNoAdapter:
		e.Code = "model_not_found"
	case p.Status == http.StatusTooManyRequests:
		e.Type, e.Code = "rate_limit_error", "rate_limit_exceeded"
	case p.Status == http.StatusUnauthorized:
		e.Type, e.Code = "authentication_error", "invalid_api_key"
	case p.Status >= http.StatusInternalServerError:
		e.Type, e.Code = "server_error", "server_error"
	}
	return e
}

// OpenAIErrorBody is the [Dialect.ErrorBody] of both OpenAI dialects.
func OpenAIErrorBody(p Problem) []byte {
	return AppendJSON(nil, struct {
		Error OpenAIError `json:"error"`
	}{p.OpenAI()}, nil)
}
