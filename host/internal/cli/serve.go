package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/gateway"
	"github.com/llmhost/llmhost/internal/heap"
)

const (
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// farewell is how long clients have to accept the error event of an aborted call.
	farewell = 2 * time.Second
)

type serveFlags struct {
	listen string
	drain  time.Duration
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve every route to OpenAI and Anthropic clients",
		Long: `Serve every route to OpenAI and Anthropic clients. An address other than loopback
needs a token, in the variable that gateway.tokenEnv names.

SIGHUP reloads the configuration and the plugins. SIGINT or SIGTERM lets the calls
in flight finish; a second signal aborts them. The log level is info by default.`,
		Example:           "  llmhost serve\n  llmhost serve --listen 127.0.0.1:9000 --drain 30s",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("log-level") {
				a.logLevel = logLevel(hclog.Info)
			}
			return a.serve(cmd.Context(), f)
		},
	}
	cmd.Flags().StringVar(&f.listen, "listen", "", "the `address`, as host:port (default: the configuration's gateway.listen)")
	cmd.Flags().DurationVar(&f.drain, "drain", 5*time.Minute, "how long the calls in flight may go on after a signal")
	return cmd
}

func (a *app) serve(ctx context.Context, f serveFlags) error {
	if f.drain < 0 {
		return errors.New("--drain cannot be negative")
	}
	a.extraGrace.Store(int64(f.drain + farewell))
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP) // Never stopped, or a late one would kill the draining process.

	heap.Tune()
	options := a.hostOptions()
	options.Lazy = false
	logCalls(&options)
	h, err := host.Open(options)
	if err != nil {
		return err
	}
	defer h.Close()
	handler, err := gateway.New(h, gateway.Options{})
	if err != nil {
		return err
	}
	settings := h.GatewaySettings()
	listener, err := listen(cmp.Or(f.listen, settings.Listen), settings.Token != "")
	if err != nil {
		return err
	}
	s := &service{host: h, log: options.Logger, server: &http.Server{
		Handler: a.traced(handler), ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: options.Logger.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Warn}),
	}}
	if withdraw, err := announce(h.Paths(), localURL(listener.Addr())); err != nil {
		s.log.Warn("`llmhost plugins` will need --gateway to find this gateway", "error", err)
	} else {
		defer withdraw()
	}
	failed := make(chan error, 1)
	go func() { failed <- s.server.Serve(listener) }()
	if a.logFormat == logJSON {
		logWelcome(s.log, listener.Addr(), h.Routes(ctx))
	} else {
		a.welcome(listener.Addr(), settings.TokenEnv, h.Routes(ctx))
	}
	for {
		select {
		case <-hangUps:
			s.reload(ctx)
		case <-ctx.Done():
			s.drain(context.WithoutCancel(ctx), f.drain)
			return nil
		case err := <-failed:
			s.log.Error("the gateway cannot accept connections", "error", err)
			s.drain(context.WithoutCancel(ctx), f.drain)
			return exitFailed
		}
	}
}

func listen(address string, hasToken bool) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("cannot listen on %q: write it as host:port, such as 127.0.0.1:9000", address)
	}
	if !hasToken && !gateway.IsLoopback(address) {
		return nil, fmt.Errorf("%s is not a loopback address, so anyone who reaches it could spend your keys; "+
			"put a token in a variable, and name that in gateway.tokenEnv", address)
	}
	return net.Listen("tcp", address)
}

// service is a gateway that is listening.
type service struct {
	host   *host.Host
	server *http.Server
	log    hclog.Logger
}

func (s *service) reload(ctx context.Context) {
	if err := s.host.Reload(ctx); err != nil {
		s.log.Error("the reload rejected a change", "error", err)
		return
	}
	s.log.Info("reloaded the configuration and the plugins")
}

// drain lets the calls in flight finish, until the limit or another signal.
func (s *service) drain(ctx context.Context, limit time.Duration) {
	patience, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	patience, cancel := context.WithTimeout(patience, limit)
	defer cancel()
	s.log.Info("draining; a second signal aborts the calls in flight", "limit", limit.String())
	if s.server.Shutdown(patience) == nil {
		return
	}
	// The host closes before the connections do, so that each stream ends with an error event.
	s.log.Warn("aborting the calls in flight")
	_ = s.host.Close()
	last, cancelLast := context.WithTimeout(ctx, farewell)
	defer cancelLast()
	_ = s.server.Shutdown(last) // A client that does not read is cut off below.
	_ = s.server.Close()
}
