// Package protocol is where the plain types of sdk/llm meet the generated ones of
// proto/. The host and the SDK share it, so that neither shows protobuf to its users.
package protocol

import (
	"context"
	"slices"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
)

// Handshake is what go-plugin compares before it connects.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "LLMHOST_PLUGIN", MagicCookieValue: "llmhost"}
}

// CallServer is a server that receives a [Call] and sends each [Batch], in place of having Stream.
type CallServer interface {
	ServeCall(grpc.ServerStream) error
}

// PluginSet tells go-plugin about our one service. The host passes a nil server.
func PluginSet(server pb.PluginServiceServer) plugin.PluginSet {
	return plugin.PluginSet{"llmhost": &service{server: server}}
}

type service struct {
	plugin.NetRPCUnsupportedPlugin
	server pb.PluginServiceServer
}

func (s *service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	description := pb.PluginService_ServiceDesc
	if calls, ok := s.server.(CallServer); ok {
		description.Streams = slices.Clone(description.Streams)
		stream := slices.IndexFunc(description.Streams, func(d grpc.StreamDesc) bool { return d.StreamName == "Stream" })
		description.Streams[stream].Handler = func(_ any, stream grpc.ServerStream) error { return calls.ServeCall(stream) }
	}
	server.RegisterService(&description, s.server)
	return nil
}

func (*service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return pb.NewPluginServiceClient(conn), nil
}
