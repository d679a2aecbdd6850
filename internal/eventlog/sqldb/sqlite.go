package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
)

// Durability is what a committed write survives.
type Durability string

// The values are SQLite's for PRAGMA synchronous.
const (
	SurvivesPowerLoss Durability = "FULL"
	SurvivesKill      Durability = "NORMAL"
)

const sqliteReaders = 4

// OpenSQLite opens or creates a database file and applies the goose migrations in files.
func OpenSQLite(ctx context.Context, path string, files fs.FS, durability Durability) (*DB, error) {
	db, err := openSQLite(ctx, path, files, durability)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

func openSQLite(ctx context.Context, path string, files fs.FS, durability Durability) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	_, _ = sqlite.Fdatasync(true) // as durable as fsync, without a file's times; a system that lacks it keeps fsync
	// SQLite would create the file readable by everybody.
	if _, err := os.Stat(path); err != nil {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return nil, err
		}
	}
	open := func(pragmas ...string) (*sql.DB, error) {
		query := url.Values{"_pragma": append(pragmas, "busy_timeout(10000)", "temp_store(MEMORY)")}
		return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: query.Encode()}).String())
	}
	// A larger cache is slower: SQLite walks all of it after any commit that split a page.
	pool, err := open("journal_mode(WAL)", "synchronous("+string(durability)+")", "cache_size(-4000)", fmt.Sprintf("wal_autocheckpoint(%d)", walPages))
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, pool, goose.DialectSQLite3, files); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	c := &sqliteCommitter{
		pool: pool, conn: conn, checkpointer: startCheckpointer(pool), statements: map[string]driver.Stmt{}, promised: durability, set: durability,
	}
	readers, err := open("query_only(1)")
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	readers.SetMaxOpenConns(sqliteReaders)
	readers.SetMaxIdleConns(sqliteReaders)
	writer := newWriter(c, patience)
	return &DB{readers: readers, tables: writer, log: writer}, nil
}
