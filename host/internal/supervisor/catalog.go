package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/internal/protocol"
)

// secondChance bounds the wait for files that have failed to start before.
const secondChance = 2 * time.Second

var errConflict = errors.New("is claimed by")

// catalog is a configuration and the generations that serve under it. It is never changed.
type catalog struct {
	config  *config.Config
	dirs    []string
	plugins []*Generation
	// incumbents has, for each route, the plugin that served it before this catalog.
	incumbents map[string]string
}

// with returns the catalog's successor, in which each name has its new generation, or none for nil.
func (c *catalog) with(changes map[string]*Generation) *catalog {
	next := &catalog{config: c.config, dirs: c.dirs, incumbents: make(map[string]string)}
	for _, route := range c.routes() {
		if route.Owner != nil {
			next.incumbents[route.Name] = route.Owner.Name()
		}
	}
	for _, g := range c.plugins {
		if _, changed := changes[g.Name()]; !changed {
			next.plugins = append(next.plugins, g)
		}
	}
	for _, g := range changes {
		if g != nil {
			next.plugins = append(next.plugins, g)
		}
	}
	slices.SortFunc(next.plugins, func(a, b *Generation) int { return strings.Compare(a.Name(), b.Name()) })
	return next
}

func (c *catalog) plugin(name string) *Generation {
	if i := slices.IndexFunc(c.plugins, func(g *Generation) bool { return g.Name() == name }); i >= 0 {
		return c.plugins[i]
	}
	return nil
}

func (c *catalog) filter(keep func(*Generation) bool) (kept []*Generation) {
	for _, g := range c.plugins {
		if keep(g) {
			kept = append(kept, g)
		}
	}
	return kept
}

func (c *catalog) start(ctx context.Context, which func(*Generation) bool) {
	startAll(ctx, c.filter(which))
}

// startAll starts plugins side by side. What goes wrong shows in their status.
func startAll(ctx context.Context, plugins []*Generation) {
	var starting sync.WaitGroup
	for _, g := range plugins {
		starting.Go(func() { _, _ = g.process(ctx, &g.main) })
	}
	starting.Wait()
}

// discover asks the plugins what they are, until found is content. A broken file in the
// folder costs time only when no other plugin will do.
func (c *catalog) discover(ctx context.Context, found func() bool) {
	if c.start(ctx, (*Generation).isNew); found() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, secondChance)
	defer cancel()
	c.start(ctx, func(g *Generation) bool { return g.Description() == nil })
	found()
}

func (c *catalog) recoverers(ctx context.Context) (plugins []*Generation) {
	c.discover(ctx, func() bool {
		plugins = c.filter(func(g *Generation) bool { return g.Description() != nil && g.Description().Recovery })
		return len(plugins) > 0
	})
	return plugins
}

// route finds a route's owner, starting no more plugins than that takes.
func (c *catalog) route(ctx context.Context, name string) Route {
	route := c.resolve(name)
	if route.Plugin == "" || route.Owner == nil {
		c.discover(ctx, func() bool {
			route = c.resolve(name)
			return route.Owner != nil || errors.Is(route.Problem, errConflict)
		})
	}
	return route
}

// resolve finds a route's owner from what is known already.
func (c *catalog) resolve(name string) Route {
	route := Route{config: c.config}
	route.Route, route.Configured = c.config.Route(name)
	if route.Plugin != "" {
		route.Owner, route.Problem = c.named(route.Route)
	} else {
		route.Owner, route.Problem = c.offering(name)
	}
	return route
}

// named prefers the file's name. A pinned plugin goes by that alone, or any file could pose as it.
func (c *catalog) named(route config.Route) (*Generation, error) {
	name := launch.Name(route.Plugin)
	if g := c.plugin(name); g != nil {
		return g, nil
	}
	for _, g := range c.plugins {
		if d := g.Description(); d != nil && d.Name == route.Plugin && pinFor(c.config, name).SHA256 == "" {
			return g, nil
		}
	}
	return nil, fmt.Errorf("the route %q needs the plugin %q, which is not in the plugins folder", route.Name, route.Plugin)
}

func (c *catalog) claimants(route string) []*Generation {
	return c.filter(func(g *Generation) bool {
		_, ok := g.Description().offer(route)
		return ok
	})
}

func (c *catalog) offering(name string) (*Generation, error) {
	claimants := c.claimants(name)
	for _, g := range claimants {
		if len(claimants) == 1 || g.Name() == c.incumbents[name] {
			return g, nil
		}
	}
	if len(claimants) > 1 {
		return nil, conflict(name, claimants)
	}
	err := fmt.Errorf("no plugin offers the route %q", name)
	for _, g := range c.plugins {
		if status := g.Status(); status.Description == nil && status.Problem != nil {
			err = fmt.Errorf("%w; %w", err, status.Problem)
		}
	}
	return nil, err
}

func conflict(route string, claimants []*Generation) error {
	names := strings.Join(protocol.Each(claimants, (*Generation).Name), " and ")
	return fmt.Errorf("the route %q %w %s; choose one with providers.%s.plugin", route, errConflict, names, route)
}

func (c *catalog) routes() []Route {
	var names []string
	for _, r := range c.config.Routes {
		names = append(names, r.Name)
	}
	for _, g := range c.plugins {
		if d := g.Description(); d != nil {
			names = append(names, protocol.Each(d.Offers, func(o Offer) string { return o.Route })...)
		}
	}
	slices.Sort(names)
	return protocol.Each(slices.Compact(names), c.resolve)
}

// checkSettings returns the first refusal of a route's settings, by owner or, for nil, by any plugin.
func (c *catalog) checkSettings(owner *Generation) error {
	for _, route := range c.routes() {
		if route.Owner != nil && (owner == nil || route.Owner == owner) {
			if _, err := route.Policy(); err != nil {
				return err
			}
		}
	}
	return nil
}

// problems lists the plugins that do not start and the routes that cannot serve or are contested.
func (c *catalog) problems() (problems []error) {
	for _, g := range c.plugins {
		problems = append(problems, g.Status().Problem)
	}
	for _, pin := range c.config.Pins {
		if c.plugin(launch.Name(pin.Plugin)) == nil {
			problems = append(problems, fmt.Errorf("the pin of %q guards nothing, because no plugin's file has that name", pin.Plugin))
		}
	}
	for _, route := range c.routes() {
		if route.Owner == nil {
			problems = append(problems, route.Problem)
			continue
		}
		_, err := route.Policy()
		problems = append(problems, err)
		if claimants := c.claimants(route.Name); route.Plugin == "" && len(claimants) > 1 {
			problems = append(problems, fmt.Errorf("%w (it stays with %s)", conflict(route.Name, claimants), route.Owner.Name()))
		}
	}
	return slices.DeleteFunc(problems, func(err error) bool { return err == nil })
}
