package provider

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// maxDelay keeps an absurd delay from overflowing, while it still means "not soon".
const maxDelay = 365 * 24 * time.Hour

// retryAfter returns the delay that the headers ask for, or 0.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	delay := cmp.Or(number(header.Get("Retry-After-Ms"), time.Millisecond), number(value, time.Second))
	if date, err := http.ParseTime(value); err == nil && delay == 0 {
		return min(max(date.Sub(now), 0), maxDelay)
	}
	return delay
}

func number(text string, unit time.Duration) time.Duration {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789.") != "" || n <= 0 {
		return 0
	}
	return time.Duration(min(n*float64(unit), float64(maxDelay)))
}

// delayInText finds a hint such as "Please try again in 6.57s".
func delayInText(message string) time.Duration {
	message = strings.ToLower(message)
	for _, lead := range [...]string{"try again in ", "retry in "} {
		if _, rest, ok := strings.Cut(message, lead); ok {
			word, _, _ := strings.Cut(rest, " ")
			delay, _ := time.ParseDuration(strings.TrimRight(word, ".,;)"))
			return max(delay, 0)
		}
	}
	return 0
}

// limitReset returns when the allowances that are used up start again.
func limitReset(header http.Header) (delay time.Duration) {
	for _, limit := range [...]string{"Requests", "Tokens"} {
		if header.Get("X-Ratelimit-Remaining-"+limit) == "0" {
			reset, _ := time.ParseDuration(header.Get("X-Ratelimit-Reset-" + limit))
			delay = max(delay, reset)
		}
	}
	return delay
}

// wholeMilliseconds rounds up to the protocol's unit, so that no retry comes early.
func wholeMilliseconds(delay time.Duration) time.Duration {
	return (min(delay, maxDelay) + time.Millisecond - 1).Truncate(time.Millisecond)
}
