package projections

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// Index keeps the trips and bookings tables, which serve lists, due work and the attention queue.
// A row is its aggregate's state, so a page of events only says which rows to write again.
func Index(streams Streams) Projection {
	return Projection{Name: "index", Of: eventlog.OnlyPlaces, Page: 2000, Project: streams.indexRows, Tables: []sqldb.Table{
		{Name: "trips", Key: "user_id, started_at, id"}, {Name: "bookings", Key: "id"}, {Name: "approvals", Key: "id"}, {Name: "spent_searches", Key: "search"},
	}}
}

func (s Streams) indexRows(ctx context.Context, events []eventlog.Event) (rows []sqldb.Statement, err error) {
	latest := map[string]int64{}
	for _, e := range events {
		latest[e.Stream] = e.Revision
	}
	for _, e := range events {
		if e.Revision < latest[e.Stream] {
			continue
		}
		if id, ok := s.Trips.IDOf(e.Stream); ok {
			t, err := s.Trips.LoadAtLeast(ctx, id, e.Revision)
			if err != nil {
				return nil, err
			}
			rows = append(rows, tripRow(id, t))
			if claim := t.State.Claim; claim != nil && latest[s.Bookings.StreamOf(claim.BookingID)] == 0 {
				rows = append(rows, claimRow(id, t))
			}
		} else if id, ok := s.Bookings.IDOf(e.Stream); ok {
			b, err := s.Bookings.LoadAtLeast(ctx, id, e.Revision)
			if err != nil {
				return nil, err
			}
			rows = append(rows, bookingRow(b))
			for _, item := range b.State.Items {
				if item.Offer.Exclusive != "" && item.Order != nil {
					rows = append(rows, sqldb.SQL(`INSERT INTO spent_searches (search) VALUES ($1) ON CONFLICT DO NOTHING`, item.Offer.Exclusive))
				}
			}
		} else if id, ok := s.Approvals.IDOf(e.Stream); ok {
			a, err := s.Approvals.LoadAtLeast(ctx, id, e.Revision)
			if err != nil {
				return nil, err
			}
			rows = append(rows, approvalRow(id, a))
		}
	}
	return rows, nil
}

func tripRow(id string, t Trip) sqldb.Statement {
	var summaries, places []string
	for _, item := range t.State.Items {
		summaries, places = append(summaries, item.Offer.Summary()), append(places, item.Offer.Cities...)
	}
	first, last := t.State.Dates()
	bookingID := ""
	if t.State.Claim != nil {
		bookingID = t.State.Claim.BookingID
	}
	summary := sqldb.Cleaned(strings.Join(summaries, "; "))
	words := travel.Fold(summary + " " + sqldb.Cleaned(strings.Join(places, " ")))
	return sqldb.SQL(`INSERT INTO trips (user_id, started_at, id, summary, words, first_day, last_day, booking_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (user_id, started_at, id) DO UPDATE
		SET summary = excluded.summary, words = excluded.words, first_day = excluded.first_day,
			last_day = excluded.last_day, booking_id = excluded.booking_id`,
		t.User, t.State.StartedAt.UnixMicro(), id, summary, words, string(first), string(last), bookingID)
}

// claimRow makes a booking due whose stream a crash may have kept from being opened.
func claimRow(tripID string, t Trip) sqldb.Statement {
	claim := t.State.Claim
	return sqldb.SQL(`INSERT INTO bookings (id, trip_id, user_id, revision, status, reference, due_at)
		VALUES ($1, $2, $3, 0, $4, '', $5) ON CONFLICT DO NOTHING`,
		claim.BookingID, tripID, t.User, string(booking.Pricing), claim.At.Add(booking.TakeOverAfter).UnixMicro())
}

func bookingRow(f Booking) sqldb.Statement {
	b := f.State
	_, poll := b.Polls(b.UpdatedAt)
	var attention, flaggedAt any
	if len(b.Attention) > 0 {
		flags, _ := json.Marshal(b.Attention) // only strings
		attention, flaggedAt = string(flags), b.FlaggedAt.UnixMicro()
	}
	revenue, margin := b.Earnings()
	return sqldb.SQL(`INSERT INTO bookings AS was (id, trip_id, user_id, revision, status, reference, due_at, poll_at, attention, flagged_at,
			opened_at, reason, reached, currency, revenue, margin)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) ON CONFLICT (id) DO UPDATE
		SET revision = excluded.revision, status = excluded.status, reference = excluded.reference, due_at = excluded.due_at,
			poll_at = excluded.poll_at, attention = excluded.attention, flagged_at = excluded.flagged_at, opened_at = excluded.opened_at,
			reason = excluded.reason, reached = excluded.reached, currency = excluded.currency, revenue = excluded.revenue, margin = excluded.margin
		WHERE was.revision < excluded.revision`,
		b.ID, b.TripID, f.User, f.Revision, string(b.Status), sqldb.Cleaned(b.Reference()), micros(b.DueAt()), micros(poll), attention, flaggedAt,
		b.OpenedAt.UnixMicro(), b.Reason, int64(reached(b)), revenue.Currency, revenue.Minor, margin.Minor)
}

// The stages that a booking can reach, in order.
const (
	ReachedPricing = iota
	ReachedCheckout
	ReachedPayment
	ReachedOrder
)

func reached(b booking.Booking) int {
	switch {
	case b.Reference() != "":
		return ReachedOrder
	case b.Paid:
		return ReachedPayment
	case b.Checkout.ID != "":
		return ReachedCheckout
	}
	return ReachedPricing
}

// micros is a time's column value, NULL for never.
func micros(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}
