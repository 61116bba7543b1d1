// Package teststore lets one test suite run on both stores: on SQLite, unless
// LLMHOST_TEST_POSTGRES is the URL of a server in which tests may make schemas.
package teststore

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// URL returns the address of an empty PostgreSQL schema, or "" for SQLite.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("LLMHOST_TEST_POSTGRES")
	if server == "" {
		return ""
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("LLMHOST_TEST_POSTGRES is not a URL")
	}
	schema := "llmhost_test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { Exec(t, server, "DROP SCHEMA "+schema+" CASCADE") })
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

// Exec runs a statement on a connection of its own.
func Exec(t testing.TB, address, statement string) {
	t.Helper()
	ctx := context.Background() // The test's own has ended by the time of its clean-up.
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}
