// Package supervisor keeps plugin processes running, and knows which one serves which route.
//
// A [Generation] is one plugin's content with its settings; it outlives restarts of its
// process. A catalog is the set of generations that serve at one time; a reload builds
// the next catalog and swaps it in. An attempt holds a [Lease] on a route, which keeps
// the generation behind it running after it has been replaced.
package supervisor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/llmhost/llmhost/host/internal/config"
)

// ErrClosed is the cause of whatever was under way when the supervisor closed.
var ErrClosed = errors.New("the host was closed")

// Options configures a [Supervisor].
type Options struct {
	// Load reads the configuration, and names the plugin folders. Of two plugins
	// with one name, the earlier folder's wins.
	Load func() (cfg *config.Config, dirs []string, err error)
	// StateDir holds the private copies of plugins.
	StateDir string
	// Attach is "NAME=HANDSHAKE" for a plugin that runs under a debugger, or "".
	Attach string
	// StartTimeout bounds the time from exec to the answer of Configure.
	StartTimeout time.Duration
	// DrainTimeout bounds how long a replaced generation keeps serving its leases.
	DrainTimeout time.Duration
	Log          hclog.Logger
	Redact       func(string) string
	// IsLive reports whether a route has what it needs to serve, such as a key.
	IsLive func(Route) bool
}

// Supervisor starts plugins when they are first needed, and again when they have died.
type Supervisor struct {
	options     Options
	store       store
	catalog     atomic.Pointer[catalog]
	reloader    *reloader
	generations atomic.Int64
	restarts    restartTotals

	ctx    context.Context
	cancel context.CancelCauseFunc

	mu       sync.Mutex
	working  sync.WaitGroup // Go is called with mu held, so that it cannot race with Close.
	draining []*Generation
}

// New reads the configuration and looks into the plugin folders. It starts nothing.
func New(options Options) (*Supervisor, error) {
	cfg, dirs, err := options.Load()
	if err != nil {
		return nil, err
	}
	files, err := scan(dirs, options.Attach)
	if err != nil {
		return nil, err
	}
	s := &Supervisor{options: options, store: newStore(options.StateDir)}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	first := &catalog{config: cfg, dirs: dirs}
	for _, f := range files {
		first.plugins = append(first.plugins, s.newGeneration(f, cfg))
	}
	s.catalog.Store(first)
	s.reloader = newReloader(s, files)
	return s, nil
}

// Watch checks every plugin, keeps those running that have a use, and from then on follows
// changes to the files and restarts what dies. It fails if a plugin refuses its settings.
func (s *Supervisor) Watch() error {
	c := s.catalog.Load()
	startAll(s.ctx, c.plugins)
	if err := c.checkSettings(nil); err != nil {
		return err
	}
	for _, problem := range c.problems() {
		s.options.Log.Warn(s.options.Redact(problem.Error()))
	}
	for _, g := range c.plugins {
		s.keepRunning(c, g)
	}
	s.spawn(s.reloader.watch)
	return nil
}

// Context ends when the supervisor closes.
func (s *Supervisor) Context() context.Context { return s.ctx }

// Close stops every plugin and waits until they are gone.
func (s *Supervisor) Close() {
	s.mu.Lock()
	s.cancel(ErrClosed)
	s.mu.Unlock()
	s.working.Wait()
	s.store.sweep()
}

// spawn runs work that Close waits for. It reports false once the supervisor is closed.
func (s *Supervisor) spawn(work func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.working.Go(work)
	return true
}

// Config is the configuration in force.
func (s *Supervisor) Config() *config.Config { return s.catalog.Load().config }

// Dirs are the plugin folders in force.
func (s *Supervisor) Dirs() []string { return slices.Clone(s.catalog.Load().dirs) }

// Plugins returns the generations that serve, by name, and then those that drain.
// It starts those of which this host knows nothing yet.
func (s *Supervisor) Plugins(ctx context.Context) []*Generation {
	c := s.catalog.Load()
	c.start(ctx, func(g *Generation) bool {
		status := g.Status()
		return status.Description == nil && status.Problem == nil
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(c.plugins, s.draining)
}

// StartAll starts the plugins that are not running, so that they check their settings.
func (s *Supervisor) StartAll(ctx context.Context) {
	s.catalog.Load().start(ctx, func(g *Generation) bool { return g.Status().Problem == nil && g.currentDuty() != dormant })
}

// Routes returns every route that is configured or offered, by name.
func (s *Supervisor) Routes(ctx context.Context) []Route {
	c := s.catalog.Load()
	c.start(ctx, (*Generation).isNew)
	return c.routes()
}

// Known is Plugins and Routes as far as they are known. It starts nothing.
func (s *Supervisor) Known() ([]*Generation, []Route) {
	c := s.catalog.Load()
	routes := c.routes()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(c.plugins, s.draining), routes
}
