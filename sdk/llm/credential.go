package llm

import "time"

// Credential is one account with a provider. The host stores it and hands it to
// the adapter with each call that needs it.
type Credential struct {
	// ID names the account and is shown to users. It is not a secret.
	ID string
	// Secret is the key or access token. It is empty on a route without a key.
	Secret string `json:"-"`
	// Fields is whatever else the adapter's login returned.
	Fields map[string]string `json:"-"`
	// Expires is zero for a credential that does not expire.
	Expires time.Time
}

// String names the account, so that printing a credential shows no secret.
func (c Credential) String() string { return "credential " + c.ID }

// GoString does the same for the %#v verb.
func (c Credential) GoString() string { return c.String() }

// LoginPrompt tells the user what to do during a login.
type LoginPrompt struct {
	Message string
	// URL is an address to open in a browser, or "".
	URL string
}
