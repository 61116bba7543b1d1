package launch

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/llmhost/llmhost/internal/protocol"
)

// Attach connects to a plugin that someone else started, such as a debugger, by the
// handshake line that it printed. Stopping the result only closes the connection.
func Attach(handshake string) (*Process, error) {
	fields := strings.Split(strings.TrimSpace(handshake), "|")
	if len(fields) < 5 || fields[1] != "1" || fields[4] != "grpc" {
		return nil, errors.New("cannot be attached to: its handshake line must be 1|1|unix|PATH|grpc")
	}
	network, target := fields[2], fields[3]
	if err := checkAddress(network, target); err != nil {
		return nil, fmt.Errorf("cannot be attached to: %w", err)
	}
	if network == "unix" {
		target = "unix:" + target
	}
	conn, err := grpc.NewClient(target, append(protocol.DialOptions(), grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	if err != nil {
		return nil, fmt.Errorf("cannot be attached to: %w", err)
	}
	p := &Process{child: newChild(Spec{}), release: func() { _ = conn.Close() }}
	p.child.exitStatus = "the attached process is gone"
	p.use(conn)
	return p, nil
}
