package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/llm"
)

type modelEntry struct {
	Route string `json:"route"`
	llm.Model
}

func (a *app) modelsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "models [ROUTE...]",
		Short: "List models, with their windows, efforts and prices",
		Long: "List the models of the named routes, else of the live ones, else of all.\n" +
			"The list is advice: a model that is not on it can still be called.",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, routes []string) error {
			return a.withHost(func(h *host.Host) error { return a.listModels(cmd.Context(), h, routes, asJSON) })
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// listModels prints what it could get, even if a route fails.
func (a *app) listModels(ctx context.Context, h *host.Host, routes []string, asJSON bool) error {
	if len(routes) == 0 {
		routes = a.routesToList(h.Routes(ctx))
	}
	catalogues, errs := make([][]llm.Model, len(routes)), make([]error, len(routes))
	var asking sync.WaitGroup
	for i, route := range routes {
		asking.Go(func() { catalogues[i], errs[i] = h.Models(ctx, route) })
	}
	if asking.Wait(); ctx.Err() != nil {
		return ctx.Err()
	}

	models, status := []modelEntry{}, exitOK
	for i, route := range routes {
		for _, model := range catalogues[i] {
			models = append(models, modelEntry{route, model})
		}
		if errs[i] != nil {
			a.console.Say(terminal.Bad, fmt.Sprintf("%s: %v", route, errs[i]))
			status = max(status, statusOf(errs[i]))
		}
	}
	if err := a.printModels(models, asJSON); err != nil {
		return err
	}
	return status
}

func statusOf(problem error) exitStatus {
	if _, ok := errors.AsType[*host.ConfigError](problem); ok {
		return exitUsage
	}
	return exitFailed
}

// routesToList includes a configured route that is broken, so that its mistake is shown.
func (a *app) routesToList(routes []host.RouteInfo) []string {
	var wanted, all []string
	for _, r := range routes {
		if r.Live || r.Configured {
			wanted = append(wanted, r.Name)
		}
		all = append(all, r.Name)
	}
	if len(wanted) > 0 {
		return wanted
	}
	a.console.Say(terminal.Warn, "No route is live yet. `llmhost plugins` shows the key variables.")
	return all
}

func (a *app) printModels(models []modelEntry, asJSON bool) error {
	if asJSON {
		return printJSON(a.stdout, struct {
			Models []modelEntry `json:"models"`
		}{models})
	}
	var r report
	if len(models) > 0 {
		r.row("MODEL", "WINDOW", "MAX OUTPUT", "EFFORTS", "USD PER 1M IN / OUT")
	}
	for _, m := range models {
		price := "-"
		if m.Price != (llm.Price{}) {
			price = fmt.Sprintf("%.4g / %.4g", m.Price.Input, m.Price.Output)
		}
		r.row(m.Route+"/"+m.ID, tokens(m.ContextWindow), tokens(m.MaxOutputTokens), cmp.Or(join(m.Efforts), "-"), price)
	}
	return r.print(a.stdout)
}

func tokens(n int) string {
	if n == 0 {
		return "-"
	}
	return strconv.Itoa(n)
}
