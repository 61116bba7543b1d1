// Package provider makes one HTTP attempt at an LLM provider, whatever its wire
// format, and turns all that can go wrong into an [llm.Failure] without secrets.
// A wire format plugs in as a [Decoder], an adapter's own error codes as a [Classifier].
package provider

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// maxJSONBytes is several times the largest known model listing.
	maxJSONBytes = 16 << 20
	jsonTimeout  = 30 * time.Second
	// idleConnections lets a burst of calls over HTTP/1 find its connections again.
	idleConnections = 1024
	// writeBytes is held by each connection, and need only hold the headers: a large body passes it by.
	writeBytes = 1 << 10
)

// Client holds a pool of connections. It is safe for concurrent use. It follows
// no redirect, which could carry a key elsewhere, and never repeats a POST.
type Client struct {
	http      *http.Client
	userAgent string
}

// NewClient returns a client that takes its proxy from the environment.
func NewClient() *Client {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute, PingTimeout: time.Minute},
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     90 * time.Second,

		WriteBufferSize:        writeBytes,
		MaxResponseHeaderBytes: 1 << 20,
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{http: &http.Client{Transport: transport, CheckRedirect: stay}, userAgent: "llmhost/" + sdk.Version()}
}

// Close closes the connections that are idle.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// JSON makes a small request, such as for a model listing or a login, and decodes a
// 2xx answer into target. It allows 30 seconds and 16 MiB. An error is an [*llm.Failure].
// The target's UnmarshalJSON may return an [*Error] that the answer holds, to have it classified.
func (c *Client) JSON(ctx context.Context, request Request, target any) error {
	ctx, cancel := context.WithTimeout(ctx, jsonTimeout)
	defer cancel()
	x := newExchange(request)
	defer x.close()
	if err := x.open(ctx, c, "application/json"); err != nil {
		return x.failure(ctx, err)
	}
	body, err := io.ReadAll(io.LimitReader(x.body, maxJSONBytes+1))
	switch {
	case err != nil:
		return x.failure(ctx, err)
	case len(body) > maxJSONBytes:
		return x.failure(ctx, llm.Failf(llm.CodeMalformedResponse, "the response is larger than %d MiB", maxJSONBytes>>20))
	}
	// The body is not quoted, since a login's holds a secret that the request did not.
	if err := json.Unmarshal(trimBOM(body), target); err != nil {
		if reported, ok := errors.AsType[*Error](err); ok {
			return x.failure(ctx, reported)
		}
		return x.failure(ctx, llm.Failf(llm.CodeMalformedResponse, "the response is not the expected JSON: %v", err))
	}
	return nil
}
