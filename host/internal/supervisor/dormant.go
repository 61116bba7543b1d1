package supervisor

import "slices"

// duty says whether a generation's process is worth its memory.
type duty int

const (
	undecided duty = iota
	// dormant is an adapter that has passed its check, and that nothing has a use for yet. Its first lease ends that.
	dormant
	needed
)

// keepRunning decides a generation's duty once it has started, and stops its process if it is dormant.
func (s *Supervisor) keepRunning(c *catalog, g *Generation) bool {
	if duty, status := g.currentDuty(), g.Status(); duty != undecided || !status.Running || status.Description == nil {
		return duty != dormant
	}
	inUse := g.Description().Recovery || g.file.attach != "" ||
		slices.ContainsFunc(c.routes(), func(r Route) bool { return r.Owner == g && (r.Configured || s.options.IsLive(r)) })

	g.mu.Lock()
	defer g.mu.Unlock()
	if inUse || g.duty == needed {
		g.duty = needed
		return true
	}
	close(g.main.run.dismissed)
	g.duty, g.main = dormant, slot{}
	return false
}

func (g *Generation) currentDuty() duty {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.duty
}
