package supervisor

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// crashLoop is how many deaths in a row, with no answer between, make a crash loop.
	crashLoop = 3
	// steadyAfter is how long a process must live for its death not to count as one in a row.
	steadyAfter  = 10 * time.Second
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 5 * time.Second
	// healthInterval and two checks of launch.HealthTimeout find a frozen plugin within 8 s,
	// or 9 s if it froze during a check.
	healthInterval = 2 * time.Second
	spareIdle      = 30 * time.Second
)

// slot is the place of one process, through all its restarts. Its generation's mutex guards it.
type slot struct {
	run       *run
	deaths    int
	notBefore time.Time
	// suspects has, for each call in a spare, the deaths that it has met.
	suspects []int
	lastUsed time.Time
}

// run is one life of a process. All who need it wait for the same start.
type run struct {
	ready     chan struct{}
	dismissed chan struct{}
	process   *launch.Process
	failure   *llm.Failure
	since     time.Time
	counted   bool
}

func (r *run) over() bool { return r.failure != nil || r.process != nil && !r.process.Alive() }

// process returns the slot's running process, and starts one if there is none.
func (g *Generation) process(ctx context.Context, s *slot) (*launch.Process, *llm.Failure) {
	r, backingOff := g.ensure(s)
	if r == nil {
		return nil, g.stopped()
	}
	select {
	case <-r.ready:
	case <-ctx.Done():
		return nil, Aborted(ctx)
	}
	if backingOff && r.failure == nil {
		return nil, g.Failure(llm.CodeTransport, "keeps crashing, and will be restarted shortly; it "+r.process.Obituary())
	}
	return r.process, r.failure
}

// ensure returns the slot's run: a new one if the last is over, unless it is too soon.
// It returns nil once the generation has stopped.
func (g *Generation) ensure(s *slot) (r *run, backingOff bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return nil, false
	}
	if s.run != nil {
		if !s.run.over() {
			return s.run, false
		}
		if g.countDeath(s, s.run); time.Now().Before(s.notBefore) {
			return s.run, true
		}
		g.restarts++
		g.supervisor.restarts.add(g.Name())
	}
	r = &run{ready: make(chan struct{}), dismissed: make(chan struct{})}
	s.run = r
	g.running.Go(func() { g.live(s, r) })
	return r, false
}

// countDeath is called, with g.mu held, by whoever first sees that a run is over.
func (g *Generation) countDeath(s *slot, r *run) {
	if r.counted {
		return
	}
	r.counted = true
	if r.process != nil && time.Since(r.since) > steadyAfter {
		s.deaths, g.deaths = 0, 0
	}
	s.deaths++
	g.deaths++
	if s.deaths >= crashLoop {
		s.notBefore = time.Now().Add(min(firstBackoff<<min(s.deaths-crashLoop, 16), maxBackoff))
	}
	if g.deaths >= crashLoop {
		g.supervisor.reloader.wake()
	}
}

// live is a process's whole life: it starts it, watches it and cleans up.
func (g *Generation) live(s *slot, r *run) {
	process, err := g.start()
	g.mu.Lock()
	r.process, r.since, g.problem = process, time.Now(), err
	if err != nil {
		r.failure = g.startFailure(err)
		g.countDeath(s, r)
	}
	g.mu.Unlock()
	close(r.ready)
	if err != nil {
		g.log.Debug("the plugin did not start", "error", g.supervisor.options.Redact(err.Error()))
		return
	}
	defer process.Stop()

	health := time.NewTicker(healthInterval)
	defer health.Stop()
	for {
		select {
		case <-g.ctx.Done():
			return
		case <-r.dismissed:
			return
		case <-process.Exited():
			g.log.Info("the plugin " + process.Obituary())
			g.mu.Lock()
			g.countDeath(s, r)
			g.mu.Unlock()
			return
		case <-health.C:
			if g.vacate(s, r) {
				return
			}
			// Two checks, because a plugin may be slow once, and a kill fails all its calls.
			if g.file.attach == "" && !g.healthy(process) && !g.healthy(process) {
				process.Kill("failed its health check and was killed")
			}
		}
	}
}

// healthy takes any prompt answer but "not serving" as a sign of life.
func (g *Generation) healthy(process *launch.Process) bool {
	err := process.Check(g.ctx)
	return err == nil || status.Code(err) == codes.Unimplemented || g.ctx.Err() != nil || !process.Alive()
}

// vacate gives up a spare that no call has needed for a while.
func (g *Generation) vacate(s *slot, r *run) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	idle := s != &g.main && s.run == r && len(s.suspects) == 0 && time.Since(s.lastUsed) > spareIdle
	if idle {
		*s = slot{}
	}
	return idle
}

// startFailure tells a death, which a restart may cure, from a file that may not run or
// never spoke the protocol. The caller holds g.mu.
func (g *Generation) startFailure(err error) *llm.Failure {
	switch {
	case g.ctx.Err() != nil:
		return g.stopped()
	case errors.Is(err, errRefused):
		return g.Failure(llm.CodeNoAdapter, err.Error()).WithOrigin(llm.OriginHost)
	case g.record.Description != nil || errors.Is(err, launch.ErrDied):
		return g.Failure(llm.CodeTransport, err.Error())
	default:
		return g.Failure(llm.CodePluginProtocol, err.Error())
	}
}
