package launch

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"strconv"
	"strings"

	"github.com/hashicorp/go-plugin/runner"
)

// childRunner is a child as go-plugin wants to see it.
type childRunner struct {
	child *child
	// ctx bounds the handshake and the connection, for which go-plugin takes no context.
	ctx    context.Context
	disarm func() bool
}

var _ runner.Runner = (*childRunner)(nil)

func (r *childRunner) Start(context.Context) error {
	if err := r.child.start(); err != nil {
		return err
	}
	r.disarm = context.AfterFunc(r.ctx, func() { r.child.kill("did not start in time") })
	return nil
}

func (r *childRunner) Wait(context.Context) error {
	<-r.child.exited
	return nil
}

func (r *childRunner) Kill(context.Context) error {
	r.child.kill("was killed")
	return nil
}

func (r *childRunner) Stdout() io.ReadCloser { return r.child.handshake }

// Stderr is empty: the child reads it itself, to redact it before anything is logged.
func (*childRunner) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }

func (r *childRunner) Name() string { return r.child.spec.Arg0 }

func (r *childRunner) ID() string { return strconv.Itoa(r.child.pid) }

func (*childRunner) Diagnose(context.Context) string { return "" }

func (*childRunner) PluginToHost(network, address string) (string, string, error) {
	return network, address, checkAddress(network, address)
}

// checkAddress refuses to send keys off this machine.
func checkAddress(network, address string) error {
	if parsed, err := netip.ParseAddrPort(address); network != "unix" && (err != nil || !parsed.Addr().IsLoopback()) {
		return fmt.Errorf("%s is neither a Unix socket nor a loopback address such as 127.0.0.1:PORT", address)
	}
	return nil
}

func (*childRunner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
