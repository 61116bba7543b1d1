package host

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/internal/protocol"
	"github.com/llmhost/llmhost/sdk/llm"
)

// recoverTimeout is how long a recovery plugin has to decide before it counts as stalled.
const recoverTimeout = 3 * time.Second

// RecoveryHook decides, in the host's own process, whether a failed attempt is tried
// again. Each hook's retries are counted under a key of its own, so they spend nothing
// of the route's policy. The attempt's Policy is zero if no plugin serves the route.
type RecoveryHook func(ctx context.Context, attempt llm.FailedAttempt) (llm.Decision, error)

// recover asks the chain in order. The first answer wins; nil makes the failure final.
func (c *call) recover(ctx context.Context, failed *llm.FailedAttempt) (*Retry, error) {
	cancelled := failed.Failure.Code() == llm.CodeAborted || ctx.Err() != nil
	if cancelled || c.options.Committed != nil && c.options.Committed() {
		return nil, nil
	}
	if retry := c.nextAccount(failed); retry != nil {
		return retry, nil
	}
	if retry, err := c.compact(ctx, failed); retry != nil || err != nil {
		return retry, err
	}
	failed.Earlier, c.spent = slices.Clone(c.retries), false
	if retry, err := c.askHooks(ctx, *failed); retry != nil || err != nil {
		return retry, err
	}
	if retry := c.askPlugins(ctx, *failed); retry != nil || ctx.Err() != nil {
		return retry, nil //nolint:nilerr // The call then ends as aborted.
	}
	return c.nextTarget(failed), nil
}

// inTime reports whether an attempt may still start after this delay.
func (c *call) inTime(delay time.Duration) bool {
	return c.options.RetryUntil.IsZero() || time.Until(c.options.RetryUntil) >= delay
}

// nextAccount moves a call off a spent account. That takes no wait and spends no retry.
func (c *call) nextAccount(failed *llm.FailedAttempt) *Retry {
	if len(c.untried) == 0 || !spendsAccount(failed.Failure, failed.OutputBegan) || !c.inTime(0) {
		return nil
	}
	c.place.account = c.untried[c.host.rotation.Pick(failed.Route, failed.Model, c.untried)]
	return &Retry{
		Kind: RetryAccount, Route: failed.Route, Model: failed.Model, Failure: failed.Failure,
		From: c.result.Attempts[len(c.result.Attempts)-1].Account, To: c.place.account,
	}
}

func (c *call) askHooks(ctx context.Context, failed llm.FailedAttempt) (*Retry, error) {
	for i, hook := range c.host.options.Recovery {
		failed.PolicyKey = fmt.Sprintf(`["hook",%d]`, i)
		failed.Policy.RetryableCodes = slices.Clone(failed.Policy.RetryableCodes)
		decision, err := hook(ctx, failed)
		if err != nil {
			return nil, err
		}
		if decision.Retry && c.inTime(decision.Delay) {
			return c.count(failed, decision.Delay), nil
		}
	}
	return nil, nil
}

func (c *call) askPlugins(ctx context.Context, failed llm.FailedAttempt) *Retry {
	if failed.Policy.Mode == "" {
		return nil
	}
	failed.PolicyKey = failed.Policy.Key()
	plugins := c.host.supervisor.Recoverers(ctx)
	for _, plugin := range plugins {
		defer plugin.Release()
	}
	for _, plugin := range plugins {
		if decision := c.host.askPlugin(ctx, plugin, failed); decision.Retry {
			if !c.inTime(decision.Delay) {
				c.spent = true
				return nil
			}
			retry := c.count(failed, decision.Delay)
			if failed.Policy.Mode == llm.RetryNormal {
				retry.Max = failed.Policy.MaxRetries
			}
			return retry
		}
	}
	// A delay above the policy's cap is one for the caller to wait out.
	c.spent = len(plugins) > 0 && failed.Failure.RetryAfter() <= failed.Policy.MaxDelay && failed.Retries() >= failed.Policy.MaxRetries
	if len(plugins) == 0 && ctx.Err() == nil {
		c.host.warnNoRecovery.Do(func() { c.host.log.Warn(noRecoveryPlugin) })
	}
	return nil
}

const noRecoveryPlugin = "no recovery plugin such as llm-retry is installed, so every failure is final"

// askPlugin gives a plugin that dies or stalls one more chance, in a new process.
func (h *Host) askPlugin(ctx context.Context, plugin *supervisor.Lease, failed llm.FailedAttempt) llm.Decision {
	for range 2 {
		decision, failure := decide(ctx, plugin, failed)
		if failure == nil || failure.Code() == llm.CodeAborted {
			return decision
		}
		h.log.Warn("a recovery plugin gave no decision", "error", h.secrets.Redact(failure.Message()))
		if failure.Code() != llm.CodeTransport {
			break
		}
	}
	return llm.Decision{}
}

func decide(ctx context.Context, plugin *supervisor.Lease, failed llm.FailedAttempt) (llm.Decision, *llm.Failure) {
	process, failure := plugin.Process(ctx)
	if failure != nil {
		return llm.Decision{}, failure
	}
	stalled := time.AfterFunc(recoverTimeout, func() { process.Kill(fmt.Sprint("did not decide within ", recoverTimeout, " and was killed")) })
	response, err := process.Recover(ctx, protocol.FailedAttemptToProto(failed))
	stalled.Stop()
	if err != nil {
		return llm.Decision{}, plugin.Owner.CallFailure(ctx, process, err)
	}
	plugin.Answered()
	return llm.Decision{Retry: response.GetRetry(), Delay: protocol.Duration(response.GetDelayMs())}, nil
}

// count adds a retry to the call's tallies.
func (c *call) count(failed llm.FailedAttempt, delay time.Duration) *Retry {
	tally := llm.RetryTally{Route: failed.Route, Model: failed.Model, PolicyKey: failed.PolicyKey, Code: failed.Failure.Code()}
	i := slices.IndexFunc(c.retries, func(t llm.RetryTally) bool {
		t.Count = 0
		return t == tally
	})
	if i < 0 {
		i, c.retries = len(c.retries), append(c.retries, tally)
	}
	c.retries[i].Count++
	return &Retry{
		Kind: RetrySame, Route: failed.Route, Model: failed.Model, Failure: failed.Failure,
		Number: failed.Retries() + 1, Delay: max(delay, 0), PolicyKey: failed.PolicyKey,
	}
}
