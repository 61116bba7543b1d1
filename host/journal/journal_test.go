package journal_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/go-hclog"
	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/host/internal/database"
	"github.com/llmhost/llmhost/host/journal"
	"github.com/llmhost/llmhost/internal/teststore"
	"github.com/llmhost/llmhost/sdk/llm"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var ample = journal.Retention{Age: 24 * time.Hour, Calls: 10_000}

// store returns a way to open one new database several times.
func store(t *testing.T) func() *database.DB {
	dir, url := t.TempDir(), teststore.URL(t)
	return func() *database.DB {
		if url == "" {
			return database.SQLite(dir)
		}
		db, err := database.Postgres(url)
		must(t, err)
		return db
	}
}

func open(t *testing.T, db *database.DB, retention journal.Retention) *journal.Journal {
	j := journal.New(db, retention, hclog.NewNullLogger())
	t.Cleanup(func() {
		j.Close()
		must(t, db.Close())
	})
	return j
}

func answered(id, route string, at time.Time) *journal.Call {
	return &journal.Call{
		ID: id, Started: at, Updated: at, Outcome: journal.Answered, Usage: llm.Usage{InputTokens: 1, CacheReadTokens: 2, OutputTokens: 5}, Cost: 0.25,
		Last: journal.Attempt{Number: 1, Route: route, RequestID: "request-" + id, FirstOutputMs: 10},
	}
}

// sample has a call answered on a, one that failed on a and was answered on b, and one that failed on b.
func sample(t *testing.T, now time.Time) *journal.Journal {
	j := open(t, store(t)(), ample)
	j.Add(answered("first", "replaced", now))
	j.Add(answered("first", "a", now.Add(-50*time.Minute)))

	recovered := answered("second", "b", now.Add(-20*time.Minute))
	recovered.Outcome, recovered.Last.Number, recovered.Last.FirstOutputMs = journal.Recovered, 2, 30
	cut := &journal.Attempt{Number: 1, Route: "a", RequestID: "it's \x00 cut", Failure: llm.Failf(llm.CodeTransport, "cut")}
	j.Add(recovered,
		journal.Event{CallID: "second", Number: 1, Type: journal.AttemptEnded, At: now, Attempt: cut},
		journal.Event{CallID: "second", Number: 2, Type: journal.RetryPlanned, At: now, Retry: &journal.Retry{ID: "second-1"}})

	refusal := llm.Failf(llm.CodeAuth, "no")
	j.Add(&journal.Call{ID: "third", Started: now, Updated: now.Add(-time.Minute), Outcome: journal.Failed, Failure: refusal,
		Last: journal.Attempt{Number: 1, Route: "b", Failure: refusal}})
	j.Close()
	return j
}

func ids(t *testing.T, j *journal.Journal, filter journal.Filter) string {
	t.Helper()
	calls, err := j.Calls(t.Context(), filter)
	must(t, err)
	var list []string
	for _, call := range calls {
		list = append(list, call.ID)
	}
	return strings.Join(list, " ")
}

func TestAFilterMatchesAnyAttempt(t *testing.T) {
	now := time.Now()
	j := sample(t, now)
	for filter, want := range map[journal.Filter]string{
		{}:                                  "third second first",
		{Limit: 2}:                          "third second",
		{Route: "a"}:                        "second first",
		{Route: "a' OR 1=1 --"}:             "",
		{Code: llm.CodeTransport}:           "second",
		{Code: llm.CodeAuth, Route: "b"}:    "third",
		{RequestID: "it's \x00 cut"}:        "second",
		{Outcome: journal.Recovered}:        "second",
		{Since: now.Add(-20 * time.Minute)}: "third second",
		{Until: now.Add(-20 * time.Minute)}: "first",
	} {
		if got := ids(t, j, filter); got != want {
			t.Errorf("%+v selects %q, want %q", filter, got, want)
		}
	}
}

func TestATimelineEndsWithTheLastAttempt(t *testing.T) {
	j := sample(t, time.Now())
	for _, id := range []string{"second", "request-second", "it's \x00 cut"} {
		timeline, err := j.Timeline(t.Context(), id)
		must(t, err)
		var types []journal.EventType
		for _, e := range timeline.Events {
			types = append(types, e.Type)
		}
		equal(t, []journal.EventType{journal.AttemptEnded, journal.RetryPlanned, journal.AttemptEnded}, types)
		equal(t, "b", timeline.Events[2].Attempt.Route)
	}
	for _, id := range []string{"", "fourth"} {
		if _, err := j.Timeline(t.Context(), id); !errors.Is(err, journal.ErrNotFound) {
			t.Errorf("%q: %v", id, err)
		}
	}
}

