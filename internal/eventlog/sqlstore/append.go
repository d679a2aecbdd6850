package sqlstore

import (
	"context"
	"encoding/json"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

const (
	intoEvents   = `INTO events (stream, revision, type, version, at, meta, data, sealed) `
	lastRevision = `(SELECT coalesce(max(revision), 0) FROM events WHERE stream = $1)`

	// An unexpected revision makes the row's own NULL, which SQLite then skips. INSERT … SELECT
	// would say it more plainly, but copies the row through a temporary table.
	insertFirst = `INSERT OR IGNORE ` + intoEvents + `VALUES ($1, CASE WHEN ` + lastRevision + ` + 1 = $2 THEN $2 END, $3, $4, $5, $6, CAST($7 AS TEXT), $8)`
	insertNext  = `INSERT ` + intoEvents + `VALUES ($1, $2, $3, $4, $5, $6, CAST($7 AS TEXT), $8)`

	// On PostgreSQL an append is one statement, so the log's lock is not held across a round trip.
	insertAll = `INSERT ` + intoEvents + `SELECT $1::text, $2::bigint + n, type, version, at, meta, data, sealed
		FROM unnest($3::text[], $4::bigint[], $5::bigint[], $6::text[], $7::text[], $8::bytea[])
			WITH ORDINALITY AS e (type, version, at, meta, data, sealed, n)
		WHERE ` + lastRevision + ` = $2 ORDER BY n`
)

// Append implements eventlog.Store.
func (s *Store) Append(ctx context.Context, stream string, expected int64, events []eventlog.Event) error {
	insert := insertByRow
	if s.db.IsPostgres() {
		insert = insertByColumn
	}
	inserted, err := s.db.WriteLog(ctx, insert(stream, expected, events)...)
	if err != nil {
		return err
	}
	if inserted == 0 {
		return eventlog.ErrConflict
	}
	s.appended.Raise()
	return nil
}

func insertByRow(stream string, expected int64, events []eventlog.Event) []sqldb.Statement {
	statements := make([]sqldb.Statement, len(events))
	var name, meta any = stream, nil
	for i, e := range events {
		if i == 0 || e.Meta != events[i-1].Meta {
			meta = metaOf(e)
		}
		statements[i] = sqldb.SQL(insertNext, name, expected+int64(i)+1, e.Type, int64(e.Version), e.At.UnixMicro(), meta, e.Data, e.Sealed)
	}
	statements[0].Query = insertFirst
	return statements
}

func insertByColumn(stream string, expected int64, events []eventlog.Event) []sqldb.Statement {
	n := len(events)
	types, metas, data := make([]string, n), make([]string, n), make([]string, n)
	versions, times, sealed := make([]int64, n), make([]int64, n), make([][]byte, n)
	for i, e := range events {
		types[i], metas[i], data[i] = e.Type, metaOf(e), string(e.Data)
		versions[i], times[i], sealed[i] = int64(e.Version), e.At.UnixMicro(), e.Sealed
	}
	return []sqldb.Statement{sqldb.SQL(insertAll, stream, expected, types, versions, times, metas, data, sealed)}
}

func metaOf(e eventlog.Event) string {
	meta, _ := json.Marshal(e.Meta) // only strings
	return string(meta)
}
