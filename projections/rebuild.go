package projections

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

const (
	// Rebuilding ends the names of the tables that a rebuild fills.
	Rebuilding = "_rebuilding"
	replaced   = "_replaced"
	// rebuildPage keeps each write short, since a server shares the database.
	rebuildPage = 500
)

// Rebuild feeds the whole log to second tables and then swaps them in, so servers go on serving
// from the first ones meanwhile. A projection that reads its tables must read the second ones.
func Rebuild(ctx context.Context, p Projection, store eventlog.Store, db *sqldb.DB, progress func(done, total int64)) error {
	head, err := store.Head(ctx)
	if err := errors.Join(err, tidyUp(ctx, p, db)); err != nil {
		return err
	}
	for _, table := range p.Tables {
		if err := db.CreateLike(ctx, table.Name+Rebuilding, table.Name); err != nil {
			return err
		}
	}
	// The checkpoint guards each page, so of two rebuilds at once one fails rather than doubling rows.
	r := NewRunner(intoSecondTables(p), store, db, "rebuild")
	if err := r.Register(ctx); err != nil {
		return err
	}
	var at eventlog.Position
	for page := (eventlog.Page{}); !page.End; at = page.Next {
		started := time.Now()
		if page, err = r.feed(ctx, at); err != nil {
			return err
		}
		if stored, err := r.checkpoint(ctx); err != nil || stored.at != page.Next {
			return errors.Join(err, errRebuilding)
		}
		progress(int64(page.Next.Commit), int64(head.Commit))
		db.GiveWay(started)
	}

	swap := []sqldb.Statement{
		sqldb.SQL(`DELETE FROM checkpoints WHERE name = $1 AND position = $2`, r.Name, at.String()),
		sqldb.SQL(`INSERT INTO checkpoints (name, position) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET position = excluded.position`, p.Name, at.String()),
	}
	for _, table := range p.Tables {
		swap = append(swap, sqldb.SQL(`ALTER TABLE `+table.Name+` RENAME TO `+table.Name+replaced),
			sqldb.SQL(`ALTER TABLE `+table.Name+Rebuilding+` RENAME TO `+table.Name))
	}
	if swapped, err := db.WriteAll(ctx, swap...); swapped == 0 {
		return cmp.Or(err, errRebuilding)
	}
	return tidyUp(ctx, p, db)
}

var errRebuilding = errors.New("another rebuild of this projection has started: let that one finish")

// tidyUp removes what a rebuild leaves, or one that was interrupted.
func tidyUp(ctx context.Context, p Projection, db *sqldb.DB) error {
	_, err := db.Write(ctx, `DELETE FROM checkpoints WHERE name = $1`, p.Name+Rebuilding)
	for _, table := range p.Tables {
		for _, suffix := range []string{Rebuilding, replaced} {
			if err == nil {
				err = db.Drop(ctx, sqldb.Table{Name: table.Name + suffix, Key: table.Key})
			}
		}
	}
	return err
}

func intoSecondTables(p Projection) Projection {
	var names []string
	for _, table := range p.Tables {
		names = append(names, table.Name)
	}
	tableName := regexp.MustCompile(`(INTO (?:` + strings.Join(names, "|") + `))\b`)
	second, rewritten := p, map[string]string{}
	second.Name, second.Page = p.Name+Rebuilding, rebuildPage
	second.Project = func(ctx context.Context, events []eventlog.Event) ([]sqldb.Statement, error) {
		changes, err := p.Project(ctx, events)
		for i, change := range changes {
			if rewritten[change.Query] == "" {
				rewritten[change.Query] = tableName.ReplaceAllString(change.Query, "${1}"+Rebuilding)
			}
			changes[i].Query = rewritten[change.Query]
		}
		return changes, err
	}
	return second
}
