package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/host/internal/supervisor"
)

// target is a route and one of its models.
type target struct{ route, model string }

func (t target) String() string { return t.route + "/" + t.model }

// target reads a model's name: "route/model", a route alone for its default model,
// or nothing for the default of all.
func (h *Host) target(ctx context.Context, name string) (target, error) {
	if name = cmp.Or(name, h.supervisor.Config().DefaultModel); name == "" {
		return h.onlyLiveTarget(ctx)
	}
	route, model, _ := strings.Cut(name, "/")
	if model != "" {
		return target{route, model}, nil
	}
	lease := h.supervisor.Lease(ctx, route)
	defer lease.Release()
	if lease.Owner == nil {
		return target{route: route}, nil // The attempt says why, unless middleware serves it.
	}
	if lease.Owner.Description() == nil {
		if _, failure := lease.Owner.Process(ctx); failure != nil {
			return target{route: route}, nil // The attempt meets the same failure.
		}
	}
	if model = lease.Offer().DefaultModel; model == "" {
		return target{}, fmt.Errorf("%w: the route %q has no default model; name one as %s/MODEL", ErrInvalidRequest, route, route)
	}
	return target{route, model}, nil
}

func (h *Host) onlyLiveTarget(ctx context.Context) (target, error) {
	routes := h.supervisor.Routes(ctx)
	var live, variables []string
	for _, r := range routes {
		if h.isLive(r) {
			live = append(live, r.Name)
		}
		variables = append(variables, r.KeyEnv()...)
	}
	switch {
	case len(live) == 1:
		return h.target(ctx, live[0])
	case len(live) > 1:
		return target{}, fmt.Errorf("%w: no model was named and several routes are live (%s); name one, or set defaultModel",
			ErrInvalidRequest, strings.Join(live, ", "))
	case len(variables) > 0:
		return target{}, fmt.Errorf("%w: no model was named and no route is live; set a key variable, such as %s",
			ErrInvalidRequest, strings.Join(variables[:min(len(variables), 3)], " or "))
	default:
		return target{}, fmt.Errorf("%w: no model was named and no route is live; the plugin folders are %s",
			ErrInvalidRequest, strings.Join(h.options.PluginDirs, ", "))
	}
}

// isLive reports whether a route has an owner and what it needs to be called.
func (h *Host) isLive(r supervisor.Route) bool {
	if r.Owner == nil || r.Offer().OptIn && !r.Configured {
		return false
	}
	variables := r.KeyEnv()
	return len(variables) == 0 || slices.ContainsFunc(variables, func(name string) bool { return h.options.Getenv(name) != "" })
}
