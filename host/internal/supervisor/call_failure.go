package supervisor

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/sdk/llm"
)

// CallFailure names what went wrong when a gRPC call to the plugin returned err.
func (g *Generation) CallFailure(ctx context.Context, process *launch.Process, err error) *llm.Failure {
	s := status.Convert(err)
	lost := (s.Code() == codes.Unavailable || !process.Alive()) && process.Lost(ctx)
	switch {
	case g.ctx.Err() != nil:
		return g.stopped()
	case lost:
		return g.Failure(llm.CodeTransport, process.Obituary())
	case ctx.Err() != nil:
		return Aborted(ctx)
	}
	code := llm.CodeUnknown
	switch s.Code() {
	case codes.Unavailable:
		code = llm.CodeTransport
	case codes.DeadlineExceeded:
		code = llm.CodeTimeout
	case codes.ResourceExhausted: // A message over the size limit, never a rate limit.
		code = llm.CodeInvalidRequest
	case codes.Unimplemented:
		code = llm.CodePluginProtocol
	default:
	}
	return g.Failure(code, "answered with the gRPC status "+s.Code().String()+": "+s.Message())
}
