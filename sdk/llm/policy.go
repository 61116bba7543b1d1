package llm

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// RetryMode says which failures a policy retries.
type RetryMode string

// The retry modes.
const (
	RetryNormal RetryMode = "normal" // the listed codes, a limited number of times
	RetryAlways RetryMode = "always" // every failure, until success or cancellation
)

// RetryPolicy says when a route's failed attempts are tried again.
type RetryPolicy struct {
	Mode           RetryMode
	MaxRetries     int
	RetryableCodes []Code
	// The delay doubles from InitialDelay up to MaxDelay, and varies by ± JitterRatio.
	InitialDelay time.Duration
	MaxDelay     time.Duration
	JitterRatio  float64
	// BeforeOutputOnly forbids a retry once a non-empty delta has come.
	BeforeOutputOnly bool
}

// DefaultRetryPolicy applies where neither the user nor the adapter says otherwise.
func DefaultRetryPolicy() RetryPolicy {
	return RetryPolicy{
		Mode:           RetryNormal,
		MaxRetries:     5,
		RetryableCodes: []Code{CodeEmptyResponse, CodeRateLimit, CodeServer, CodeTimeout, CodeTransport},
		InitialDelay:   500 * time.Millisecond,
		MaxDelay:       10 * time.Second,
		JitterRatio:    0.1,
	}
}

// RetryOverride changes the fields of a [RetryPolicy] that it sets: those that are not nil or "".
type RetryOverride struct {
	Mode             RetryMode
	MaxRetries       *int
	RetryableCodes   []Code
	InitialDelay     *time.Duration
	MaxDelay         *time.Duration
	JitterRatio      *float64
	BeforeOutputOnly *bool
}

// With returns the policy as o changes it. The result shares no memory with either.
func (p RetryPolicy) With(o RetryOverride) RetryPolicy {
	if o.Mode != "" {
		p.Mode = o.Mode
	}
	if o.RetryableCodes != nil {
		p.RetryableCodes = o.RetryableCodes
	}
	p.RetryableCodes = slices.Clone(p.RetryableCodes)
	override(&p.MaxRetries, o.MaxRetries)
	override(&p.InitialDelay, o.InitialDelay)
	override(&p.MaxDelay, o.MaxDelay)
	override(&p.JitterRatio, o.JitterRatio)
	override(&p.BeforeOutputOnly, o.BeforeOutputOnly)
	return p
}

func override[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// Validate reports what is wrong with the policy, naming the configuration key.
func (p RetryPolicy) Validate() error {
	switch {
	case p.Mode != RetryNormal && p.Mode != RetryAlways:
		return fmt.Errorf("mode %q is not normal or always", p.Mode)
	case p.MaxRetries < 0:
		return errors.New("maxRetries is negative")
	case len(p.RetryableCodes) == 0:
		return errors.New("retryableCodes is empty; to retry nothing, set maxRetries to 0")
	case slices.Contains(p.RetryableCodes, ""):
		return errors.New("retryableCodes has an empty code")
	case p.InitialDelay <= 0:
		return errors.New("initialDelayMs must be above 0")
	case p.InitialDelay > p.MaxDelay:
		return fmt.Errorf("initialDelayMs (%d) is above maxDelayMs (%d)", p.InitialDelay.Milliseconds(), p.MaxDelay.Milliseconds())
	case !(p.JitterRatio >= 0 && p.JitterRatio <= 1):
		return fmt.Errorf("jitterRatio %v is not between 0 and 1", p.JitterRatio)
	case p.Mode == RetryAlways && p.BeforeOutputOnly:
		return errors.New("mode always retries every failure, so beforeOutputOnly must be false")
	}
	codes := slices.Sorted(slices.Values(p.RetryableCodes))
	for i := 1; i < len(codes); i++ {
		if codes[i] == codes[i-1] {
			return fmt.Errorf("retryableCodes has %s twice", codes[i])
		}
	}
	return nil
}

// Key identifies a valid policy, as a JSON array. Retries are counted per key, so a
// policy that changes during a call starts a new count.
func (p RetryPolicy) Key() string {
	backoff := fmt.Sprintf("%d,%d,%v", p.InitialDelay.Milliseconds(), p.MaxDelay.Milliseconds(), p.JitterRatio)
	if p.Mode == RetryAlways {
		return fmt.Sprintf(`["always",%s]`, backoff)
	}
	codes, _ := json.Marshal(slices.Sorted(slices.Values(p.RetryableCodes))) // Strings always marshal.
	return fmt.Sprintf(`["normal",%d,%s,%s]`, p.MaxRetries, codes, backoff)
}
