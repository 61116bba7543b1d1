package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

func refusal(status int, code llm.Code, format string, args ...any) *dialect.Problem {
	return &dialect.Problem{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(err error) *dialect.Problem {
	problem := refusal(http.StatusBadRequest, llm.CodeInvalidRequest, "%v", err)
	if mistake, ok := errors.AsType[*jsondoc.Error](err); ok {
		problem.Param = mistake.Path
	}
	return problem
}

func busy(format string, args ...any) *dialect.Problem {
	problem := refusal(http.StatusServiceUnavailable, llm.CodeServer, format, args...)
	problem.RetryAfter = time.Second
	return problem
}

func refuse(w http.ResponseWriter, d dialect.Dialect, problem dialect.Problem) {
	w.Header().Set(headerCode, headerValue(string(problem.Code)))
	if problem.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.FormatInt(int64((problem.RetryAfter-1)/time.Second)+1, 10))
	}
	writeJSON(w, problem.Status, d.ErrorBody(problem))
}

// problemOf words the error of a call.
func problemOf(result host.Result, err error) dialect.Problem {
	f := result.Finish.Failure
	switch {
	case f != nil:
		return dialect.Problem{Status: statusOf(f), Code: f.Code(), Message: f.Message(), RequestID: f.RequestID(), RetryAfter: f.RetryAfter()}
	case errors.Is(err, host.ErrInvalidRequest):
		return *invalid(err)
	default:
		return *refusal(http.StatusInternalServerError, llm.CodeUnknown, "%v", err)
	}
}

// statusOf keeps the provider's status where a client would read it rightly.
func statusOf(f *llm.Failure) int {
	either := func(usual int, others ...int) int {
		if slices.Contains(others, f.Status()) {
			return f.Status()
		}
		return usual
	}
	switch f.Code() {
	case llm.CodeAuth, llm.CodeMissingCredential, llm.CodeInvalidCredential:
		return either(http.StatusUnauthorized, http.StatusForbidden)
	case llm.CodeQuota:
		return either(http.StatusPaymentRequired, http.StatusTooManyRequests)
	case llm.CodeRateLimit:
		return http.StatusTooManyRequests
	case llm.CodeInvalidRequest:
		return either(http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity)
	case llm.CodeContextWindowExceeded, llm.CodeContentBlocked, llm.CodeUnsupportedOption, llm.CodeUnsupportedContent, llm.CodeUnsupportedEffort:
		return http.StatusBadRequest
	case llm.CodeNoAdapter:
		return http.StatusNotFound
	case llm.CodeTimeout:
		return http.StatusGatewayTimeout
	case llm.CodeAborted:
		return http.StatusServiceUnavailable
	case llm.CodeServer:
		const overloaded = 529
		return either(http.StatusBadGateway, http.StatusInternalServerError, http.StatusServiceUnavailable, overloaded)
	default:
		return either(http.StatusBadGateway, http.StatusForbidden, http.StatusConflict)
	}
}

// clientMayRetry is false once we have done all that a retry can, so that clients do not multiply it.
func clientMayRetry(result host.Result) bool {
	f := result.Finish.Failure
	if f == nil {
		return false
	}
	transient := slices.Contains(llm.DefaultRetryPolicy().RetryableCodes, f.Code())
	return f.Code() == llm.CodeAborted || transient && !result.RetriesSpent
}
