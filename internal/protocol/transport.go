package protocol

import "google.golang.org/grpc"

const (
	// MaxMessageBytes replaces gRPC's 4 MiB. It is twice the largest body that the
	// gateway takes, and still small enough to refuse a runaway message.
	MaxMessageBytes = 128 << 20
	// bufferBytes moves a large prompt in few system calls. A plugin has one connection.
	bufferBytes = 256 << 10
	// Fixed windows spare the ping with which gRPC would measure the socket after each message.
	// A stream's window bounds what piles up for a slow consumer, and stretches for one large message.
	streamWindow     = 64 << 10
	connectionWindow = 16 << 20
	// warmGoroutines keep their stacks between calls. Further calls get new ones.
	warmGoroutines = 32
)

// DialOptions set up the host's end of the connection.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithNoProxy(), grpc.WithDisableRetry(), grpc.WithIdleTimeout(0),
		grpc.WithChainUnaryInterceptor(hideUnaryDeadline), grpc.WithChainStreamInterceptor(hideStreamDeadline),
		grpc.WithReadBufferSize(bufferBytes), grpc.WithWriteBufferSize(bufferBytes),
		grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(connectionWindow),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(Codec()), grpc.MaxCallRecvMsgSize(MaxMessageBytes), grpc.MaxCallSendMsgSize(MaxMessageBytes)),
	}
}

// ServerOptions set up the plugin's end.
func ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ReadBufferSize(bufferBytes), grpc.WriteBufferSize(bufferBytes),
		grpc.StaticStreamWindowSize(connectionWindow), grpc.StaticConnWindowSize(connectionWindow),
		grpc.NumStreamWorkers(warmGoroutines), grpc.ForceServerCodecV2(Codec()), grpc.MaxRecvMsgSize(MaxMessageBytes),
	}
}
