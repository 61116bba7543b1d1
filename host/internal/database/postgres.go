package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	connectTimeout = 5 * time.Second
	// lockKey keeps apart the locks of installations that share a database but not a schema.
	lockKey = `hashtextextended('llmhost ' || current_schema() || ' ' || $1, 0)`
	// A claim waits a second, for the server to notice that its holder has just died. The
	// keep-alives end within a minute the claim of a machine that has vanished.
	claimSettings = `SET lock_timeout = '1s'; SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3`

	lockNotAvailable = "55P03"
)

// Postgres returns the database at a URL. No error quotes the URL, which may hold a password.
func Postgres(url string) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	// pgx reads a URL of any other scheme as the name of an option.
	if scheme, _, _ := strings.Cut(url, "://"); err != nil || scheme != "postgres" && scheme != "postgresql" || mayShowPassword(url, config) {
		return nil, errors.New("must be like postgres://user:password@host:5432/database?sslmode=require, " +
			"with signs in the password percent-encoded, valid options, and readable certificate files")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	return newDB(postgres{config}), nil
}

// mayShowPassword finds the traces of a URL whose password has slipped into a part that errors
// quote: the @ that was meant to end it, or the = of an option that was not read as one.
func mayShowPassword(url string, config *pgx.ConnConfig) bool {
	_, rest, _ := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	return strings.ContainsAny(config.Database, "@=") || strings.Contains(config.User, "=") || strings.Count(authority, "@") > 1
}

type postgres struct{ config *pgx.ConnConfig }

func (p postgres) String() string {
	return fmt.Sprintf("PostgreSQL at %s:%d/%s", p.config.Host, p.config.Port, p.config.Database)
}

func (p postgres) open(ctx context.Context) (*sql.DB, error) {
	// A connection that the server has ended meanwhile is replaced, and costs no record.
	always := func(context.Context, stdlib.ShouldPingParams) bool { return true }
	return ready(ctx, stdlib.OpenDB(*p.config, stdlib.OptionShouldPing(always)))
}

func (postgres) query(query string) string {
	var numbered strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			fmt.Fprint(&numbered, "$", i)
		}
		numbered.WriteString(part)
	}
	return numbered.String()
}

func (postgres) exclude(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(`+lockKey+`)`, "schema")
	return err
}

// claim holds a connection outside the pool, so that open conversations cannot exhaust it.
func (p postgres) claim(ctx context.Context, name string) (func(), error) {
	conn, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return nil, err
	}
	release := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
		defer cancel()
		_ = conn.Close(ctx) // The lock ends with the connection, however that does.
	}
	if _, err = conn.Exec(ctx, claimSettings); err == nil {
		_, err = conn.Exec(ctx, `SELECT pg_advisory_lock(`+lockKey+`)`, name)
	}
	if err == nil {
		return release, nil
	}
	release()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == lockNotAvailable {
		return nil, ErrClaimed
	}
	return nil, err
}
