package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
)

// completionTimeout keeps a slow plugin or provider from freezing the shell.
const completionTimeout = 2 * time.Second

func completeWith(cmd *cobra.Command, flag string, words ...string) {
	completeBy(cmd, flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func completeBy(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // Fails only for a flag that does not exist.
}

// offer gives the shell the names that list finds.
func (a *app) offer(cmd *cobra.Command, list func(context.Context, *host.Host) []string) (names []string) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	a.logLevel = logLevel(hclog.Off)
	_ = a.withHost(func(h *host.Host) error { // A shell has no place for an error.
		for _, name := range list(ctx, h) {
			names = append(names, terminal.Line(name))
		}
		return nil
	})
	return names
}

// completeModel offers the live routes and the aliases, and after the slash that route's models.
func (a *app) completeModel(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	route, _, hasRoute := strings.Cut(typed, "/")
	if !hasRoute {
		return a.offer(cmd, func(ctx context.Context, h *host.Host) (names []string) {
			for _, name := range liveRoutes(h.Routes(ctx)) {
				names = append(names, name+"/")
			}
			return append(names, plainAliases(h)...)
		}), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return a.offer(cmd, func(ctx context.Context, h *host.Host) (names []string) {
		models, _ := h.Models(ctx, route)
		for _, model := range models {
			names = append(names, route+"/"+model.ID)
		}
		return append(names, slices.DeleteFunc(plainAliases(h), func(name string) bool { return !strings.HasPrefix(name, route+"/") })...)
	}), cobra.ShellCompDirectiveNoFileComp
}

// plainAliases leaves out the globs, which are not names to type.
func plainAliases(h *host.Host) []string {
	return slices.DeleteFunc(h.Aliases(), func(name string) bool { return strings.ContainsAny(name, "*?") })
}

// completeRoute offers every route, live or not, as the only argument.
func (a *app) completeRoute(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.offer(cmd, func(ctx context.Context, h *host.Host) (names []string) {
		for _, route := range h.Routes(ctx) {
			names = append(names, route.Name)
		}
		return names
	}), cobra.ShellCompDirectiveNoFileComp
}

// completeStored offers the routes that have stored accounts, and then one route's accounts.
func (a *app) completeStored(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	return a.offer(cmd, func(ctx context.Context, h *host.Host) []string {
		switch stored := storedAccounts(ctx, h); len(args) {
		case 0:
			return slices.Sorted(maps.Keys(stored))
		case 1:
			return stored[args[0]]
		default:
			return nil
		}
	}), cobra.ShellCompDirectiveNoFileComp
}
