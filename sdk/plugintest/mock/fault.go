package mock

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

// Fault is a way for a reply to go wrong.
type Fault string

// None gives a whole answer.
const None Fault = ""

// Faults under the status 200.
const (
	Reset        Fault = "reset"          // the content, then a TCP reset
	Cut          Fault = "cut"            // the content, then a clean end with no terminal event
	HalfToolCall Fault = "half-tool-call" // a Cut inside the last tool call, or one made up for it
	Stall        Fault = "stall"          // the content, then silence until the client leaves
	KeepAlives   Fault = "keep-alives"    // nothing but keep-alives until the client leaves
	Empty        Fault = "empty"          // a normal stop with no content
	BadJSON      Fault = "bad-json"       // the content, then a whole event that does not parse
	ErrorIn200   Fault = "error-in-200"   // the content, then an event that reports overload
)

// Faults that are an error status.
const (
	BadRequest   Fault = "400"
	Unauthorized Fault = "401"
	Quota        Fault = "402"
	RateLimit    Fault = "429"
	ServerError  Fault = "500"
	Unavailable  Fault = "503"
	Overflow     Fault = "overflow" // a 400 that says the prompt is over the model's window
)

// Faults lists every fault but [None].
func Faults() []Fault {
	return []Fault{
		Reset, Cut, HalfToolCall, Stall, KeepAlives, Empty, BadJSON, ErrorIn200,
		BadRequest, Unauthorized, Quota, RateLimit, ServerError, Unavailable, Overflow,
	}
}

// ParseFault returns the fault of this name. "ok" names [None].
func ParseFault(name string) (Fault, error) {
	if name == None.String() {
		return None, nil
	}
	if !slices.Contains(Faults(), Fault(name)) {
		return None, fmt.Errorf("unknown fault %q: use ok or one of %v", name, Faults())
	}
	return Fault(name), nil
}

// String returns the name that [ParseFault] takes.
func (f Fault) String() string { return cmp.Or(string(f), "ok") }

// apiError is a provider's error before a wire has given it a shape.
type apiError struct {
	status  int
	code    string
	message string
}

// apiError returns the error that the reply reports. Its status is 0 if there is none.
func (r Reply) apiError() apiError {
	var e apiError
	switch r.Fault {
	case BadRequest:
		e = apiError{http.StatusBadRequest, "invalid_request_error", "The request has an invalid parameter."}
	case Unauthorized:
		e = apiError{http.StatusUnauthorized, "invalid_api_key", "The API key is not valid."}
	case Quota:
		e = apiError{http.StatusPaymentRequired, "insufficient_quota", "Insufficient balance."}
	case RateLimit:
		e = apiError{http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests."}
	case ServerError:
		e = apiError{http.StatusInternalServerError, "server_error", "The server had an error."}
	case Unavailable, ErrorIn200:
		e = apiError{http.StatusServiceUnavailable, "server_error", "The server is overloaded."}
	case Overflow:
		e = apiError{http.StatusBadRequest, "context_length_exceeded", "The prompt is over this model's maximum context length."}
	}
	e.message = cmp.Or(r.Message, e.message)
	return e
}
