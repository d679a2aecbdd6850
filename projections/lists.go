package projections

import (
	"context"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// Lists reads the index. Each list first brings it up to date, so a caller sees its own writes.
type Lists struct {
	DB    *sqldb.DB
	Index *Runner
}

// Draft is the status that lists give a trip without a booking.
const Draft = "draft"

// maxQueryWords is how many words of a query narrow the list.
const maxQueryWords = 6

// TripQuery narrows a user's trips.
type TripQuery struct {
	User, Text, Status, Cursor string
	Limit                      int
}

// ListedTrip is one line of trips_list.
type ListedTrip struct {
	TripID    string      `json:"trip_id"`
	Summary   string      `json:"summary"`
	StartDate travel.Date `json:"start_date,omitempty"`
	EndDate   travel.Date `json:"end_date,omitempty"`
	CreatedAt time.Time   `json:"created_at"`
	Booking   BookingRef  `json:"booking,omitzero"`
	startedAt int64
}

// Trips lists a user's trips, newest first, and the cursor of the next page if there is one.
func (l Lists) Trips(ctx context.Context, q TripQuery) ([]ListedTrip, string, error) {
	before, beforeID, err := parseCursor(q.Cursor, math.MaxInt64)
	if err == nil {
		err = l.Index.CatchUp(ctx)
	}
	if err != nil {
		return nil, "", err
	}
	query := `SELECT t.id, t.summary, t.first_day, t.last_day, t.started_at, t.booking_id, coalesce(b.status, ''), coalesce(b.reference, '')
		FROM trips t LEFT JOIN bookings b ON b.id = t.booking_id
		WHERE t.user_id = $1 AND (t.started_at, t.id) < ($2, $3) AND ($4 = '' OR coalesce(b.status, '` + Draft + `') = $4)`
	args := []any{q.User, before, beforeID, q.Status, q.Limit + 1}
	words := strings.Fields(travel.Fold(q.Text))
	for _, word := range words[:min(len(words), maxQueryWords)] {
		args = append(args, sqldb.Containing(word))
		query += ` AND t.words || ' ' || t.id || ' ' || lower(coalesce(b.reference, '')) LIKE $` + strconv.Itoa(len(args)) + ` ESCAPE '\'`
	}
	trips, err := sqldb.Collect(ctx, l.DB, func(t *ListedTrip) []any {
		return []any{&t.TripID, &t.Summary, &t.StartDate, &t.EndDate, &t.startedAt, &t.Booking.ID, &t.Booking.Status, &t.Booking.Reference}
	}, query+` ORDER BY t.started_at DESC, t.id DESC LIMIT $5`, args...)
	if err != nil {
		return nil, "", eventlog.Fault{Err: err}
	}
	for i := range trips {
		trips[i].CreatedAt = time.UnixMicro(trips[i].startedAt).UTC().Truncate(time.Second)
	}
	if len(trips) <= q.Limit {
		return trips, "", nil
	}
	last := trips[q.Limit-1]
	return trips[:q.Limit], cursor(last.startedAt, last.TripID), nil
}

// Spent reports whether a booking has ordered the offer, or another that excludes it.
func (l Lists) Spent(ctx context.Context, offer travel.Offer) (bool, error) {
	if offer.Exclusive == "" {
		return false, nil
	}
	if err := l.Index.CatchUp(ctx); err != nil {
		return false, err
	}
	var count int
	if err := l.DB.QueryRow(ctx, `SELECT count(*) FROM spent_searches WHERE search = $1`, offer.Exclusive).Scan(&count); err != nil {
		return false, eventlog.Fault{Err: err}
	}
	return count > 0, nil
}

// Flagged is one booking in the attention queue.
type Flagged struct {
	BookingID string         `json:"booking_id"`
	TripID    string         `json:"trip_id"`
	UserID    string         `json:"user_id"`
	Status    booking.Status `json:"status"`
	Since     time.Time      `json:"since"`
	Flags     []FlagView     `json:"needs_attention"`
	flaggedAt int64
	attention []byte
}

// Attention lists the bookings that need an operator, longest waiting first, and the next cursor.
func (l Lists) Attention(ctx context.Context, from string, limit int) ([]Flagged, string, error) {
	after, afterID, err := parseCursor(from, 0)
	if err == nil {
		err = l.Index.CatchUp(ctx)
	}
	if err != nil {
		return nil, "", err
	}
	list, err := sqldb.Collect(ctx, l.DB, func(f *Flagged) []any {
		return []any{&f.BookingID, &f.TripID, &f.UserID, &f.Status, &f.flaggedAt, &f.attention}
	}, `SELECT id, trip_id, user_id, status, flagged_at, attention FROM bookings
		WHERE flagged_at IS NOT NULL AND (flagged_at, id) > ($1, $2) ORDER BY flagged_at, id LIMIT $3`, after, afterID, limit+1)
	if err != nil {
		return nil, "", eventlog.Fault{Err: err}
	}
	for i, flagged := range list {
		var flags []booking.Flag
		if err := json.Unmarshal(flagged.attention, &flags); err != nil {
			return nil, "", err
		}
		list[i].Since, list[i].Flags = time.UnixMicro(flagged.flaggedAt).UTC().Truncate(time.Second), ViewFlags(flags)
	}
	if len(list) <= limit {
		return list, "", nil
	}
	return list[:limit], cursor(list[limit-1].flaggedAt, list[limit-1].BookingID), nil
}

// CountFlags counts the flagged bookings by reason.
func (l Lists) CountFlags(ctx context.Context) (map[string]int, error) {
	counts := map[string]int{}
	err := l.DB.Query(ctx, func(row sqldb.Row) error {
		var attention string
		if err := row.Scan(&attention); err != nil {
			return err
		}
		for _, reason := range booking.FlagReasons {
			if strings.Contains(attention, `"`+reason+`"`) {
				counts[reason]++
			}
		}
		return nil
	}, `SELECT attention FROM bookings WHERE flagged_at IS NOT NULL`)
	return counts, err
}

func cursor(at int64, id string) string { return strconv.FormatInt(at, 36) + "." + id }

func parseCursor(text string, start int64) (int64, string, error) {
	if text == "" {
		return start, "", nil
	}
	number, id, found := strings.Cut(text, ".")
	at, err := strconv.ParseInt(number, 36, 64)
	if err != nil || !found {
		return 0, "", refusal.Invalid("cursor", "is not a next_cursor of this tool; leave it out to start from the top")
	}
	return at, id, nil
}
