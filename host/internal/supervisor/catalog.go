package supervisor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/llmhost/llmhost/host/internal/config"
)

// catalog is a configuration and the generations that serve under it. It is never changed.
type catalog struct {
	config  *config.Config
	plugins []*Generation
}

// describeAll starts, side by side, the plugins that have never been asked what they are.
func (c *catalog) describeAll(ctx context.Context) {
	var asking sync.WaitGroup
	for _, g := range c.plugins {
		if status := g.Status(); status.Description == nil && status.Problem == nil {
			asking.Go(func() { _, _ = g.Process(ctx) }) // A problem shows in its status.
		}
	}
	asking.Wait()
}

func (c *catalog) route(ctx context.Context, name string) Route {
	route := Route{config: c.config}
	route.Route, route.Configured = c.config.Route(name)
	if route.Plugin != "" {
		route.Owner, route.Problem = c.named(ctx, route.Route)
	} else {
		route.Owner, route.Problem = c.offering(ctx, name)
	}
	return route
}

// named prefers the file's name, which it can match without starting anything.
func (c *catalog) named(ctx context.Context, route config.Route) (*Generation, error) {
	if i := slices.IndexFunc(c.plugins, func(g *Generation) bool { return g.Name() == pluginName(route.Plugin) }); i >= 0 {
		return c.plugins[i], nil
	}
	c.describeAll(ctx)
	for _, g := range c.plugins {
		if d := g.Description(); d != nil && d.Name == route.Plugin {
			return g, nil
		}
	}
	return nil, fmt.Errorf("the route %q needs the plugin %q, which is not in the plugins folder", route.Name, route.Plugin)
}

func (c *catalog) offering(ctx context.Context, name string) (*Generation, error) {
	c.describeAll(ctx)
	var owner *Generation
	var claimants, broken []string
	for _, g := range c.plugins {
		d := g.Description()
		if _, ok := d.offer(name); ok {
			owner, claimants = g, append(claimants, g.Name())
		} else if d == nil {
			broken = append(broken, g.Name())
		}
	}
	switch {
	case len(claimants) == 1:
		return owner, nil
	case len(claimants) > 1:
		return nil, fmt.Errorf("the route %q is claimed by %s; choose one with providers.%s.plugin", name, strings.Join(claimants, " and "), name)
	case len(broken) > 0:
		return nil, fmt.Errorf("no plugin offers the route %q, though %s did not start", name, strings.Join(broken, " and "))
	default:
		return nil, fmt.Errorf("no plugin offers the route %q", name)
	}
}

func (c *catalog) routes(ctx context.Context) []Route {
	c.describeAll(ctx)
	var names []string
	for _, r := range c.config.Routes {
		names = append(names, r.Name)
	}
	for _, g := range c.plugins {
		if d := g.Description(); d != nil {
			for _, o := range d.Offers {
				names = append(names, o.Route)
			}
		}
	}
	slices.Sort(names)
	var routes []Route
	for _, name := range slices.Compact(names) {
		routes = append(routes, c.route(ctx, name))
	}
	return routes
}
