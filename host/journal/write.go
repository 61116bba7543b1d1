package journal

import (
	"context"
	"encoding/json"
	"time"

	"github.com/llmhost/llmhost/host/internal/database"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	putCall = `INSERT INTO calls (id, started, updated, outcome, route, code, request_id, first_output, input_tokens, output_tokens, cost, record)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET updated = excluded.updated, outcome = excluded.outcome, route = excluded.route, code = excluded.code,
			request_id = excluded.request_id, first_output = excluded.first_output, input_tokens = excluded.input_tokens,
			output_tokens = excluded.output_tokens, cost = excluded.cost, record = excluded.record`
	putEvent = `INSERT INTO events (call_id, number, at, type, route, code, request_id, record) VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`
)

func (j *Journal) write(ctx context.Context, tx *database.Tx, b *batch) error {
	for i := range b.calls {
		c := &b.calls[i]
		record, err := json.Marshal(c)
		if err != nil { // A plugin's price was no number. The other records are good.
			j.lost.Add(1)
			continue
		}
		if _, err := tx.Exec(ctx, putCall, database.Text(c.ID), c.Started.UnixMicro(), c.Updated.UnixMicro(), string(c.Outcome),
			database.Text(c.Last.Route), codeOf(c.Failure), database.Text(c.Last.RequestID), int64(c.Last.FirstOutputMs*1000),
			int64(c.Usage.PromptTokens()), int64(c.Usage.OutputTokens), c.Cost, string(record)); err != nil {
			return err
		}
	}
	for _, e := range b.events {
		record, err := json.Marshal(e)
		if err != nil {
			j.lost.Add(1)
			continue
		}
		var a Attempt
		if e.Attempt != nil {
			a = *e.Attempt
		}
		if _, err := tx.Exec(ctx, putEvent, database.Text(e.CallID), e.Number, e.At.UnixMicro(), string(e.Type),
			database.Text(a.Route), codeOf(a.Failure), database.Text(a.RequestID), string(record)); err != nil {
			return err
		}
	}
	return j.prune(ctx, tx, len(b.calls))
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

func (j *Journal) prune(ctx context.Context, tx *database.Tx, added int) error {
	if j.pruned.callsSince += added; time.Since(j.pruned.at) < time.Hour && j.pruned.callsSince <= j.retention.Calls/10 {
		return nil
	}
	j.pruned = pruning{at: time.Now()}
	oldest := time.Now().Add(-j.retention.Age).UnixMicro()
	const expired = `FROM calls WHERE updated < ? OR updated <= (SELECT updated FROM calls ORDER BY updated DESC LIMIT 1 OFFSET ?)`
	if _, err := tx.Exec(ctx, `DELETE FROM events WHERE call_id IN (SELECT id `+expired+`)`, oldest, j.retention.Calls); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `DELETE `+expired, oldest, j.retention.Calls)
	return err
}
