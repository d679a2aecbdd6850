package projections

import (
	"context"
	"time"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// Work is a kind of scheduled work, named by its column.
type Work string

// Polls only stand in for lost webhooks, so they are queued apart and never delay a step.
const (
	Steps Work = "due_at"
	Polls Work = "poll_at"
)

// DueWork hands out the bookings whose time has come. Workers share it. Its writes only postpone
// work, so losing one to a power cut makes a booking due sooner.
type DueWork struct{ DB *sqldb.DB }

// Due is a booking to take up.
type Due struct {
	BookingID, TripID string
	at                int64
}

// List returns up to limit due bookings, longest due first. Claim each before working on it.
func (w DueWork) List(ctx context.Context, work Work, now time.Time, limit int) ([]Due, error) {
	column := string(work)
	return sqldb.Collect(ctx, w.DB, func(d *Due) []any { return []any{&d.BookingID, &d.TripID, &d.at} },
		`SELECT id, trip_id, `+column+` FROM bookings WHERE `+column+` <= $1 ORDER BY `+column+` LIMIT $2`, now.UnixMicro(), limit)
}

// Claim keeps the work from other workers until a time. It reports false if one of them was first.
func (w DueWork) Claim(ctx context.Context, work Work, due Due, until time.Time) (bool, error) {
	column := string(work)
	claimed, err := w.DB.WriteUnsynced(ctx, sqldb.SQL(`UPDATE bookings SET `+column+` = $3 WHERE id = $1 AND `+column+` = $2`, due.BookingID, due.at, until.UnixMicro()))
	return claimed > 0, err
}

// Reschedule sets the next time for a work, zero for never, unless the row is newer than b.
func (w DueWork) Reschedule(ctx context.Context, work Work, b Booking, at time.Time) error {
	_, err := w.DB.WriteUnsynced(ctx, sqldb.SQL(`UPDATE bookings SET `+string(work)+` = $3 WHERE id = $1 AND revision <= $2`, b.State.ID, b.Revision, micros(at)))
	return err
}
