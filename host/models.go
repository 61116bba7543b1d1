package host

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

const listTimeout = 15 * time.Second

// Models returns a route's catalogue, which may take a request to the provider. It is
// advice: an unlisted model can still be called. The error is an [*llm.Failure] or a [*ConfigError].
func (h *Host) Models(ctx context.Context, route string) ([]llm.Model, error) {
	lease, process, err := h.reach(ctx, route)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	credential, _, _ := h.credential(ctx, lease.Route, "", "") // Most catalogues need no key.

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

// reach leases a route and its process, for a request other than a stream.
func (h *Host) reach(ctx context.Context, route string) (lease *supervisor.Lease, process *launch.Process, err error) {
	lease = h.supervisor.Lease(ctx, route, 0)
	if lease.Owner == nil {
		return nil, nil, noAdapter(lease.Route)
	}
	process, failure := lease.Process(ctx)
	if failure != nil {
		err = failure
	} else if _, err = lease.Policy(); err == nil {
		return lease, process, nil
	}
	lease.Release()
	return nil, nil, err
}

func noAdapter(route supervisor.Route) *llm.Failure {
	return hostFailure(llm.CodeNoAdapter, "%v", route.Problem)
}
