package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
)

// OtherNodes counts the other processes that have this PostgreSQL database open. On SQLite the
// data folder's lock answers that.
func (db *DB) OtherNodes(ctx context.Context) (count int, err error) {
	if db.IsPostgres() {
		err = db.QueryRow(ctx, `SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND application_name LIKE $1 AND application_name <> $2`,
			listenerName+"%", db.listener.name).Scan(&count)
	}
	return count, err
}

// Scrub rewrites the files that hold keys and offers, so that no earlier version of a row is left
// in them. On SQLite that is the whole database, and it needs twice its size free.
func (db *DB) Scrub(ctx context.Context) error {
	embedded, ok := db.tables.committer.(*sqliteCommitter)
	if !ok {
		_, err := db.readers.ExecContext(ctx, `VACUUM FULL user_keys, offers`)
		return err
	}
	conn, err := embedded.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `PRAGMA temp_store = FILE; VACUUM`); err != nil {
		return err
	}
	var busy, frames, moved int
	if err := conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved); err != nil || busy == 0 {
		return err
	}
	return errors.New("another program is reading the database")
}

// CopySQLite writes one moment of a database, which may be in use and of any format, to an empty
// file. Free pages are left out. It fails for a damaged database.
func CopySQLite(ctx context.Context, from, to string) error {
	from, err := filepath.Abs(from)
	if err != nil {
		return err
	}
	pool, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: filepath.ToSlash(from), RawQuery: "mode=ro&_pragma=busy_timeout(10000)"}).String())
	if err != nil {
		return err
	}
	defer pool.Close()
	var verdict string
	if err := pool.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("the database is damaged: %s", verdict)
	}
	_, err = pool.ExecContext(ctx, `VACUUM INTO $1`, to)
	return err
}
