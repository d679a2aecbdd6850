package projections

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// Announcement tells an agent runtime of a change in a booking. It holds nothing personal.
type Announcement struct {
	// ID is the same on every delivery. Within a booking, Revision orders announcements.
	ID             string    `json:"id"`
	Type           string    `json:"type"`
	At             time.Time `json:"timestamp"`
	BookingID      string    `json:"booking_id"`
	Revision       int64     `json:"revision"`
	TripID         string    `json:"trip_id"`
	UserID         string    `json:"user_id"`
	ConversationID string    `json:"conversation_id,omitempty"`

	Status booking.Status `json:"status,omitempty"`
	Reason string         `json:"reason,omitempty"`
	ItemID string         `json:"item_id,omitempty"`
}

var announcedAs = map[string]string{
	"booking.Opened":          "booking.status_changed",
	"booking.StatusChanged":   "booking.status_changed",
	"booking.ScheduleChanged": "booking.schedule_changed",
}

// Announcements hands each change to deliver at least once, in order, from the time that the
// name is first used.
func Announcements(name string, streams Streams, deliver func(context.Context, []Announcement) error) Projection {
	project := func(ctx context.Context, events []eventlog.Event) ([]sqldb.Statement, error) {
		var list []Announcement
		for _, e := range events {
			if announcedAs[e.Type] == "" {
				continue
			}
			announcement, err := streams.announce(ctx, e)
			if err != nil {
				return nil, err
			}
			list = append(list, announcement)
		}
		if len(list) == 0 {
			return nil, nil
		}
		return nil, deliver(ctx, list)
	}
	return Projection{Name: name, Of: eventlog.NoCalls, Page: 500, FromNow: true, Project: project}
}

func (s Streams) announce(ctx context.Context, e eventlog.Event) (Announcement, error) {
	id, _ := s.Bookings.IDOf(e.Stream)
	b, err := s.Bookings.LoadAtLeast(ctx, id, e.Revision)
	if err != nil {
		return Announcement{}, err
	}
	a := Announcement{
		ID: id + "_" + strconv.FormatInt(e.Revision, 10), Type: announcedAs[e.Type], At: e.At,
		BookingID: id, Revision: e.Revision, TripID: b.State.TripID, UserID: b.User, ConversationID: b.Conversation,
	}
	if e.Revision == 1 {
		a.Status = booking.Pricing
		return a, nil
	}
	// The events have status, reason and item_id under the same names.
	err = json.Unmarshal(e.Data, &a)
	return a, err
}
