package provider

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Request is a POST of JSON or, without a body, a GET.
type Request struct {
	// Method is for a request without a body that is no GET.
	Method string
	URL    string
	Header http.Header
	// Forward holds a client's headers, from [llm.Extra]. Those that Header has,
	// and those about credentials or the connection, are left out.
	Forward []llm.Header
	Body    []byte
	// Relay is a prefix such as "anthropic-", or "". A stream's response headers that
	// start with it go out in [llm.ResponseInfo], for clients of Wire.
	Relay string
	Wire  llm.Wire
	// Secrets are removed from every failure, as are the values of Header and
	// the user and query of URL.
	Secrets    []string
	Classifier Classifier
}

// Bearer returns the header that presents key, which is empty if key is.
func Bearer(key string) http.Header {
	if key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + key}}
}

// ParseBaseURL checks the setting baseURL. An error is an [*sdk.SettingsError], and
// does not quote the address, which may hold a password. Add a path with [url.URL.JoinPath].
func ParseBaseURL(address string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, &sdk.SettingsError{Key: "baseURL", Message: "wants an address that starts with https:// or http:// and names a host"}
	}
	return base, nil
}

func (r *Request) build(ctx context.Context, accept, userAgent string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, http.MethodGet), r.URL, nil)
	if err != nil {
		return nil, sdk.Refuse(llm.CodeInvalidRequest, "the provider's address is not a URL")
	}
	header := request.Header
	header.Set("Accept", accept)
	header.Set("User-Agent", userAgent)
	if len(r.Body) > 0 {
		// Without GetBody, net/http cannot send the request a second time.
		request.Method, request.Body, request.ContentLength = http.MethodPost, bodyReader(r.Body), int64(len(r.Body))
		header.Set("Content-Type", "application/json")
	}
	own := make(map[string]bool, len(r.Header))
	for name, values := range r.Header {
		name = http.CanonicalHeaderKey(name)
		header[name], own[name] = values, true
	}
	for _, h := range r.Forward {
		if name := http.CanonicalHeaderKey(h.Name); !own[name] && forwardable(name) {
			header.Add(name, h.Value)
		}
	}
	for name, values := range header {
		if strings.ContainsFunc(strings.Join(values, ""), func(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f }) {
			return nil, sdk.Refuse(llm.CodeInvalidRequest, "the header %q has a control character", name)
		}
	}
	return request, nil
}

func forwardable(name string) bool {
	switch name {
	case "Authorization", "Proxy-Authorization", "Cookie", "Api-Key", "X-Api-Key", "X-Goog-Api-Key",
		"Accept", "Accept-Encoding", "Content-Type", "Content-Length", "Content-Encoding", "User-Agent",
		"Host", "Connection", "Keep-Alive", "Transfer-Encoding", "Te", "Trailer", "Upgrade", "Expect":
		return false
	default:
		return true
	}
}

// bodyReader keeps a small body in the type that net/http sends in one write with the headers.
func bodyReader(body []byte) io.ReadCloser {
	if len(body) < writeBytes {
		return io.NopCloser(bytes.NewReader(bytes.Clone(body))) // The copy leaves spare capacity behind.
	}
	return io.NopCloser(&onceReader{body})
}

// onceReader lets go of a prompt once it is sent, so that a long answer does not pin it.
type onceReader struct{ rest []byte }

func (r *onceReader) Read(p []byte) (int, error) {
	n := copy(p, r.rest)
	if r.rest = r.rest[n:]; len(r.rest) == 0 {
		r.rest = nil
		return n, io.EOF
	}
	return n, nil
}
