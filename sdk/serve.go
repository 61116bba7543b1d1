package sdk

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/llmhost/llmhost/internal/heap"
	"github.com/llmhost/llmhost/internal/protocol"
)

// Serve runs the plugin until its host stops it or is gone. Call it from main.
// Standard input and output belong to the host; log with [Logger].
//
// Run by hand with --debug, as under a debugger, the plugin needs no host. It prints
// the variable that makes one attach to it.
func Serve(p Plugin) {
	heap.Tune()
	debug := slices.Contains(os.Args[1:], "--debug")
	// The host reads the level of each JSON line and filters them.
	log := hclog.New(&hclog.LoggerOptions{Output: os.Stderr, Level: hclog.Debug, JSONFormat: !debug})
	config := &plugin.ServeConfig{
		HandshakeConfig: protocol.Handshake(),
		Plugins:         protocol.PluginSet(&server{plugin: p, log: log}),
		Logger:          hclog.New(&hclog.LoggerOptions{Output: os.Stderr, Level: hclog.Warn, JSONFormat: !debug}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, protocol.ServerOptions()...)...)
		},
	}
	if debug {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		listening := make(chan *plugin.ReattachConfig)
		config.Test = &plugin.ServeTestConfig{Context: ctx, ReattachConfigCh: listening}
		go func() {
			address := (<-listening).Addr
			fmt.Printf("LLMHOST_ATTACH='%s=1|1|%s|%s|grpc'\n", p.Name, address.Network(), address)
		}()
	} else if os.Getenv(config.MagicCookieKey) == config.MagicCookieValue {
		go exitWithHost()
	}
	plugin.Serve(config)
}

// exitWithHost waits on standard input, a pipe that only the host holds open. It
// ends however the host does, even by SIGKILL, so the socket is removed here.
func exitWithHost() {
	gone := make(chan os.Signal, 1)
	signal.Notify(gone, syscall.SIGTERM)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		gone <- syscall.SIGTERM
	}()
	<-gone
	if dir := os.Getenv(plugin.EnvUnixSocketDir); dir != "" {
		sockets, _ := filepath.Glob(filepath.Join(dir, "plugin[0-9]*"))
		for _, path := range append(sockets, dir) {
			_ = os.Remove(path) //nolint:gosec // The host chose the folder.
		}
	}
	os.Exit(0)
}
