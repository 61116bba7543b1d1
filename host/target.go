package host

import (
	"cmp"
	"context"
	"strings"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/internal/protocol"
)

// target is a route and one of its models. Without a model it means the route's default.
type target struct{ route, model string }

func (t target) String() string { return t.route + "/" + t.model }

func parseTarget(name string) target {
	route, model, _ := strings.Cut(name, "/")
	return target{route, model}
}

// targets reads a model's name: an alias, "route/model", a route alone for its default
// model, or nothing for the default of all. They are in the order in which to try them.
func (h *Host) targets(ctx context.Context, name string) ([]target, error) {
	cfg := h.supervisor.Config()
	if name = cmp.Or(name, cfg.DefaultModel); name == "" {
		only, err := h.onlyLiveTarget(ctx)
		return []target{only}, err
	}
	if names := cfg.Targets(name); names != nil {
		return h.demoted.order(protocol.Each(names, parseTarget)), nil
	}
	return []target{parseTarget(name)}, nil
}

// Aliases returns the names and globs of the configuration's aliases.
func (h *Host) Aliases() []string {
	return protocol.Each(h.supervisor.Config().Aliases, func(a config.Alias) string { return a.Name })
}

func (h *Host) onlyLiveTarget(ctx context.Context) (target, error) {
	routes := h.supervisor.Routes(ctx)
	var live, variables []string
	needsKey := false
	for _, r := range routes {
		if h.isLive(r) {
			live = append(live, r.Name)
		}
		if needsKey = needsKey || len(r.KeyEnv()) > 0; r.Configured || len(routes) == 1 {
			variables = append(variables, r.KeyEnv()...)
		}
	}
	switch {
	case ctx.Err() != nil:
		return target{}, nil //nolint:nilerr // The attempt finishes as aborted.
	case len(live) == 1:
		return target{route: live[0]}, nil
	case len(live) > 1:
		return target{}, noModel("several routes are live (" + strings.Join(live, ", ") + "); name one, or set defaultModel")
	case len(variables) > 0:
		return target{}, noModel("no route is live; set " + strings.Join(variables, " or "))
	case needsKey:
		return target{}, noModel("no route is live; set your provider's key variable, which `llmhost plugins` lists")
	default:
		return target{}, noModel("no route is live; the plugin folders are " + strings.Join(h.Paths().PluginDirs, ", "))
	}
}

// noModel says why there is no default model. It is an [ErrInvalidRequest].
type noModel string

func (n noModel) Error() string { return "no model was named and " + string(n) }

func (noModel) Unwrap() error { return ErrInvalidRequest }

// isLive reports whether a route has an owner and what it needs to be called.
func (h *Host) isLive(r supervisor.Route) bool {
	if r.Owner == nil || r.Offer().OptIn && !r.Configured {
		return false
	}
	accounts, _ := h.accountsOf(r) // A store that cannot be read is among the problems.
	return len(accounts) > 0 || len(r.KeyEnv()) == 0
}
