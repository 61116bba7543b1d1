package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/host/internal/database"
	"github.com/llmhost/llmhost/host/journal"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Journal returns the record of calls. It can be read whether or not this host writes to it.
func (h *Host) Journal() *journal.Journal { return h.journal }

// journalURLEnv takes the place of journal.url, to keep a password out of the file.
const journalURLEnv = "LLMHOST_JOURNAL_URL"

// openJournal touches no file and no server: the database is opened when it is first needed.
func (h *Host) openJournal() (err error) {
	cfg := h.supervisor.Config()
	if h.db, err = h.database(cfg); err != nil {
		return err
	}
	machine, _ := os.Hostname() // The process id alone will do.
	h.replica = fmt.Sprint(machine, ":", os.Getpid())
	const day, ever = 24 * time.Hour, 100 * 365
	retention := journal.Retention{Age: time.Duration(min(cfg.Journal.RetentionDays, ever)) * day, Calls: cfg.Journal.MaxCalls}
	h.journal = journal.New(h.db, retention, h.log)
	return nil
}

func (h *Host) database(cfg *config.Config) (*database.DB, error) {
	fromEnv := strings.TrimSpace(h.options.Getenv(journalURLEnv))
	if fromEnv == "" && cfg.Journal.URL == "" {
		return database.SQLite(h.options.StateDir), nil
	}
	db, err := database.Postgres(cmp.Or(fromEnv, cfg.Journal.URL))
	switch {
	case err == nil:
		return db, nil
	case fromEnv != "":
		return nil, fmt.Errorf("%s %w", journalURLEnv, err)
	default:
		return nil, &ConfigError{File: cfg.Path, Line: cfg.Journal.URLLine, Key: "journal.url", Message: err.Error()}
	}
}

// callGroup counts the calls in flight, so that those which Close aborts are still journalled.
type callGroup struct{ running atomic.Int64 }

// wait is bounded, because Close may be called from inside a call.
func (g *callGroup) wait() {
	for deadline := time.Now().Add(time.Second); g.running.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

var callIDs = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// NewCallID returns a unique id. Later ones sort later, which keeps the journal's index cheap.
func NewCallID() string {
	var id [15]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMilli())<<16)
	_, _ = rand.Read(id[6:]) // It never fails.
	return callIDs.EncodeToString(id[:])
}

// journalRetry writes a failed attempt and its retry, before the wait.
func (c *call) journalRetry(ctx context.Context, retry *Retry) {
	if !c.host.options.Journal {
		return
	}
	record := c.record(journal.Retrying)
	planned := retry.record()
	planned.Failure = c.recordable(retry.Failure, record)
	record.Failure = planned.Failure
	c.host.journal.Add(record,
		c.event(journal.Event{Type: journal.AttemptEnded, Attempt: &record.Last}),
		c.event(journal.Event{Type: journal.RetryPlanned, Retry: planned}))
	c.host.journal.Sync(ctx)
}

func (c *call) journalRetryStarted(retry *Retry) {
	if c.host.options.Journal {
		c.host.journal.Add(nil, c.event(journal.Event{Type: journal.RetryStarted, Retry: &journal.Retry{ID: retry.ID}}))
	}
}

func (c *call) journalEnd(err error) {
	if !c.host.options.Journal || len(c.result.Attempts) == 0 {
		return
	}
	record := c.record(c.result.Outcome())
	record.Finish, record.Failure = c.result.Finish.Reason, c.recordable(c.result.Finish.Failure, record)
	if _, mistake := errors.AsType[*ConfigError](err); mistake {
		record.Error = c.host.quotable(err.Error(), maxMessageBytes)
	} else if err != nil && record.Failure == nil {
		record.Error = fmt.Sprintf("the caller ended it with a %T", err) // Its text is the caller's, and may hold anything.
	}
	c.host.journal.Add(record)
}

// Outcome sums up how the call ended.
func (r Result) Outcome() journal.Outcome {
	switch {
	case r.Finish.Reason == llm.FinishAborted:
		return journal.Aborted
	case r.Finish.Reason == llm.FinishError || r.Finish.Reason == "":
		return journal.Failed
	case len(r.Attempts) > 1:
		return journal.Recovered
	default:
		return journal.Answered
	}
}

func (c *call) event(e journal.Event) journal.Event {
	c.events++
	e.CallID, e.Number, e.At = c.result.ID, c.events, time.Now()
	return e
}

func (c *call) record(outcome journal.Outcome) *journal.Call {
	attempts := c.result.Attempts
	last := &attempts[len(attempts)-1]
	record := &journal.Call{
		ID: c.result.ID, Source: c.options.Source, Replica: c.host.replica, Model: c.request.Model,
		Started: attempts[0].Started, Updated: time.Now(), Outcome: outcome,
		Last: journal.Attempt{
			Number: len(attempts), Route: last.Route, Model: last.Model, Plugin: last.Plugin, PluginVersion: last.PluginVersion,
			Account: last.Account, RequestID: last.RequestID, Started: last.Started, FirstOutputMs: milliseconds(last.FirstOutput),
			DurationMs: milliseconds(last.Duration), Usage: last.Usage, Cost: last.Cost, Failure: journal.WithoutPrompt(last.Failure, c.request),
		},
	}
	if c.session != nil {
		record.Session = c.session.name
	}
	for i := range attempts {
		if record.Cost += attempts[i].Cost; attempts[i].Usage != nil {
			record.Usage = record.Usage.Plus(*attempts[i].Usage)
		}
	}
	return record
}

// recordable spares a second search of the prompt for the failure that the record has already.
func (c *call) recordable(failure *llm.Failure, record *journal.Call) *llm.Failure {
	if failure == c.result.Attempts[len(c.result.Attempts)-1].Failure {
		return record.Last.Failure
	}
	return journal.WithoutPrompt(failure, c.request)
}

func (r *Retry) record() *journal.Retry {
	return &journal.Retry{
		ID: r.ID, Kind: string(r.Kind), Number: r.Number, Max: r.Max, DelayMs: r.Delay.Milliseconds(),
		PolicyKey: r.PolicyKey, From: r.From, To: r.To, Failure: r.Failure,
	}
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
