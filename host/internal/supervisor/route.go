package supervisor

import (
	"errors"
	"strings"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Route is a route's configuration and the generation that serves it.
type Route struct {
	config.Route
	// Configured says that the configuration file names the route.
	Configured bool
	// Owner is nil if no plugin serves the route. Problem then says why.
	Owner   *Generation
	Problem error

	config *config.Config
}

// Offer is what the owner says about the route, if it brings the route along.
func (r Route) Offer() Offer {
	if r.Owner == nil {
		return Offer{}
	}
	offer, _ := r.Owner.Description().offer(r.Name)
	return offer
}

// Redirected reports whether the route's baseURL is not the one that its owner offers.
func (r Route) Redirected() bool {
	return r.BaseURL != "" && strings.TrimRight(r.BaseURL, "/") != strings.TrimRight(r.Offer().BaseURL, "/")
}

// KeyEnv names the variables whose keys go to this route. A provider's usual key
// never follows a changed baseURL by itself.
func (r Route) KeyEnv() []string {
	if usual := r.Offer().KeyEnv; r.APIKeyEnv == nil && usual != "" && !r.Redirected() {
		return []string{usual}
	}
	return r.APIKeyEnv
}

// ProviderRetry is the owner's own policy for the route, known once the owner has started.
func (r Route) ProviderRetry() llm.RetryOverride { return r.Owner.answerFor(r.Name).retry }

// Policy merges the default, the owner's and the user's policy. It fails, with a
// [*config.Error], if the owner refused the route's settings or the merge is not valid.
func (r Route) Policy() (llm.RetryPolicy, error) {
	answer := r.Owner.answerFor(r.Name)
	if answer.refused {
		return llm.RetryPolicy{}, r.config.RouteError(r.Name, answer.key, answer.message)
	}
	policy := llm.DefaultRetryPolicy().With(answer.retry).With(r.Retry)
	err := policy.Validate()
	if err == nil && policy.Mode == llm.RetryAlways && r.config.HasFallback(r.Name) {
		err = errors.New("mode always never gives up, so an alias's targets after this route would never be tried")
	}
	if err != nil {
		return policy, r.config.RouteError(r.Name, "retryPolicy", "merged with the policy of "+r.Owner.Name()+": "+err.Error())
	}
	return policy, nil
}
