package host

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/sdk/llm"
)

// CallOptions lets a consumer follow a call. All fields are optional. The functions
// run on the caller's goroutine; an error from one ends the call, and is never retried.
type CallOptions struct {
	// ID names the call. The default is a [NewCallID].
	ID string
	// Source says in the journal what made the call.
	Source string
	// RetryUntil is the time after which no further attempt starts.
	RetryUntil time.Time
	// Adapt fits the request to the model of each attempt, which may differ under an alias.
	// It returns a copy if it changes anything, or a failure if that model cannot serve.
	Adapt func(llm.Model, *llm.Request) (*llm.Request, *llm.Failure)
	// OnAttempt runs before each attempt's first event. The number counts from 1.
	OnAttempt func(number int, attempt Attempt)
	// OnEvent gets every chunk of every attempt, live, and each retry before its wait.
	OnEvent func(Event) error
	// OnIdle runs when all events at hand have been given: the moment to flush a buffer.
	OnIdle func() error
	// Committed reports whether the consumer has passed on output that it cannot
	// take back. A failure is then final.
	Committed func() bool
}

// Call makes attempts until one gives a whole answer or recovery gives up.
//
// When the model gave no answer, the error is the [*llm.Failure] in Result.Finish. Any
// other error is the caller's own: a [*ConfigError], [ErrInvalidRequest], or that of
// middleware, a hook or a consumer.
func (h *Host) Call(ctx context.Context, request *llm.Request, options CallOptions) (Result, error) {
	c := h.newCall(request, options)
	err := c.do(ctx)
	return c.result, err
}

func (h *Host) newCall(request *llm.Request, options CallOptions) *call {
	if options.ID == "" {
		options.ID = NewCallID()
	}
	return &call{host: h, request: request, options: options, result: Result{ID: options.ID}}
}

func (c *call) do(ctx context.Context) error {
	c.host.calls.running.Add(1)
	defer c.host.calls.running.Add(-1)
	started := time.Now()
	err := c.run(ctx)
	c.journalEnd(err)
	c.reportEnd(ctx, started, err)
	return err
}

// call is the state that outlives one attempt.
type call struct {
	host    *Host
	request *llm.Request
	options CallOptions
	// targets are those that are left, the current one first.
	targets      []target
	hasFallbacks bool
	place        placement
	// untried holds the accounts of the last attempt's route that no attempt has used.
	untried []string
	// session is nil outside a conversation. Window is the last model's, or 0.
	session   *turn
	window    int
	compacted bool
	events    int
	retries   []llm.RetryTally
	// spent says that the last failure met the end of its retries.
	spent  bool
	result Result
}

func (c *call) run(ctx context.Context) (err error) {
	if err := validate(c.request); err != nil {
		return err
	}
	if c.targets, err = c.host.targets(ctx, c.request.Model); err != nil {
		return err
	}
	c.hasFallbacks = len(c.targets) > 1
	for {
		failed, err := c.attempt(ctx)
		if err != nil || failed == nil {
			return err
		}
		retry, err := c.recover(ctx, failed)
		if err != nil {
			return err
		}
		if retry == nil {
			return c.fail(ctx, failed.Failure)
		}
		if err := c.announce(ctx, retry); err != nil {
			return err
		}
		if aborted := c.wait(ctx, retry.Delay); aborted != nil {
			return c.fail(ctx, aborted)
		}
		c.journalRetryStarted(retry)
		if err := c.session.logRetry(ctx, c.result.ID, conversation.RetryStarted, retry); err != nil {
			return err
		}
	}
}

