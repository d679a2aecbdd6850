// Package sqlstore keeps the event log in a SQL table.
package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

const (
	selectEvents = `SELECT position, stream, revision, type, version, at, meta, data, sealed FROM events `
	selectData   = `SELECT position, stream, revision, '', version, at, NULL, data, NULL FROM events `
	selectPlaces = `SELECT position, stream, revision, '', 0, at, NULL, NULL, NULL FROM events `
	inRange      = `WHERE position > $1 AND position <= $2 `
	ofCalls      = `LIKE '` + eventlog.CallsPrefix + `%' `

	deleteChunk = 2000
)

var selections = map[eventlog.Selection]string{
	eventlog.Everything:   selectEvents + inRange,
	eventlog.OnlyCalls:    selectEvents + inRange + `AND stream ` + ofCalls,
	eventlog.OnlyCallData: selectData + inRange + `AND stream ` + ofCalls,
	eventlog.NoCalls:      selectEvents + inRange + `AND stream NOT ` + ofCalls,
	eventlog.OnlyPlaces:   selectPlaces + inRange + `AND stream NOT ` + ofCalls,
}

// Store implements eventlog.Store.
type Store struct {
	db       *sqldb.DB
	appended eventlog.Signal
}

// New uses the events table of a migrated database.
func New(db *sqldb.DB) *Store {
	s := &Store{db: db}
	db.OnLogWritten(s.appended.Raise)
	return s
}

// Read implements eventlog.Store.
func (s *Store) Read(ctx context.Context, stream string, after int64) ([]eventlog.Event, error) {
	return s.query(ctx, selectEvents+`WHERE stream = $1 AND revision > $2 ORDER BY revision`, stream, after)
}

// ReadOne implements eventlog.Store.
func (s *Store) ReadOne(ctx context.Context, stream string, revision int64) ([]eventlog.Event, error) {
	return s.query(ctx, selectEvents+`WHERE stream = $1 AND revision = $2`, stream, revision)
}

// ReadAll implements eventlog.Store.
func (s *Store) ReadAll(ctx context.Context, after eventlog.Position, of eventlog.Selection, limit int) (eventlog.Page, error) {
	head, err := s.Head(ctx)
	if err != nil || head.Commit <= after.Commit {
		return eventlog.Page{Next: after, End: true}, err
	}
	events, err := s.query(ctx, selections[of]+`ORDER BY position LIMIT $3`, int64(after.Commit), int64(head.Commit), limit)
	if err != nil {
		return eventlog.Page{}, err
	}
	if len(events) == limit {
		return eventlog.Page{Events: events, Next: events[limit-1].Position}, nil
	}
	return eventlog.Page{Events: events, Next: head, End: true}, nil
}

// Wait implements eventlog.Store.
func (s *Store) Wait(ctx context.Context, after eventlog.Position) error {
	return eventlog.WaitForGrowth(ctx, s, after, &s.appended)
}

// Delete implements eventlog.Store, in pieces so that appends go on meanwhile.
func (s *Store) Delete(ctx context.Context, stream string) error {
	for {
		deleted, err := s.db.Write(ctx, `DELETE FROM events WHERE position IN
			(SELECT position FROM events WHERE stream = $1 ORDER BY revision LIMIT $2)`, stream, deleteChunk)
		if err != nil || deleted < deleteChunk {
			return err
		}
	}
}

// Head implements eventlog.Store.
func (s *Store) Head(ctx context.Context) (head eventlog.Position, err error) {
	err = s.db.QueryRow(ctx, `SELECT coalesce(max(position), 0) FROM events`).Scan(&head.Commit)
	return head, err
}

func (s *Store) query(ctx context.Context, query string, args ...any) (events []eventlog.Event, err error) {
	var (
		e            eventlog.Event
		position, at int64
		meta         sql.RawBytes
	)
	columns := []any{&position, &e.Stream, &e.Revision, &e.Type, &e.Version, &at, &meta, &e.Data, &e.Sealed}
	err = s.db.Query(ctx, func(row sqldb.Row) error {
		if err := row.Scan(columns...); err != nil {
			return err
		}
		e.Position, e.At = eventlog.Position{Commit: uint64(position)}, time.UnixMicro(at).UTC()
		if len(events) == cap(events) {
			events = slices.Grow(events, len(events)) // append alone would copy a long page many times over
		}
		if events = append(events, e); len(meta) == 0 {
			return nil
		}
		return json.Unmarshal(meta, &events[len(events)-1].Meta)
	}, query, args...)
	return events, err
}
