// Package sdk is for writing llmhost plugins in Go. A plugin's main function
// fills in a [Plugin] and calls [Serve]; docs/plugins.md walks through one.
package sdk

import (
	"context"

	"github.com/hashicorp/go-hclog"

	"github.com/llmhost/llmhost/internal/buildinfo"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Plugin is an adapter, a recovery policy, or both.
type Plugin struct {
	Name    string
	Version string

	// NewAdapter makes the plugin an adapter. It is called once for each offered
	// route and each route that the user gave to this plugin, so it should be quick.
	// An error refuses that route; a [SettingsError] lets the host point at the line.
	NewAdapter func(route string, settings *Settings) (Adapter, error)
	// Offers are the routes that work without configuration. Optional.
	Offers []Offer

	// Recover makes the plugin a recovery policy. It decides at once; the host waits.
	Recover func(ctx context.Context, attempt llm.FailedAttempt) llm.Decision
}

// Offer is a route that an adapter brings along.
type Offer struct {
	Route string
	// KeyEnv is the variable from which the host reads the key, or "" if none is needed.
	KeyEnv       string
	DefaultModel string
	// BaseURL is the provider's usual address. The key of KeyEnv goes to no other.
	BaseURL string
	// OptIn keeps the route from being live until the user's configuration names it.
	OptIn bool
}

// Adapter serves one route. Its methods are called concurrently. It may also
// implement [PolicyProvider], [ModelLister], [ModelResolver], [Authenticator]
// and [Refresher].
type Adapter interface {
	// Stream makes exactly one request to the provider and writes the answer to out.
	// It never retries, sleeps or stores anything, and it stops when ctx ends.
	//
	// Return nil only after [Writer.Finish], and call that only when the provider has
	// said that the answer is whole. Return an [*llm.Failure] for all else; any other
	// error reaches the user as UNKNOWN.
	Stream(ctx context.Context, call *Call, out *Writer) error
}

// Call is one attempt.
type Call struct {
	Route string
	// Request belongs to the adapter, which may change it.
	Request *llm.Request
	// Credential is for this attempt only. Its Secret is empty on a route without a key.
	Credential llm.Credential
}

// PolicyProvider is an adapter that knows better than the default when to retry.
type PolicyProvider interface {
	ProviderRetryPolicy() llm.RetryOverride
}

// ModelLister is an adapter with a catalogue. The host also sends unlisted models.
type ModelLister interface {
	ListModels(ctx context.Context, credential llm.Credential) ([]llm.Model, error)
}

// ModelResolver is an adapter that knows facts about a model without asking the provider.
type ModelResolver interface {
	ResolveModel(id string) llm.Model
}

// Authenticator is an adapter whose provider has a login.
type Authenticator interface {
	// Login shows prompts, waits for the user, and returns a credential for the host to store.
	Login(ctx context.Context, show func(llm.LoginPrompt)) (llm.Credential, error)
}

// Refresher is an adapter whose credentials expire.
type Refresher interface {
	// Refresh trades a credential for a new one. The codes AUTH and MISSING_CREDENTIAL tell
	// the user to log in again; give a network fault as TRANSPORT.
	Refresh(ctx context.Context, old llm.Credential) (llm.Credential, error)
}

// Logger returns the log of the call that ctx belongs to. Its lines appear in the
// host's log, under the plugin's name.
func Logger(ctx context.Context) hclog.Logger { return hclog.FromContext(ctx) }

// Version is the version of llmhost that this program was built with.
func Version() string { return buildinfo.Version() }
