package plugintest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// providerDelay is the Retry-After of the mock's 429.
const providerDelay = 2 * time.Second

// failureCase is a fault of the provider, and the code that it must become.
type failureCase struct {
	fault mock.Fault
	code  llm.Code
	what  string
}

func failureRules() []rule {
	var all []rule
	for _, f := range []failureCase{
		{mock.Cut, llm.CodeTransport, "a stream that ends before the provider's terminal event"},
		{mock.Reset, llm.CodeTransport, "a reset connection"},
		{mock.HalfToolCall, llm.CodeTransport, "a stream that ends inside a tool call"},
		{mock.Empty, llm.CodeEmptyResponse, "a normal stop with no content"},
		{mock.BadJSON, llm.CodeMalformedResponse, "a whole event that does not parse"},
		{mock.ErrorIn200, llm.CodeServer, "an overload error inside a 200 stream"},
		{mock.BadRequest, llm.CodeInvalidRequest, "the status 400"},
		{mock.Unauthorized, llm.CodeAuth, "the status 401"},
		{mock.Quota, llm.CodeQuota, "the status 402"},
		{mock.RateLimit, llm.CodeRateLimit, "the status 429, with its delay,"},
		{mock.ServerError, llm.CodeServer, "the status 500"},
		{mock.Unavailable, llm.CodeServer, "the status 503"},
		{mock.Overflow, llm.CodeContextWindowExceeded, "a 400 with the code context_length_exceeded"},
	} {
		all = append(all, rule{
			"fault-" + f.fault.String(), needsProvider, f.try,
			fmt.Sprintf("reports %s as %s", f.what, f.code),
			fmt.Sprintf("Report %s as a finish ERROR with the code %s, then end the call with the status OK.", f.what, f.code),
		})
	}
	return append(all, rule{
		"secret", needsProvider, (*checker).hidesKey,
		"keeps the key out of a failure's message",
		"Providers quote keys in their errors. Replace the credential's secret in a message before you send it.",
	})
}

func (f failureCase) try(c *checker, ctx context.Context) error { //nolint:revive // The shape of a method of checker.
	reply := mock.Reply{Text: sample}.Spoil(f.fault)
	if f.fault == mock.RateLimit {
		reply.RetryAfter = providerDelay
	}
	failure, err := c.provoke(ctx, reply)
	switch {
	case err != nil:
		return err
	case failure.Code() != f.code:
		return fmt.Errorf("it gave %s, not %s: %s", failure.Code(), f.code, failure.Message())
	case failure.RetryAfter() != reply.RetryAfter && f.fault == mock.RateLimit:
		return mendable{
			fmt.Errorf("it gave a delay of %v for the provider's %v", failure.RetryAfter(), reply.RetryAfter),
			"Put the Retry-After header, which counts seconds, into provider_retry_after_ms.",
		}
	}
	return nil
}

func (c *checker) hidesKey(ctx context.Context) error {
	failure, err := c.provoke(ctx, mock.Reply{Fault: mock.Unauthorized, Message: "The API key " + madeUpKey + " is not valid."})
	if err == nil && strings.Contains(failure.Message(), madeUpKey) {
		return fmt.Errorf("the key is in the message %q", failure.Message())
	}
	return err
}

// provoke returns the failure that the plugin makes of a faulty reply. A second
// request would get a whole answer, so that a plugin that retries is soon found out.
func (c *checker) provoke(ctx context.Context, reply mock.Reply) (*llm.Failure, error) {
	c.provider.play(mock.Sequence(reply, mock.Reply{Text: sample}))
	answer, err := c.ask(ctx, "Say something.")
	failure, reported := errors.AsType[*llm.Failure](err)
	switch {
	case c.provider.requests() > 1:
		return nil, c.askedOnce()
	case err == nil:
		return nil, fmt.Errorf("it passed %.200q off as a whole answer", answer.Message.Text())
	case !reported:
		return nil, err
	}
	return failure, c.askedOnce()
}
