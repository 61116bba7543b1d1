package host

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"

	"google.golang.org/grpc"

	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/internal/protocol"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// maxAnswerBytes stops a provider that never ends from filling the host's memory.
	maxAnswerBytes = 64 << 20
	// blockOverhead is what holding a block costs, so that endless empty ones meet that limit too.
	blockOverhead   = 256
	maxMessageBytes = 8 << 10
	maxIDBytes      = 256
)

// attempt is the boundary. What goes wrong in selecting the adapter, dispatching, opening
// the stream or receiving from it becomes the finish here. Nothing else does.
type attempt struct {
	*Prepared
	yield     func(llm.Chunk, error) bool
	process   *launch.Process
	grammar   llm.Grammar
	size      int
	requestID string
	// finish is held until the stream ends, to see that it was the last chunk.
	finish *llm.Finish
	// left says that the consumer wants no more.
	left bool
}

func (p *Prepared) dispatch(ctx context.Context, request *llm.Request) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		if p.dispatched.Swap(true) {
			yield(llm.Chunk{}, errUsed())
			return
		}
		a := &attempt{Prepared: p, yield: yield}
		failure := a.run(ctx, request)
		if a.left {
			return
		}
		if failure == nil {
			a.finish = a.grammar.Settle(a.finish)
			failure = a.finish.Failure
		}
		if a.noteOutcome(failure); failure != nil {
			a.finish = llm.Failed(a.presentable(failure))
		}
		yield(llm.Chunk{Kind: llm.ChunkFinish, Finish: a.finish}, nil)
	}
}

// run returns nil once it holds the adapter's finish, or the consumer has left.
func (a *attempt) run(ctx context.Context, request *llm.Request) *llm.Failure {
	if ctx.Err() != nil {
		return supervisor.Aborted(ctx)
	}
	if a.failure != nil {
		return a.failure
	}
	var failure *llm.Failure
	if a.process, failure = a.lease.Process(ctx); failure != nil {
		return failure
	}

	// The RPC does not inherit the caller's deadline: the plugin would race us to report it.
	rpc, cancel := context.WithCancelCause(a.host.supervisor.Context())
	defer cancel(nil) // This closes the provider's connection.
	defer context.AfterFunc(ctx, func() { cancel(nil) })()
	clock := newStreamClock(a.lease.IdleTimeout, a.lease.StallTimeout, cancel)

	clock.start()
	stream, err := a.process.Open(rpc, &protocol.Call{Route: a.target.route, Request: a.outgoing(request), Credential: a.credential})
	clock.stop()
	if err == nil {
		failure, err = a.receive(stream, clock)
	}

	timeout, timedOut := errors.AsType[*llm.Failure](context.Cause(rpc))
	switch {
	case err == nil:
		return failure
	case a.finish != nil: // The answer was whole, whatever became of the plugin afterwards.
		return nil
	case ctx.Err() != nil:
		return supervisor.Aborted(ctx)
	case timedOut:
		return timeout
	case errors.Is(err, io.EOF):
		return a.lease.Owner.Failure(llm.CodePluginProtocol, "ended the stream without a finish")
	default:
		return a.lease.Owner.CallFailure(ctx, a.process, err)
	}
}

// receive relays chunks until the stream ends with an error (io.EOF too), a chunk is
// refused with a failure, or the consumer leaves.
func (a *attempt) receive(stream grpc.ClientStream, clock *streamClock) (*llm.Failure, error) {
	var batch protocol.Batch
	for {
		clock.start()
		err := stream.RecvMsg(&batch)
		waited := clock.stop()
		if err != nil {
			return nil, err
		}
		a.process.NoteBatch(waited)
		for _, chunk := range batch.Chunks {
			if failure := a.check(&chunk); failure != nil {
				return failure, nil
			}
			if chunk.Kind == llm.ChunkFinish {
				a.finish = chunk.Finish
				a.lease.Answered()
				clock.expectEnd()
				continue
			}
			clock.progress(chunk)
			if chunk.IsOutput() {
				a.outputBegan.Store(true)
			}
			if a.left = !a.yield(chunk, nil); a.left {
				return nil, nil
			}
		}
		if a.onIdle != nil && a.finish == nil {
			if err := a.onIdle(); err != nil {
				a.left = true
				a.yield(llm.Chunk{}, err)
				return nil, nil
			}
		}
	}
}

// check holds a chunk against the grammar and the size limit, and notes who issued its state.
func (a *attempt) check(chunk *llm.Chunk) *llm.Failure {
	if err := a.grammar.Check(*chunk); err != nil {
		return a.lease.Owner.Failure(llm.CodePluginProtocol, "broke the stream's grammar: "+err.Error())
	}
	if a.size += sizeOf(chunk); a.size > maxAnswerBytes {
		return llm.Failf(llm.CodeMalformedResponse, "the answer is over the limit of %d MiB", maxAnswerBytes>>20).WithOrigin(llm.OriginHost)
	}
	if chunk.Kind == llm.ChunkResponseInfo {
		a.requestID = a.host.quotable(chunk.Info.RequestID, maxIDBytes)
		chunk.Info.RequestID = a.requestID
	}
	a.issuer().stamp(chunk)
	return nil
}

func sizeOf(chunk *llm.Chunk) int {
	b := chunk.Block
	if b == nil {
		return len(chunk.Text)
	}
	size := blockOverhead
	if b.ToolCall != nil {
		size += len(b.ToolCall.ID) + len(b.ToolCall.Name)
	}
	if b.Replay != nil {
		size += len(b.Replay.Data)
	}
	if b.Extra != nil {
		size += len(b.Extra.JSON)
	}
	return size
}

// presentable adds the request id to a failure that lacks it, and removes secrets.
func (a *attempt) presentable(f *llm.Failure) *llm.Failure {
	if f.RequestID() == "" {
		f = f.WithRequestID(a.requestID)
	}
	return a.host.presentable(f)
}

func (h *Host) presentable(f *llm.Failure) *llm.Failure {
	return f.WithCode(llm.Code(h.quotable(string(f.Code()), maxIDBytes))).
		WithMessage(h.quotable(f.Message(), maxMessageBytes)).
		WithRequestID(h.quotable(f.RequestID(), maxIDBytes))
}

// quotable redacts before it shortens, so that no cut leaves half a secret.
func (h *Host) quotable(text string, limit int) string {
	if text = h.secrets.Redact(text); len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}
