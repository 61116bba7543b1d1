package supervisor

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/internal/launch"
)

// candidate is a new generation on trial. It starts in the background, so that a
// file which hangs delays no other.
type candidate struct {
	*Generation
	since time.Time
	done  chan struct{}
	// unchanged says that the file has the content that is serving already.
	unchanged bool
}

func (r *reloader) try(f file, changes map[string]*Generation) {
	r.discard(f.name, changes)
	c := r.catalog.Load()
	incumbent := c.plugin(f.name)
	trial := &candidate{Generation: r.newGeneration(f, c.config), since: time.Now(), done: make(chan struct{})}
	r.pending[f.name] = trial
	if !r.spawn(func() {
		defer close(trial.done)
		if trial.unchanged = trial.repeats(incumbent); !trial.unchanged {
			startAll(trial.ctx, []*Generation{trial.Generation})
		}
	}) {
		close(trial.done)
	}
}

// repeats reports whether a binary has the content of one that works. Touching
// a script does restart it, since the files beside it may have changed.
func (c *candidate) repeats(incumbent *Generation) bool {
	if incumbent == nil || incumbent.Status().Problem != nil || !c.enter() {
		return false
	}
	defer c.running.Done()
	old := incumbent.held()
	p, err := c.acquire(c.ctx)
	return err == nil && old != nil && p.copyPath() == old.copyPath() && !p.isScript()
}

// enter makes the generation's clean-up wait for running.Done, unless it has stopped.
func (g *Generation) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return false
	}
	g.running.Add(1)
	return true
}

// discard drops the plugin's candidate, whether it is on trial or has just passed.
func (r *reloader) discard(name string, changes map[string]*Generation) {
	if trial := r.pending[name]; trial != nil {
		r.retire(trial.Generation)
	}
	if passed := changes[name]; passed != nil {
		r.retire(passed)
	}
	delete(r.pending, name)
	delete(changes, name)
}

// settle judges the candidates that are ready, and returns those that passed.
func (r *reloader) settle() map[string]*Generation {
	passed := make(map[string]*Generation)
	for name, trial := range r.pending {
		select {
		case <-trial.done:
		default:
			continue
		}
		delete(r.pending, name)
		var err error
		if !trial.unchanged {
			err = r.judge(trial.Generation)
		}
		if r.reject(name, err); err != nil || trial.unchanged {
			r.retire(trial.Generation)
		} else {
			trial.fallBackOn(r.catalog.Load().plugin(name))
			passed[name] = trial.Generation
		}
		r.retryConfig()
	}
	return passed
}

// judge says why g may not take over. Where nothing serves yet, even a broken plugin
// comes in, so that its calls fail with its last words.
func (r *reloader) judge(g *Generation) error {
	c := r.catalog.Load()
	incumbent := c.plugin(g.Name())
	if incumbent == nil || incumbent.Description() == nil {
		return nil
	}
	err := g.canReplace(incumbent)
	if err == nil {
		err = c.with(map[string]*Generation{g.Name(): g}).checkSettings(g)
	}
	if err != nil {
		return fmt.Errorf("the new %s does not replace the one that is serving: %w", g.file.path, err)
	}
	return nil
}

func (g *Generation) canReplace(incumbent *Generation) error {
	if problem := g.Status().Problem; problem != nil {
		return problem
	}
	if was, is := incumbent.Description(), g.Description(); was != nil && (is == nil || was.Adapter && !is.Adapter || was.Recovery && !is.Recovery) {
		return errors.New(g.Name() + " lacks a role of the version that is serving")
	}
	return nil
}

// fallBackOn keeps the last good version before g at hand: its predecessor's, unless
// that never answered and has a better one itself. A pin allows no other version.
func (g *Generation) fallBackOn(predecessor *Generation) {
	if predecessor == nil || pinFor(g.config, g.Name()).SHA256 != "" {
		return
	}
	predecessor.mu.Lock()
	good := predecessor.fallback
	if good == nil && predecessor.problem == nil {
		good = predecessor.program
	}
	predecessor.mu.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	if good != nil && g.program != nil && good.hash != g.program.hash && g.ctx.Err() == nil {
		g.fallback, _ = good.retain() // Without a hold there is just no way back.
	}
}

// successor returns a generation that runs p, whatever the file holds by now.
func (r *reloader) successor(g *Generation, p *program, cfg *config.Config) *Generation {
	next := r.newGeneration(g.file, cfg)
	description := g.Description()
	next.mu.Lock()
	defer next.mu.Unlock()
	if p != nil && next.ctx.Err() == nil {
		next.program, _ = p.retain() // Without a hold it falls back on the file.
		next.record = record{SHA256: p.hash, Description: description}
	}
	return next
}

// heal restarts what has died, and takes back an upgrade that only crashes.
func (r *reloader) heal() {
	r.busy.Lock()
	defer r.busy.Unlock()
	c := r.catalog.Load()
	for _, g := range c.plugins {
		if good := g.lastGood(); good != nil {
			r.reject(g.Name(), fmt.Errorf("the new %s crashed %d times without answering, so the version before it serves again", g.file.path, crashLoop))
			g = r.successor(g, good, r.catalog.Load().config)
			r.swap(r.catalog.Load().with(map[string]*Generation{g.Name(): g}))
		}
		// A stray program that never was a plugin is not run again and again.
		named := slices.ContainsFunc(c.config.Routes, func(route config.Route) bool { return launch.Name(route.Plugin) == g.Name() })
		if g.file.attach == "" && (named || g.Description() != nil) && r.keepRunning(r.catalog.Load(), g) {
			g.ensure(&g.main)
		}
		if g.provedItself() {
			r.store.sweep()
		}
	}
}

// lastGood returns the version to go back to, if this one crash-loops and never answered.
func (g *Generation) lastGood() *program {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.answered || g.deaths < crashLoop {
		return nil
	}
	return g.fallback
}

// provedItself lets go of the fallback once the generation has answered, and reports that once.
func (g *Generation) provedItself() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.answered || g.fallback == nil {
		return false
	}
	g.fallback.release()
	g.fallback = nil
	return true
}
