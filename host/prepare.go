package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/sdk/llm"
)

// ErrInvalidPreparedCall marks a [Prepared] that was used twice, after Close, or with
// other settings. It is the caller's mistake, so it is a plain error and not a failure.
var ErrInvalidPreparedCall = errors.New("INVALID_PREPARED_CALL")

// StreamFunc makes one attempt. The chunks end with exactly one finish, unless an error ends them.
type StreamFunc func(ctx context.Context, request *llm.Request) iter.Seq2[llm.Chunk, error]

// Middleware wraps an attempt. It may change the request, except for its model, change
// the chunks, or answer by itself, even for a route that no plugin serves. It may call
// next once. Its errors and panics reach the caller as they are, and are never retried.
type Middleware func(next StreamFunc) StreamFunc

// Prepared is one attempt, pinned to one plugin generation, model and retry policy.
type Prepared struct {
	host     *Host
	target   target
	settings settings
	lease    *supervisor.Lease
	model    llm.Model
	policy   llm.RetryPolicy

	credential llm.Credential
	// accounts are the ids of all that could serve.
	accounts []string
	// failure is why no adapter can be asked. It becomes the finish, unless middleware answers.
	failure *llm.Failure
	onIdle  func() error
	// outputBegan is noted at the boundary, where middleware cannot hide it.
	outputBegan atomic.Bool

	ctx        context.Context
	cancel     context.CancelCauseFunc
	stopWatch  func() bool
	used       atomic.Bool
	dispatched atomic.Bool
}

// Prepare pins the plugin, the policy and the request's settings: its model, temperature,
// top-p, token limit, stop sequences and effort. The messages may still change. The pin
// holds until the stream ends, Close is called or ctx ends.
//
// Of an alias it takes the first target. A route that cannot be served is no error here; the stream finishes with that failure.
func (h *Host) Prepare(ctx context.Context, request *llm.Request) (*Prepared, error) {
	targets, err := h.targets(ctx, request.Model)
	if err != nil {
		return nil, err
	}
	return h.prepare(ctx, targets[0], request, placement{})
}

// placement is what a call's earlier attempts mean for where the next one runs.
type placement struct {
	// deaths counts the plugin deaths that the call has met, which may send it to a spare process.
	deaths int
	// account is the one to use, or "" for the route's current one.
	account string
}

func (h *Host) prepare(ctx context.Context, target target, request *llm.Request, place placement) (*Prepared, error) {
	p := &Prepared{
		host: h, target: target, settings: settingsOf(request),
		lease: h.supervisor.Lease(ctx, target.route, place.deaths), model: llm.Model{ID: target.model},
	}
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	p.stopWatch = context.AfterFunc(p.ctx, p.lease.Release)
	if err := p.selectAdapter(place.account); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Prepared) selectAdapter(account string) (err error) {
	owner := p.lease.Owner
	if owner == nil {
		p.failure = noAdapter(p.lease.Route)
		return nil
	}
	process, failure := p.lease.Process(p.ctx)
	if p.policy, err = p.lease.Policy(); err != nil {
		return err
	}
	if p.failure = failure; failure != nil {
		return nil //nolint:nilerr // A failure is for the stream's finish.
	}
	if p.target.model = cmp.Or(p.target.model, p.lease.Offer().DefaultModel); p.target.model == "" {
		return fmt.Errorf("%w: the route %q has no default model; name one as %sMODEL", ErrInvalidRequest, p.target.route, p.target)
	}
	p.model = owner.Model(p.ctx, process, p.target.route, p.target.model)
	p.credential, p.accounts, p.failure = p.host.credential(p.ctx, p.lease.Route, p.target.model, account)
	return nil
}

// Route is the name of the route that will serve.
func (p *Prepared) Route() string { return p.target.route }

// Model is what the adapter knows of the model.
func (p *Prepared) Model() llm.Model {
	model := p.model
	model.Efforts = slices.Clone(model.Efforts)
	return model
}

// Policy is the route's retry policy. A route that no plugin serves has none.
func (p *Prepared) Policy() (policy llm.RetryPolicy, ok bool) {
	return p.policy.With(llm.RetryOverride{}), p.policy.Mode != ""
}

// Close releases the pin, and aborts the stream if it is running.
func (p *Prepared) Close() {
	p.used.Store(true)
	if p.stopWatch() {
		p.lease.Release()
	}
	p.cancel(nil)
}

// Stream makes the attempt when the sequence is ranged over. Whatever goes wrong with
// the plugin or the provider arrives as the finish chunk; errors are middleware's own.
func (p *Prepared) Stream(request *llm.Request) (iter.Seq2[llm.Chunk, error], error) {
	if changed := p.settings.differ(settingsOf(request)); changed != "" {
		return nil, fmt.Errorf("%w: the request's %s is not the prepared one", ErrInvalidPreparedCall, changed)
	}
	if err := validate(request); err != nil {
		return nil, err
	}
	if p.used.Swap(true) {
		return nil, errUsed()
	}
	return func(yield func(llm.Chunk, error) bool) {
		defer p.Close()
		p.stream(request)(yield)
	}, nil
}

func errUsed() error { return fmt.Errorf("%w: it was already used or closed", ErrInvalidPreparedCall) }

// Stream prepares and makes one attempt, without recovery.
func (h *Host) Stream(ctx context.Context, request *llm.Request) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		prepared, err := h.Prepare(ctx, request)
		if err != nil {
			yield(llm.Chunk{}, err)
			return
		}
		defer prepared.Close()
		chunks, err := prepared.Stream(request)
		if err != nil {
			yield(llm.Chunk{}, err)
			return
		}
		chunks(yield)
	}
}

// stream passes the request through the middleware to the adapter.
func (p *Prepared) stream(request *llm.Request) iter.Seq2[llm.Chunk, error] {
	middleware := p.host.options.Middleware
	if len(middleware) == 0 {
		return p.dispatch(p.ctx, request)
	}
	next := StreamFunc(p.dispatchChanged)
	for _, wrap := range slices.Backward(middleware) {
		next = wrap(next)
	}
	request = request.Clone() // A retry starts from the original.
	request.Model = p.target.String()
	return next(p.ctx, request)
}

// dispatchChanged checks what middleware made of the request.
func (p *Prepared) dispatchChanged(ctx context.Context, request *llm.Request) iter.Seq2[llm.Chunk, error] {
	err := validate(request)
	if request.Model != p.target.String() {
		err = fmt.Errorf("%w: middleware changed the model", ErrInvalidPreparedCall)
	}
	if err != nil {
		return func(yield func(llm.Chunk, error) bool) { yield(llm.Chunk{}, err) }
	}
	return p.dispatch(ctx, request)
}
