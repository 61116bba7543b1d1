package supervisor

import (
	"maps"
	"sync"
)

// restartTotals outlives the generations, whose own counts end with them.
type restartTotals struct {
	mu     sync.Mutex
	byName map[string]int
}

func (t *restartTotals) add(plugin string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName == nil {
		t.byName = make(map[string]int)
	}
	t.byName[plugin]++
}

// Restarts counts, by plugin name, the restarts of all generations that there have been.
func (s *Supervisor) Restarts() map[string]int {
	s.restarts.mu.Lock()
	defer s.restarts.mu.Unlock()
	return maps.Clone(s.restarts.byName)
}
