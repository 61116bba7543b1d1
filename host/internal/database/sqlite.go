package database

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // Registers the driver.
)

// SQLite returns the database in a state folder.
func SQLite(stateDir string) *DB { return newDB(sqlite{filepath.Join(stateDir, "journal.db")}) }

type sqlite struct{ path string }

func (s sqlite) String() string { return s.path }

func (s sqlite) open(ctx context.Context) (*sql.DB, error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return nil, err
	}
	// SQLite's busy timeout does not cover the switch to WAL, so first opens take turns.
	opening := flock.New(s.path + ".lock")
	if _, err := opening.TryLockContext(ctx, time.Millisecond); err != nil {
		return nil, err
	}
	defer opening.Close()
	// SQLite gives its side files the mode of this one. A file that exists is not touched,
	// since closing it would drop the locks of this process's other connections.
	if file, err := os.OpenFile(s.path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = file.Close()
	}

	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.path), "/"), RawQuery: url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "secure_delete(FAST)"},
	}.Encode()}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	return ready(ctx, pool)
}

func (sqlite) query(query string) string { return query }

// exclude has nothing to do, because every transaction takes the one write lock.
func (sqlite) exclude(context.Context, *sql.Tx) error { return nil }

func (s sqlite) claim(_ context.Context, name string) (func(), error) {
	dir := filepath.Join(filepath.Dir(s.path), "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(name)))))
	if free, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, ErrClaimed
	}
	return func() { _ = lock.Close() }, nil
}
