package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// PostgreSQL's error codes.
const (
	lockTimedOut = "55P03"
	keyTooLong   = "54000"
)

const (
	// pingAfter is how long a connection may rest before it is checked, so that a restart of the
	// server during a quiet spell fails no write.
	pingAfter = time.Second

	// evictStalled ends the session of a node that went silent while it held a writer's lock.
	// The server's own time-outs do not run in the middle of a batch.
	evictStalled = `SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND granted AND classid = 2002876770 AND objid > 0 AND datname = current_database()
			AND wait_event_type = 'Client' AND state_change < clock_timestamp() - $1::interval`
)

// postgresCommitter commits a group in one round trip, or in two if a guard has statements behind it.
type postgresCommitter struct {
	config       *pgx.ConnConfig
	lock, notify string
	// stall is how long a silent node may keep the lock.
	patience, stall time.Duration

	conn *pgx.Conn
	used time.Time
}

func newPostgresCommitter(config *pgx.ConnConfig, lock, notify string, patience time.Duration) *postgresCommitter {
	stall := patience * 3 / 10
	timeouts := fmt.Sprintf(`SET lock_timeout = %d; SET idle_in_transaction_session_timeout = %d; SET statement_timeout = %d`,
		(stall / 3).Milliseconds(), stall.Milliseconds(), patience.Milliseconds())
	return &postgresCommitter{config: withSettings(config, sessionSettings+timeouts), lock: lock, notify: notify, patience: patience, stall: stall}
}

func (c *postgresCommitter) commit(group []*write) error {
	ctx, cancel := context.WithTimeout(context.Background(), c.patience)
	defer cancel()
	if err := c.connect(ctx); err != nil {
		return err
	}
	for {
		err := c.transact(ctx, group)
		if err == nil {
			c.used = time.Now()
			return nil
		}
		if _, lost := c.conn.Exec(ctx, "ROLLBACK"); lost != nil {
			if _, unsent := errors.AsType[pgx.ErrPreprocessingBatch](err); unsent { // pgx hangs up on an argument that it cannot encode
				err = statementError{err}
			}
			return errors.Join(err, c.close())
		}
		// The session outlived the error, so nothing was committed.
		switch codeOf(err) {
		case lockTimedOut:
			// If this fails, the time-outs remain.
			_, _ = c.conn.Exec(ctx, evictStalled, c.stall)
		case keyTooLong:
			return statementError{ErrUnstorable}
		default:
			return statementError{err}
		}
	}
}

func (c *postgresCommitter) connect(ctx context.Context) (err error) {
	if c.conn != nil && (time.Since(c.used) < pingAfter || c.conn.Ping(ctx) == nil) {
		return nil
	}
	_ = c.close() // it is broken already
	c.conn, err = pgx.ConnectConfig(ctx, c.config)
	return err
}

func (c *postgresCommitter) transact(ctx context.Context, group []*write) error {
	batch := &pgx.Batch{}
	batch.Queue("BEGIN")
	if !needsSync(group) {
		batch.Queue("SET LOCAL synchronous_commit = off")
	}
	batch.Queue(c.lock)
	for _, w := range group {
		batch.Queue(w.statements[0].Query, w.statements[0].Args...).Exec(func(tag pgconn.CommandTag) error {
			w.changed = tag.RowsAffected()
			return nil
		})
	}
	if slices.ContainsFunc(group, func(w *write) bool { return len(w.statements) > 1 }) {
		if err := c.conn.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
		batch = behindGuards(group)
	}
	if c.notify != "" {
		batch.Queue(c.notify)
	}
	batch.Queue("COMMIT")
	return c.conn.SendBatch(ctx, batch).Close()
}

func behindGuards(group []*write) *pgx.Batch {
	batch := &pgx.Batch{}
	for _, w := range group {
		if w.changed == 0 {
			continue
		}
		for _, statement := range w.statements[1:] {
			batch.Queue(statement.Query, statement.Args...)
		}
	}
	return batch
}

func (c *postgresCommitter) close() error {
	if c.conn == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), c.stall)
	defer cancel()
	conn := c.conn
	c.conn = nil
	return conn.Close(ctx)
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}
