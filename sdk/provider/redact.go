package provider

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

const (
	maxMessageBytes = 2000
	// Shorter values are placeholders and switches, whose removal would only garble messages.
	minSecretBytes  = 4
	minSuspectBytes = 8
)

// secrets returns all that the request carried and no message may, longest first.
func (r *Request) secrets() []string {
	var found []string
	add := func(shortest int, values ...string) {
		for _, v := range values {
			if len(v) >= shortest {
				found = append(found, v, url.QueryEscape(v), strings.ReplaceAll(v, "/", `\/`))
			}
		}
	}
	add(minSecretBytes, r.Secrets...)
	for name, values := range r.Header {
		if strings.EqualFold(name, "Anthropic-Beta") || strings.EqualFold(name, "Anthropic-Version") {
			continue // These are public, and an error about one must be able to name it.
		}
		for _, value := range values {
			_, token, _ := strings.Cut(value, " ")
			add(minSuspectBytes, value, token)
		}
	}
	if address, err := url.Parse(r.URL); err == nil {
		if user := address.User; user != nil {
			password, _ := user.Password()
			add(minSecretBytes, user.String(), user.Username(), password, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
		}
		add(minSuspectBytes, address.RawQuery)
		for _, values := range address.Query() {
			add(minSuspectBytes, values...)
		}
	}
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return found
}

// presentable removes secrets and only then shortens the text, so that no part of one is left.
func presentable(text string, secrets []string) string {
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	if len(text) > maxMessageBytes {
		text = text[:maxMessageBytes] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
