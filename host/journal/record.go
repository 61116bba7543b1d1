// Package journal keeps a record of calls: their attempts, retries, timings, usage and
// failures. It holds no prompt and no answer.
package journal

import (
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

// Outcome says how a call stands.
type Outcome string

// The outcomes.
const (
	Answered  Outcome = "answered"  // at the first attempt
	Recovered Outcome = "recovered" // at a later one
	Failed    Outcome = "failed"
	Aborted   Outcome = "aborted"
	Retrying  Outcome = "retrying" // not over yet, or its host was killed
)

// Call is the record of one call.
type Call struct {
	ID string `json:"id"`
	// Source says what made the call, such as "run" or a gateway dialect.
	Source string `json:"source,omitempty"`
	// Replica is the machine and process that made it.
	Replica string `json:"replica,omitempty"`
	Session string `json:"session,omitempty"`
	// Model is the name that was asked for.
	Model   string    `json:"model"`
	Started time.Time `json:"started"`
	// Updated is when the call ended, or when it last announced a retry.
	Updated time.Time        `json:"updated"`
	Outcome Outcome          `json:"outcome"`
	Finish  llm.FinishReason `json:"finish,omitempty"`
	Failure *llm.Failure     `json:"failure,omitempty"`
	// Error is set, in place of Failure, if the caller's own code or configuration ended the call.
	Error string `json:"error,omitempty"`
	// Usage and Cost add up all attempts.
	Usage llm.Usage `json:"usage,omitzero"`
	Cost  float64   `json:"cost,omitempty"`
	// Last is the latest attempt. Its number is how many there have been.
	Last Attempt `json:"lastAttempt,omitzero"`
}

// Attempt is the record of one request to a provider.
type Attempt struct {
	Number        int       `json:"number"`
	Route         string    `json:"route"`
	Model         string    `json:"model"`
	Plugin        string    `json:"plugin,omitempty"`
	PluginVersion string    `json:"pluginVersion,omitempty"`
	Account       string    `json:"account,omitempty"`
	RequestID     string    `json:"requestId,omitempty"`
	Started       time.Time `json:"started"`
	// FirstOutputMs is 0 if no output came.
	FirstOutputMs float64      `json:"firstOutputMs,omitempty"`
	DurationMs    float64      `json:"durationMs"`
	Usage         *llm.Usage   `json:"usage,omitempty"`
	Cost          float64      `json:"cost,omitempty"`
	Failure       *llm.Failure `json:"failure,omitempty"`
}

// EventType says what an event records.
type EventType string

// The types of event, in the order in which they come for each retry.
const (
	AttemptEnded EventType = "llm/attempt"       // has Attempt
	RetryPlanned EventType = "llm/retry"         // has Retry, and is written before the wait
	RetryStarted EventType = "llm/retry-started" // has the Retry's ID, and is written after it
)

// Event is a step of a call.
type Event struct {
	CallID string `json:"callId"`
	// Number orders the call's events.
	Number  int       `json:"number"`
	Type    EventType `json:"type"`
	At      time.Time `json:"at"`
	Attempt *Attempt  `json:"attempt,omitempty"`
	Retry   *Retry    `json:"retry,omitempty"`
}

// Retry is the record of a decision to try again.
type Retry struct {
	ID string `json:"retryId"`
	// Kind is "retry", "account", "compact" or "target".
	Kind      string       `json:"kind,omitempty"`
	Number    int          `json:"retry,omitempty"`
	Max       int          `json:"maxRetries,omitempty"`
	DelayMs   int64        `json:"delayMs,omitempty"`
	PolicyKey string       `json:"policyKey,omitempty"`
	From      string       `json:"from,omitempty"`
	To        string       `json:"to,omitempty"`
	Failure   *llm.Failure `json:"failure,omitempty"`
}
