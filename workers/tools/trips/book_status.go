package trips

import (
	"context"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

func (t trips) status(ctx context.Context, call *toolbus.Call, id string, wait time.Duration) (BookResult, error) {
	f, err := t.ownBooking(ctx, call, id)
	if err == nil {
		f, err = t.Process.PastDeadline(ctx, t.Process.Refresh(ctx, f))
	}
	if err == nil && wait > 0 && !atRest(f) {
		f, err = t.awaitRest(ctx, call, f, wait)
	}
	if err != nil {
		return BookResult{}, err
	}
	result := BookResult{
		Booking: new(projections.ViewBooking(f.State)), Checkout: projections.ViewCheckout(f.State, t.Now()), Closing: t.Close(t.nextForBooking(f.State)),
	}
	if f.State.Paid {
		result.TravelerPage, err = t.PageURL(ctx, f)
	}
	return result, err
}

// awaitRest does not hold up a shutdown: the agent gets the booking as it stands, and asks again.
func (t trips) awaitRest(ctx context.Context, call *toolbus.Call, known projections.Booking, wait time.Duration) (projections.Booking, error) {
	if err := call.StartWaiting(); err != nil {
		return known, err
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(t.Draining, stop)()
	b, err := t.Bookings.Await(waiting, known.State.ID, known, tools.Patience(ctx, wait), atRest)
	if err != nil && t.Draining.Err() != nil {
		return known, nil
	}
	return b, err
}

// atRest reports that the booking waits for nothing of ours.
func atRest(b projections.Booking) bool {
	return b.State.Status != booking.Pricing && b.State.Status != booking.Processing
}

func (t trips) ownBooking(ctx context.Context, call *toolbus.Call, id string) (projections.Booking, error) {
	b, err := t.Bookings.Load(ctx, id)
	if err == nil && b.User != call.Caller.User {
		return projections.Booking{}, tools.ErrNoBooking
	}
	return b, err
}

func (t trips) nextForBooking(b booking.Booking) string {
	const (
		wait  = "Call book with status.booking_id and wait_seconds."
		again = " To try again, call book.create with a new idempotency_key."
	)
	switch {
	case len(b.Attention) > 0:
		return "An operator has to look at this booking. Tell the traveler what stands so far, and do not book the same again."
	case b.Payable(t.Now()) && len(projections.PriceChanges(b)) > 0:
		return "The price has changed: tell the traveler, and give them checkout_session.url if they accept it. " + wait
	case b.Payable(t.Now()) && b.Method.SavedCard != "":
		return "The saved card could not be charged without the traveler, so give them checkout_session.url. " + wait
	case b.Payable(t.Now()):
		return "Give the traveler checkout_session.url. Once they have paid, call book with status.booking_id and wait_seconds."
	case b.Unpaid() || b.Status == booking.Processing:
		return wait
	case b.Status == booking.PartiallyConfirmed:
		return "Only the confirmed items were charged. Tell the traveler which failed, and book those in a new trip."
	case b.Status == booking.Failed:
		return "Nothing was charged. Replace the failed item if its offer is gone." + again
	case b.Status == booking.Cancelled && !b.Paid:
		return "Nothing was charged and the cart is kept." + again
	}
	return ""
}
