package protocol_test

import (
	"context"
	"net"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
)

// lateTimer is a context on a busy machine, which ends well after its deadline.
type lateTimer struct {
	context.Context
	deadline time.Time
}

func (c lateTimer) Deadline() (time.Time, bool) { return c.deadline, true }

func TestACallEndsOnlyAfterItsContext(t *testing.T) {
	plugin := silentPlugin(t)
	for name, call := range map[string]func(context.Context) error{
		"unary": func(ctx context.Context) error {
			_, err := plugin.Describe(ctx, &pb.DescribeRequest{})
			return err
		},
		"stream": func(ctx context.Context) error {
			stream, err := plugin.Login(ctx, &pb.LoginRequest{})
			if err == nil {
				_, err = stream.Recv()
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			err := call(lateTimer{ctx, time.Now().Add(20 * time.Millisecond)})
			if ctx.Err() == nil || status.Code(err) != codes.DeadlineExceeded {
				t.Errorf("the call ended with %v, and its context with %v", err, ctx.Err())
			}
		})
	}
}

// silentPlugin answers no call.
func silentPlugin(t *testing.T) pb.PluginServiceClient {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		<-stream.Context().Done()
		return status.FromContextError(stream.Context().Err()).Err()
	}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient(listener.Addr().String(), append(protocol.DialOptions(), grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return pb.NewPluginServiceClient(conn)
}
