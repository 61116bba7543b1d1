package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/host/internal/status"
)

type inventory struct {
	// Gateway is the one that was asked, or "" if this command started the plugins itself.
	Gateway string `json:"gateway,omitempty"`
	status.Running
}

func (a *app) pluginsCommand() *cobra.Command {
	var asJSON bool
	var gatewayURL string
	cmd := &cobra.Command{
		Use:   "plugins",
		Short: "List the plugins, their routes, keys and retry policies",
		Long: `List the plugins, their routes, keys and retry policies. If ` + "`llmhost serve`" + ` is running with
the same configuration file and plugin folders, this shows its live state.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withHost(func(h *host.Host) error {
				found, err := a.takeInventory(cmd.Context(), h, gatewayURL)
				if err := cmp.Or(cmd.Context().Err(), err); err != nil {
					return err
				}
				if asJSON {
					return printJSON(a.stdout, found)
				}
				return found.report().print(a.stdout)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with every route in full")
	cmd.Flags().StringVar(&gatewayURL, "gateway", "", "ask the gateway at this `URL`, with the token that gateway.tokenEnv names")
	cmd.AddCommand(a.pluginsNewCommand())
	cmd.AddCommand(a.pluginsCheckCommand(), a.pluginsInstallCommand(), a.pluginsRemoveCommand())
	return cmd
}

func (a *app) takeInventory(ctx context.Context, h *host.Host, gatewayURL string) (inventory, error) {
	token := h.GatewaySettings().Token
	if gatewayURL != "" {
		return askGateway(ctx, gatewayURL, token)
	}
	own := status.Describe(h)
	for _, address := range announced(h.Paths()) {
		found, err := askGateway(ctx, address, token)
		if err != nil {
			a.console.Say(terminal.Warn, terminal.Line("A gateway is running, but "+err.Error()))
		} else if slices.Equal(found.PluginDirs, own.PluginDirs) { // Not in the announcement, since a reload may change them.
			return found, nil
		}
	}
	h.Routes(ctx) // It starts the plugins, and so finds their state.
	return inventory{Running: status.Describe(h)}, nil
}

func (found inventory) report() *report {
	var r report
	row := func(cells []string, _ ...string) { r.row(cells...) }
	if found.Gateway == "" {
		r.line("This is a fresh start of the plugins, not a running gateway's state.\n")
	} else {
		r.line("This is the live state of the gateway at " + found.Gateway + ".\n")
		row = func(cells []string, live ...string) { r.row(slices.Insert(cells, 4, live...)...) }
	}
	if len(found.Plugins) == 0 {
		r.line("There are no plugins in " + join(found.PluginDirs) + ".")
	} else {
		row([]string{"PLUGIN", "VERSION", "SHA-256", "STATE", "ROLES", "ROUTES"}, "GENERATION", "RESTARTS", "STREAMS")
	}
	for _, p := range found.Plugins {
		routes := cmp.Or(join(p.Routes), "-")
		if len(p.Routes) > 4 {
			routes = count(len(p.Routes), "route")
		}
		row([]string{p.Name, cmp.Or(p.Version, "-"), fmt.Sprintf("%.12s", cmp.Or(p.SHA256, "-")), string(p.State), cmp.Or(join(p.Roles), "-"), routes},
			strconv.Itoa(p.Generation), strconv.Itoa(p.Restarts), strconv.Itoa(p.Streams))
	}
	for _, p := range found.Plugins {
		if p.Problem != "" {
			r.line("\n" + p.Problem)
		}
	}
	var folded []string
	for _, route := range found.Routes {
		if route.Live || route.Configured || len(route.Stored) > 0 || route.Problem != "" {
			r.route(route)
		} else {
			folded = append(folded, fmt.Sprintf("%s (%s)", route.Name, cmp.Or(strings.Join(route.KeyEnv, " or "), "not configured")))
		}
	}
	if len(folded) > 0 {
		r.line("\nNot live: " + join(folded))
	}
	return &r
}

func (r *report) route(route status.Route) {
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
	r.line(fmt.Sprintf("  %s gets %s", route.Plugin, credentialSources(route)))
	if route.Policy != nil {
		r.policy(route.Policy)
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

func credentialSources(route status.Route) string {
	var sources []string
	if len(route.KeyEnv) > 0 {
		sources = append(sources, "the key in "+strings.Join(route.KeyEnv, " or "))
	}
	if len(route.Stored) > 0 {
		sources = append(sources, "the stored account "+terminal.Line(strings.Join(route.Stored, " or ")))
	}
	return cmp.Or(strings.Join(sources, ", or "), "no key")
}
