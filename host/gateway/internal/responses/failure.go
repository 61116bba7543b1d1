package responses

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

const statusOverloaded = 529

// FailsInStream is for Codex, which takes any 400 for a bad request and then does not compact.
func (*encoder) FailsInStream(problem dialect.Problem) bool {
	return problem.Code == llm.CodeContextWindowExceeded
}

// Fail gives the error twice: Codex reads the response's, and the SDKs raise only on the event's.
func (e *encoder) Fail(dst []byte, problem dialect.Problem) []byte {
	r := e.response(failed)
	r.Error = new(streamError(problem))
	return e.emit(e.begin(dst), failed, event{Response: dialect.AppendJSON(nil, r, nil), Error: r.Error})
}

// streamError uses the codes that Codex knows, since it retries all others.
func streamError(p dialect.Problem) dialect.OpenAIError {
	e := p.OpenAI()
	switch {
	case p.Code == llm.CodeContextWindowExceeded, p.Code == llm.CodeQuota:
	case p.Status == http.StatusTooManyRequests:
		if p.RetryAfter > 0 && !strings.Contains(e.Message, "try again in") {
			e.Message = fmt.Sprintf("%s. Please try again in %.3fs.", strings.TrimSuffix(e.Message, "."), p.RetryAfter.Seconds())
		}
	case p.Status < http.StatusInternalServerError:
		e.Code = "invalid_prompt" // The one final code whose message Codex shows.
	case p.Code == llm.CodeServer && (p.Status == http.StatusServiceUnavailable || p.Status == statusOverloaded):
		e.Code = "server_is_overloaded"
	}
	return e
}
