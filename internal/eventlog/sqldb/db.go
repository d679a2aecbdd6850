// Package sqldb is the SQL database under the event log and the tables beside it:
// migrations at start, cached statements, and one writer that commits in groups.
//
// Queries number their arguments: $1, $2.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/pressly/goose/v3"
)

// DB is safe for concurrent use.
type DB struct {
	readers    *sql.DB
	statements sync.Map // query → *sql.Stmt on readers
	writer     *writer
}

// Row is the answer to QueryRow.
type Row interface{ Scan(dest ...any) error }

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }

// QueryRow reads one row; its Scan returns sql.ErrNoRows if there is none.
func (db *DB) QueryRow(ctx context.Context, query string, args ...any) Row {
	statement, err := db.prepared(ctx, query)
	if err != nil {
		return failedRow{err}
	}
	return statement.QueryRowContext(db.readContext(ctx), args...)
}

// Query calls scan for each row. scan must not use the database.
func (db *DB) Query(ctx context.Context, scan func(Row) error, query string, args ...any) error {
	statement, err := db.prepared(ctx, query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(db.readContext(ctx), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// readContext drops cancellation: watching for it costs SQLite two goroutines a query,
// which is more than the query.
func (db *DB) readContext(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }

// prepared caches for ever, so queries must come from a bounded set.
func (db *DB) prepared(ctx context.Context, query string) (*sql.Stmt, error) {
	if cached, ok := db.statements.Load(query); ok {
		return cached.(*sql.Stmt), nil
	}
	statement, err := db.readers.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	cached, raced := db.statements.LoadOrStore(query, statement)
	if raced {
		statement.Close()
	}
	return cached.(*sql.Stmt), nil
}

// Ping reports whether the database answers.
func (db *DB) Ping(ctx context.Context) error { return db.readers.PingContext(ctx) }

// Close finishes the writes that were accepted and refuses later ones.
func (db *DB) Close() error { return errors.Join(db.readers.Close(), db.writer.close()) }

func migrate(ctx context.Context, pool *sql.DB, dialect goose.Dialect, files fs.FS, options ...goose.ProviderOption) error {
	provider, err := goose.NewProvider(dialect, pool, files, options...)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("the data is in format %d and this waybill knows formats up to %d: run a newer waybill", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}
