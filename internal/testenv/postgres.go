package testenv

import (
	"context"
	"crypto/rand"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/migrations"
)

// Postgres returns the URL of a new, empty database, which is dropped after the test.
func Postgres(t testing.TB) string {
	t.Helper()
	server := Need(t, "WAYBILL_TEST_DATABASE", "this needs PostgreSQL, which `make test` starts if it is installed")
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("WAYBILL_TEST_DATABASE is not a URL")
	}
	administer := func(command string) {
		ctx := context.Background() // the test's has ended by cleanup
		conn, err := pgx.Connect(ctx, server)
		if err == nil {
			defer conn.Close(ctx)
			_, err = conn.Exec(ctx, command)
		}
		if err != nil {
			t.Fatalf("%s: %v", command, err)
		}
	}
	name := "waybill_test_" + strings.ToLower(rand.Text())
	administer("CREATE DATABASE " + name + " ENCODING 'UTF8' TEMPLATE template0")
	t.Cleanup(func() { administer("DROP DATABASE " + name + " WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

// Database opens one database with waybill's tables. Each call gives a handle of its own, as
// another node would have, which is closed after the test.
type Database func() *sqldb.DB

// SQLiteDatabase returns a new, empty embedded database.
func SQLiteDatabase(t testing.TB) Database {
	path := filepath.Join(t.TempDir(), "a name?#%.db")
	return closing(t, func() (*sqldb.DB, error) {
		return sqldb.OpenSQLite(t.Context(), path, migrations.SQLite(), sqldb.SurvivesPowerLoss)
	})
}

// PostgresDatabase returns a new, empty database on PostgreSQL.
func PostgresDatabase(t testing.TB) Database {
	address := Postgres(t)
	return closing(t, func() (*sqldb.DB, error) { return sqldb.OpenPostgres(t.Context(), address, migrations.Postgres()) })
}

// OnBothDatabases runs a test on SQLite and on PostgreSQL.
func OnBothDatabases(t *testing.T, test func(t *testing.T, open Database)) {
	t.Run("SQLite", func(t *testing.T) { test(t, SQLiteDatabase(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, PostgresDatabase(t)) })
}

func closing(t testing.TB, open func() (*sqldb.DB, error)) Database {
	return func() *sqldb.DB {
		t.Helper()
		db, err := open()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { db.Close() })
		return db
	}
}
