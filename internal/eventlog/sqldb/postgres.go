package sqldb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const postgresReaders = 8

// Advisory locks belong to one database. Their first key spells "wayb".
const (
	lockMigrations = `SELECT pg_advisory_lock(2002876770, 0)`
	lockLog        = `SELECT pg_advisory_xact_lock(2002876770, 1)`
	lockTables     = `SELECT pg_advisory_xact_lock(2002876770, 2)`
)

// sessionSettings override the server's. Guards must see what the lock's last holder committed.
// Every query has its index, so each is planned once and never as the scan that suits a table
// while it is still small.
const sessionSettings = `
	SELECT set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false);
	SET default_transaction_isolation = 'read committed';
	SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off;`

// errBadURL quotes nothing, because in a malformed URL any part may be the password.
var errBadURL = errors.New("the database URL is malformed or names a file that cannot be read: " +
	"write postgres://USER:PASSWORD@HOST:5432/DATABASE, with special characters percent-encoded")

// OpenPostgres connects to a database and applies the goose migrations in files.
// It reconnects by itself from then on.
func OpenPostgres(ctx context.Context, url string, files fs.FS) (*DB, error) {
	return openPostgres(ctx, url, files, patience)
}

func openPostgres(ctx context.Context, url string, files fs.FS, patience time.Duration) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || strings.Contains(config.Host+config.Database, "@") {
		return nil, errBadURL
	}
	config.ConnectTimeout = patience
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite // a replica's answers are stale
	if err := migratePostgres(ctx, config, files); err != nil {
		return nil, fmt.Errorf("open PostgreSQL: %w", err)
	}

	readers := stdlib.OpenDB(*withSettings(config, sessionSettings))
	readers.SetMaxOpenConns(postgresReaders)
	readers.SetMaxIdleConns(postgresReaders)
	node := rand.Text()
	// The log has a writer and a lock of its own, so that no append waits for a projection.
	// The other lock keeps nodes that change the same rows in different orders from deadlock.
	return &DB{
		readers: readers, readTimeout: patience, listener: listen(config, node, patience),
		log:    newWriter(newPostgresCommitter(config, lockLog, `NOTIFY `+logChannel+`, '`+node+`'`, patience), patience),
		tables: newWriter(newPostgresCommitter(config, lockTables, "", patience), patience),
	}, nil
}

func withSettings(config *pgx.ConnConfig, settings string) *pgx.ConnConfig {
	config = config.Copy()
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error { return conn.Exec(ctx, settings).Close() }
	return config
}

// migratePostgres takes its own lock, because goose makes its version table before it takes any.
func migratePostgres(ctx context.Context, config *pgx.ConnConfig, files fs.FS) error {
	holder, err := pgx.ConnectConfig(ctx, withSettings(config, `SET lock_timeout = '5min'; SET statement_timeout = 0`))
	if err != nil {
		return err
	}
	defer holder.Close(ctx)
	if encoding := holder.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s: create one with ENCODING 'UTF8' TEMPLATE template0", encoding)
	}
	if _, err := holder.Exec(ctx, lockMigrations); err != nil {
		return fmt.Errorf("wait for another node's migration: %w", err)
	}
	pool := stdlib.OpenDB(*config)
	defer pool.Close()
	return migrate(ctx, pool, goose.DialectPostgres, files)
}
