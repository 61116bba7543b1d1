package supervisor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/sdk/llm"
)

var errReplaced = errors.New("was replaced or removed")

// Generation is one plugin's content with its settings. It outlives restarts of its process.
type Generation struct {
	supervisor *Supervisor
	number     int
	file       file
	config     *config.Config
	log        hclog.Logger
	models     modelCache

	// ctx ends when the generation must stop, and gone is closed when it has.
	ctx     context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup // Add is called with mu held and ctx alive.
	gone    chan struct{}
	drained chan struct{}

	copying sync.Mutex // lets one start at a time make the program

	mu      sync.Mutex
	program *program
	// fallback is the last good version, held until this one has answered.
	fallback *program
	record   record
	answers  map[string]routeAnswer
	problem  error
	answered bool
	deaths   int
	restarts int
	leases   int
	retired  bool
	duty     duty
	main     slot
	// spares serve calls that may be what kills the plugin, away from all others.
	spares [4]slot
}

func (s *Supervisor) newGeneration(f file, cfg *config.Config) *Generation {
	g := &Generation{
		supervisor: s, number: int(s.generations.Add(1)), file: f, config: cfg, log: s.options.Log.Named(f.name),
		record: s.store.record(f), gone: make(chan struct{}), drained: make(chan struct{}),
	}
	g.ctx, g.stop = context.WithCancelCause(s.ctx)
	if !s.spawn(g.cleanUp) {
		close(g.gone)
	}
	return g
}

// cleanUp lets go of the generation's copies once its processes are gone.
func (g *Generation) cleanUp() {
	defer close(g.gone)
	<-g.ctx.Done()
	g.mu.Lock() // Whoever holds it may still be adding a process; nobody after.
	fallback := g.fallback
	g.mu.Unlock()
	g.running.Wait()
	fallback.release()
	g.held().release()
}

// Name is the plugin's file name, without its extension.
func (g *Generation) Name() string { return g.file.name }

// Description is nil until the plugin has once been started, by this host or an earlier one.
func (g *Generation) Description() *Description {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.record.Description
}

// isNew reports whether no host has yet tried to start this file.
func (g *Generation) isNew() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.record.Description == nil && !g.record.Failed && g.problem == nil
}

func (g *Generation) held() *program {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.program
}

// Failure blames the plugin. What happened is a predicate, such as "died".
func (g *Generation) Failure(code llm.Code, happened string) *llm.Failure {
	return llm.Failf(code, "the plugin %s %s", g.Name(), happened).WithOrigin(llm.OriginPlugin)
}

// Aborted is the failure of work whose context has ended.
func Aborted(ctx context.Context) *llm.Failure {
	return llm.Failf(llm.CodeAborted, "the call was cancelled: %v", context.Cause(ctx)).WithOrigin(llm.OriginHost)
}

// stopped is the failure of work that the generation's end cut short. A successor may serve a retry.
func (g *Generation) stopped() *llm.Failure {
	if ctx := g.supervisor.ctx; ctx.Err() != nil {
		return Aborted(ctx)
	}
	return g.Failure(llm.CodeTransport, context.Cause(g.ctx).Error())
}

// Status is a generation's state at one moment.
type Status struct {
	Number      int
	Path        string
	SHA256      string
	Description *Description
	// Running and PID tell of the main process. An attached one has no PID.
	Running  bool
	PID      int
	Restarts int
	Leases   int
	Draining bool
	// BackingOff says that the plugin keeps dying, and is not restarted at once.
	BackingOff bool
	// Problem is why the last start failed.
	Problem error
}

// Status reports the generation's state. It starts nothing.
func (g *Generation) Status() Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	status := Status{
		Number: g.number, Path: g.file.path, SHA256: g.record.SHA256, Description: g.record.Description,
		Restarts: g.restarts, Leases: g.leases, Draining: g.retired, BackingOff: time.Now().Before(g.main.notBefore),
	}
	if g.problem != nil {
		status.Problem = fmt.Errorf("the plugin %s %w", g.Name(), g.problem)
	}
	if r := g.main.run; r != nil && r.process != nil && r.process.Alive() {
		status.Running, status.PID = true, r.process.PID()
	}
	return status
}
