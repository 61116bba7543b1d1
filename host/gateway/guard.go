package gateway

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

// guard decides who may spend the user's keys.
type guard struct {
	// digest is the token's, so that a comparison tells nothing of its length either. It is nil without one.
	digest []byte
}

func newGuard(token string) guard {
	if token == "" {
		return guard{}
	}
	digest := sha256.Sum256([]byte(token))
	return guard{digest[:]}
}

func (g guard) check(r *http.Request) *dialect.Problem {
	if g.digest == nil {
		return checkLocal(r)
	}
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") && g.accepts(bearer) || g.accepts(r.Header.Get("X-Api-Key")) {
		return nil
	}
	return refusal(http.StatusUnauthorized, llm.CodeAuth, "the gateway's token is missing or wrong; send it as a bearer token or in x-api-key")
}

func (g guard) accepts(token string) bool {
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(digest[:], g.digest) == 1
}

// checkLocal keeps out web pages: one that posts here has a foreign Origin, and one
// whose name was rebound to loopback has a foreign Host.
func checkLocal(r *http.Request) *dialect.Problem {
	if !IsLoopback(r.Host) {
		return refusal(http.StatusForbidden, llm.CodeAuth, "without a token, the gateway answers only to localhost and loopback addresses")
	}
	for _, origin := range r.Header.Values("Origin") {
		if origin != "http://"+r.Host && origin != "https://"+r.Host {
			return refusal(http.StatusForbidden, llm.CodeAuth, "without a token, the gateway does not answer web pages")
		}
	}
	return nil
}

// IsLoopback reports whether a host, with or without a port, can only be this machine.
func IsLoopback(address string) bool {
	name := (&url.URL{Host: address}).Hostname()
	ip, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && ip.IsLoopback()
}
