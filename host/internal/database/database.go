// Package database opens the store behind the journal and the conversations, and keeps its schema current.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxConnections = 8
	// rowsPerInsert spares most round trips to a server, and keeps the statement small.
	rowsPerInsert = 16
)

// engine is what differs between databases.
type engine interface {
	// String names the database in errors, without secrets.
	fmt.Stringer
	open(ctx context.Context) (*sql.DB, error)
	// query turns a query with ? placeholders into the engine's own.
	query(query string) string
	// exclude keeps other processes from migrating until the transaction ends.
	exclude(ctx context.Context, tx *sql.Tx) error
	// claim takes a named lock that ends with this process, or returns ErrClaimed.
	claim(ctx context.Context, name string) (release func(), err error)
}

// ErrClaimed says that someone else holds a lock.
var ErrClaimed = errors.New("is claimed")

// DB connects when it is first used, and again after it could not.
type DB struct {
	engine engine
	// turn is a mutex that a context can give up on. It guards what follows.
	turn   chan struct{}
	pool   *sql.DB
	closed bool
}

func newDB(e engine) *DB { return &DB{engine: e, turn: make(chan struct{}, 1)} }

func (d *DB) connect(ctx context.Context) (*sql.DB, error) {
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if d.closed {
		return nil, sql.ErrConnDone
	}
	if d.pool == nil {
		pool, err := d.engine.open(ctx)
		if err != nil {
			return nil, err
		}
		if err := d.migrate(ctx, pool); err != nil {
			return nil, errors.Join(err, pool.Close())
		}
		d.pool = pool
	}
	return d.pool, nil
}

// ready limits a new pool, and closes it if the database does not answer.
func ready(ctx context.Context, pool *sql.DB) (*sql.DB, error) {
	pool.SetMaxOpenConns(maxConnections)
	if err := pool.PingContext(ctx); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return pool, nil
}

// Close disconnects for good.
func (d *DB) Close() error {
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	if d.closed = true; d.pool == nil {
		return nil
	}
	return d.pool.Close()
}

func (d *DB) named(err error) error {
	if err != nil {
		return fmt.Errorf("%v: %w", d.engine, err)
	}
	return nil
}

// Tx is a transaction that writes.
type Tx struct {
	db         *DB
	tx         *sql.Tx
	statements map[string]*sql.Stmt
}

// Write runs change in one transaction, which is durable when it returns nil.
func (d *DB) Write(ctx context.Context, change func(*Tx) error) error {
	pool, err := d.connect(ctx)
	if err != nil {
		return d.named(err)
	}
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return d.named(err)
	}
	defer func() { _ = tx.Rollback() }() // It does nothing after a commit.
	if err := change(&Tx{d, tx, make(map[string]*sql.Stmt)}); err != nil {
		return d.named(err)
	}
	return d.named(tx.Commit())
}

// Exec runs a statement with ? placeholders, and returns how many rows it changed.
// A statement that is repeated is prepared once.
func (t *Tx) Exec(ctx context.Context, query string, args ...any) (rows int64, err error) {
	statement := t.statements[query]
	if statement == nil {
		if statement, err = t.tx.PrepareContext(ctx, t.db.engine.query(query)); err != nil {
			return 0, err
		}
		t.statements[query] = statement
	}
	result, err := statement.ExecContext(ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Row is the values of a table's columns.
type Row []any

// Insert adds rows to a table, which is given with its columns. The clause follows the values.
func (t *Tx) Insert(ctx context.Context, table string, rows []Row, clause string) error {
	for some := range slices.Chunk(rows, rowsPerInsert) {
		placeholders := ",(?" + strings.Repeat(",?", len(some[0])-1) + ")"
		values := strings.Repeat(placeholders, len(some))[1:]
		if _, err := t.Exec(ctx, "INSERT INTO "+table+" VALUES "+values+" "+clause, slices.Concat(some...)...); err != nil {
			return err
		}
	}
	return nil
}

// Read calls scan for each row of a query with ? placeholders. Scan must not use the database.
func (d *DB) Read(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	pool, err := d.connect(ctx)
	if err != nil {
		return d.named(err)
	}
	rows, err := pool.QueryContext(ctx, d.engine.query(query), args...)
	if err != nil {
		return d.named(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return d.named(rows.Err())
}

// Claim takes a named lock that all users of the database see, or returns [ErrClaimed].
func (d *DB) Claim(ctx context.Context, name string) (release func(), err error) {
	if _, err = d.connect(ctx); err == nil {
		release, err = d.engine.claim(ctx, name)
	}
	return release, d.named(err)
}

// Text makes a user's string fit for any database's text column.
func Text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
