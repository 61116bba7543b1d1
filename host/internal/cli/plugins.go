package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
)

type inventory struct {
	Plugins []pluginEntry `json:"plugins"`
	Routes  []routeEntry  `json:"routes"`
}

type pluginEntry struct {
	Name    string           `json:"name"`
	Version string           `json:"version"`
	Path    string           `json:"path"`
	SHA256  string           `json:"sha256"`
	State   host.PluginState `json:"state"`
	Roles   []string         `json:"roles"`
	Routes  []string         `json:"routes"`
	Problem string           `json:"problem,omitempty"`
}

type routeEntry struct {
	Name         string   `json:"name"`
	Plugin       string   `json:"plugin"`
	Live         bool     `json:"live"`
	Configured   bool     `json:"configured"`
	DefaultModel string   `json:"defaultModel,omitempty"`
	KeyEnv       []string `json:"apiKeyEnv"`
	Stored       []string `json:"storedAccounts"`
	Policy       *policy  `json:"retryPolicy,omitempty"`
	Problem      string   `json:"problem,omitempty"`
}

func (a *app) pluginsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "plugins",
		Short: "List the plugins, their routes, keys and retry policies",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withHost(func(h *host.Host) error {
				routes := h.Routes(cmd.Context()) // First, because it starts the plugins and so finds their state.
				found := takeInventory(h.Plugins(cmd.Context()), routes, storedAccounts(cmd.Context(), h))
				if err := cmd.Context().Err(); err != nil {
					return err
				}
				if asJSON {
					return printJSON(a.stdout, found)
				}
				return found.report(h.Paths()).print(a.stdout)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with every route in full")
	cmd.AddCommand(a.pluginsNewCommand())
	cmd.AddCommand(a.pluginsCheckCommand(), a.pluginsInstallCommand(), a.pluginsRemoveCommand())
	return cmd
}

func takeInventory(plugins []host.PluginInfo, routes []host.RouteInfo, stored map[string][]string) inventory {
	found := inventory{Plugins: []pluginEntry{}, Routes: []routeEntry{}}
	owned := map[string][]string{}
	for _, r := range routes {
		found.Routes = append(found.Routes, routeEntry{
			r.Name, r.Plugin, r.Live, r.Configured, r.DefaultModel, orEmpty(r.KeyEnv), orEmpty(stored[r.Name]), effectivePolicy(r), errorText(r.Problem),
		})
		owned[r.Plugin] = append(owned[r.Plugin], r.Name)
	}
	for _, p := range plugins {
		roles := []string{}
		if p.Adapter {
			roles = append(roles, "adapter")
		}
		if p.Recovery {
			roles = append(roles, "recovery")
		}
		found.Plugins = append(found.Plugins, pluginEntry{p.Name, p.Version, p.Path, p.SHA256, p.State, roles, orEmpty(owned[p.Name]), errorText(p.Problem)})
	}
	return found
}

func (found inventory) report(paths host.Paths) *report {
	var r report
	if len(found.Plugins) == 0 {
		r.line("There are no plugins in " + join(paths.PluginDirs) + ".")
	} else {
		r.row("PLUGIN", "VERSION", "SHA-256", "STATE", "ROLES", "ROUTES")
	}
	for _, p := range found.Plugins {
		routes := cmp.Or(join(p.Routes), "-")
		if len(p.Routes) > 4 {
			routes = count(len(p.Routes), "route")
		}
		r.row(p.Name, cmp.Or(p.Version, "-"), fmt.Sprintf("%.12s", cmp.Or(p.SHA256, "-")), string(p.State), cmp.Or(join(p.Roles), "-"), routes)
	}
	for _, p := range found.Plugins {
		if p.Problem != "" {
			r.line("\n" + p.Problem)
		}
	}
	var folded []string
	for _, route := range found.Routes {
		if route.Live || route.Configured || len(route.Stored) > 0 || route.Problem != "" {
			route.describe(&r)
		} else {
			folded = append(folded, fmt.Sprintf("%s (%s)", route.Name, cmp.Or(strings.Join(route.KeyEnv, " or "), "not configured")))
		}
	}
	if len(folded) > 0 {
		r.line("\nNot live: " + join(folded))
	}
	return &r
}

func (route routeEntry) describe(r *report) {
	switch {
	case route.Problem != "":
		r.line(fmt.Sprintf("\nRoute %s cannot serve: %s", route.Name, route.Problem))
		return
	case route.Live:
		r.line(fmt.Sprintf("\nRoute %s is live", route.Name))
	case len(route.Stored) > 0:
		r.line(fmt.Sprintf("\nRoute %s has no usable account; see `llmhost accounts`", route.Name))
	default:
		r.line(fmt.Sprintf("\nRoute %s has no key set", route.Name))
	}
	r.line(fmt.Sprintf("  %s gets %s", route.Plugin, route.credentials()))
	if route.Policy != nil {
		route.Policy.describe(r)
	}
}

func liveRoutes(routes []host.RouteInfo) []string {
	var names []string
	for _, r := range routes {
		if r.Live {
			names = append(names, r.Name)
		}
	}
	return names
}

func (route routeEntry) credentials() string {
	var sources []string
	if len(route.KeyEnv) > 0 {
		sources = append(sources, "the key in "+strings.Join(route.KeyEnv, " or "))
	}
	if len(route.Stored) > 0 {
		sources = append(sources, "the stored account "+terminal.Line(strings.Join(route.Stored, " or ")))
	}
	return cmp.Or(strings.Join(sources, ", or "), "no key")
}
