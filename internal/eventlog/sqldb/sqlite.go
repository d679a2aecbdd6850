package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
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
	pool, err := open("journal_mode(WAL)", "synchronous("+string(durability)+")", "cache_size(-16000)", "wal_autocheckpoint(4000)")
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
	c := &sqliteCommitter{pool: pool, conn: conn, statements: map[string]*sql.Stmt{}, promised: durability, set: durability}
	readers, err := open("query_only(1)")
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	readers.SetMaxOpenConns(sqliteReaders)
	readers.SetMaxIdleConns(sqliteReaders)
	writer := newWriter(c, patience)
	return &DB{readers: readers, tables: writer, log: writer}, nil
}

type sqliteCommitter struct {
	pool       *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	// set is what the connection does now, which for unsynced writes is less than promised.
	promised, set Durability
}

func (c *sqliteCommitter) setDurability(group []*write) error {
	want := SurvivesKill
	if needsSync(group) {
		want = c.promised
	}
	if want == c.set {
		return nil
	}
	// This pragma acts when it is prepared, so it cannot be cached.
	if _, err := c.conn.ExecContext(context.Background(), "PRAGMA synchronous = "+string(want)); err != nil {
		return err
	}
	c.set = want
	return nil
}

func (c *sqliteCommitter) commit(group []*write) (err error) {
	if err := c.setDurability(group); err != nil {
		return err
	}
	if _, err := c.exec(SQL("BEGIN IMMEDIATE")); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_, _ = c.exec(SQL("ROLLBACK")) // fails only if SQLite has rolled back already
		}
	}()
	for _, w := range group {
		if w.changed, err = c.exec(w.statements[0]); err != nil {
			return statementError{err}
		}
		if w.changed == 0 {
			continue
		}
		for _, statement := range w.statements[1:] {
			if _, err := c.exec(statement); err != nil {
				return statementError{err}
			}
		}
	}
	_, err = c.exec(SQL("COMMIT"))
	return err
}

func (c *sqliteCommitter) exec(s Statement) (int64, error) {
	prepared := c.statements[s.Query]
	if prepared == nil {
		var err error
		if prepared, err = c.conn.PrepareContext(context.Background(), s.Query); err != nil {
			return 0, err
		}
		c.statements[s.Query] = prepared
	}
	result, err := prepared.Exec(s.Args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (c *sqliteCommitter) close() error {
	for _, prepared := range c.statements {
		prepared.Close()
	}
	return errors.Join(c.conn.Close(), c.pool.Close())
}
