package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
)

// sqliteCommitter talks to the driver itself, since database/sql costs a third as much as an insert.
type sqliteCommitter struct {
	pool         *sql.DB
	conn         *sql.Conn
	statements   map[string]driver.Stmt
	checkpointer *checkpointer
	args         []driver.NamedValue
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

func (c *sqliteCommitter) commit(group []*write) error {
	if err := c.setDurability(group); err != nil {
		return err
	}
	defer c.checkpointer.noteWrite()
	return c.conn.Raw(func(conn any) error { return c.transact(conn.(driver.Conn), group) })
}

func (c *sqliteCommitter) transact(conn driver.Conn, group []*write) (err error) {
	if _, err := c.exec(conn, SQL("BEGIN IMMEDIATE")); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_, _ = c.exec(conn, SQL("ROLLBACK")) // fails only if SQLite has rolled back already
		}
	}()
	for _, w := range group {
		if w.changed, err = c.exec(conn, w.statements[0]); err != nil {
			return statementError{err}
		}
		if w.changed == 0 {
			continue
		}
		for _, statement := range w.statements[1:] {
			if _, err := c.exec(conn, statement); err != nil {
				return statementError{err}
			}
		}
	}
	_, err = c.exec(conn, SQL("COMMIT"))
	return err
}

func (c *sqliteCommitter) exec(conn driver.Conn, s Statement) (_ int64, err error) {
	prepared := c.statements[s.Query]
	if prepared == nil {
		if prepared, err = conn.Prepare(s.Query); err != nil {
			return 0, err
		}
		c.statements[s.Query] = prepared
	}
	c.args = c.args[:0]
	for i, arg := range s.Args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return 0, err
		}
		c.args = append(c.args, driver.NamedValue{Ordinal: i + 1, Value: value})
	}
	result, err := prepared.(driver.StmtExecContext).ExecContext(context.Background(), c.args)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// close leaves the statements to the connection, which finalizes them.
func (c *sqliteCommitter) close() error {
	c.checkpointer.close()
	return errors.Join(c.conn.Close(), c.pool.Close())
}
