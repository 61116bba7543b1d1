package host

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

const listTimeout = 15 * time.Second

// Models returns a route's catalogue, which may take a request to the provider. It is
// advice: an unlisted model can still be called. The error is an [*llm.Failure] or a [*ConfigError].
func (h *Host) Models(ctx context.Context, route string) ([]llm.Model, error) {
	lease := h.supervisor.Lease(ctx, route, 0)
	defer lease.Release()
	if lease.Owner == nil {
		return nil, noAdapter(lease.Route)
	}
	process, failure := lease.Process(ctx)
	if failure != nil {
		return nil, failure
	}
	if _, err := lease.Policy(); err != nil {
		return nil, err
	}
	credential, _ := h.credential(lease.Route) // Most catalogues need no key.

	rpc, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	response, err := process.ListModels(rpc, &pb.ListModelsRequest{Route: route, Credential: protocol.CredentialToProto(credential)})
	switch {
	case status.Code(err) == codes.Unimplemented:
		if id := lease.Offer().DefaultModel; id != "" {
			return []llm.Model{lease.Owner.Model(ctx, process, route, id)}, nil
		}
		return nil, nil
	case err != nil:
		return nil, h.presentable(lease.Owner.CallFailure(ctx, process, err))
	case response.GetFailure() != nil:
		return nil, h.presentable(protocol.FailureFromProto(response.GetFailure()))
	}
	return protocol.Each(response.GetModels(), protocol.ModelFromProto), nil
}

func noAdapter(route supervisor.Route) *llm.Failure {
	return llm.Failf(llm.CodeNoAdapter, "%v", route.Problem).WithOrigin(llm.OriginHost)
}
