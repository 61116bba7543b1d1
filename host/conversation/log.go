package conversation

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/llmhost/llmhost/host/internal/database"
)

// writeTimeout bounds an append, which its caller cannot cancel.
const writeTimeout = 30 * time.Second

// Log is a conversation that is open for writing. It is not safe for concurrent use.
type Log struct {
	// History follows the entries that have been written. Do not change it.
	History History
	// Model is the name that the latest turn asked for. It is stored with the next entry.
	Model string

	db      *database.DB
	name    string
	seq     int
	release func()
}

// Open claims a conversation, new or not, and reads its history.
func (s *Store) Open(ctx context.Context, name string) (*Log, error) {
	release, err := s.claim(ctx, name)
	if err != nil {
		return nil, err
	}
	l := &Log{db: s.db, name: name, release: release}
	err = s.Read(ctx, name, func(e Entry) error {
		l.seq = e.Seq
		l.History.apply(e)
		return nil
	})
	if err == nil {
		err = s.db.Read(ctx, func(rows *sql.Rows) error { return rows.Scan(&l.Model) }, `SELECT model FROM sessions WHERE name = ?`, name)
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		release()
		return nil, err
	}
	return l, nil
}

// Append numbers the entries and writes all of them or none. It goes on if ctx ends,
// because what has happened must be on record.
func (l *Log) Append(ctx context.Context, entries ...Entry) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	now, turn := time.Now(), l.History.Turn
	stored := make([]Entry, len(entries))
	err := l.db.Write(ctx, func(tx *database.Tx) error {
		for i, e := range entries {
			e.Seq, e.At, turn = l.seq+1+i, now, max(turn, e.Turn)
			record, err := json.Marshal(e)
			if err != nil {
				return err
			}
			text := database.Text(string(record)) // Marshal mends the UTF-8 of strings, but not of raw JSON.
			// History is read back from the record, so it is the same after a restart and shares nothing with the caller.
			if err := json.Unmarshal([]byte(text), &stored[i]); err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, `INSERT INTO entries (session, seq, record) VALUES (?, ?, ?)`, l.name, e.Seq, text); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, `INSERT INTO sessions (name, created, updated, model, turns) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT (name) DO UPDATE SET updated = excluded.updated, model = excluded.model, turns = excluded.turns`,
			l.name, now.UnixMicro(), now.UnixMicro(), database.Text(l.Model), turn)
		return err
	})
	if err != nil {
		return err
	}
	for _, e := range stored {
		l.History.apply(e)
	}
	l.seq += len(stored)
	return nil
}

// Close lets another writer in.
func (l *Log) Close() { l.release() }
