// Package launch runs one plugin process. It adds what go-plugin leaves to its
// host: deadlines, a process group, a clean environment, a lifeline, and last words.
package launch

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
)

const (
	// stopGrace is how long a plugin has to exit after its standard input ends.
	stopGrace = time.Second
	// exitGrace is how long a process that has stopped answering has to exit by
	// itself, which tells more than killing it.
	exitGrace = 500 * time.Millisecond
)

// ErrDied marks a start that failed because the program exited.
var ErrDied = errors.New("died")

// Spec says what to run.
type Spec struct {
	// Path is the file to execute, and Arg0 the name that it sees and shows in ps.
	Path, Arg0 string
	// Dir is its working directory.
	Dir string
	// Log gets the plugin's output, after Redact.
	Log    hclog.Logger
	Redact func(string) string
}

// Process is a running plugin and the connection to it.
type Process struct {
	pb.PluginServiceClient
	conn   *grpc.ClientConn
	health health.HealthClient
	child  *child
	// arrivals counts the fresh batches of all streams.
	arrivals atomic.Uint64
	// release frees the connection, once the process is gone.
	release func()
	clean   sync.Once
}

// Start runs a plugin and connects to it. It gives up, leaving nothing behind, when ctx ends.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	p := &Process{child: newChild(spec)}
	childRunner := &childRunner{child: p.child, ctx: ctx}
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  protocol.Handshake(),
		Plugins:          protocol.PluginSet(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		// Windows has no private socket to offer, so go-plugin listens on loopback TCP there.
		AutoMTLS:         runtime.GOOS == "windows",
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketRoot()},
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       p.child.output.writer(),
		SyncStderr:       p.child.output.writer(),
		GRPCDialOptions:  protocol.DialOptions(),
		RunnerFunc: func(_ hclog.Logger, cmd *exec.Cmd, socketDir string) (runner.Runner, error) {
			p.child.env, p.child.socketDir = cmd.Env, socketDir
			return childRunner, nil
		},
	})
	p.release = client.Kill // It can block on a live process, so it is called on a dead one only.
	conn, err := connect(client)
	if childRunner.disarm != nil && !childRunner.disarm() {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, p.startFailed(ctx, err)
	}
	p.use(conn)
	return p, nil
}

func (p *Process) use(conn *grpc.ClientConn) {
	p.conn, p.PluginServiceClient, p.health = conn, pb.NewPluginServiceClient(conn), health.NewHealthClient(conn)
}

// Open is Stream for the types that [protocol.Codec] is quick with. Receive into a [protocol.Batch].
func (p *Process) Open(ctx context.Context, call *protocol.Call) (grpc.ClientStream, error) {
	stream, err := p.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, pb.PluginService_Stream_FullMethodName)
	if err != nil {
		return nil, err
	}
	return stream, stream.SendMsg(call) // With the one message, gRPC also ends our side.
}

func connect(client *plugin.Client) (conn *grpc.ClientConn, err error) {
	defer func() {
		// go-plugin panics on a handshake that offers a certificate which was not asked for.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	connected, err := client.Client()
	if err != nil {
		return nil, err
	}
	return connected.(*plugin.GRPCClient).Conn, nil
}

func (p *Process) startFailed(ctx context.Context, err error) error {
	p.Kill("did not start")
	switch line := p.child.handshakeLine(); {
	case p.child.pid == 0:
		return fmt.Errorf("cannot be run: %w", err)
	case line != "":
		reason, _, _ := strings.Cut(p.child.spec.Redact(err.Error()), "\n")
		if strings.HasPrefix(reason, "Unrecognized") {
			reason = "the first line on stdout must be 1|1|unix|PATH|grpc"
		}
		return fmt.Errorf("gave the handshake %.200q: %s%s", line, reason, p.child.output.lastWords())
	case ctx.Err() != nil:
		return fmt.Errorf("gave no handshake: %w%s", context.Cause(ctx), p.child.output.lastWords())
	default:
		return fmt.Errorf("%w before its handshake (%s)%s", ErrDied, p.child.exitStatus, p.child.output.lastWords())
	}
}

// PID is the process's id.
func (p *Process) PID() int { return p.child.pid }

// Exited is closed once the process is gone.
func (p *Process) Exited() <-chan struct{} { return p.child.exited }

// Alive reports whether the process runs and has not been told to stop.
func (p *Process) Alive() bool { return !p.child.ending.Load() }

// Obituary waits for the process's end, and says how it came and what the process last wrote.
func (p *Process) Obituary() string {
	<-p.child.exited
	if reason := p.child.killedFor.Load(); reason != nil {
		return *reason + p.child.output.lastWords()
	}
	return fmt.Sprintf("died (%s)%s", p.child.exitStatus, p.child.output.lastWords())
}

// Stop ends the plugin's standard input, kills it if it does not exit, and cleans up.
// It must be called, even after the process has died, and may be called again.
func (p *Process) Stop() {
	p.child.cutLifeline()
	p.waitOrKill(stopGrace, "did not exit when its standard input ended and was killed")
}

// Kill is Stop without the wait. The reason goes into the obituary.
func (p *Process) Kill(reason string) {
	p.child.kill(reason)
	<-p.child.exited
	p.clean.Do(func() {
		p.release()
		p.child.removeSockets()
	})
}

func (p *Process) waitOrKill(grace time.Duration, reason string) {
	select {
	case <-p.child.exited:
	case <-time.After(grace):
	}
	p.Kill(reason)
}
