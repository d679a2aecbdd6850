// Package replay reads the log out for analysts. It changes nothing and opens nothing sealed.
package replay

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/eventlog"
)

const pageSize = 2000

// Query selects events, or call records. What is empty selects all.
type Query struct {
	Calls    bool
	After    eventlog.Position
	From, To time.Time
	// Stream is a stream's name, its category or its id.
	Stream, Tool, User, Conversation string
	// Follow waits for more at the end of the log, until the context ends.
	Follow bool
}

func is(want, got string) bool { return want == "" || want == got }

func (q Query) selects(stream string, at time.Time, user, conversation string) bool {
	category, id, _ := strings.Cut(stream, "-")
	return is(q.User, user) && is(q.Conversation, conversation) && !at.Before(q.From) && (q.To.IsZero() || at.Before(q.To)) &&
		(is(q.Stream, stream) || q.Stream == category || q.Stream == id)
}

// Write writes what a query selects in log order, as table, jsonl, csv or parquet.
func Write(ctx context.Context, w io.Writer, log eventlog.Store, q Query, format string, progress func(done, total int64)) error {
	if !q.Calls {
		return copyRows(ctx, newSink[eventRow](w, format), log, q, eventlog.NoCalls, progress, func(e eventlog.Event) (eventRow, bool, error) {
			return eventRowOf(e), q.selects(e.Stream, e.At, e.Meta.User, e.Meta.Conversation), nil
		})
	}
	return copyRows(ctx, newSink[callRow](w, format), log, q, eventlog.OnlyCallData, progress, func(e eventlog.Event) (row callRow, selected bool, err error) {
		if err := json.Unmarshal(e.Data, &row, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
			return row, false, fmt.Errorf("the call record at %s is damaged: %w", e.Position, err)
		}
		row.Position, row.stored = e.Position.String(), e.Data
		return row, is(q.Tool, row.Tool) && q.selects(e.Stream, row.At, row.User, row.Conversation), nil
	})
}

// copyRows reads a page while the one before is written.
func copyRows[R row](ctx context.Context, out sink[R], log eventlog.Store, q Query, of eventlog.Selection,
	progress func(done, total int64), convert func(eventlog.Event) (R, bool, error),
) error {
	pages := make(chan []eventlog.Event, 1)
	group, reading := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(pages)
		if err := read(reading, log, q, of, progress, pages); !q.Follow || ctx.Err() == nil {
			return err
		}
		return nil // an interrupt is how following ends
	})
	group.Go(func() error {
		var rows []R
		for events := range pages {
			rows = rows[:0]
			for _, e := range events {
				if row, selected, err := convert(e); err != nil {
					return err
				} else if selected {
					rows = append(rows, row)
				}
			}
			if err := out.write(rows); err != nil {
				return err
			}
		}
		return out.close()
	})
	return group.Wait()
}

func read(ctx context.Context, log eventlog.Store, q Query, of eventlog.Selection, progress func(done, total int64), pages chan<- []eventlog.Event) error {
	head, err := log.Head(ctx)
	for at := q.After; err == nil; {
		page, readErr := log.ReadAll(ctx, at, of, pageSize)
		if readErr != nil {
			return readErr
		}
		select {
		case pages <- page.Events:
		case <-ctx.Done():
			return ctx.Err()
		}
		switch at = page.Next; {
		case !page.End && at.Before(head):
			progress(int64(at.Commit), int64(head.Commit))
		case !q.Follow:
			return nil
		case page.End:
			err = log.Wait(ctx, at)
		}
	}
	return err
}
