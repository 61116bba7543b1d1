package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
)

const toTheMinute = "2006-01-02 15:04"

type sessionsJSON struct {
	Sessions []conversation.Summary `json:"sessions"`
}

func (a *app) sessionsCommand() *cobra.Command {
	var asJSON bool
	list := func(cmd *cobra.Command, _ []string) error {
		return a.withHost(func(h *host.Host) error { return a.listSessions(cmd.Context(), h, asJSON) })
	}
	cmd := &cobra.Command{Use: "sessions", Short: "List, show, export and delete conversations", Args: cobra.NoArgs, RunE: list}
	listCmd := &cobra.Command{Use: "list", Short: "List the conversations, the latest first", Args: cobra.NoArgs, RunE: list}
	for _, c := range []*cobra.Command{cmd, listCmd} {
		c.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	}
	cmd.AddCommand(listCmd,
		a.readSessionCommand("show", "Show a conversation, with its failed attempts", showEntry),
		a.readSessionCommand("export", "Print a conversation's log as JSON Lines", printJSON[conversation.Entry]),
		&cobra.Command{
			Use: "delete NAME...", Short: "Delete conversations", Args: cobra.MinimumNArgs(1), ValidArgsFunction: a.completeSession,
			RunE: func(cmd *cobra.Command, names []string) error {
				return a.withHost(func(h *host.Host) error { return a.deleteSessions(cmd.Context(), h, names) })
			},
		})
	return cmd
}

func (a *app) listSessions(ctx context.Context, h *host.Host, asJSON bool) error {
	summaries, err := h.Conversations().List(ctx)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(a.stdout, sessionsJSON{orEmpty(summaries)})
	case len(summaries) == 0:
		a.console.Say(terminal.Plain, "There are no conversations yet. Start one with `llmhost chat` or `llmhost run --session NAME`.")
		return nil
	}
	var r report
	r.row("NAME", "TURNS", "MODEL", "UPDATED")
	for _, s := range summaries {
		r.row(s.Name, strconv.Itoa(s.Turns), cmp.Or(s.Model, "(default)"), s.Updated.Format(toTheMinute))
	}
	return r.print(a.stdout)
}

// readSessionCommand prints each entry as it is read, so a conversation of any length takes little memory.
func (a *app) readSessionCommand(verb, short string, write func(io.Writer, conversation.Entry) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return a.completeSession(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withHost(func(h *host.Host) error {
				out := bufio.NewWriter(a.stdout)
				err := h.Conversations().Read(cmd.Context(), args[0], func(e conversation.Entry) error { return write(out, e) })
				return cmp.Or(pointToList(err), wrote(out.Flush()))
			})
		},
	}
}

// deleteSessions goes on past a name that it cannot delete, as rm does.
func (a *app) deleteSessions(ctx context.Context, h *host.Host, names []string) error {
	var errs []error
	for _, name := range names {
		if err := h.Conversations().Delete(ctx, name); err != nil {
			errs = append(errs, err)
		} else {
			a.console.Say(terminal.Plain, fmt.Sprintf("Deleted the conversation %q.", name))
		}
	}
	return pointToList(errors.Join(errs...))
}

func pointToList(err error) error {
	if errors.Is(err, conversation.ErrNotFound) {
		return fmt.Errorf("%w\nSee `llmhost sessions`", err)
	}
	return err
}

// completeSession offers the conversations that are not among the arguments yet.
func (a *app) completeSession(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	return a.offer(cmd, func(ctx context.Context, h *host.Host) (names []string) {
		summaries, _ := h.Conversations().List(ctx)
		for _, s := range summaries {
			if !slices.Contains(args, s.Name) {
				names = append(names, s.Name)
			}
		}
		return names
	}), cobra.ShellCompDirectiveNoFileComp
}
