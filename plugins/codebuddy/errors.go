package main

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

// codeAccountRestricted is this plugin's own. No policy retries it, and no other account is tried.
const codeAccountRestricted llm.Code = "ACCOUNT_RESTRICTED"

// businessCode comes before status and wording: one status has many causes here, and
// messages are in Chinese or English.
func businessCode(e *provider.Error) llm.Code {
	switch e.Code {
	case "6004", "14018":
		return llm.CodeQuota
	case "14003":
		return llm.CodeRateLimit
	case "14017", "12153", "12403":
		return llm.CodeAuth
	case "11128":
		return llm.CodeContentBlocked
	case "11115":
		return llm.CodeContextWindowExceeded
	case "11140":
		if mentions(e, "request illegal") {
			return codeAccountRestricted
		}
		if mentions(e, "rate limit", "rate-limit", "too many requests", "限流", "频率", "频繁") {
			return llm.CodeRateLimit
		}
	case "11133", "11101", "11102", "11135", "11148", "11150", "11151":
		// These may wrap the model provider's own error, and no retry cures an overflow.
		if bytes.Contains(e.Body, []byte(`"context_length_exceeded"`)) {
			return llm.CodeContextWindowExceeded
		}
		return llm.CodeInvalidRequest
	}
	return ""
}

func mentions(e *provider.Error, phrases ...string) bool {
	text := strings.ToLower(e.Message + " " + string(e.Body))
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func explain(e *provider.Error) string {
	switch {
	case e.Code == "11128":
		return "code 11128: CodeBuddy refused this client or this prompt by policy; llmhost does not pose as another client. " +
			"The international service also answers so if the first message is not a system message"
	case e.Code == "12403":
		return "code 12403: CodeBuddy does not serve this client here, and llmhost does not pose as another; " +
			"models can be listed in the route's `models` setting"
	case e.Code == "14017":
		return "code 14017: this account's trial is not activated"
	case e.Code == "12153":
		return "code 12153: this sign-in no longer exists"
	case businessCode(e) == codeAccountRestricted:
		return "code 11140: CodeBuddy has restricted this account; a new login may not lift that, so ask its support"
	default:
		return ""
	}
}

// maxStatedDelay tells the reset of an allowance from other dates, such as the end of a plan.
const maxStatedDelay = 30 * 24 * time.Hour

func statedDelay(e *provider.Error) time.Duration {
	if delay := untilReset(e.Message, time.Now()); delay > 0 {
		return delay
	}
	if match := retryAfterField.FindSubmatch(e.Body); match != nil {
		seconds, _ := strconv.ParseFloat(string(match[1]), 64)
		return time.Duration(min(seconds, maxStatedDelay.Seconds()) * float64(time.Second))
	}
	return 0
}

var (
	// retryAfterField finds retry_policy.retry_after, at whichever depth the error's shape puts it.
	retryAfterField = regexp.MustCompile(`"retry_policy"\s*:\s*\{[^{}]*"retry_after"\s*:\s*"?([\d.]+)`)
	resetTime       = regexp.MustCompile(`(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)[ (（]*UTC\+0?8`)
)

// untilReset returns the wait until just after the earliest future time in a message, or 0.
func untilReset(message string, now time.Time) (delay time.Duration) {
	for _, match := range resetTime.FindAllStringSubmatch(message, -1) {
		reset, err := time.ParseInLocation(time.DateTime, match[1], time.FixedZone("UTC+8", 8*60*60))
		if wait := reset.Sub(now); err == nil && wait > 0 && wait <= maxStatedDelay && (delay == 0 || wait+time.Second < delay) {
			delay = wait + time.Second
		}
	}
	return delay
}
