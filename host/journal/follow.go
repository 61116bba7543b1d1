package journal

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"
)

const (
	followEvery = 250 * time.Millisecond
	// lateBy is how long after its time a record may still reach the database.
	lateBy = writeTimeout + 5*time.Second
)

// Follow gives visit the calls that a filter selects, the oldest first, and then each call
// that any process adds or updates. It returns when ctx ends, visit fails, or the database cannot
// be read at the start. A later outage is logged and waited out.
func (j *Journal) Follow(ctx context.Context, filter Filter, visit func(Call) error) error {
	f := follower{journal: j, filter: filter, seen: make(map[version]bool)}
	// The first poll only notes what is there, since the limit may leave some of it out.
	if _, err := f.poll(ctx); err != nil {
		return err
	}
	calls, err := j.Calls(ctx, filter)
	slices.Reverse(calls)
	for err == nil {
		for _, call := range calls {
			f.seen[version{call.ID, call.Updated.UnixMicro()}] = true
			if err := visit(call); err != nil {
				return err
			}
		}
		select {
		case <-time.After(followEvery):
			calls = f.pollPatiently(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// version is a call as it was at some time, in Unix microseconds.
type version struct {
	id      string
	updated int64
}

// follower reads overlapping spans of time, because writers batch, and so do not write in order.
type follower struct {
	journal *Journal
	filter  Filter
	polled  time.Time
	seen    map[version]bool
	failing bool
}

func (f *follower) pollPatiently(ctx context.Context) []Call {
	patience, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	fresh, err := f.poll(patience)
	if err != nil && !f.failing && ctx.Err() == nil {
		f.journal.log.Warn("the journal cannot be read; waiting for it", "error", explainWait(patience, err))
	}
	f.failing = err != nil
	return fresh
}

func (f *follower) poll(ctx context.Context) (fresh []Call, err error) {
	now, span := time.Now(), f.filter
	if f.polled.IsZero() {
		f.polled = now
	}
	if recent := f.polled.Add(-lateBy); recent.After(span.Since) {
		span.Since = recent
	}
	maps.DeleteFunc(f.seen, func(v version, _ bool) bool { return v.updated < span.Since.UnixMicro() })

	condition, args := span.where()
	err = f.journal.db.Read(ctx, func(rows *sql.Rows) error {
		var v version
		var record sql.RawBytes
		if err := rows.Scan(&v.id, &v.updated, &record); err != nil || f.seen[v] {
			return err
		}
		call, err := decode[Call](record)
		f.seen[v], fresh = true, append(fresh, call)
		return err
	}, `SELECT id, updated, record FROM calls WHERE `+condition+` ORDER BY updated`, args...)
	if err == nil { // Or the next poll covers this span again.
		f.polled = now
	}
	return fresh, err
}
