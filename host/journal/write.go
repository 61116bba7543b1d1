package journal

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/llmhost/llmhost/host/internal/database"
	"github.com/llmhost/llmhost/sdk/llm"
)

func (j *Journal) write(ctx context.Context, b *batch) error {
	calls, events := j.callRows(b.calls), j.eventRows(b.events)
	return j.db.Write(ctx, func(tx *database.Tx) error {
		if err := tx.Insert(ctx, `calls (id, started, updated, outcome, route, code, request_id, first_output, input_tokens, output_tokens, cost, record)`,
			calls, `ON CONFLICT (id) DO UPDATE SET updated = excluded.updated, outcome = excluded.outcome, route = excluded.route,
				code = excluded.code, request_id = excluded.request_id, first_output = excluded.first_output,
				input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens, cost = excluded.cost, record = excluded.record`); err != nil {
			return err
		}
		return tx.Insert(ctx, `events (call_id, number, at, type, route, code, request_id, record)`, events, `ON CONFLICT DO NOTHING`)
	})
}

// callRows keeps only each call's latest state, since one statement may not write a row twice.
func (j *Journal) callRows(calls []*Call) (rows []database.Row) {
	taken := make(map[string]bool, len(calls))
	for _, c := range slices.Backward(calls) {
		id := database.Text(c.ID)
		if taken[id] {
			continue
		}
		record, err := json.Marshal(c)
		if taken[id] = true; err != nil { // A plugin's price was no number. The other records are good.
			j.lost.Add(1)
			continue
		}
		rows = append(rows, database.Row{
			id, c.Started.UnixMicro(), c.Updated.UnixMicro(), string(c.Outcome),
			database.Text(c.Last.Route), codeOf(c.Failure), database.Text(c.Last.RequestID), int64(c.Last.FirstOutputMs * 1000),
			int64(c.Usage.PromptTokens()), int64(c.Usage.OutputTokens), c.Cost, string(record),
		})
	}
	slices.Reverse(rows)
	return rows
}

func (j *Journal) eventRows(events []Event) (rows []database.Row) {
	for _, e := range events {
		record, err := json.Marshal(e)
		if err != nil {
			j.lost.Add(1)
			continue
		}
		var a Attempt
		if e.Attempt != nil {
			a = *e.Attempt
		}
		rows = append(rows, database.Row{
			database.Text(e.CallID), int64(e.Number), e.At.UnixMicro(), string(e.Type),
			database.Text(a.Route), codeOf(a.Failure), database.Text(a.RequestID), string(record),
		})
	}
	return rows
}

func codeOf(f *llm.Failure) string {
	if f == nil {
		return ""
	}
	return database.Text(string(f.Code()))
}

// Retention says how much of the record is kept.
type Retention struct {
	Age   time.Duration
	Calls int
}

// pruning spaces the clean-ups out: one at the first write, and then one for each hour or tenth of the limit.
type pruning struct {
	at         time.Time
	callsSince int
}

// prune has a transaction of its own, so that a clash with another replica's costs no record.
func (j *Journal) prune(ctx context.Context, added int) error {
	if j.pruned.callsSince += added; time.Since(j.pruned.at) < time.Hour && j.pruned.callsSince <= j.retention.Calls/10 {
		return nil
	}
	j.pruned = pruning{at: time.Now()}
	oldest := time.Now().Add(-j.retention.Age).UnixMicro()
	const expired = `FROM calls WHERE updated < ? OR updated <= (SELECT updated FROM calls ORDER BY updated DESC LIMIT 1 OFFSET ?)`
	// Events go with their call. Their own age counts only if its record was lost.
	const orphaned = `(at < ? AND NOT EXISTS (SELECT 1 FROM calls WHERE id = call_id))`
	return j.db.Write(ctx, func(tx *database.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM events WHERE `+orphaned+` OR call_id IN (SELECT id `+expired+`)`, oldest, oldest, j.retention.Calls); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `DELETE `+expired, oldest, j.retention.Calls)
		return err
	})
}
