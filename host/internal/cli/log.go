package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/host/journal"
	"github.com/llmhost/llmhost/sdk/llm"
)

type logFlags struct {
	filter                journal.Filter
	json, follow, summary bool
}

func (a *app) logCommand() *cobra.Command {
	var f logFlags
	cmd := &cobra.Command{
		Use:   "log [ID]",
		Short: "List calls from the journal, or show one as a timeline",
		Long: `List the latest calls from the journal. With a call id, or a provider's request id,
show that call's attempts and waits. A route, code or request id matches any attempt of a call.`,
		Example: `  llmhost log --follow
  llmhost log --route deepseek --code TRANSPORT --since 2h
  llmhost log --summary --since 7d`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.check(args); err != nil {
				return err
			}
			return a.withHost(func(h *host.Host) error { return a.showLog(cmd.Context(), h.Journal(), f, args) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.filter.Route, "route", "", "only calls with an attempt on this `route`")
	flags.StringVar((*string)(&f.filter.Code), "code", "", "only calls with an attempt that failed with this `code`")
	flags.StringVar(&f.filter.RequestID, "request-id", "", "only calls with this request `id` from the provider")
	flags.StringVar((*string)(&f.filter.Outcome), "outcome", "", "only calls with this `outcome`: "+join(outcomes()))
	flags.Var((*moment)(&f.filter.Since), "since", "only calls from this time on: "+momentForms)
	flags.Var((*moment)(&f.filter.Until), "until", "only calls before this time")
	flags.IntVarP(&f.filter.Limit, "limit", "n", 50, "list at most this `number` of the latest calls; 0 lists all")
	flags.BoolVarP(&f.follow, "follow", "f", false, "go on to print calls as they end or retry")
	flags.BoolVar(&f.summary, "summary", false, "sum the calls up by route")
	flags.BoolVar(&f.json, "json", false, "print JSON, one call or route a line")
	cmd.MarkFlagsMutuallyExclusive("follow", "summary")
	completeBy(cmd, "route", a.completeRoute)
	return cmd
}

func outcomes() []journal.Outcome {
	return []journal.Outcome{journal.Answered, journal.Recovered, journal.Failed, journal.Aborted, journal.Retrying}
}

func (f *logFlags) check(args []string) error {
	switch {
	case f.filter.Limit < 0:
		return errors.New("--limit cannot be negative")
	case f.filter.Outcome != "" && !slices.Contains(outcomes(), f.filter.Outcome):
		return fmt.Errorf("--outcome is one of %s, not %q", join(outcomes()), f.filter.Outcome)
	case len(args) > 0 && (f.follow || f.summary):
		return errors.New("an id shows one call, so it goes with neither --follow nor --summary")
	}
	f.filter.Code = llm.Code(strings.ToUpper(string(f.filter.Code)))
	return nil
}

func (a *app) showLog(ctx context.Context, j *journal.Journal, f logFlags, args []string) error {
	switch {
	case len(args) > 0:
		return a.showTimeline(ctx, j, args[0], f.json)
	case f.summary:
		return a.showSummaries(ctx, j, f)
	case f.follow:
		return j.Follow(ctx, f.filter, func(call journal.Call) error { return a.printCall(call, f.json) })
	}
	calls, err := j.Calls(ctx, f.filter)
	if err != nil {
		return err
	}
	if len(calls) == 0 {
		a.sayNoCalls(f.filter)
	}
	for _, call := range slices.Backward(calls) {
		if err := a.printCall(call, f.json); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) sayNoCalls(filter journal.Filter) {
	if filter.Limit = 0; filter == (journal.Filter{}) {
		a.console.Say(terminal.Dim, "The journal is empty. `llmhost run`, `chat` and `serve` write to it.")
		return
	}
	a.console.Say(terminal.Dim, "No call matches.")
}

const momentForms = `an age such as 90m or 7d, a date, "2026-01-31 14:00" or RFC 3339`

// moment is the value of --since and --until.
type moment time.Time

func (m *moment) String() string { return "" }
func (m *moment) Type() string   { return "time" }

func (m *moment) Set(text string) error {
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		*m = moment(time.Now().Add(-age))
		return nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		*m = moment(time.Now().AddDate(0, 0, -int(days)))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			*m = moment(at)
			return nil
		}
	}
	return errors.New("write " + momentForms)
}