// attempt asks once, from the original request. It returns nil and nil for a whole answer.
func (c *call) attempt(ctx context.Context) (*llm.FailedAttempt, error) {
	started := time.Now()
	prepared, err := c.host.prepare(ctx, c.targets[0], c.request, c.place)
	if err != nil {
		return nil, err
	}
	defer prepared.Close()
	prepared.onIdle = c.options.OnIdle

	record := prepared.newRecord(started)
	defer func() { c.result.Attempts = append(c.result.Attempts, *record) }()
	if c.options.OnAttempt != nil {
		c.options.OnAttempt(len(c.result.Attempts)+1, *record)
	}
	var assembler llm.Assembler
	for chunk, err := range prepared.stream(c.adapted(prepared)) {
		if err != nil {
			return nil, err
		}
		if err := assembler.Add(chunk); err != nil { // The adapter's grammar was checked already.
			return nil, fmt.Errorf("middleware broke the stream: %w", err)
		}
		record.note(chunk, prepared.model.Price)
		if err := c.emit(Event{Chunk: chunk}); err != nil {
			return nil, err
		}
	}

	if record.Failure != nil {
		c.learn(record, prepared)
		if err := c.session.logFailure(ctx, c.result.ID, record, &assembler); err != nil {
			return nil, err
		}
		return &llm.FailedAttempt{
			Route: record.Route, Model: record.Model, Failure: record.Failure,
			Policy: prepared.policy, OutputBegan: record.FirstOutput > 0 || prepared.outputBegan.Load(),
		}, nil
	}
	answer, err := assembler.Answer()
	if err != nil {
		return nil, fmt.Errorf("middleware broke the stream: %s", err.Error()) // Not wrapped: it is no failure of the provider's.
	}
	if c.result.Answer = *answer; c.hasFallbacks {
		c.host.demoted.remove(c.targets[0])
	}
	return nil, nil
}

func (c *call) adapted(prepared *Prepared) *llm.Request {
	if c.options.Adapt == nil || prepared.failure != nil {
		return c.request
	}
	request, failure := c.options.Adapt(prepared.model, c.request)
	if prepared.failure = failure; failure != nil {
		return c.request
	}
	return request
}

// learn notes what a failed attempt means for the next.
func (c *call) learn(failed *Attempt, prepared *Prepared) {
	c.place.account, c.window = "", prepared.model.ContextWindow
	if failed.Failure.Code() == llm.CodeTransport && failed.Failure.Origin() == llm.OriginPlugin {
		c.place.deaths++
	}
	c.untried = slices.DeleteFunc(prepared.accounts, func(id string) bool {
		return id == failed.Account || slices.ContainsFunc(c.result.Attempts, func(a Attempt) bool {
			return a.Account == id && a.Route == failed.Route && a.Model == failed.Model
		})
	})
}

func (c *call) emit(event Event) error {
	if c.options.OnEvent == nil {
		return nil
	}
	return c.options.OnEvent(event)
}

// announce puts a retry on record and tells the consumer, before its wait.
func (c *call) announce(ctx context.Context, retry *Retry) error {
	retry.ID = fmt.Sprint(c.result.ID, "-", len(c.result.Attempts))
	c.result.Attempts[len(c.result.Attempts)-1].Retry = retry
	if err := c.session.logRetry(ctx, c.result.ID, conversation.RetryPlanned, retry); err != nil {
		return err
	}
	c.journalRetry(ctx, retry)
	if err := c.emit(Event{Retry: retry}); err != nil || c.options.OnIdle == nil {
		return err
	}
	return c.options.OnIdle()
}

func (c *call) wait(ctx context.Context, delay time.Duration) *llm.Failure {
	closing := c.host.supervisor.Context()
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return supervisor.Aborted(ctx)
	case <-closing.Done():
		return supervisor.Aborted(closing)
	}
}

// fail ends the call. A caller who cancelled meanwhile is told so, since recovery was cut short.
func (c *call) fail(ctx context.Context, failure *llm.Failure) error {
	if ctx.Err() != nil && failure.Code() != llm.CodeAborted {
		failure = supervisor.Aborted(ctx)
	}
	c.result.Finish = *llm.Failed(failure)
	c.result.RetriesSpent = c.spent && failure.Code() != llm.CodeAborted
	return failure
}

func validate(request *llm.Request) error {
	if err := request.Validate(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalidRequest, err)
	}
	return nil
}
