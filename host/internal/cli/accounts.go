package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
)

type accountEntry struct {
	Route     string            `json:"route"`
	ID        string            `json:"id"`
	Stored    bool              `json:"stored"`
	State     host.AccountState `json:"state"`
	Expires   time.Time         `json:"expires,omitzero"`
	Cooldowns []cooldownEntry   `json:"cooldowns"`
	Problem   string            `json:"problem,omitempty"`
}

type cooldownEntry struct {
	Model string    `json:"model"`
	Until time.Time `json:"until"`
}

func (a *app) accountsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "accounts",
		Short: "List each route's keys and logins, and their state",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withHost(func(h *host.Host) error { return a.listAccounts(cmd.Context(), h, asJSON) })
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// listAccounts prints what it could get, even if the store is damaged.
func (a *app) listAccounts(ctx context.Context, h *host.Host, asJSON bool) error {
	infos, problem := h.Accounts(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	accounts := []accountEntry{}
	for _, info := range infos {
		cooldowns := []cooldownEntry{}
		for _, c := range info.Cooldowns {
			cooldowns = append(cooldowns, cooldownEntry{c.Model, c.Until})
		}
		accounts = append(accounts, accountEntry{info.Route, info.ID, info.Stored, info.State, info.Expires, cooldowns, errorText(info.Problem)})
	}
	switch {
	case asJSON:
		return cmp.Or(printJSON(a.stdout, struct {
			Accounts []accountEntry `json:"accounts"`
		}{accounts}), problem)
	case len(accounts) > 0:
		return cmp.Or(accountsReport(accounts).print(a.stdout), problem)
	case problem != nil:
		return problem
	default:
		return a.printLine("There are no accounts. Run `llmhost login ROUTE`, or set a key variable that `llmhost plugins` shows.")
	}
}

func accountsReport(accounts []accountEntry) *report {
	var r report
	r.row("ROUTE", "ACCOUNT", "SOURCE", "STATE", "EXPIRES", "NOTE")
	for _, account := range accounts {
		source := "variable"
		if account.Stored {
			source = "stored"
		}
		var resting []string
		for _, c := range account.Cooldowns {
			resting = append(resting, c.Model+" until "+localTime(c.Until))
		}
		r.row(account.Route, account.ID, source, string(account.State), localTime(account.Expires), cmp.Or(account.Problem, join(resting), "-"))
	}
	return &r
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format(time.DateTime)
}

// storedAccounts gives the ids of each route's stored accounts. A damaged store has none.
func storedAccounts(ctx context.Context, h *host.Host) map[string][]string {
	accounts, _ := h.Accounts(ctx)
	ids := map[string][]string{}
	for _, account := range accounts {
		if account.Stored {
			ids[account.Route] = append(ids[account.Route], account.ID)
		}
	}
	return ids
}
