// Package mock is a model provider that fails on demand. A [Script] picks the
// [Reply] to each request, and the reply's [Fault] says what goes wrong with it.
//
// The end of the path picks the API: /chat/completions, /responses, /messages, or
// Gemini's :streamGenerateContent. One that ends in /models lists one model. It shares no code with the
// adapters, so that a mistake in a codec cannot cancel itself out in a test.
package mock

import (
	"net/http"
	"time"
)

// Model is the one model that the provider lists. It answers for any other as well.
const Model = "mock"

// Request is what a client sent. Treat it as read-only.
type Request struct {
	// Number counts the provider's requests for an answer, from 1.
	Number int
	At     time.Time
	Path   string
	Header http.Header
	Body   []byte
	// Model and Stream are read from the body, or for Gemini from the path.
	Model  string
	Stream bool
	// Closed is closed when the exchange is over. For a reply that never ends,
	// such as [Stall], that is when the client closes its connection.
	Closed <-chan struct{}
}

// Reply says how to answer one request.
type Reply struct {
	Fault Fault
	// Reasoning, Text and ToolCalls are streamed in this order, a word to an
	// event. A fault that strikes in mid-stream does so after the last of them.
	Reasoning string
	Text      string
	ToolCalls []ToolCall
	// Gap is the pause between events. Keep-alives have 100 ms unless it is set.
	Gap time.Duration
	// RetryAfter is sent with an error status, in whole seconds rounded up, and
	// also as Retry-After-Ms if it has a fraction.
	RetryAfter time.Duration
	// Message replaces the usual wording of an error.
	Message string
}

// ToolCall is a call of a function. Arguments are sent as they are, valid or not.
type ToolCall struct {
	ID        string
	Name      string
	Arguments string
}

// Spoil returns the reply with a fault, and with only the first half of its
// text, so that a client that takes it for a whole answer is found out.
func (r Reply) Spoil(fault Fault) Reply {
	if fault != None {
		r.Fault, r.Text = fault, firstHalf(r.Text)
	}
	return r
}

func firstHalf(text string) string {
	runes := []rune(text)
	return string(runes[:len(runes)/2])
}
