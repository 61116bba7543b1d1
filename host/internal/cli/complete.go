package cli

import (
	"context"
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

// completeModel offers the live routes, and after the slash that route's models.
func (a *app) completeModel(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	a.logLevel = logLevel(hclog.Off)
	route, _, hasRoute := strings.Cut(typed, "/")
	var names []string
	_ = a.withHost(func(h *host.Host) error { // A shell has no place for an error.
		if !hasRoute {
			for _, name := range liveRoutes(h.Routes(ctx)) {
				names = append(names, terminal.Line(name+"/"))
			}
			return nil
		}
		models, err := h.Models(ctx, route)
		for _, model := range models {
			names = append(names, terminal.Line(route+"/"+model.ID))
		}
		return err
	})
	if !hasRoute {
		return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
