// Package dialect is what the gateway needs of a client API, and what the three of them share.
package dialect

import (
	"net/http"
	"time"

	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Dialect is one client API.
type Dialect struct {
	// Wire is the provider API with the same shape. What is not modelled passes to routes that speak it.
	Wire llm.Wire
	// Parse reads a request. It reports mistakes through body, and the result then does not count.
	Parse func(body jsondoc.Value, header http.Header) *Request
	// ErrorBody is the JSON of an error response.
	ErrorBody func(Problem) []byte
	// MergesReasoning says that a message has one field for all its reasoning, so that
	// the state must hold the text of each block.
	MergesReasoning bool
}

// Request is a client's request.
type Request struct {
	llm.Request
	Stream bool
	// OwnWireOnly names what would change the answer and is carried only as [llm.Extra] or
	// as an opaque tool or block. A route of another wire refuses the request by these names.
	OwnWireOnly []string
	// NewEncoder is called once, for the response.
	NewEncoder func(Meta) Encoder
}

// Meta is what a response says about itself.
type Meta struct {
	// ID is the call's, without a prefix such as "msg_".
	ID string
	// Model is the name that the client asked for.
	Model   string
	Created time.Time
}

// Item is one whole block of a response: text, reasoning, a tool call, or an opaque block of
// the dialect's own wire. The block's Extra is nil unless it is of that wire too.
type Item struct {
	llm.Block
	// State goes into the dialect's opaque slot, and comes back through [Restore]. Only
	// reasoning has it. Reasoning may have no text, and serve only to carry the state.
	State string
}

// Outcome is how a successful call ended. The finish has the provider's own reason, stop
// sequence and Extra only if they are of the dialect's wire.
type Outcome struct {
	// Items are all of the response, in the order in which a stream has sent them.
	Items  []Item
	Finish llm.Finish
	Usage  llm.Usage
}

// Encoder writes one response. Each method appends to dst; all but Whole append whole
// server-sent events. The first method that needs the stream's preamble writes it.
//
// Blocks come one after another: Open, any Deltas and Close for text or reasoning that
// streams, or else one Block. End or Fail comes last. KeepAlive may come at any time before.
type Encoder interface {
	Open(dst []byte, kind llm.BlockKind) []byte
	// Delta is the hot path, and should not allocate.
	Delta(dst []byte, text string) []byte
	// Close gets the whole of the open block.
	Close(dst []byte, item Item) []byte
	// Block writes a tool call, an opaque block, or reasoning without text.
	Block(dst []byte, item Item) []byte
	End(dst []byte, outcome Outcome) []byte
	// Fail writes the dialect's error event. It closes no block and writes no mark of success.
	Fail(dst []byte, problem Problem) []byte
	KeepAlive(dst []byte) []byte
	// FailsInStream reports whether a client that asked for a stream understands this
	// problem only as an event under the status 200.
	FailsInStream(problem Problem) bool
	// Whole is the body for a client that asked for no stream.
	Whole(dst []byte, outcome Outcome) []byte
}

// Problem is why a request got no answer.
type Problem struct {
	// Status is the HTTP status that it has, or would have had before the stream began.
	Status int
	Code   llm.Code
	// Message is the provider's wording, or ours.
	Message string
	// Param is the path of the request's member at fault, or "".
	Param string
	// RequestID is the provider's, or "".
	RequestID  string
	RetryAfter time.Duration
}