func TestASummaryBlamesTheRouteThatFailed(t *testing.T) {
	now := time.Now()
	got, err := sample(t, now).Summaries(t.Context(), journal.Filter{Since: now.Add(-time.Hour), Until: now}, 2)
	must(t, err)
	equal(t, []journal.Summary{
		{
			Route: "a", Calls: 1, Tally: journal.Tally{Answered: 1}, Codes: map[llm.Code]int{llm.CodeTransport: 1},
			FirstOutputP50Ms: 10, FirstOutputP95Ms: 10, InputTokens: 3, OutputTokens: 5, Cost: 0.25, Series: []journal.Tally{{Answered: 1}, {}},
		},
		{
			Route: "b", Calls: 2, Tally: journal.Tally{Recovered: 1, Failed: 1}, Codes: map[llm.Code]int{llm.CodeAuth: 1},
			FirstOutputP50Ms: 30, FirstOutputP95Ms: 30, InputTokens: 3, OutputTokens: 5, Cost: 0.25, Series: []journal.Tally{{}, {Recovered: 1, Failed: 1}},
		},
	}, got, cmpopts.IgnoreUnexported(journal.Summary{}))
}

func TestRetentionDropsOldAndSurplusCalls(t *testing.T) {
	for retention, want := range map[journal.Retention]string{
		{Age: 90 * time.Minute, Calls: 10}: "0 1",
		{Age: 24 * time.Hour, Calls: 3}:    "0 1 2",
	} {
		j := open(t, store(t)(), retention)
		for hours := range 5 {
			j.Add(answered(fmt.Sprint(hours), "a", time.Now().Add(-time.Duration(hours)*time.Hour)))
		}
		j.Close()
		equal(t, want, ids(t, j, journal.Filter{}))
	}
}

func TestRetentionKeepsTheOldEventsOfACallThatIsKept(t *testing.T) {
	j, old := open(t, store(t)(), ample), time.Now().Add(-2*ample.Age)
	j.Add(answered("long", "a", time.Now()), journal.Event{CallID: "long", Number: 1, Type: journal.RetryPlanned, At: old})
	j.Close()
	timeline, err := j.Timeline(t.Context(), "long")
	must(t, err)
	equal(t, 2, len(timeline.Events))
}

func TestWritersThatStartTogetherLoseNothing(t *testing.T) {
	db := store(t)
	var writers sync.WaitGroup
	for writer := range 8 {
		j := open(t, db(), ample)
		writers.Go(func() {
			for i := range 50 {
				j.Add(answered(fmt.Sprint(writer, "-", i), "a", time.Now()))
			}
			j.Close()
		})
	}
	writers.Wait()
	equal(t, 400, len(strings.Fields(ids(t, open(t, db(), ample), journal.Filter{}))))
}

func TestFollowSeesARecordThatComesLateAndNoneTwice(t *testing.T) {
	db, now := store(t), time.Now()
	writer, reader := open(t, db(), ample), open(t, db(), ample)
	writer.Add(answered("left out", "a", now.Add(-2*time.Second)))
	writer.Add(answered("listed", "a", now))
	writer.Close()

	writer = open(t, db(), ample)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var seen []string
	err := reader.Follow(ctx, journal.Filter{Limit: 1}, func(call journal.Call) error {
		switch seen = append(seen, call.ID); call.ID {
		case "listed":
			writer.Add(answered("late", "a", now.Add(-time.Second)))
		case "late":
			writer.Add(answered("last", "a", time.Now()))
		default:
			cancel()
		}
		return nil
	})
	equal(t, context.Canceled, err, cmpopts.EquateErrors())
	equal(t, []string{"listed", "late", "last"}, seen)
}

// hook runs a function for each line of a log.
type hook func()

func (h hook) Write(line []byte) (int, error) {
	h()
	return len(line), nil
}

func TestFollowWaitsAnOutageOut(t *testing.T) {
	db := store(t)()
	alter := func(statement string) {
		must(t, db.Write(t.Context(), func(tx *database.Tx) error {
			_, err := tx.Exec(t.Context(), statement)
			return err
		}))
	}
	writer := open(t, db, ample)
	first := open(t, db, ample)
	first.Add(answered("before", "a", time.Now()))
	first.Close()
	reader := journal.New(db, ample, hclog.New(&hclog.LoggerOptions{Output: hook(func() {
		alter(`ALTER TABLE away RENAME TO calls`)
		writer.Add(answered("after", "a", time.Now()))
	})}))
	defer reader.Close()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := reader.Follow(ctx, journal.Filter{}, func(call journal.Call) error {
		if call.ID == "before" {
			alter(`ALTER TABLE calls RENAME TO away`)
		} else {
			cancel()
		}
		return nil
	})
	equal(t, context.Canceled, err, cmpopts.EquateErrors())
}

func TestRecordsAreCountedWhileTheStoreIsBroken(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	must(t, os.WriteFile(dir, nil, 0o600))
	j := open(t, database.SQLite(dir), ample)
	if err := j.Check(t.Context()); err == nil || !strings.Contains(err.Error(), dir) {
		t.Errorf("the check of a broken store gave %v", err)
	}
	j.Add(answered("lost", "a", time.Now()))
	for j.Lost() == 0 {
		time.Sleep(time.Millisecond)
	}
	must(t, os.Remove(dir))
	must(t, j.Check(t.Context()))
	j.Add(answered("kept", "a", time.Now()))
	j.Close()
	equal(t, "kept", ids(t, j, journal.Filter{}))
	equal(t, 1, j.Lost())
}

func equal[T any](t *testing.T, want, got T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
