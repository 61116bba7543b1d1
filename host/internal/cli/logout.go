package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
)

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "logout ROUTE [ACCOUNT]",
		Short:             "Delete a route's stored accounts, or one of them",
		Long:              "Delete a route's stored accounts, or the named one. The provider is not told.",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: a.completeStored,
		RunE: func(cmd *cobra.Command, args []string) error {
			var id string
			if len(args) == 2 {
				// As from an unset shell variable. To the host it would mean all accounts.
				if id = args[1]; id == "" {
					return fmt.Errorf("ACCOUNT is empty; leave it out to delete all accounts of %s", args[0])
				}
			}
			return a.withHost(func(h *host.Host) error { return a.logout(cmd.Context(), h, args[0], id) })
		},
	}
}

func (a *app) logout(ctx context.Context, h *host.Host, route, id string) error {
	removed, err := h.Logout(ctx, route, id)
	switch {
	case err != nil:
		return err
	case len(removed) > 0:
		return a.printLine(terminal.Line(fmt.Sprintf("Removed %s from %s", join(removed), route)))
	case id != "":
		return fmt.Errorf("the route %q has no stored account %q; see `llmhost accounts`", route, id)
	default:
		return a.printLine(terminal.Line(route + " has no stored account"))
	}
}
