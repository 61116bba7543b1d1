package plugintest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

func (c *checker) shakesHands(ctx context.Context) error {
	err := c.start(ctx)
	c.started = err == nil
	return err
}

func (c *checker) isHealthy(ctx context.Context) error {
	if err := c.process.Check(ctx); err != nil {
		return c.callFailed(ctx, "the health check", err)
	}
	return nil
}

func (c *checker) describes(ctx context.Context) error {
	description, err := c.process.Describe(ctx, &pb.DescribeRequest{})
	if err != nil {
		return c.callFailed(ctx, "Describe", err)
	}
	c.description = description
	adapter := c.has(pb.PluginRole_PLUGIN_ROLE_ADAPTER)
	switch {
	case description.GetName() == "":
		return errors.New("it gives no name")
	case !adapter && !c.has(pb.PluginRole_PLUGIN_ROLE_RECOVERY):
		return errors.New("it gives no role")
	case !adapter && len(description.GetOffers()) > 0:
		return errors.New("it offers routes, but is not an adapter")
	}
	seen := make(map[string]bool)
	for _, offer := range description.GetOffers() {
		route := offer.GetRoute()
		if route == "" || strings.Contains(route, "/") || seen[route] {
			return fmt.Errorf("the offered route %q is empty, has a slash or comes twice", route)
		}
		seen[route] = true
	}
	return nil
}

func (c *checker) acceptsOffers(ctx context.Context) error {
	results, err := c.configure(ctx, protocol.Each(c.description.GetOffers(), func(offer *pb.Offer) *pb.RouteSettings {
		return &pb.RouteSettings{Route: offer.GetRoute(), SettingsJson: "{}"}
	}))
	if errors.Is(err, errNoSettings) {
		return nil
	}
	for _, result := range results {
		if problem := result.GetProblem(); problem != nil {
			return refusal(result.GetRoute(), problem)
		}
	}
	return err
}

func validPolicy(result *pb.RouteResult) error {
	if err := llm.DefaultRetryPolicy().With(protocol.OverrideFromProto(result.GetProviderRetryPolicy())).Validate(); err != nil {
		return mendable{
			fmt.Errorf("in the providerRetryPolicy of the route %q, %w", result.GetRoute(), err),
			"Correct the policy. The fields that it leaves out have their default values.",
		}
	}
	return nil
}

func (c *checker) refusesUnknownKey(ctx context.Context) error {
	const unknown = "aKeyThatNoPluginKnows"
	problem, err := c.configureRoute(ctx, map[string]string{unknown: "x"})
	switch {
	case errors.Is(err, errNoSettings): // The host refuses every key for it.
	case err != nil:
		return err
	case problem == nil:
		return fmt.Errorf("it accepted the key %s", unknown)
	case problem.GetKey() == "":
		return fmt.Errorf("%w, and named no key", refusal(c.route(), problem))
	case problem.GetKey() != unknown:
		c.readsKeys = true
		return skipped(shorten("before it came to the unknown key, " + refusal(c.route(), problem).Error()))
	}
	c.readsKeys = true
	return nil
}

// recovers asks about a first failure, and about one that has been retried for ever.
// Which failures deserve a retry is the plugin's own business.
func (c *checker) recovers(ctx context.Context) error {
	const (
		// Below the delay that the provider asks for, so that a plugin that waits it out is caught.
		prompt  = 2 * time.Second
		forever = 1_000_000
	)
	policy := llm.DefaultRetryPolicy()
	ctx, cancel := context.WithTimeoutCause(ctx, prompt, fmt.Errorf("it took over %v", prompt))
	defer cancel()
	attempt := llm.FailedAttempt{
		Route: c.route(), Model: c.model(), Policy: policy, PolicyKey: policy.Key(),
		Failure: llm.Failf(llm.CodeRateLimit, "Too many requests.").WithStatus(429).WithRetryAfter(2 * prompt),
	}
	if _, err := c.decide(ctx, attempt); err != nil {
		return err
	}
	attempt.Earlier = []llm.RetryTally{{Route: attempt.Route, Model: attempt.Model, PolicyKey: attempt.PolicyKey, Code: llm.CodeRateLimit, Count: forever}}
	retry, err := c.decide(ctx, attempt)
	if retry {
		return fmt.Errorf("it retries after %d retries, under a policy that allows %d", forever, policy.MaxRetries)
	}
	return err
}

func (c *checker) decide(ctx context.Context, attempt llm.FailedAttempt) (retry bool, err error) {
	decision, err := c.process.Recover(ctx, protocol.FailedAttemptToProto(attempt))
	switch {
	case err != nil:
		return false, c.callFailed(ctx, "Recover", err)
	case decision.GetDelayMs() < 0:
		return false, fmt.Errorf("it asks for a delay of %d ms", decision.GetDelayMs())
	}
	return decision.GetRetry(), nil
}

func (c *checker) exits(context.Context) error {
	c.process.Stop()
	if obituary := c.process.Obituary(); !strings.HasPrefix(obituary, "died") {
		return errors.New("it " + obituary)
	}
	return nil
}
