package protocol

import (
	"context"
	"time"

	"google.golang.org/grpc"
)

// hiddenDeadline ends when its context does, but keeps gRPC from sending the deadline along.
// A plugin that knew it could end the call before the context's own timer fired, and the
// caller would blame the plugin for the caller's deadline.
type hiddenDeadline struct{ context.Context }

func (hiddenDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

func hideUnaryDeadline(ctx context.Context, method string, request, response any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	return invoke(hiddenDeadline{ctx}, method, request, response, conn, options...)
}

func hideStreamDeadline(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	return open(hiddenDeadline{ctx}, desc, conn, method, options...)
}
