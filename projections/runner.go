package projections

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

const (
	// gatherPause lets events pile up, so that a booking that comes and goes is one row written once.
	gatherPause = 200 * time.Millisecond
	retryPause  = time.Second
	// holdFor is how long the node that last fed a projection keeps the others from repeating its work.
	holdFor = 3 * time.Second
)

// Projection is fed the log in order, a page at a time.
type Projection struct {
	Name string
	Of   eventlog.Selection
	Page int
	// FromNow makes a new projection skip the events that are older than it.
	FromNow bool
	// Pace, if longer than the usual, is how long events pile up between pages.
	Pace time.Duration
	// Yields, if set, says when to leave the processors to other work. CatchUp feeds it even then.
	Yields func() bool
	// Tables are those that it fills, and so those that a rebuild replaces.
	Tables []sqldb.Table
	// Project returns the changes to commit with the checkpoint. It may see a page again.
	Project func(ctx context.Context, events []eventlog.Event) ([]sqldb.Statement, error)
}

// Runner feeds one projection. Any number of nodes may run it: the checkpoint moves by
// compare-and-set, together with the rows.
type Runner struct {
	Projection
	store eventlog.Store
	db    *sqldb.DB
	node  string
	turn  chan struct{}
}

// NewRunner needs Register before any other call. node names this process among those that share the database.
func NewRunner(p Projection, store eventlog.Store, db *sqldb.DB, node string) *Runner {
	return &Runner{Projection: p, store: store, db: db, node: node, turn: make(chan struct{}, 1)}
}

// Register gives the projection its place in the log, unless it has one.
func (r *Runner) Register(ctx context.Context) (err error) {
	var start eventlog.Position
	if r.FromNow {
		start, err = r.store.Head(ctx)
	}
	if err == nil {
		_, err = r.db.Write(ctx, `INSERT INTO checkpoints (name, position) VALUES ($1, $2) ON CONFLICT DO NOTHING`, r.Name, start.String())
	}
	return err
}

// Run follows the log until ctx ends.
func (r *Runner) Run(ctx context.Context, log *slog.Logger) {
	for ctx.Err() == nil {
		if r.Yields != nil && r.Yields() {
			eventlog.Pause(ctx, retryPause)
			continue
		}
		page, err := r.step(ctx, r.follow)
		if err == nil && page.End && eventlog.Pause(ctx, max(r.Pace, gatherPause)) {
			err = r.store.Wait(ctx, page.Next)
		}
		if err != nil && ctx.Err() == nil {
			log.Error("projection failed", "projection", r.Name, "error", err)
			eventlog.Pause(ctx, retryPause)
		}
	}
}

// CatchUp returns once the projection has all that was appended before the call, whichever node
// feeds it that.
func (r *Runner) CatchUp(ctx context.Context) error {
	head, err := r.store.Head(ctx)
	for page := (eventlog.Page{}); err == nil && !page.End; {
		page, err = r.step(ctx, func(ctx context.Context, from checkpoint) (eventlog.Page, error) {
			if !from.at.Before(head) {
				return eventlog.Page{End: true}, nil
			}
			return r.feed(ctx, from.at)
		})
	}
	if err != nil {
		return eventlog.Fault{Err: err}
	}
	return nil
}

// Lag is the age of the oldest event that the projection has yet to see.
func (r *Runner) Lag(ctx context.Context) (time.Duration, error) {
	from, err := r.checkpoint(ctx)
	if err != nil {
		return 0, err
	}
	page, err := r.store.ReadAll(ctx, from.at, r.Of, 1)
	if err != nil || len(page.Events) == 0 {
		return 0, err
	}
	return time.Since(page.Events[0].At), nil
}

// step gives one goroutine of this node at a time the present checkpoint.
func (r *Runner) step(ctx context.Context, do func(context.Context, checkpoint) (eventlog.Page, error)) (eventlog.Page, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return eventlog.Page{}, ctx.Err()
	}
	from, err := r.checkpoint(ctx)
	if err != nil {
		return eventlog.Page{}, err
	}
	return do(ctx, from)
}

// follow feeds a page if this node holds the projection or can take it. After a quiet spell every
// node wakes for the same event, and would deliver it if the hold were not taken first.
func (r *Runner) follow(ctx context.Context, from checkpoint) (eventlog.Page, error) {
	rest := eventlog.Page{Next: from.at, End: true}
	if time.Now().UnixMicro() < from.heldUntil {
		if from.holder != r.node {
			return rest, nil
		}
		return r.feed(ctx, from.at)
	}
	if head, err := r.store.Head(ctx); err != nil || !from.at.Before(head) {
		return rest, err
	}
	taken, err := r.db.Write(ctx, `UPDATE checkpoints SET holder = $3, held_until = $4 WHERE name = $1 AND held_until = $2`,
		r.Name, from.heldUntil, r.node, time.Now().Add(holdFor).UnixMicro())
	if taken == 0 {
		return rest, err
	}
	return r.feed(ctx, from.at)
}

func (r *Runner) feed(ctx context.Context, at eventlog.Position) (eventlog.Page, error) {
	page, err := r.store.ReadAll(ctx, at, r.Of, r.Page)
	if err != nil || page.Next == at {
		return page, err
	}
	changes, err := r.Project(ctx, page.Events)
	if err != nil {
		return page, fmt.Errorf("after position %s: %w", at, err)
	}
	move := sqldb.SQL(`UPDATE checkpoints SET position = $3, holder = $4, held_until = $5 WHERE name = $1 AND position = $2`,
		r.Name, at.String(), page.Next.String(), r.node, time.Now().Add(holdFor).UnixMicro())
	moved, err := r.db.WriteUnsynced(ctx, append([]sqldb.Statement{move}, changes...)...)
	page.End = page.End && moved > 0 // whoever won may have read less
	return page, err
}

type checkpoint struct {
	at        eventlog.Position
	holder    string
	heldUntil int64
}

func (r *Runner) checkpoint(ctx context.Context) (c checkpoint, err error) {
	var position string
	err = r.db.QueryRow(ctx, `SELECT position, holder, held_until FROM checkpoints WHERE name = $1`, r.Name).Scan(&position, &c.holder, &c.heldUntil)
	if err == nil {
		c.at, err = eventlog.ParsePosition(position)
	}
	return c, err
}
