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
	gatherPause = 100 * time.Millisecond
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
		page, err := r.step(ctx, false)
		if err == nil && page.End && eventlog.Pause(ctx, gatherPause) {
			err = r.store.Wait(ctx, page.Next)
		}
		if err != nil && ctx.Err() == nil {
			log.Error("projection failed", "projection", r.Name, "error", err)
			eventlog.Pause(ctx, retryPause)
		}
	}
}

// CatchUp returns once the projection has all that was appended before the call.
func (r *Runner) CatchUp(ctx context.Context) error {
	for {
		page, err := r.step(ctx, true)
		if err != nil {
			return eventlog.Fault{Err: err}
		}
		if page.End {
			return nil
		}
	}
}

// Lag is the age of the oldest event that the projection has yet to see.
func (r *Runner) Lag(ctx context.Context) (time.Duration, error) {
	at, _, err := r.checkpoint(ctx)
	if err != nil {
		return 0, err
	}
	page, err := r.store.ReadAll(ctx, at, r.Of, 1)
	if err != nil || len(page.Events) == 0 {
		return 0, err
	}
	return time.Since(page.Events[0].At), nil
}

func (r *Runner) step(ctx context.Context, urgent bool) (eventlog.Page, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return eventlog.Page{}, ctx.Err()
	}
	at, heldElsewhere, err := r.checkpoint(ctx)
	if err != nil || heldElsewhere && !urgent {
		return eventlog.Page{Next: at, End: true}, err
	}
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
	moved, err := r.db.WriteAll(ctx, append([]sqldb.Statement{move}, changes...)...)
	page.End = page.End && moved > 0 // whoever won may have read less
	return page, err
}

func (r *Runner) checkpoint(ctx context.Context) (at eventlog.Position, heldElsewhere bool, err error) {
	var position, holder string
	var heldUntil int64
	err = r.db.QueryRow(ctx, `SELECT position, holder, held_until FROM checkpoints WHERE name = $1`, r.Name).Scan(&position, &holder, &heldUntil)
	if err == nil {
		at, err = eventlog.ParsePosition(position)
	}
	return at, holder != r.node && time.Now().UnixMicro() < heldUntil, err
}
