// Package protocol is where the plain types of sdk/llm meet the generated ones of
// proto/. The host and the SDK share it, so that neither shows protobuf to its users.
package protocol

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
)

// MaxMessageBytes replaces gRPC's 4 MiB. It is twice the largest body that the
// gateway takes, and still small enough to refuse a runaway message.
const MaxMessageBytes = 128 << 20

// Handshake is what go-plugin compares before it connects.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "LLMHOST_PLUGIN", MagicCookieValue: "llmhost"}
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
	pb.RegisterPluginServiceServer(server, s.server)
	return nil
}

func (*service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return pb.NewPluginServiceClient(conn), nil
}
