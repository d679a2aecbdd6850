package projections

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// BulkRows is how many rows of a long job share a transaction.
const BulkRows = 1000

// WriteBulk is WriteAll for one step of a long job. SQLite has no queue between processes, so
// it then rests, to let a server's writer in.
func WriteBulk(ctx context.Context, db *sqldb.DB, statements ...sqldb.Statement) (int64, error) {
	began := time.Now()
	changed, err := db.WriteAll(ctx, statements...)
	if err == nil && !db.IsPostgres() {
		eventlog.Pause(ctx, time.Since(began)/2)
	}
	return changed, errors.Join(err, ctx.Err())
}

// DeleteBulk deletes the rows that meet a condition, a few at a time. key lists the primary key's columns.
func DeleteBulk(ctx context.Context, db *sqldb.DB, table, key, condition string, args ...any) error {
	query := `DELETE FROM ` + table + ` WHERE (` + key + `) IN (SELECT ` + key + ` FROM ` + table + ` WHERE ` + condition + ` LIMIT 1000)`
	for {
		if deleted, err := WriteBulk(ctx, db, sqldb.SQL(query, args...)); err != nil || deleted == 0 {
			return err
		}
	}
}

// Dataset is a table that an import replaces whole. Its rows have a generation, from 1.
type Dataset struct {
	DB *sqldb.DB
	// Table has the primary key Key.
	Table, Key string
}

var errOvertaken = errors.New("another import of the same data began meanwhile, and takes the place of this one")

// Current is the generation to read, or 0 before the first import.
func (d Dataset) Current(ctx context.Context) (generation int64, err error) {
	err = d.DB.QueryRow(ctx, `SELECT generation FROM datasets WHERE name = $1`, d.Table).Scan(&generation)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	return generation, err
}

// Replace writes rows beside the present ones, and shows them all at once if none fails.
// Each statement gets the generation in front of its arguments.
func Replace[T any](ctx context.Context, d Dataset, asOf string, rows iter.Seq2[T, error], insert func(T) sqldb.Statement) error {
	generation, err := d.begin(ctx)
	if err != nil {
		return err
	}
	write := func(batch []sqldb.Statement) error {
		changed, err := WriteBulk(ctx, d.DB, batch...)
		if err == nil && changed == 0 {
			return errOvertaken
		}
		return err
	}
	batch := []sqldb.Statement{sqldb.SQL(`UPDATE datasets SET loading = $2 WHERE name = $1 AND loading = $2`, d.Table, generation)}
	for row, err := range rows {
		if err == nil && len(batch) > BulkRows {
			err, batch = write(batch), batch[:1]
		}
		if err != nil {
			return errors.Join(err, DeleteBulk(ctx, d.DB, d.Table, d.Key, `generation = $1`, generation))
		}
		statement := insert(row)
		batch = append(batch, sqldb.SQL(statement.Query, append([]any{generation}, statement.Args...)...))
	}
	batch[0] = sqldb.SQL(`UPDATE datasets SET generation = $2, as_of = $3 WHERE name = $1 AND loading = $2`, d.Table, generation, asOf)
	if err := write(batch); err != nil {
		return err
	}
	return DeleteBulk(ctx, d.DB, d.Table, d.Key, `generation > 0 AND generation < $1`, generation)
}

// begin takes the next generation, which stops any import that is under way.
func (d Dataset) begin(ctx context.Context) (generation int64, err error) {
	err = d.DB.QueryRow(ctx, `SELECT COALESCE(MAX(loading), 0) + 1 FROM datasets WHERE name = $1`, d.Table).Scan(&generation)
	if err != nil {
		return 0, err
	}
	taken, err := d.DB.Write(ctx, `INSERT INTO datasets (name, loading) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET loading = $2 WHERE datasets.loading < $2`, d.Table, generation)
	if err == nil && taken == 0 {
		err = errOvertaken
	}
	return generation, err
}
