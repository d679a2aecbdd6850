package copydata

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

const (
	pageEvents      = 1000
	appendsInFlight = 256
	// eventOverhead is about what an event takes besides its data.
	eventOverhead = 512
)

type checkpoint struct {
	name string
	at   eventlog.Position
}

func listCheckpoints(ctx context.Context, db *sqldb.DB) (list []checkpoint, err error) {
	err = db.Query(ctx, func(row sqldb.Row) error {
		var name, position string
		if err := row.Scan(&name, &position); err != nil {
			return err
		}
		at, err := eventlog.ParsePosition(position)
		list = append(list, checkpoint{name, at})
		return err
	}, `SELECT name, position FROM checkpoints`)
	slices.SortFunc(list, func(a, b checkpoint) int { return a.at.Compare(b.at) })
	return list, err
}

// walk visits the log in runs of events, and each checkpoint just after the last event that it has seen.
func walk(ctx context.Context, s Stores, visit func([]eventlog.Event) error, pass func(name string) error) error {
	checkpoints, err := listCheckpoints(ctx, s.DB)
	if err != nil {
		return err
	}
	whole := map[string]bool{}
	for page := (eventlog.Page{}); !page.End; {
		if page, err = s.Log.ReadAll(ctx, page.Next, eventlog.Everything, pageEvents); err != nil {
			return err
		}
		events := withoutHalfDeleted(page.Events, whole)
		for len(checkpoints) > 0 && (page.End || checkpoints[0].at.Before(page.Next)) {
			seen := 0
			for seen < len(events) && !checkpoints[0].at.Before(events[seen].Position) {
				seen++
			}
			if err := visit(events[:seen]); err != nil {
				return err
			}
			if err := pass(checkpoints[0].name); err != nil {
				return err
			}
			events, checkpoints = events[seen:], checkpoints[1:]
		}
		if err := errors.Join(visit(events), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// withoutHalfDeleted drops the call records that retention was deleting when the server stopped.
// Their stream has lost its start, so it could not be appended. whole remembers the other streams.
func withoutHalfDeleted(events []eventlog.Event, whole map[string]bool) []eventlog.Event {
	return slices.DeleteFunc(events, func(e eventlog.Event) bool {
		if !eventlog.OnlyCalls.Includes(e.Stream) {
			return false
		}
		whole[e.Stream] = whole[e.Stream] || e.Revision == 1
		return !whole[e.Stream]
	})
}

// copyLog stops at each checkpoint and gives it the new log's head. So every follower has the same
// events behind it and ahead of it as before, and none repeats or loses one.
func copyLog(ctx context.Context, from, to Stores, advance func(int)) error {
	return walk(ctx, from, func(events []eventlog.Event) error {
		defer advance(len(events))
		return appendAll(ctx, to.Log, events)
	}, func(name string) error {
		head, err := to.Log.Head(ctx)
		if err == nil {
			_, err = to.DB.Write(ctx, `INSERT INTO checkpoints (name, position) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, head.String())
		}
		return err
	})
}

func appendAll(ctx context.Context, log eventlog.Store, events []eventlog.Event) error {
	streams := map[string][]eventlog.Event{}
	for _, e := range events {
		streams[e.Stream] = append(streams[e.Stream], e)
	}
	appends, ctx := errgroup.WithContext(ctx)
	appends.SetLimit(appendsInFlight)
	for _, run := range streams {
		appends.Go(func() error { return appendRun(ctx, log, run) })
	}
	return appends.Wait()
}

// appendRun makes the same appends on every run, so a conflict means that an earlier run made that one.
func appendRun(ctx context.Context, log eventlog.Store, run []eventlog.Event) error {
	for len(run) > 0 {
		count := 0
		for size := 0; count < len(run) && size < maxBatchBytes; count++ {
			size += eventOverhead + len(run[count].Data) + len(run[count].Sealed)
		}
		if err := log.Append(ctx, run[0].Stream, run[0].Revision-1, run[:count]); err != nil && !errors.Is(err, eventlog.ErrConflict) {
			return fmt.Errorf("append to %s: %w", run[0].Stream, err)
		}
		run = run[count:]
	}
	return nil
}
