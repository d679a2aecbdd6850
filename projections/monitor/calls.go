package monitor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// AnyProblem is the filter for calls that failed or found nothing.
const AnyProblem = "any"

// Monitor reads the tables and the log behind them.
type Monitor struct {
	DB  *sqldb.DB
	Log eventlog.Store
}

// Filter selects calls. What is empty selects all.
type Filter struct {
	CallID, Conversation, User, Tool, Outcome string
	From, Before                              time.Time
	Limit                                     int
}

// Record is a call and the event that holds it, whose sealed part it leaves closed.
type Record struct {
	eventlog.Call
	Event eventlog.Event `json:"-"`
}

var bookingID = regexp.MustCompile(`"(bkg_\w+)"`)

// Booking is the id of the booking that the call's arguments name, if any.
func (r Record) Booking() string {
	if match := bookingID.FindSubmatch(r.Arguments); match != nil {
		return string(match[1])
	}
	return ""
}

// Calls returns the newest calls that a filter selects.
func (m Monitor) Calls(ctx context.Context, f Filter) ([]Record, error) {
	at := "at"
	if f.CallID != "" {
		at = "at + 0" // so that no index on time is chosen over the one on ids
	}
	conditions, args := []string{at + " >= $2", at + " < $3"}, []any{f.Limit, f.From.UnixMicro(), cmp.Or(f.Before, time.Now().Add(day)).UnixMicro()}
	if f.Outcome == AnyProblem {
		conditions, f.Outcome = append(conditions, "outcome IS NOT NULL"), ""
	}
	// The most selective column finds the rows, and the rest only sift them.
	sifting := ""
	for _, c := range [][2]string{{"call_id", f.CallID}, {"conversation", f.Conversation}, {"user_id", f.User}, {"outcome", f.Outcome}, {"tool", f.Tool}} {
		if c[1] != "" {
			args = append(args, c[1])
			conditions, sifting = append(conditions, fmt.Sprintf("%s%s = $%d", c[0], sifting, len(args))), " || ''"
		}
	}
	places, err := sqldb.Collect(ctx, m.DB, func(e *eventlog.Event) []any { return []any{&e.Stream, &e.Revision} },
		`SELECT stream, revision FROM calls WHERE `+strings.Join(conditions, " AND ")+` ORDER BY `+at+` DESC LIMIT $1`, args...)
	if err != nil {
		return nil, eventlog.Fault{Err: err}
	}
	var records []Record
	for _, place := range places {
		events, err := m.Log.ReadOne(ctx, place.Stream, place.Revision)
		if err != nil {
			return nil, eventlog.Fault{Err: err}
		}
		for _, e := range events { // none, if its day has just been deleted
			call, err := eventlog.DecodeCall(ctx, e, nil)
			if err != nil {
				return nil, err
			}
			records = append(records, Record{call, e})
		}
	}
	return records, nil
}

// Point is a stretch of time in a chart.
type Point struct {
	From time.Time `json:"from"`
	Figures
}

const (
	chartPoints = 56
	// fewCalls are charted one by one, over the time that they really span.
	fewCalls = 5000
)

// series charts a tool's calls, or with no tool all. count is how many there are.
func (m Monitor) series(ctx context.Context, w Window, tool string, count int64) ([]Point, error) {
	if count == 0 {
		return nil, nil
	}
	if count <= fewCalls {
		return m.seriesOfCalls(ctx, w, tool)
	}
	step := (w.To.Sub(w.From)/chartPoints + time.Hour - 1).Truncate(time.Hour)
	stats := make([]Stats, (w.To.Sub(w.From)+step-1)/step)
	err := m.hours(ctx, w, func(at time.Time, name string) *Stats {
		if tool != "" && name != tool {
			return nil
		}
		return &stats[at.Sub(w.From)/step]
	})
	return points(w.From, step, stats), err
}

func (m Monitor) seriesOfCalls(ctx context.Context, w Window, tool string) ([]Point, error) {
	query, args := `SELECT at, coalesce(outcome, ''), duration FROM calls WHERE at >= $1 AND at < $2`, w.args()
	if tool != "" {
		query, args = query+` AND tool = $3`, append(args, tool)
	}
	type row struct {
		at int64
		eventlog.Call
	}
	rows, err := sqldb.Collect(ctx, m.DB, func(r *row) []any { return []any{&r.at, &r.Code, &r.DurationMicros} }, query+` ORDER BY at`, args...)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	first := rows[0].at
	step, stats := (rows[len(rows)-1].at-first)/chartPoints+1, make([]Stats, chartPoints)
	for _, r := range rows {
		if r.Code == Empty {
			r.Code, r.EmptyReason = "", Empty
		}
		stats[(r.at-first)/step].observe(&r.Call)
	}
	return points(time.UnixMicro(first).UTC(), time.Duration(step)*time.Microsecond, stats), nil
}

func points(from time.Time, step time.Duration, stats []Stats) []Point {
	list := make([]Point, len(stats))
	for i := range stats {
		list[i] = Point{from.Add(time.Duration(i) * step), figuresOf(&stats[i])}
	}
	return list
}

// hours merges each of a window's rows into the stats that into picks, if any.
func (m Monitor) hours(ctx context.Context, w Window, into func(at time.Time, tool string) *Stats) error {
	return m.DB.Query(ctx, func(row sqldb.Row) error {
		var at int64
		var tool string
		var data []byte
		if err := row.Scan(&at, &tool, &data); err != nil {
			return err
		}
		if stats := into(time.UnixMicro(at), tool); stats != nil {
			return stats.merge(data)
		}
		return nil
	}, `SELECT at, tool, stats FROM call_hours WHERE at >= $1 AND at < $2`, w.args()...)
}
