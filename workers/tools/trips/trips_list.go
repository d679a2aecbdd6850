package trips

import (
	"cmp"
	"context"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var tripsList = toolbus.Tool[ListInput, ListResult]{
	Name: "trips_list",
	Description: "List this traveler's trips and their bookings, newest first. " +
		"Use it to find a trip or booking whose id you do not have. " +
		"Do not use it to follow a booking that you know (use book with status) or to search for new travel.",
	Domain: toolbus.DomainManagement, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: 3 * time.Second, Cost: 1,
}

// ListInput is the arguments of trips_list.
type ListInput struct {
	Query  string `json:"query,omitempty" doc:"Words that must all occur: a city, airport code, hotel, airline, date or booking reference."`
	Status string `json:"status,omitempty" enum:"draft,pricing,awaiting_payment,processing,confirmed,partially_confirmed,failed,cancelled" doc:"Of the latest booking; draft has none."`
	Cursor string `json:"cursor,omitempty" doc:"next_cursor of the page before."`
	Limit  int    `json:"limit,omitempty" min:"1" max:"100" doc:"Default 20."`
}

// ListResult is the result of trips_list.
type ListResult struct {
	Trips      []projections.ListedTrip `json:"trips"`
	NextCursor string                   `json:"next_cursor,omitempty"`
	Reason     string                   `json:"reason,omitempty" doc:"Why there are no trips."`
	tools.Closing
}

const defaultTrips = 20

func (t trips) list(ctx context.Context, call *toolbus.Call, in ListInput) (result ListResult, err error) {
	result.Closing = t.Close("")
	result.Trips, result.NextCursor, err = t.Lists.Trips(ctx, projections.TripQuery{
		User: call.Caller.User, Text: in.Query, Status: in.Status, Cursor: in.Cursor, Limit: cmp.Or(in.Limit, defaultTrips),
	})
	for _, listed := range result.Trips {
		if err == nil && listed.Booking.Status == booking.Pricing {
			err = t.openBooking(ctx, listed.TripID)
		}
	}
	if err != nil || len(result.Trips) > 0 {
		return result, err
	}
	call.MarkEmpty("no_trips")
	result.Reason = "This traveler has no trips."
	if in.Query != "" || in.Status != "" || in.Cursor != "" {
		result.Reason, result.Next = "No trip matches.", "List them without query, status and cursor."
	}
	return result, nil
}

// openBooking makes sure that a booking which has only claimed its trip can be asked about.
func (t trips) openBooking(ctx context.Context, tripID string) error {
	claimed, err := t.Trips.Load(ctx, tripID)
	if err == nil {
		_, err = t.Process.Latest(ctx, tripID, claimed)
	}
	return err
}
