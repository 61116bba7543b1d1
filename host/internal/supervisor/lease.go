package supervisor

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/sdk/llm"
)

// suspectAfter is how many plugin deaths a call meets before it is taken for their cause.
const suspectAfter = 2

// Lease is a route whose generation stays until Release.
type Lease struct {
	Route
	slot   *slot
	deaths int
}

// Lease finds a route's owner and pins it, for a call that has met this many plugin
// deaths. Release the lease once, even if the route has no owner.
func (s *Supervisor) Lease(ctx context.Context, name string, deaths int) *Lease {
	for {
		lease := &Lease{Route: s.catalog.Load().route(ctx, name), deaths: deaths}
		if lease.Owner == nil || lease.Owner.admit(lease) {
			return lease
		}
	}
}

// Recoverers pins the recovery plugins, by name. Release each lease.
func (s *Supervisor) Recoverers(ctx context.Context) []*Lease {
	for {
		plugins := s.catalog.Load().recoverers(ctx)
		var leases []*Lease
		for _, g := range plugins {
			if lease := (&Lease{Route: Route{Owner: g}}); g.admit(lease) {
				leases = append(leases, lease)
			}
		}
		if len(leases) == len(plugins) {
			return leases
		}
		for _, lease := range leases {
			lease.Release()
		}
	}
}

// admit refuses once the generation has been replaced; the caller then finds its successor.
func (g *Generation) admit(lease *Lease) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.retired {
		return false
	}
	g.leases++
	g.duty = needed
	lease.slot = &g.main
	if lease.deaths >= suspectAfter && g.file.attach == "" {
		lease.slot = g.spareFor(lease.deaths)
		lease.slot.suspects = append(lease.slot.suspects, lease.deaths)
	}
	return true
}

// spareFor picks at random among the spares with the fewest calls that are at least as
// suspect. Each death thus splits the suspects further, until the culprit dies alone.
func (g *Generation) spareFor(deaths int) *slot {
	var best *slot
	fewest := math.MaxInt
	for _, i := range rand.Perm(len(g.spares)) {
		peers := 0
		for _, other := range g.spares[i].suspects {
			if other >= deaths {
				peers++
			}
		}
		if peers < fewest {
			best, fewest = &g.spares[i], peers
		}
	}
	return best
}

// Process returns the process that serves this lease, and starts it if need be.
func (l *Lease) Process(ctx context.Context) (*launch.Process, *llm.Failure) {
	return l.Owner.process(ctx, l.slot)
}

// Answered notes that the plugin saw a call through, whatever the provider said.
func (l *Lease) Answered() {
	g := l.Owner
	g.mu.Lock()
	defer g.mu.Unlock()
	g.answered, l.slot.deaths = true, 0
}

// Release lets the generation go.
func (l *Lease) Release() {
	g := l.Owner
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if i := slices.Index(l.slot.suspects, l.deaths); i >= 0 {
		l.slot.suspects, l.slot.lastUsed = slices.Delete(l.slot.suspects, i, i+1), time.Now()
	}
	if g.leases--; g.leases == 0 && g.retired {
		close(g.drained)
	}
}

// retire stops a generation that serves no new calls, once its leases are released or their time is up.
func (s *Supervisor) retire(g *Generation) {
	g.mu.Lock()
	g.retired = true
	busy := g.leases > 0
	if !busy {
		close(g.drained)
	}
	g.mu.Unlock()
	if busy {
		s.mu.Lock()
		s.draining = append(s.draining, g)
		s.mu.Unlock()
	}

	s.spawn(func() {
		select {
		case <-g.drained:
			g.stop(errReplaced)
		case <-time.After(s.options.DrainTimeout):
			g.stop(fmt.Errorf("%w, and its calls did not end within %v", errReplaced, s.options.DrainTimeout))
		case <-s.ctx.Done():
		}
		<-g.gone
		s.store.sweep()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.draining = slices.DeleteFunc(s.draining, func(other *Generation) bool { return other == g })
	})
}
