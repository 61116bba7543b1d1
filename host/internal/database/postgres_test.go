package database_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/host/internal/database"
	"github.com/llmhost/llmhost/internal/teststore"
)

func TestAConnectionThatTheServerEndedIsReplaced(t *testing.T) {
	url := teststore.URL(t)
	if url == "" {
		t.Skip("needs PostgreSQL")
	}
	number := func(db *database.DB, query string, args ...any) (n int) {
		if err := db.Read(t.Context(), func(rows *sql.Rows) error { return rows.Scan(&n) }, query, args...); err != nil {
			t.Fatal(err)
		}
		return n
	}
	open := func() *database.DB {
		db, err := database.Postgres(url)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
	db, admin := open(), open()
	first := number(db, `SELECT pg_backend_pid()`)
	number(admin, `SELECT pg_terminate_backend(?, 10000)::int`, first)
	if number(db, `SELECT pg_backend_pid()`) == first {
		t.Error("the connection was not ended")
	}
}

func TestAURLThatWouldPutItsPasswordInErrorsIsRefused(t *testing.T) {
	for url, good := range map[string]bool{
		"postgres://me:4242%40%2F@db:5432/calls?sslmode=require": true,
		"postgresql://db/calls?user=me@corp&password=4242":       true,
		"postgres:///calls?host=/run/postgresql":                 true,
		"postgres://me:x?#4242@db/calls":                         true,
		"postgres://me:4242@one,two/calls":                       true,

		"postgres://me:4242/x@db/calls":                         false,
		"postgres://me:x@4242@db/calls":                         false,
		"postgres://me:x@4242?a=b@db/calls":                     false,
		"postgres://me:x@4242#y@db/calls":                       false,
		"postgres://db?password=4242@x":                         false,
		"postgres://db/calls&password=4242":                     false,
		"postgres://db/calls?user=me?password=4242":             false,
		"postgresql+psycopg://me:4242@db/calls?sslmode=require": false,
		"jdbc:postgresql://db/calls?user=me&password=4242":      false,
	} {
		if _, err := database.Postgres(url); (err == nil) != good || err != nil && strings.Contains(err.Error(), "4242") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
