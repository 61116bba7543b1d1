package supervisor

import (
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/llmhost/llmhost/host/internal/config"
)

func (r *reloader) checkConfig(force bool) {
	path := r.Config().Path
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return // A pipe can be read only once.
	}
	before := r.configSeen
	r.configSeen = identify(path)
	if force || r.configSeen == before && r.configSeen != r.configTried {
		r.configTried = r.configSeen
		r.reloadConfig()
	}
}

// retryConfig is for when the plugins change: a rejected configuration may have been waiting for that.
func (r *reloader) retryConfig() {
	if r.rejections.of(configKey) != nil {
		r.configTried = ""
	}
}

// reloadConfig applies the file whole or not at all. Only the plugins whose settings it changes restart.
func (r *reloader) reloadConfig() {
	cfg, dirs, err := r.options.Load()
	if err != nil {
		r.reject(configKey, err)
		return
	}
	c := r.catalog.Load()
	changes, waiting := r.reconfigured(c, cfg, true)
	next, err := r.tryOut(c, cfg, changes)
	if err != nil && len(waiting) > 0 {
		changes, waiting = r.reconfigured(c, cfg, false)
		next, err = r.tryOut(c, cfg, changes)
	}
	if r.reject(configKey, err); err != nil {
		return
	}
	next.dirs = dirs
	for name, g := range changes {
		g.fallBackOn(c.plugin(name))
	}
	for _, name := range waiting {
		r.reject(name, nil)
	}
	for name := range r.pending { // They were started under the old configuration.
		r.discard(name, nil)
		r.tried[name] = file{name: name}
	}
	r.swap(next)
}

// tryOut starts the changed generations, and returns their catalog if nothing in it is worse than in c.
func (r *reloader) tryOut(c *catalog, cfg *config.Config, changes map[string]*Generation) (*catalog, error) {
	startAll(r.ctx, slices.Collect(maps.Values(changes)))
	next := c.with(changes)
	next.config = cfg
	err := next.checkSettings(nil)
	for name, g := range changes {
		if old := c.plugin(name); old.Status().Problem == nil {
			err = errors.Join(err, g.canReplace(old))
		}
	}
	if err != nil {
		for _, g := range changes {
			r.retire(g)
		}
	}
	return next, err
}

// reconfigured returns new generations for the plugins that cfg concerns. A new version that
// the old configuration kept out is waiting; it can be tried together with the new one.
func (r *reloader) reconfigured(c *catalog, cfg *config.Config, withWaiting bool) (changes map[string]*Generation, waiting []string) {
	changes = make(map[string]*Generation)
	for _, g := range c.plugins {
		name, d := g.Name(), g.Description()
		if d == nil {
			d = &Description{}
		}
		samePin := pinFor(cfg, name).SHA256 == pinFor(g.config, name).SHA256
		if samePin && slices.Equal(routesFor(cfg, name, d), routesFor(g.config, name, d)) {
			continue
		}
		_, keptOut := errors.AsType[*config.Error](r.rejections.of(name))
		if keptOut && withWaiting || g.Description() == nil {
			changes[name], waiting = r.newGeneration(r.tried[name], cfg), append(waiting, name)
		} else {
			changes[name] = r.successor(g, g.held(), cfg)
		}
	}
	return changes, waiting
}
