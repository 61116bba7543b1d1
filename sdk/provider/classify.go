package provider

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

// Classifier adds an adapter's knowledge to the common rules. Each hook is
// optional, and returns "" to pass.
type Classifier struct {
	// First is asked before any rule, for a provider's business codes.
	First func(*Error) llm.Code
	// Last is asked when no rule applies. If it passes too, an error with a status
	// gets a code such as HTTP_409, and one without is SERVER.
	Last func(*Error) llm.Code
	// Delay finds the wait that the body asks for, or returns 0. A Retry-After header wins.
	Delay func(*Error) time.Duration
	// Explain says what the error means to the user. It follows the provider's own words.
	Explain func(*Error) string
}

// Reasons that stand for the violations in Google's error details.
const (
	reasonHardQuota = "hard quota"
	reasonPerMinute = "per-minute quota"
)

func (c Classifier) failure(e *Error, header http.Header) *llm.Failure {
	code := c.classify(e)
	message := e.Message
	if message == "" && e.Status != 0 {
		message = fmt.Sprintf("the provider answered HTTP %d %s", e.Status, http.StatusText(e.Status))
	}
	message = cmp.Or(message, "the provider reported an error without a message")
	if c.Explain != nil {
		if meaning := c.Explain(e); meaning != "" {
			message += " (" + meaning + ")"
		}
	}
	delay := cmp.Or(retryAfter(header, time.Now()), e.retryAfter)
	if delay == 0 && c.Delay != nil {
		delay = c.Delay(e)
	}
	if delay == 0 && code == llm.CodeRateLimit {
		delay = cmp.Or(delayInText(e.Message), limitReset(header))
	}
	return llm.Failf(code, "%s", message).
		WithStatus(e.Status).WithRequestID(e.RequestID).WithRetryAfter(wholeMilliseconds(delay))
}

func (c Classifier) classify(e *Error) llm.Code {
	for _, rule := range [...]func(*Error) llm.Code{c.First, bySpecificReason, byMeaning, byStatus, byGeneralReason, byBareText, c.Last} {
		if rule == nil {
			continue
		}
		if code := rule(e); code != "" {
			return code
		}
	}
	if e.Status != 0 {
		return llm.Code(fmt.Sprint("HTTP_", e.Status))
	}
	return llm.CodeServer
}

func (e *Error) hasReason(names ...string) bool {
	named := func(reason string) bool { return slices.Contains(names, strings.ToLower(reason)) }
	return named(e.Code) || named(e.Type) || slices.ContainsFunc(e.reasons, named)
}

// bySpecificReason knows the codes that say more than a status does.
func bySpecificReason(e *Error) llm.Code {
	switch {
	case e.hasReason(reasonHardQuota):
		return llm.CodeQuota
	case e.hasReason(reasonPerMinute):
		return llm.CodeRateLimit
	case e.hasReason("insufficient_quota", "billing_error", "billing_hard_limit_reached", "credit_balance_exhausted",
		"organization_spend_limit_exceeded", "project_spend_limit_exceeded", "organization_usage_limit_exceeded",
		"enforced_spend_limit_reached", "exceeded_current_quota_error", "creditserror", "gousagelimiterror", "freeusagelimiterror"):
		if e.Status != http.StatusPaymentRequired && perMinuteWording().MatchString(e.words()) {
			return llm.CodeRateLimit
		}
		return llm.CodeQuota
	case e.hasReason("context_length_exceeded", "model_context_window_exceeded", "exceed_context_size_error"):
		return llm.CodeContextWindowExceeded
	case e.hasReason("invalid_api_key", "api_key_invalid"):
		return llm.CodeAuth
	case e.hasReason("content_filter", "content_policy_violation", "data_inspection_failed"):
		return llm.CodeContentBlocked
	default:
		return ""
	}
}

// byMeaning reads the message for the causes that share their status with others.
func byMeaning(e *Error) llm.Code {
	words := e.words()
	denied := e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden
	throttled := e.Status == http.StatusTooManyRequests || throttleWording().MatchString(words)
	quota := quotaWording().MatchString(words)
	switch {
	case e.Status == http.StatusPaymentRequired:
		return llm.CodeQuota
	case (throttled || quota) && e.Status != http.StatusUnauthorized && perMinuteWording().MatchString(words):
		return llm.CodeRateLimit
	case quota:
		return llm.CodeQuota
	case throttled:
		return ""
	case !denied && overflowWording().MatchString(words):
		return llm.CodeContextWindowExceeded
	case e.Status < http.StatusInternalServerError && badKeyWording().MatchString(words):
		return llm.CodeAuth
	case blockedWording().MatchString(words):
		return llm.CodeContentBlocked
	default:
		return ""
	}
}

func byStatus(e *Error) llm.Code {
	switch e.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return llm.CodeAuth
	case http.StatusRequestTimeout:
		return llm.CodeTimeout
	case http.StatusTooManyRequests:
		return llm.CodeRateLimit
	case http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return llm.CodeInvalidRequest
	}
	if e.Status >= http.StatusInternalServerError {
		return llm.CodeServer
	}
	return ""
}

// byGeneralReason knows the codes that stand for a status, which an error inside a stream lacks.
func byGeneralReason(e *Error) llm.Code {
	switch {
	case e.hasReason("authentication_error", "permission_error", "unauthenticated", "permission_denied"):
		return llm.CodeAuth
	case e.hasReason("rate_limit_exceeded", "rate_limit_error", "rate_limit", "ratelimitreached", "too_many_requests", "slow_down", "resource_exhausted"):
		return llm.CodeRateLimit
	case e.hasReason("server_error", "api_error", "overloaded_error", "server_is_overloaded", "insufficient_system_resource", "timeout_error",
		"internal_error", "internal_server_error", "service_unavailable", "service_unavailable_error", "internal", "unavailable", "deadline_exceeded"):
		return llm.CodeServer
	case e.hasReason("invalid_request_error", "invalid_prompt", "not_found_error", "model_not_found", "request_too_large",
		"invalid_argument", "failed_precondition", "not_found"):
		return llm.CodeInvalidRequest
	default:
		return ""
	}
}

func byBareText(e *Error) llm.Code {
	switch words := e.words(); {
	case strings.Contains(words, " overloaded "), strings.Contains(words, " service unavailable "):
		return llm.CodeServer
	case throttleWording().MatchString(words):
		return llm.CodeRateLimit
	default:
		return ""
	}
}
