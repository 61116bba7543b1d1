package conversation

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/llmhost/llmhost/host/internal/database"
)

const maxNameBytes = 200

// The errors of a store.
var (
	ErrBusy     = errors.New("is open in another session; a conversation takes one writer at a time")
	ErrNotFound = errors.New("does not exist")
)

// Store holds all conversations.
type Store struct{ db *database.DB }

// NewStore returns the store in a database. A host makes its own; see its Conversations method.
func NewStore(db *database.DB) *Store { return &Store{db} }

// List returns the conversations, the latest first.
func (s *Store) List(ctx context.Context) (summaries []Summary, err error) {
	err = s.db.Read(ctx, func(rows *sql.Rows) error {
		var summary Summary
		var created, updated int64
		err := rows.Scan(&summary.Name, &created, &updated, &summary.Model, &summary.Turns)
		summary.Created, summary.Updated = time.UnixMicro(created), time.UnixMicro(updated)
		summaries = append(summaries, summary)
		return err
	}, `SELECT name, created, updated, model, turns FROM sessions ORDER BY updated DESC`)
	return summaries, err
}

// Read gives visit each entry of a conversation, in order, even while it is being written.
// Visit must not use the store.
func (s *Store) Read(ctx context.Context, name string, visit func(Entry) error) error {
	found := false
	err := s.db.Read(ctx, func(rows *sql.Rows) error {
		var record sql.RawBytes
		var entry Entry
		if err := errors.Join(rows.Scan(&record), json.Unmarshal(record, &entry)); err != nil {
			return fmt.Errorf("the conversation %q is damaged: %w", name, err)
		}
		found = true
		return visit(entry)
	}, `SELECT record FROM entries WHERE session = ? ORDER BY seq`, database.Text(name))
	if err == nil && !found {
		return about(name, ErrNotFound)
	}
	return err
}

// Delete removes a conversation that is not open.
func (s *Store) Delete(ctx context.Context, name string) error {
	release, err := s.claim(ctx, name)
	if err != nil {
		return err
	}
	defer release()
	var found int64
	err = s.db.Write(ctx, func(tx *database.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM entries WHERE session = ?`, name); err != nil {
			return err
		}
		found, err = tx.Exec(ctx, `DELETE FROM sessions WHERE name = ?`, name)
		return err
	})
	if err == nil && found == 0 {
		return about(name, ErrNotFound)
	}
	return err
}

func (s *Store) claim(ctx context.Context, name string) (release func(), err error) {
	if strings.TrimSpace(name) == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, fmt.Errorf("a conversation's name must be text of 1 to %d bytes, without control characters", maxNameBytes)
	}
	if release, err = s.db.Claim(ctx, "conversation "+name); errors.Is(err, database.ErrClaimed) {
		return nil, about(name, ErrBusy)
	}
	return release, err
}

func about(name string, err error) error { return fmt.Errorf("the conversation %q %w", name, err) }
