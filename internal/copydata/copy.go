// Package copydata copies an embedded data folder into the cluster stores, and verifies the copy.
package copydata

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// Stores hold one installation's data.
type Stores struct {
	DB  *sqldb.DB
	Log eventlog.Store
}

// Summary is what the target holds after a verified copy.
type Summary struct {
	Events, Streams int64
	// Rows counts each table but that of the events.
	Rows map[string]int64
}

// Why a copy is refused, or its target must not be served.
var (
	ErrTargetInUse = errors.New("the target holds other data, or a copy of this folder from before it last changed: " +
		"copy into an empty database and event store")
	ErrUnfinished = errors.New("the database holds an unfinished copy of a data folder: run `waybill migrate` again")
)

// Copy fills empty stores from SQLite. Nothing else may use either side meanwhile, and the target's
// keyring must not have been opened. After an interruption it can be run again; after success,
// running it again only verifies. progress counts events and rows, once copied and once verified.
func Copy(ctx context.Context, from, to Stores, progress func(done, total int64)) (Summary, error) {
	tables, err := listTables(ctx, from.DB)
	if err != nil {
		return Summary{}, err
	}
	want, err := survey(ctx, from, tables, func(int) {})
	if err != nil {
		return Summary{}, fmt.Errorf("read the data folder: %w", err)
	}
	verified, err := claim(ctx, from, to, tables, want.fingerprint())
	if err != nil {
		return Summary{}, err
	}
	done, total := int64(0), 2*want.size()
	advance := func(count int) {
		if done += int64(count); progress != nil {
			progress(min(done, total), total)
		}
	}
	if verified {
		done = want.size()
	} else if err := transfer(ctx, from, to, tables, advance); err != nil {
		return Summary{}, fmt.Errorf("the copy stopped, and goes on if it is run again: %w", err)
	}
	got, err := survey(ctx, to, tables, advance)
	if err != nil {
		return Summary{}, fmt.Errorf("read the copy back: %w", err)
	}
	if err := want.compare(got); err != nil {
		return Summary{}, err
	}
	_, err = to.DB.Write(ctx, `UPDATE copies SET verified = 1`)
	return got.summary(), err
}

// CheckFinished returns ErrUnfinished for a database that a server must not start on.
func CheckFinished(ctx context.Context, db *sqldb.DB) error {
	var unfinished int
	if err := db.QueryRow(ctx, `SELECT count(*) FROM copies WHERE verified = 0`).Scan(&unfinished); err != nil || unfinished == 0 {
		return err
	}
	return ErrUnfinished
}

func transfer(ctx context.Context, from, to Stores, tables []table, advance func(int)) error {
	for _, t := range tables {
		if err := t.copy(ctx, from.DB, to.DB, advance); err != nil {
			return fmt.Errorf("table %s: %w", t.name, err)
		}
	}
	return copyLog(ctx, from, to, advance)
}

// claim marks an empty target as this source's, or finds that an earlier run has.
func claim(ctx context.Context, from, to Stores, tables []table, fingerprint string) (verified bool, err error) {
	first, err := to.Log.ReadAll(ctx, eventlog.Position{}, eventlog.Everything, 1)
	if err != nil {
		return false, err
	}
	var claimed string
	err = to.DB.QueryRow(ctx, `SELECT fingerprint, verified = 1 FROM copies`).Scan(&claimed, &verified)
	switch {
	case errors.Is(err, sql.ErrNoRows) && len(first.Events) == 0:
		return false, claimEmpty(ctx, to.DB, tables, fingerprint)
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return false, err
	case claimed != fingerprint:
		return false, ErrTargetInUse
	case len(first.Events) == 0:
		return verified, nil
	}
	// The event store may not be the one that the earlier run was given.
	original, err := from.Log.Read(ctx, first.Events[0].Stream, 0)
	if err == nil && (len(original) == 0 || hashEvent(original[0]) != hashEvent(first.Events[0])) {
		err = ErrTargetInUse
	}
	return verified, err
}

func claimEmpty(ctx context.Context, db *sqldb.DB, tables []table, fingerprint string) error {
	for _, t := range append([]table{{name: "events"}, {name: "checkpoints"}}, tables...) {
		var used bool
		if err := db.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM `+quoted(t.name)+`)`).Scan(&used); err != nil {
			return err
		}
		if used {
			return ErrTargetInUse
		}
	}
	claimed, err := db.Write(ctx, `INSERT INTO copies (fingerprint) SELECT $1 WHERE NOT EXISTS (SELECT 1 FROM copies)`, fingerprint)
	if err == nil && claimed == 0 {
		return ErrTargetInUse
	}
	return err
}
