package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Find what is misconfigured",
		Long:  "Check the configuration, start each plugin, open the journal and look for keys. No provider is asked.\nThe exit status is 2 if something is wrong.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withHost(func(h *host.Host) error { return a.doctor(cmd.Context(), h) })
		},
	}
}

func (a *app) doctor(ctx context.Context, h *host.Host) error {
	problems, routes, paths := h.Problems(ctx), h.Routes(ctx), h.Paths()
	var plugins []string
	for _, p := range h.Plugins(ctx) {
		plugins = append(plugins, p.Name)
	}
	if err := h.Journal().Check(ctx); err != nil {
		problems = append(problems, err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	live := liveRoutes(routes)
	if len(live) == 0 {
		problems = append(problems, noLiveRoute(routes))
	}

	var r report
	r.row("Version", version())
	r.row("Configuration", markAbsent(paths.ConfigFile))
	r.row("State", paths.StateDir)
	for _, dir := range paths.PluginDirs {
		r.row("Plugins folder", markAbsent(dir))
	}
	r.row("Plugins", cmp.Or(join(plugins), "none"))
	r.row("Live routes", cmp.Or(join(live), "none"))
	status := exitUsage
	if len(problems) == 0 {
		status = exitOK
		r.line("\nNothing is wrong. No key was tried with its provider.")
	} else {
		r.line("\n" + count(len(problems), "problem") + ":")
	}
	for _, problem := range problems {
		r.line("- " + strings.ReplaceAll(problem.Error(), "\n", "\n  "))
	}
	if err := r.print(a.stdout); err != nil {
		return err
	}
	return status
}

func noLiveRoute(routes []host.RouteInfo) error {
	if slices.ContainsFunc(routes, func(r host.RouteInfo) bool { return r.Problem == nil && len(r.KeyEnv) > 0 }) {
		return errors.New("no route is live: set a key variable, or run `llmhost login ROUTE`; `llmhost plugins` lists both")
	}
	return errors.New("no route is live: it takes a working adapter, such as llm-deepseek, in a plugins folder")
}

func markAbsent(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return path + " (absent)"
	}
	return path
}
