package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/host/journal"
	"github.com/llmhost/llmhost/sdk/llm"
)

// printCall uses fixed widths, so that a followed list stays aligned.
func (a *app) printCall(c journal.Call, asJSON bool) error {
	if asJSON {
		return printJSON(a.stdout, c)
	}
	facts := []string{c.Last.Route + "/" + c.Last.Model}
	if c.Last.Number > 1 {
		facts = append(facts, count(c.Last.Number, "attempt"))
	}
	if c.Failure != nil {
		facts = append(facts, string(c.Failure.Code()))
	}
	facts = append(facts, spending(c.Usage, c.Cost)...)
	_, err := fmt.Fprintf(a.stdout, "%s  %s  %-9s %7s  %s\n", c.Updated.Local().Format(time.DateTime), terminal.Line(c.ID),
		terminal.Line(string(c.Outcome)), brief(c.Updated.Sub(c.Started)), terminal.Line(strings.Join(facts, ", ")))
	return wrote(err)
}

func (a *app) showTimeline(ctx context.Context, j *journal.Journal, id string, asJSON bool) error {
	t, err := j.Timeline(ctx, id)
	switch {
	case errors.Is(err, journal.ErrNotFound):
		a.console.Say(terminal.Bad, "llmhost: "+err.Error())
		return exitFailed
	case err != nil:
		return err
	case asJSON:
		return printJSON(a.stdout, t)
	}
	var r report
	r.row("Call", t.ID)
	r.row("Outcome", strings.Join(append([]string{string(t.Outcome), brief(t.Updated.Sub(t.Started))}, spending(t.Usage, t.Cost)...), ", "))
	r.row("Started", t.Started.Local().Format("2006-01-02 15:04:05.000 MST"))
	r.row("Model", cmp.Or(t.Model, "the default"))
	r.row("From", cmp.Or(t.Source, "the library")+" on "+t.Replica)
	if t.Session != "" {
		r.row("Session", t.Session)
	}
	r.line("")
	for _, e := range t.Events {
		switch {
		case e.Attempt != nil:
			r.attempt(t.Started, e.Attempt)
		case e.Type == journal.RetryPlanned && e.Retry != nil:
			r.row("+"+brief(e.At.Sub(t.Started)), describeRetry(e.Retry))
		}
	}
	if t.Error != "" {
		r.row("+"+brief(t.Updated.Sub(t.Started)), t.Error)
	} else if t.Failure != nil && (t.Last.Failure == nil || t.Last.Failure.Code() != t.Failure.Code()) {
		r.row("+"+brief(t.Updated.Sub(t.Started)), t.Failure.Error())
	}
	return r.print(a.stdout)
}

func (r *report) attempt(callStarted time.Time, a *journal.Attempt) {
	who := []string{a.Route + "/" + a.Model}
	if a.Plugin != "" {
		who = append(who, a.Plugin+" "+a.PluginVersion)
	}
	if a.Account != "" {
		who = append(who, "account "+a.Account)
	}
	r.row("+"+brief(a.Started.Sub(callStarted)), fmt.Sprintf("Attempt %d: %s", a.Number, strings.Join(who, ", ")))

	facts := []string{"took " + briefMs(a.DurationMs)}
	if a.FirstOutputMs > 0 {
		facts = append(facts, "first chunk after "+briefMs(a.FirstOutputMs))
	}
	if a.Failure != nil && a.Failure.Status() != 0 {
		facts = append(facts, fmt.Sprint("HTTP ", a.Failure.Status()))
	}
	if a.RequestID != "" {
		facts = append(facts, "request "+a.RequestID)
	}
	if a.Usage != nil {
		facts = append(facts, spending(*a.Usage, a.Cost)...)
	}
	if r.row("", strings.Join(facts, ", ")); a.Failure != nil {
		r.row("", a.Failure.Error())
	}
}

func describeRetry(r *journal.Retry) string {
	switch host.RetryKind(r.Kind) {
	case host.RetryAccount:
		return fmt.Sprintf("Switch from account %s to %s", r.From, r.To)
	case host.RetryTarget:
		return fmt.Sprintf("Fall back from %s to %s", r.From, r.To)
	case host.RetryCompact:
		return "Shorten the history"
	default:
		text := fmt.Sprint("Wait ", briefMs(float64(r.DelayMs)), " for retry ", r.Number)
		if r.Max > 0 {
			text += fmt.Sprint(" of ", r.Max)
		}
		return text
	}
}

func (a *app) showSummaries(ctx context.Context, j *journal.Journal, f logFlags) error {
	summaries, err := j.Summaries(ctx, f.filter, 0)
	if err != nil {
		return err
	}
	if len(summaries) == 0 {
		a.sayNoCalls(f.filter)
		return nil
	}
	var r report
	r.row("ROUTE", "CALLS", "SUCCESS", "RECOVERED", "FAILED", "FIRST CHUNK P50 / P95", "TOKENS IN / OUT", "COST", "FAILED ATTEMPTS")
	for _, s := range summaries {
		if f.json {
			if err := printJSON(a.stdout, s); err != nil {
				return err
			}
			continue
		}
		success, first := "-", "-"
		if whole := s.Answered + s.Recovered; whole+s.Failed > 0 {
			success = fmt.Sprintf("%.1f%%", float64(whole*1000/(whole+s.Failed))/10) // Rounded down: 100% means all.
		}
		if s.FirstOutputP50Ms > 0 {
			first = briefMs(s.FirstOutputP50Ms) + " / " + briefMs(s.FirstOutputP95Ms)
		}
		r.row(s.Route, strconv.Itoa(s.Calls), success, strconv.Itoa(s.Recovered), strconv.Itoa(s.Failed), first,
			fmt.Sprint(s.InputTokens, " / ", s.OutputTokens), dollars(s.Cost), commonestFirst(s.Codes))
	}
	if f.json {
		return nil
	}
	return r.print(a.stdout)
}

func commonestFirst(counts map[llm.Code]int) string {
	var texts []string
	for _, code := range slices.SortedFunc(maps.Keys(counts), func(a, b llm.Code) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		texts = append(texts, fmt.Sprint(code, " ", counts[code]))
	}
	return cmp.Or(join(texts), "-")
}

func spending(usage llm.Usage, cost float64) (facts []string) {
	if usage != (llm.Usage{}) {
		facts = append(facts, fmt.Sprintf("%d tokens in, %d out", usage.PromptTokens(), usage.OutputTokens))
	}
	if cost > 0 {
		facts = append(facts, dollars(cost))
	}
	return facts
}

func dollars(cost float64) string {
	switch {
	case cost == 0:
		return "-"
	case cost < 0.0001:
		return "<$0.0001"
	default:
		return fmt.Sprintf("$%.4f", cost)
	}
}

// brief keeps two or three digits of a duration.
func brief(d time.Duration) string {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	default:
		return fmt.Sprint(d.Round(time.Millisecond).Milliseconds(), "ms")
	}
}

func briefMs(ms float64) string { return brief(time.Duration(ms * float64(time.Millisecond))) }
