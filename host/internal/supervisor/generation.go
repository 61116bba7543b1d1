package supervisor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Generation is one plugin file with its settings. It outlives restarts of its process.
type Generation struct {
	supervisor *Supervisor
	file       file
	config     *config.Config
	log        hclog.Logger
	models     modelCache

	mu           sync.Mutex
	description  *Description
	failedBefore bool // in an earlier host
	answers      map[string]routeAnswer
	run          *run
	starts       int
	problem      error
}

// run is one life of a generation's process. All who need it wait for the same start.
type run struct {
	ready   chan struct{}
	process *launch.Process
	failure *llm.Failure
}

func (r *run) over() bool {
	select {
	case <-r.ready:
		return r.failure != nil || !r.process.Alive()
	default:
		return false
	}
}

func (s *Supervisor) newGeneration(f file, cfg *config.Config) *Generation {
	g := &Generation{supervisor: s, file: f, config: cfg, log: s.options.Log.Named(f.name)}
	g.description, g.failedBefore = s.descriptions.load(f)
	return g
}

// Name is the plugin's file name, without its extension.
func (g *Generation) Name() string { return g.file.name }

// Description is nil until the plugin has once been started, by this host or an earlier one.
func (g *Generation) Description() *Description {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.description
}

func (g *Generation) described() (d *Description, failed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.description, g.failedBefore || g.problem != nil
}

// Process returns the running process, and starts one if there is none.
func (g *Generation) Process(ctx context.Context) (*launch.Process, *llm.Failure) {
	g.mu.Lock()
	if g.run == nil || g.run.over() {
		r := &run{ready: make(chan struct{})}
		if !g.supervisor.spawn(func() { g.live(r) }) {
			g.mu.Unlock()
			return nil, Aborted(g.supervisor.ctx)
		}
		g.run = r
		g.starts++
	}
	r := g.run
	g.mu.Unlock()

	select {
	case <-r.ready:
		return r.process, r.failure
	case <-ctx.Done():
		return nil, Aborted(ctx)
	}
}

// live is a process's whole life: it starts it, waits for its end and cleans up.
func (g *Generation) live(r *run) {
	ctx := g.supervisor.ctx
	process, err := g.start(ctx)
	g.mu.Lock()
	r.process, g.problem = process, err
	if err != nil {
		r.failure = g.startFailure(err)
		if g.description == nil && ctx.Err() == nil {
			g.supervisor.descriptions.store(g.file, nil)
		}
	}
	g.mu.Unlock()
	close(r.ready)
	if err != nil {
		g.log.Debug("the plugin did not start", "error", err)
		return
	}
	defer process.Stop()
	select {
	case <-process.Exited():
		g.log.Info("the plugin " + process.Obituary())
	case <-ctx.Done():
	}
}

// startFailure tells a death, which a restart may cure, from a program that never spoke the protocol.
// The caller holds g.mu.
func (g *Generation) startFailure(err error) *llm.Failure {
	if ctx := g.supervisor.ctx; ctx.Err() != nil {
		return Aborted(ctx)
	}
	code := llm.CodePluginProtocol
	if g.description != nil || errors.Is(err, launch.ErrDied) {
		code = llm.CodeTransport
	}
	return g.Failure(code, err.Error())
}

// Failure blames the plugin. What happened is a predicate, such as "died".
func (g *Generation) Failure(code llm.Code, happened string) *llm.Failure {
	return llm.Failf(code, "the plugin %s %s", g.Name(), happened).WithOrigin(llm.OriginPlugin)
}

// Aborted is the failure of work whose context has ended.
func Aborted(ctx context.Context) *llm.Failure {
	return llm.Failf(llm.CodeAborted, "the call was cancelled: %v", context.Cause(ctx)).WithOrigin(llm.OriginHost)
}

// Status is a generation's state at one moment.
type Status struct {
	Path        string
	Description *Description
	// PID is 0 unless a process is running.
	PID      int
	Restarts int
	// Problem is why the last start failed.
	Problem error
}

// Status reports the generation's state. It starts nothing.
func (g *Generation) Status() Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	status := Status{Path: g.file.path, Description: g.description, Restarts: max(g.starts-1, 0)}
	if g.problem != nil {
		status.Problem = fmt.Errorf("the plugin %s %w", g.Name(), g.problem)
	}
	if g.run != nil && g.run.process != nil && g.run.process.Alive() {
		status.PID = g.run.process.PID()
	}
	return status
}
