// Package sqldb is the SQL database under the event log and the tables beside it:
// migrations at start, cached statements, and writers that commit in groups.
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
	"time"

	"github.com/pressly/goose/v3"
)

// DB is safe for concurrent use.
type DB struct {
	readers    *sql.DB
	statements sync.Map // query → *sql.Stmt on readers
	// readTimeout bounds a read whose context has no deadline. It is zero on SQLite.
	readTimeout time.Duration
	// On SQLite the two writers are one, and there is no listener.
	tables, log *writer
	listener    *listener
}

// IsPostgres tells the two dialects apart, for the rare statement that differs.
func (db *DB) IsPostgres() bool { return db.listener != nil }

// Row is the answer to QueryRow.
type Row interface{ Scan(dest ...any) error }

type scanFunc func(dest ...any) error

func (f scanFunc) Scan(dest ...any) error { return f(dest...) }

// QueryRow reads one row when it is scanned. Scan returns sql.ErrNoRows if there is none.
func (db *DB) QueryRow(ctx context.Context, query string, args ...any) Row {
	return scanFunc(func(dest ...any) error {
		if !storable(args) {
			return sql.ErrNoRows
		}
		ctx, cancel := db.readContext(ctx)
		defer cancel()
		statement, err := db.prepared(ctx, query)
		if err != nil {
			return err
		}
		return statement.QueryRowContext(ctx, args...).Scan(dest...)
	})
}

// Query calls scan for each row. scan must not use the database.
// Text that cannot be stored matches no row.
func (db *DB) Query(ctx context.Context, scan func(Row) error, query string, args ...any) error {
	if !storable(args) {
		return nil
	}
	ctx, cancel := db.readContext(ctx)
	defer cancel()
	statement, err := db.prepared(ctx, query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(ctx, args...)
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

func (db *DB) readContext(ctx context.Context) (context.Context, context.CancelFunc) {
	if !db.IsPostgres() {
		// Watching for cancellation costs SQLite two goroutines a query, which is more than the query.
		return context.WithoutCancel(ctx), func() {}
	}
	if _, bounded := ctx.Deadline(); bounded {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, db.readTimeout)
}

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
func (db *DB) Ping(ctx context.Context) error {
	ctx, cancel := db.readContext(ctx)
	defer cancel()
	return db.readers.PingContext(ctx)
}

// Close finishes the writes that were accepted and refuses later ones.
func (db *DB) Close() error {
	if db.listener != nil {
		db.listener.close()
	}
	return errors.Join(db.readers.Close(), db.tables.close(), db.log.close())
}

// Unmigrated wraps migrations for a command that must change nothing: instead of applying any,
// opening fails with ErrOlderFormat.
type Unmigrated struct{ fs.FS }

// ErrOlderFormat is data that is empty, or that a server of this version has yet to migrate.
var ErrOlderFormat = errors.New("the database is empty or in an older format: start this version's server on it once")

func migrate(ctx context.Context, pool *sql.DB, dialect goose.Dialect, files fs.FS) error {
	provider, err := goose.NewProvider(dialect, pool, files)
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	known := sources[len(sources)-1].Version
	var stored int64
	// This fails on a new database. Any other cause comes up again below, or on the first read.
	_ = pool.QueryRowContext(ctx, `SELECT max(version_id) FROM goose_db_version`).Scan(&stored)
	switch _, unmigrated := files.(Unmigrated); {
	case stored > known:
		return fmt.Errorf("the data is in format %d and this waybill knows formats up to %d: run a newer waybill", stored, known)
	case stored == known:
		return nil
	case unmigrated:
		return ErrOlderFormat
	}
	_, err = provider.Up(ctx)
	return err
}
