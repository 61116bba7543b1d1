package journal

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/llmhost/llmhost/host/internal/database"
	"github.com/llmhost/llmhost/sdk/llm"
)

// ErrNotFound says that the journal has no such call.
var ErrNotFound = errors.New("the journal has no such call")

// Filter selects calls. The zero value selects all.
type Filter struct {
	// Route, Code and RequestID match a call if any of its attempts has them.
	Route     string
	Code      llm.Code
	RequestID string
	Outcome   Outcome
	// Since and Until bound [Call.Updated]. Until is exclusive.
	Since, Until time.Time
	// Limit keeps only the latest calls of a list.
	Limit int
}

// where is the filter as a condition on the calls table. Only constants enter its text.
func (f Filter) where() (condition string, args []any) {
	conditions := []string{"1 = 1"}
	add := func(condition string, values ...any) {
		conditions, args = append(conditions, condition), append(args, values...)
	}
	anyAttempt := func(column, value string) {
		if value = database.Text(value); value != "" {
			add(fmt.Sprintf("(%s = ? OR id IN (SELECT call_id FROM events WHERE %[1]s = ?))", column), value, value)
		}
	}
	anyAttempt("route", f.Route)
	anyAttempt("code", string(f.Code))
	anyAttempt("request_id", f.RequestID)
	if f.Outcome != "" {
		add("outcome = ?", database.Text(string(f.Outcome)))
	}
	if !f.Since.IsZero() {
		add("updated >= ?", f.Since.UnixMicro())
	}
	if !f.Until.IsZero() {
		add("updated < ?", f.Until.UnixMicro())
	}
	return strings.Join(conditions, " AND "), args
}

// Calls returns the calls that a filter selects, the latest first.
func (j *Journal) Calls(ctx context.Context, filter Filter) ([]Call, error) {
	condition, args := filter.where()
	query := `SELECT record FROM calls WHERE ` + condition + ` ORDER BY updated DESC`
	if filter.Limit > 0 {
		query, args = query+` LIMIT ?`, append(args, filter.Limit)
	}
	return records[Call](ctx, j.db, query, args...)
}

// Timeline is a call with its attempts and retries, in order.
type Timeline struct {
	Call
	Events []Event `json:"events"`
}

// Timeline finds a call by its id, or else the latest one with that request id from a provider.
func (j *Journal) Timeline(ctx context.Context, id string) (Timeline, error) {
	calls, err := records[Call](ctx, j.db, `SELECT record FROM calls WHERE id = ?`, database.Text(id))
	if err == nil && len(calls) == 0 && id != "" {
		calls, err = j.Calls(ctx, Filter{RequestID: id, Limit: 1})
	}
	if err != nil {
		return Timeline{}, err
	}
	if len(calls) == 0 {
		return Timeline{}, fmt.Errorf("%w: %q is no call id and no request id", ErrNotFound, id)
	}
	call := calls[0]
	events, err := records[Event](ctx, j.db, `SELECT record FROM events WHERE call_id = ? ORDER BY number`, database.Text(call.ID))
	// An attempt is stored as an event only when a retry follows, so that most calls cost one row.
	if !slices.ContainsFunc(events, func(e Event) bool { return e.Attempt != nil && e.Attempt.Number == call.Last.Number }) {
		events = append(events, Event{CallID: call.ID, Number: len(events) + 1, Type: AttemptEnded, At: call.Updated, Attempt: &call.Last})
	}
	return Timeline{call, events}, err
}

func records[T any](ctx context.Context, db *database.DB, query string, args ...any) (list []T, err error) {
	err = db.Read(ctx, func(rows *sql.Rows) error {
		var text sql.RawBytes
		if err := rows.Scan(&text); err != nil {
			return err
		}
		record, err := decode[T](text)
		list = append(list, record)
		return err
	}, query, args...)
	return list, err
}

func decode[T any](text []byte) (record T, err error) {
	if err := json.Unmarshal(text, &record); err != nil {
		return record, fmt.Errorf("the journal is damaged: %w", err)
	}
	return record, nil
}
