package esdbstore

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// minScan is the fewest records to ask the whole log for. This client cannot have the server
// filter a read, so a short page may take many.
const minScan = 128

// Read implements eventlog.Store.
func (s *Store) Read(ctx context.Context, stream string, after int64) ([]eventlog.Event, error) {
	return s.read(ctx, stream, after, math.MaxInt32)
}

// ReadOne implements eventlog.Store.
func (s *Store) ReadOne(ctx context.Context, stream string, revision int64) ([]eventlog.Event, error) {
	return s.read(ctx, stream, revision-1, 1)
}

func (s *Store) read(ctx context.Context, stream string, after int64, count uint64) ([]eventlog.Event, error) {
	if !sqldb.Storable(stream) {
		return nil, nil
	}
	return call(ctx, s.client, func(ctx context.Context) (events []eventlog.Event, err error) {
		records, err := s.bare.ReadStream(ctx, namespace+stream, esdb.ReadStreamOptions{From: esdb.Revision(uint64(after))}, count)
		if err != nil {
			return nil, err
		}
		err = each(records, func(recorded *esdb.RecordedEvent) error {
			e, ours, err := decode(recorded, eventlog.Everything)
			if ours {
				events = append(events, e)
			}
			return err
		})
		if hasCode(err, esdb.ErrorCodeResourceNotFound) {
			return nil, nil
		}
		return events, err
	})
}

// ReadAll implements eventlog.Store.
func (s *Store) ReadAll(ctx context.Context, after eventlog.Position, of eventlog.Selection, limit int) (eventlog.Page, error) {
	page := eventlog.Page{Next: after}
	for !page.End && len(page.Events) < limit {
		from, room := page.Next, limit-len(page.Events)
		more, err := call(ctx, s.client, func(ctx context.Context) (eventlog.Page, error) { return s.scan(ctx, from, of, room) })
		if err != nil {
			return eventlog.Page{}, err
		}
		page = eventlog.Page{Events: append(page.Events, more.Events...), Next: more.Next, End: more.End}
	}
	return page, nil
}

// scan makes one read of the whole log, which includes the record at its starting position.
func (s *Store) scan(ctx context.Context, after eventlog.Position, of eventlog.Selection, limit int) (eventlog.Page, error) {
	options := esdb.ReadAllOptions{From: esdb.Start{}}
	if after != (eventlog.Position{}) {
		options.From = esdb.Position(after)
	}
	page, unread := eventlog.Page{Next: after}, max(limit+1, minScan)
	records, err := s.bare.ReadAll(ctx, options, uint64(unread))
	if err != nil {
		return page, err
	}
	err = each(records, func(recorded *esdb.RecordedEvent) error {
		if len(page.Events) == limit {
			unread = 0
			return io.EOF
		}
		if unread--; !after.Before(eventlog.Position(recorded.Position)) {
			return nil
		}
		e, selected, err := decode(recorded, of)
		if page.Next = eventlog.Position(recorded.Position); selected {
			page.Events = append(page.Events, e)
		}
		return err
	})
	page.End = unread > 0
	return page, err
}

// Head implements eventlog.Store. It is the position of the server's last record, whoever wrote it.
func (s *Store) Head(ctx context.Context) (eventlog.Position, error) { return s.head(ctx) }

func (c *client) head(ctx context.Context) (eventlog.Position, error) {
	return call(ctx, c, func(ctx context.Context) (head eventlog.Position, err error) {
		records, err := c.bare.ReadAll(ctx, esdb.ReadAllOptions{Direction: esdb.Backwards, From: esdb.End{}}, 1)
		if err != nil {
			return head, err
		}
		err = each(records, func(last *esdb.RecordedEvent) error {
			head = eventlog.Position(last.Position)
			return nil
		})
		return head, err
	})
}

// each visits records until they end or visit returns io.EOF.
func each(records *esdb.ReadStream, visit func(*esdb.RecordedEvent) error) error {
	defer records.Close()
	for {
		record, err := records.Recv()
		if err == nil {
			err = visit(record.OriginalEvent())
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
