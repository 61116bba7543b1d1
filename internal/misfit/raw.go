package main

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
)

// raw speaks the protocol without the SDK, so it can break it. It sends the prompt,
// a StreamResponse in JSON, and ends with the gRPC status that the model names, or hangs.
// The model "late" first sends keep-alives for longer than two health checks take.
type raw struct {
	pb.UnimplementedPluginServiceServer
	route string
}

func serveRaw(route, flaw string) {
	go exitWithHost()
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: protocol.Handshake(), Plugins: protocol.PluginSet(raw{route: route}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			if flaw == "health" {
				options = append(options, grpc.UnaryInterceptor(ignoreHealthChecks))
			}
			return grpc.NewServer(options...)
		},
	})
}

func ignoreHealthChecks(ctx context.Context, request any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	if info.FullMethod == health.Health_Check_FullMethodName {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return next(ctx, request)
}

func (r raw) Describe(context.Context, *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	return &pb.DescribeResponse{
		Name: "misfit", Roles: []pb.PluginRole{pb.PluginRole_PLUGIN_ROLE_ADAPTER}, Offers: []*pb.Offer{{Route: r.route}},
	}, nil
}

func (raw) Stream(request *pb.StreamRequest, stream grpc.ServerStreamingServer[pb.StreamResponse]) error {
	var batch pb.StreamResponse
	if err := protojson.Unmarshal([]byte(request.GetRequest().GetMessages()[0].GetBlocks()[0].GetText()), &batch); err != nil {
		return err
	}
	model := request.GetRequest().GetModel()
	for start := time.Now(); model == "late" && time.Since(start) < 10*time.Second; time.Sleep(50 * time.Millisecond) {
		_ = stream.Send(&pb.StreamResponse{})
	}
	if err := stream.Send(&batch); err != nil {
		return err
	}
	if model == "hang" {
		<-stream.Context().Done()
	}
	code, _ := strconv.ParseUint(strings.TrimPrefix(model, "status-"), 10, 32)
	return status.Error(codes.Code(code), "as asked")
}
