// Package supervisor keeps plugin processes running, and knows which one serves which route.
//
// A [Generation] is one plugin file with its settings; it outlives restarts of its process.
// A catalog is the set of generations that serve at one time. An attempt holds a [Lease]
// on a route, which pins the generation behind it.
package supervisor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/llmhost/llmhost/host/internal/config"
)

// ErrClosed is the cause of whatever was under way when the supervisor closed.
var ErrClosed = errors.New("the host was closed")

// Options configures a [Supervisor].
type Options struct {
	Config *config.Config
	// Dirs are the plugin folders. Of two files with one name, the earlier folder's wins.
	Dirs []string
	// StateDir holds the cache of descriptions.
	StateDir string
	// StartTimeout bounds the time from exec to the answer of Configure.
	StartTimeout time.Duration
	Log          hclog.Logger
	Redact       func(string) string
}

// Supervisor starts plugins when they are first needed, and again when they have died.
type Supervisor struct {
	options      Options
	descriptions descriptionCache
	catalog      *catalog

	ctx    context.Context
	cancel context.CancelCauseFunc

	mu      sync.Mutex // orders work.Go against Close
	working sync.WaitGroup
}

// New looks into the plugin folders. It starts nothing.
func New(options Options) (*Supervisor, error) {
	files, err := scan(options.Dirs)
	if err != nil {
		return nil, err
	}
	s := &Supervisor{options: options, descriptions: newDescriptionCache(options.StateDir)}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	s.catalog = &catalog{config: options.Config}
	for _, f := range files {
		s.catalog.plugins = append(s.catalog.plugins, s.newGeneration(f, options.Config))
	}
	return s, nil
}

// Context ends when the supervisor closes.
func (s *Supervisor) Context() context.Context { return s.ctx }

// Close stops every plugin and waits until they are gone.
func (s *Supervisor) Close() {
	s.mu.Lock()
	s.cancel(ErrClosed)
	s.mu.Unlock()
	s.working.Wait()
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
func (s *Supervisor) Config() *config.Config { return s.catalog.config }

// Plugins returns the generations that serve, by name, each described if it can be.
func (s *Supervisor) Plugins(ctx context.Context) []*Generation {
	s.catalog.describeAll(ctx, false)
	var asking sync.WaitGroup
	for _, g := range s.catalog.plugins {
		if status := g.Status(); status.Description == nil && status.Problem == nil { // It failed in an earlier host.
			asking.Go(func() { _, _ = g.Process(ctx) })
		}
	}
	asking.Wait()
	return slices.Clone(s.catalog.plugins)
}

// Recoverers returns the recovery plugins, by name.
func (s *Supervisor) Recoverers(ctx context.Context) []*Generation {
	return s.catalog.find(ctx, func(d *Description) bool { return d.Recovery })
}

// Routes returns every route that is configured or offered, by name.
func (s *Supervisor) Routes(ctx context.Context) []Route { return s.catalog.routes(ctx) }

// Lease finds a route's owner and pins it. Release the lease even if the route has no owner.
func (s *Supervisor) Lease(ctx context.Context, name string) *Lease {
	return &Lease{Route: s.catalog.route(ctx, name)}
}

// Lease is a route whose generation stays until Release.
type Lease struct{ Route }

// Release lets the generation go.
func (*Lease) Release() {}
