package provider

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// An error's body only adds detail to its status, so it gets little room and time.
	maxErrorBytes = 64 << 10
	errorPatience = time.Second
)

// exchange is one request and its response.
type exchange struct {
	request Request
	host    string
	header  http.Header
	body    *patientBody
	cancel  context.CancelFunc
}

func newExchange(request Request) *exchange { return &exchange{request: request} }

// open returns nil once the headers of a 2xx response have come.
func (x *exchange) open(ctx context.Context, c *Client, accept string) error {
	ctx, x.cancel = context.WithCancel(ctx)
	request, err := x.request.build(ctx, accept, c.userAgent)
	if err != nil {
		return err
	}
	x.host, x.request.Body = request.URL.Host, nil
	response, err := c.http.Do(request) //nolint:bodyclose // The exchange closes it.
	if err != nil {
		return err
	}
	x.header, x.body = response.Header, &patientBody{ReadCloser: response.Body, giveUp: x.cancel}
	if response.StatusCode/100 == 2 {
		return nil
	}
	return x.statusError(response.StatusCode)
}

func (x *exchange) close() {
	if x.body != nil {
		_ = x.body.Close()
	}
	x.cancel()
}

func (x *exchange) statusError(status int) *Error {
	x.body.patience = errorPatience
	body, err := io.ReadAll(io.LimitReader(x.body, maxErrorBytes))
	if err != nil || len(body) == maxErrorBytes {
		body = dropCutWord(body)
	}
	e := NewError(body)
	e.Status = status
	if target, err := url.Parse(x.header.Get("Location")); err == nil && status/100 == 3 {
		target.User, target.RawQuery = nil, ""
		e.Message = "the provider redirects to " + target.String() + ", and redirects are not followed: check baseURL"
	}
	return e
}

// dropCutWord removes the end of a text that was cut: half a secret would escape redaction.
func dropCutWord(text []byte) []byte {
	return text[:bytes.LastIndexAny(text, " \t\r\n\"<>{}")+1]
}

func (x *exchange) requestID() string {
	for _, name := range [...]string{"X-Request-Id", "X-Requestid", "Request-Id", "X-Ds-Trace-Id", "X-Deepseek-Request-Id", "Apim-Request-Id", "Mistral-Correlation-Id"} {
		if id := x.header.Get(name); id != "" {
			return id
		}
	}
	return ""
}

// info returns what the response's headers say, without secrets.
func (x *exchange) info() llm.ResponseInfo {
	secrets := x.request.secrets()
	info := llm.ResponseInfo{RequestID: presentable(x.requestID(), secrets)}
	if x.request.Relay == "" {
		return info
	}
	var relayed []llm.Header
	for _, key := range slices.Sorted(maps.Keys(x.header)) {
		if name := strings.ToLower(key); strings.HasPrefix(name, strings.ToLower(x.request.Relay)) {
			for _, value := range x.header[key] {
				relayed = append(relayed, llm.Header{Name: name, Value: presentable(value, secrets)})
			}
		}
	}
	if relayed != nil {
		info.Extra = &llm.Extra{Wire: x.request.Wire, Headers: relayed}
	}
	return info
}

// failure is the one way out for an error: it is classified, given the response's
// facts and cleared of secrets.
func (x *exchange) failure(ctx context.Context, err error) *llm.Failure {
	var f *llm.Failure
	if e, ok := errors.AsType[*Error](err); ok {
		f = x.request.Classifier.failure(e, x.header)
	} else if f, ok = errors.AsType[*llm.Failure](err); !ok {
		f = x.transportFailure(ctx, err)
	}
	secrets := x.request.secrets()
	id := cmp.Or(x.requestID(), f.RequestID())
	return f.WithMessage(presentable(f.Message(), secrets)).WithRequestID(presentable(id, secrets))
}

func (x *exchange) transportFailure(ctx context.Context, err error) *llm.Failure {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // The wrapper quotes the whole URL.
	}
	switch ctx.Err() {
	case context.Canceled:
		return llm.Failf(llm.CodeAborted, "the request to %s was cancelled", x.host)
	case context.DeadlineExceeded:
		return llm.Failf(llm.CodeTimeout, "the request to %s ran out of time", x.host)
	default:
		return llm.Failf(llm.CodeTransport, "the request to %s failed: %v", x.host, err)
	}
}

// patientBody ends the request once its reads have waited for patience in all. Time
// between reads, which a slow consumer takes, is free. Zero means no limit.
type patientBody struct {
	io.ReadCloser
	patience time.Duration
	giveUp   context.CancelFunc
}

func (b *patientBody) Read(p []byte) (int, error) {
	if b.patience == 0 {
		return b.ReadCloser.Read(p)
	}
	start := time.Now()
	defer time.AfterFunc(b.patience, b.giveUp).Stop()
	n, err := b.ReadCloser.Read(p)
	b.patience = max(b.patience-time.Since(start), time.Nanosecond)
	return n, err
}
