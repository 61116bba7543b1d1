package llm

import (
	"encoding/json"
	"fmt"
	"time"
)

// Code names a kind of failure. A plugin may use codes of its own.
type Code string

// The codes that llmhost and its adapters use. docs/failures.md gives the rules.
const (
	CodeAuth                  Code = "AUTH"
	CodeMissingCredential     Code = "MISSING_CREDENTIAL"
	CodeInvalidCredential     Code = "INVALID_CREDENTIAL" //nolint:gosec // A name, not a secret.
	CodeQuota                 Code = "QUOTA"
	CodeRateLimit             Code = "RATE_LIMIT"
	CodeContextWindowExceeded Code = "CONTEXT_WINDOW_EXCEEDED"
	CodeInvalidRequest        Code = "INVALID_REQUEST"
	CodeServer                Code = "SERVER"
	CodeTimeout               Code = "TIMEOUT"
	CodeTransport             Code = "TRANSPORT"
	CodeEmptyResponse         Code = "EMPTY_RESPONSE"
	CodeMalformedResponse     Code = "MALFORMED_RESPONSE"
	CodeContentBlocked        Code = "CONTENT_BLOCKED"
	CodeNoAdapter             Code = "NO_ADAPTER"
	CodeAborted               Code = "ABORTED"
	CodePluginPanic           Code = "PLUGIN_PANIC"
	CodePluginProtocol        Code = "PLUGIN_PROTOCOL"
	CodeUnknown               Code = "UNKNOWN"

	// An adapter refuses with these before it asks the provider.
	CodeUnsupportedOption  Code = "UNSUPPORTED_OPTION"
	CodeUnsupportedContent Code = "UNSUPPORTED_CONTENT"
	CodeUnsupportedEffort  Code = "UNSUPPORTED_REASONING_EFFORT"
)

// Origin says where a failure arose.
type Origin string

// The origins.
const (
	OriginProvider Origin = "provider"
	OriginPlugin   Origin = "plugin"
	OriginHost     Origin = "host"
)

// Failure is why an attempt gave no answer. It states facts and leaves it to a
// [RetryPolicy] whether to try again. It is immutable: the With methods return copies.
type Failure struct {
	code       Code
	message    string
	origin     Origin
	status     int
	retryAfter time.Duration
	requestID  string
}

// Failf returns a failure of the provider's, with a formatted message. Put a
// cause in the message, since only text crosses a process boundary.
func Failf(code Code, format string, args ...any) *Failure {
	return &Failure{code: code, message: fmt.Sprintf(format, args...), origin: OriginProvider}
}

func (f *Failure) Error() string { return string(f.code) + ": " + f.message }

// Code is the kind of failure.
func (f *Failure) Code() Code { return f.code }

// Message keeps the provider's wording and the chain of causes.
func (f *Failure) Message() string { return f.message }

// Origin says where the failure arose.
func (f *Failure) Origin() Origin { return f.origin }

// Status is the provider's HTTP status, or 0.
func (f *Failure) Status() int { return f.status }

// RetryAfter is how long the provider asked to wait, or 0.
func (f *Failure) RetryAfter() time.Duration { return f.retryAfter }

// RequestID is the provider's id for the request, or "".
func (f *Failure) RequestID() string { return f.requestID }

// WithCode returns a copy with another code.
func (f *Failure) WithCode(code Code) *Failure {
	c := *f
	c.code = code
	return &c
}

// WithMessage returns a copy with another message.
func (f *Failure) WithMessage(message string) *Failure {
	c := *f
	c.message = message
	return &c
}

// WithOrigin returns a copy with another origin.
func (f *Failure) WithOrigin(origin Origin) *Failure {
	c := *f
	c.origin = origin
	return &c
}

// WithStatus returns a copy with an HTTP status.
func (f *Failure) WithStatus(status int) *Failure {
	c := *f
	c.status = status
	return &c
}

// WithRetryAfter returns a copy with the provider's delay. One that is not positive means none.
func (f *Failure) WithRetryAfter(delay time.Duration) *Failure {
	c := *f
	c.retryAfter = max(delay, 0)
	return &c
}

// WithRequestID returns a copy with the provider's request id.
func (f *Failure) WithRequestID(id string) *Failure {
	c := *f
	c.requestID = id
	return &c
}

type failureJSON struct {
	Code         Code   `json:"code"`
	Message      string `json:"message"`
	Status       int    `json:"status,omitempty"`
	RetryAfterMs int64  `json:"providerRetryAfterMs,omitempty"`
	RequestID    string `json:"requestId,omitempty"`
	Origin       Origin `json:"origin"`
}

// MarshalJSON writes the failure in its public form, LlmFailure.
func (f *Failure) MarshalJSON() ([]byte, error) {
	return json.Marshal(failureJSON{f.code, f.message, f.status, f.retryAfter.Milliseconds(), f.requestID, f.origin})
}

// UnmarshalJSON reads what [Failure.MarshalJSON] wrote.
func (f *Failure) UnmarshalJSON(data []byte) error {
	var j failureJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	*f = Failure{j.Code, j.Message, j.Origin, j.Status, time.Duration(j.RetryAfterMs) * time.Millisecond, j.RequestID}
	return nil
}
