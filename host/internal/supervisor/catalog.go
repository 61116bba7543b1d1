package supervisor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/internal/protocol"
)

// catalog is a configuration and the generations that serve under it. It is never changed.
type catalog struct {
	config  *config.Config
	plugins []*Generation
}

// describeAll starts, side by side, the plugins that have never been asked what they are.
// Those that failed to answer, here or in an earlier host, are asked again only if thorough.
func (c *catalog) describeAll(ctx context.Context, thorough bool) {
	var asking sync.WaitGroup
	for _, g := range c.plugins {
		if description, failed := g.described(); description == nil && (thorough || !failed) {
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
	if found := c.find(ctx, func(d *Description) bool { return d.Name == route.Plugin }); len(found) > 0 {
		return found[0], nil
	}
	return nil, fmt.Errorf("the route %q needs the plugin %q, which is not in the plugins folder", route.Name, route.Plugin)
}

func (c *catalog) offering(ctx context.Context, name string) (*Generation, error) {
	claimants := c.find(ctx, func(d *Description) bool {
		_, ok := d.offer(name)
		return ok
	})
	switch len(claimants) {
	case 1:
		return claimants[0], nil
	case 0:
		err := fmt.Errorf("no plugin offers the route %q", name)
		for _, g := range c.plugins {
			if status := g.Status(); status.Description == nil && status.Problem != nil {
				err = fmt.Errorf("%w; %w", err, status.Problem)
			}
		}
		return nil, err
	default:
		names := strings.Join(protocol.Each(claimants, (*Generation).Name), " and ")
		return nil, fmt.Errorf("the route %q is claimed by %s; choose one with providers.%s.plugin", name, names, name)
	}
}

// find returns the plugins whose description matches. A broken file in the folder
// costs time only when no other plugin will do.
func (c *catalog) find(ctx context.Context, matches func(*Description) bool) (found []*Generation) {
	for _, thorough := range [...]bool{false, true} {
		c.describeAll(ctx, thorough)
		for _, g := range c.plugins {
			if d := g.Description(); d != nil && matches(d) {
				found = append(found, g)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

func (c *catalog) routes(ctx context.Context) []Route {
	c.describeAll(ctx, false)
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
