//go:build chaos && linux

package chaos_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/llmhost/llmhost/test/internal/proctree"
)

const disruptEvery = 2 * time.Second

// disruption is something done to a plugin, and how long its process suffered.
type disruption struct {
	kind, plugin string
	from, to     time.Time
}

// touches is false for an upgrade, which may cost no call anything.
func (d disruption) touches(plugin string, from, to time.Time) bool {
	const inTransit = time.Second // A dead process's last request may reach the provider late.
	return d.kind != "upgrade" && d.plugin == plugin && d.from.Before(to) && from.Before(d.to.Add(inTransit))
}

type disrupter struct {
	*gateway
	cancel  context.CancelFunc
	working sync.WaitGroup
	done    []*disruption
}

// disrupt goes through every kind of disruption of every plugin, shuffled, again and again.
func (g *gateway) disrupt() *disrupter {
	ctx, cancel := context.WithCancel(g.t.Context())
	d := &disrupter{gateway: g, cancel: cancel}
	kinds, dice := []string{"kill", "freeze", "upgrade"}, rand.New(rand.NewPCG(*seed, 0))
	d.working.Go(func() {
		for {
			for _, n := range dice.Perm(len(kinds) * len(plugins())) {
				select {
				case <-ctx.Done():
					return
				case <-time.After(disruptEvery):
					d.strike(&disruption{kind: kinds[n%len(kinds)], plugin: plugins()[n/len(kinds)], from: time.Now()})
				}
			}
		}
	})
	return d
}

func (d *disrupter) strike(next *disruption) {
	if next.kind == "upgrade" {
		d.install(next.plugin, programs.Path(next.plugin), fmt.Sprint("version ", len(d.done)))
		d.done = append(d.done, next)
		return
	}
	pids := d.processesOf(next.plugin)
	if len(pids) == 0 {
		return
	}
	pid, signal := pids[len(d.done)%len(pids)], syscall.SIGKILL
	if next.kind == "freeze" {
		signal = syscall.SIGSTOP
	}
	if syscall.Kill(pid, signal) != nil {
		return
	}
	d.done = append(d.done, next)
	d.working.Go(func() {
		for syscall.Kill(pid, 0) == nil && time.Since(next.from) < time.Minute {
			time.Sleep(20 * time.Millisecond)
		}
		if next.to = time.Now(); syscall.Kill(pid, syscall.SIGKILL) == nil {
			d.t.Errorf("%s was still there a minute after a %s", next.plugin, next.kind)
		}
	})
}

func (d *disrupter) stop() []disruption {
	d.cancel()
	d.working.Wait()
	return each(d.done, func(d *disruption) disruption { return *d })
}

func (g *gateway) processesOf(plugin string) (pids []int) {
	for _, pid := range proctree.Of(g.pid)[1:] {
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); strings.TrimSpace(string(name)) == plugin {
			pids = append(pids, pid)
		}
	}
	return pids
}

// install overwrites in place, as cp does. Bytes after a program's end change only its hash.
func (g *gateway) install(plugin, program, trailer string) {
	content, err := os.ReadFile(program)
	if err == nil {
		err = os.WriteFile(filepath.Join(g.pluginsDir, plugin), append(content, trailer...), 0o700)
	}
	if err != nil {
		g.t.Error(err)
	}
}
