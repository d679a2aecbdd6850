package monitor

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/projections"
)

const (
	day = 24 * time.Hour
	// UnknownTool gathers the calls that named no tool of their caller's.
	UnknownTool = "(unknown)"

	// A call is counted under each of its first few values, and under each pair of the first fewer.
	maxValues, maxPaired = 6, 3
	maxValueLength       = 40
	pairSeparator        = " & "
)

var tables = []sqldb.Table{
	{Name: "calls", Key: "at, revision, call_id"}, {Name: "call_hours", Key: "at, tool"},
	{Name: "call_values", Key: "tool, value, at"}, {Name: "call_repeats", Key: "at, conversation, fingerprint, tool, outcome"},
}

// Projection fills the tables from the call records. suffix is empty, or projections.Rebuilding.
func Projection(db *sqldb.DB, suffix string) projections.Projection {
	project := func(ctx context.Context, events []eventlog.Event) ([]sqldb.Statement, error) {
		t := tally{hours: map[hourKey]*Stats{}, values: map[valueKey]*valueCount{}}
		for _, e := range events {
			var call eventlog.Call
			if err := json.Unmarshal(e.Data, &call); err != nil {
				return nil, err
			}
			t.add(e, &call)
		}
		return t.statements(ctx, db, suffix)
	}
	return projections.Projection{Name: "calls", Of: eventlog.OnlyCallData, Page: 2000, Pace: 400 * time.Millisecond, Tables: tables, Project: project}
}

// Forget deletes what the tables hold of every day that ended before a time.
func Forget(ctx context.Context, db *sqldb.DB, limit time.Time) (err error) {
	var old int
	err = db.QueryRow(ctx, `SELECT 1 FROM call_hours WHERE at < $1 LIMIT 1`, limit.Truncate(day).UnixMicro()).Scan(&old)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	for _, table := range []sqldb.Table{tables[0], tables[2], tables[3], tables[1]} { // last, the one that says there is work
		if err == nil {
			err = db.Delete(ctx, table, "at < $1", limit.Truncate(day).UnixMicro())
		}
	}
	return err
}

type hourKey struct {
	at   int64
	tool string
}

type valueKey struct {
	hourKey
	value string
}

type valueCount struct {
	calls, bad int64
	example    string
}

// tally gathers one page.
type tally struct {
	rows   []sqldb.Statement
	hours  map[hourKey]*Stats
	values map[valueKey]*valueCount
}

func outcomeOf(call *eventlog.Call) string {
	if call.Code == "" && call.EmptyReason != "" {
		return Empty
	}
	return call.Code
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (t *tally) add(e eventlog.Event, call *eventlog.Call) {
	tool, outcome := call.Tool, outcomeOf(call)
	if call.ToolVersion == "" {
		tool = UnknownTool
	}
	id, conversation := sqldb.Cleaned(call.ID), sqldb.Cleaned(call.Conversation)
	t.rows = append(t.rows, sqldb.SQL(`INSERT INTO calls (at, revision, stream, call_id, tool, user_id, conversation, outcome, duration, supplier)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING`, e.At.UnixMicro(), e.Revision, e.Stream, id, tool,
		sqldb.Cleaned(call.User), orNull(conversation), orNull(outcome), call.DurationMicros, call.SupplierMicros))

	hour, date := hourKey{e.At.Truncate(time.Hour).UnixMicro(), tool}, hourKey{e.At.Truncate(day).UnixMicro(), tool}
	if t.hours[hour] == nil {
		t.hours[hour] = &Stats{}
	}
	t.hours[hour].observe(call)

	searched := strings.HasSuffix(tool, "_search") || tool == "flight_calendar" || tool == "find_destination"
	if conversation != "" && call.Fingerprint != "" && (searched || call.Code != "") {
		t.rows = append(t.rows, sqldb.SQL(`INSERT INTO call_repeats AS was (at, conversation, fingerprint, tool, outcome, calls, example)
			VALUES ($1, $2, $3, $4, $5, 1, $6) ON CONFLICT (at, conversation, fingerprint, tool, outcome) DO UPDATE SET calls = was.calls + 1`,
			date.at, conversation, call.Fingerprint, tool, call.Code, id))
	}
	if values := valuesOf(call.Arguments); len(values) > 0 {
		t.countValues(date, values, outcome != "", id)
	}
}

func (t *tally) countValues(date hourKey, values []string, bad bool, id string) {
	keys := append([]string{""}, values...)
	for i, first := range values[:min(len(values), maxPaired)] {
		for _, second := range values[i+1 : min(len(values), maxPaired)] {
			keys = append(keys, first+pairSeparator+second)
		}
	}
	for _, value := range keys {
		key := valueKey{date, value}
		count := cmp.Or(t.values[key], &valueCount{})
		if count.calls++; bad {
			count.bad, count.example = count.bad+1, cmp.Or(count.example, id)
		}
		t.values[key] = count
	}
}

// valuesOf lists, as path=value, the readable texts that name one of a kind: no ids, dates or amounts.
// Places come first, so that they are the ones that are paired.
func valuesOf(arguments []byte) (values []string) {
	in := jsontext.NewDecoder(bytes.NewBuffer(arguments))
	for token, err := in.ReadToken(); err == nil && len(values) < maxValues; token, err = in.ReadToken() {
		kind, length := in.StackIndex(in.StackDepth())
		if token.Kind() != '"' || kind == '{' && length%2 == 1 {
			continue
		}
		text := token.String()
		if text == eventlog.Sealed || text == "" || len(text) > maxValueLength || text[0] >= '0' && text[0] <= '9' || generated.MatchString(text) {
			continue
		}
		path := listIndex.ReplaceAllString(string(in.StackPointer()), "")
		value := sqldb.Cleaned(strings.ReplaceAll(path[1:], "/", ".") + "=" + text)
		if isPlace := strings.Contains(path, "origin") || strings.Contains(path, "destination"); isPlace && !strings.HasSuffix(path, "_type") {
			values = slices.Insert(values, 0, value)
		} else {
			values = append(values, value)
		}
	}
	return slices.Compact(values)
}

var (
	generated = regexp.MustCompile(`_\w*\d`)
	listIndex = regexp.MustCompile(`/\d+`)
)

func (t *tally) statements(ctx context.Context, db *sqldb.DB, suffix string) ([]sqldb.Statement, error) {
	for key, stats := range t.hours {
		var stored []byte
		// The checkpoint guards this read too: if the row changes meanwhile, nothing is written.
		err := db.QueryRow(ctx, `SELECT stats FROM call_hours`+suffix+` WHERE at = $1 AND tool = $2`, key.at, key.tool).Scan(&stored)
		if err == nil {
			err = stats.merge(stored)
		}
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return nil, err
		}
		t.rows = append(t.rows, sqldb.SQL(`INSERT INTO call_hours (at, tool, stats) VALUES ($1, $2, $3)
			ON CONFLICT (at, tool) DO UPDATE SET stats = excluded.stats`, key.at, key.tool, stats.encode()))
	}
	for key, count := range t.values {
		t.rows = append(t.rows, sqldb.SQL(`INSERT INTO call_values AS was (tool, value, at, calls, bad, example) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (tool, value, at) DO UPDATE SET calls = was.calls + excluded.calls, bad = was.bad + excluded.bad,
				example = CASE WHEN was.example = '' THEN excluded.example ELSE was.example END`,
			key.tool, key.value, key.at, count.calls, count.bad, count.example))
	}
	return t.rows, nil
}
