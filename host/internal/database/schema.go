package database

import (
	"context"
	"database/sql"
	"fmt"
)

// migrations takes the schema from each version to the next. Never change one that
// has been released: add another. Times are Unix microseconds, and durations microseconds.
func migrations() []string {
	return []string{`
		CREATE TABLE calls (
			id           TEXT PRIMARY KEY,
			started      BIGINT NOT NULL,
			updated      BIGINT NOT NULL,
			outcome      TEXT NOT NULL,
			-- Route, code, request id and first output are the last attempt's. Record is JSON.
			route        TEXT NOT NULL,
			code         TEXT NOT NULL,
			request_id   TEXT NOT NULL,
			first_output BIGINT NOT NULL,
			input_tokens BIGINT NOT NULL,
			output_tokens BIGINT NOT NULL,
			cost         DOUBLE PRECISION NOT NULL,
			record       TEXT NOT NULL
		);
		CREATE INDEX calls_by_update ON calls (updated);

		-- What came before a call's last attempt. Most calls have none.
		CREATE TABLE events (
			call_id    TEXT NOT NULL,
			number     BIGINT NOT NULL,
			at         BIGINT NOT NULL,
			type       TEXT NOT NULL,
			route      TEXT NOT NULL,
			code       TEXT NOT NULL,
			request_id TEXT NOT NULL,
			record     TEXT NOT NULL,
			PRIMARY KEY (call_id, number)
		);
		CREATE INDEX events_by_time ON events (at);

		CREATE TABLE sessions (
			name     TEXT PRIMARY KEY,
			created  BIGINT NOT NULL,
			updated  BIGINT NOT NULL,
			model    TEXT NOT NULL,
			turns    BIGINT NOT NULL
		);
		CREATE TABLE entries (
			session TEXT NOT NULL,
			seq     BIGINT NOT NULL,
			record  TEXT NOT NULL,
			PRIMARY KEY (session, seq)
		);`,
	}
}

const readVersion = `SELECT COALESCE(MAX(version), 0) FROM schema_version`

func (d *DB) migrate(ctx context.Context, pool *sql.DB) error {
	steps := migrations()
	var version int
	if pool.QueryRowContext(ctx, readVersion).Scan(&version) == nil && version == len(steps) {
		return nil
	}
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It does nothing after a commit.
	if err := d.engine.exclude(ctx, tx); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS schema_version (version BIGINT NOT NULL)`); err != nil {
		return err
	}
	if err := tx.QueryRowContext(ctx, readVersion).Scan(&version); err != nil {
		return err
	}
	if version > len(steps) {
		return fmt.Errorf("its format version is %d, which needs a newer llmhost", version)
	}
	for ; version < len(steps); version++ {
		if _, err := tx.ExecContext(ctx, steps[version]); err != nil {
			return fmt.Errorf("migrate to version %d: %w", version+1, err)
		}
		if _, err := tx.ExecContext(ctx, d.engine.query(`INSERT INTO schema_version VALUES (?)`), version+1); err != nil {
			return err
		}
	}
	return tx.Commit()
}
