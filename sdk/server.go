package sdk

import (
	"context"
	"errors"
	"sync"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// server answers the host's calls from a [Plugin].
type server struct {
	pb.UnimplementedPluginServiceServer
	plugin Plugin
	log    hclog.Logger

	mu       sync.RWMutex
	adapters map[string]Adapter
}

func (s *server) Describe(context.Context, *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	response := &pb.DescribeResponse{Name: s.plugin.Name, Version: s.plugin.Version}
	if s.plugin.NewAdapter != nil {
		response.Roles = append(response.Roles, pb.PluginRole_PLUGIN_ROLE_ADAPTER)
	}
	if s.plugin.Recover != nil {
		response.Roles = append(response.Roles, pb.PluginRole_PLUGIN_ROLE_RECOVERY)
	}
	response.Offers = protocol.Each(s.plugin.Offers, func(o Offer) *pb.Offer {
		return &pb.Offer{Route: o.Route, KeyEnv: o.KeyEnv, DefaultModel: o.DefaultModel, BaseUrl: o.BaseURL, OptIn: o.OptIn}
	})
	return response, nil
}

func (s *server) Configure(ctx context.Context, request *pb.ConfigureRequest) (*pb.ConfigureResponse, error) {
	if s.plugin.NewAdapter == nil {
		return nil, status.Error(codes.Unimplemented, "this plugin is not an adapter")
	}
	adapters := make(map[string]Adapter)
	response := &pb.ConfigureResponse{}
	for _, route := range request.GetRoutes() {
		result := &pb.RouteResult{Route: route.GetRoute()}
		err := guarded(hclog.WithContext(ctx, s.log), func() error {
			adapter, err := s.newAdapter(route.GetRoute(), NewSettings(route.GetSettingsJson()))
			if err != nil {
				return err
			}
			if provider, ok := adapter.(PolicyProvider); ok {
				result.ProviderRetryPolicy = protocol.OverrideToProto(provider.ProviderRetryPolicy())
			}
			adapters[route.GetRoute()] = adapter
			return nil
		})
		if refused, ok := errors.AsType[*SettingsError](err); ok {
			result.Problem = &pb.SettingsProblem{Key: protocol.Text(refused.Key), Message: protocol.Text(refused.Message)}
		} else if err != nil {
			result.Problem = &pb.SettingsProblem{Message: protocol.Text(err.Error())}
		}
		response.Routes = append(response.Routes, result)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adapters = adapters
	return response, nil
}

func (s *server) newAdapter(route string, settings *Settings) (Adapter, error) {
	adapter, err := s.plugin.NewAdapter(route, settings)
	if err == nil && !settings.decoded {
		err = settings.Decode(&struct{}{})
	}
	return adapter, err
}

// adapterFor returns the route's adapter as a T, or the status that says why not.
func adapterFor[T any](s *server, route string) (T, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	adapter, ok := s.adapters[route].(T)
	if !ok {
		return adapter, status.Errorf(codes.Unimplemented, "not served on the route %q", route)
	}
	return adapter, nil
}

// failure runs an adapter's method and converts its error or panic, if any.
func (s *server) failure(ctx context.Context, method func(context.Context) error) *pb.Failure {
	ctx = hclog.WithContext(ctx, s.log)
	if err := guarded(ctx, func() error { return method(ctx) }); err != nil {
		return protocol.FailureToProto(asFailure(err))
	}
	return nil
}

func (s *server) ServeCall(stream grpc.ServerStream) error {
	var received protocol.Call
	if err := stream.RecvMsg(&received); err != nil {
		return err
	}
	adapter, err := adapterFor[Adapter](s, received.Route)
	if err != nil {
		return err
	}
	ctx := hclog.WithContext(stream.Context(), s.log)
	call := &Call{Route: received.Route, Request: received.Request, Credential: received.Credential}
	received = protocol.Call{} // Or it would hold the whole prompt until the stream ends.
	send := func(batch []llm.Chunk) error {
		err = stream.SendMsg(&protocol.Batch{Chunks: batch})
		return err
	}
	Run(send, func(out *Writer) error {
		return guarded(ctx, func() error { return adapter.Stream(ctx, call, out) })
	})
	return err
}

func (s *server) ListModels(ctx context.Context, request *pb.ListModelsRequest) (*pb.ListModelsResponse, error) {
	lister, err := adapterFor[ModelLister](s, request.GetRoute())
	if err != nil {
		return nil, err
	}
	response := &pb.ListModelsResponse{}
	response.Failure = s.failure(ctx, func(ctx context.Context) error {
		models, err := lister.ListModels(ctx, protocol.CredentialFromProto(request.GetCredential()))
		response.Models = protocol.Each(models, protocol.ModelToProto)
		return err
	})
	return response, nil
}

func (s *server) ResolveModel(ctx context.Context, request *pb.ResolveModelRequest) (*pb.ResolveModelResponse, error) {
	resolver, err := adapterFor[ModelResolver](s, request.GetRoute())
	if err != nil {
		return nil, err
	}
	response := &pb.ResolveModelResponse{}
	if failure := s.failure(ctx, func(context.Context) error {
		response.Model = protocol.ModelToProto(resolver.ResolveModel(request.GetModel()))
		return nil
	}); failure != nil {
		return nil, status.Error(codes.Internal, failure.GetMessage())
	}
	return response, nil
}

func (s *server) Login(request *pb.LoginRequest, stream grpc.ServerStreamingServer[pb.LoginResponse]) error {
	authenticator, err := adapterFor[Authenticator](s, request.GetRoute())
	if err != nil {
		return err
	}
	show := func(p llm.LoginPrompt) {
		prompt := &pb.LoginPrompt{Message: protocol.Text(p.Message), Url: protocol.Text(p.URL)}
		_ = stream.Send(&pb.LoginResponse{Step: &pb.LoginResponse_Prompt{Prompt: prompt}}) // A failed send ends the context.
	}
	var credential llm.Credential
	if failure := s.failure(stream.Context(), func(ctx context.Context) (err error) {
		credential, err = authenticator.Login(ctx, show)
		return err
	}); failure != nil {
		return stream.Send(&pb.LoginResponse{Step: &pb.LoginResponse_Failure{Failure: failure}})
	}
	return stream.Send(&pb.LoginResponse{Step: &pb.LoginResponse_Credential{Credential: protocol.CredentialToProto(credential)}})
}

func (s *server) Refresh(ctx context.Context, request *pb.RefreshRequest) (*pb.RefreshResponse, error) {
	refresher, err := adapterFor[Refresher](s, request.GetRoute())
	if err != nil {
		return nil, err
	}
	response := &pb.RefreshResponse{}
	response.Failure = s.failure(ctx, func(ctx context.Context) error {
		credential, err := refresher.Refresh(ctx, protocol.CredentialFromProto(request.GetCredential()))
		response.Credential = protocol.CredentialToProto(credential)
		return err
	})
	return response, nil
}

func (s *server) Recover(ctx context.Context, request *pb.RecoverRequest) (*pb.RecoverResponse, error) {
	if s.plugin.Recover == nil {
		return nil, status.Error(codes.Unimplemented, "this plugin has no recovery role")
	}
	var decision llm.Decision
	if failure := s.failure(ctx, func(ctx context.Context) error {
		decision = s.plugin.Recover(ctx, protocol.FailedAttemptFromProto(request))
		return nil
	}); failure != nil {
		return nil, status.Error(codes.Internal, failure.GetMessage())
	}
	return &pb.RecoverResponse{Retry: decision.Retry, DelayMs: decision.Delay.Milliseconds()}, nil
}
