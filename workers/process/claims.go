package process

import (
	"context"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
)

// BookingPrefix starts every booking's id.
const BookingPrefix = "bkg_"

const (
	// deadlinePatience is how long a caller waits to learn what became of a booking past its deadline.
	deadlinePatience = 2 * time.Second
	// openPatience ends well before another worker would take the claim for abandoned.
	openPatience = booking.TakeOverAfter / 3
)

// Latest returns the trip's latest booking, or the zero Booking if it has none. It opens the
// booking's stream if the claim has not been followed by that yet.
func (p *Process) Latest(ctx context.Context, tripID string, t projections.Trip) (projections.Booking, error) {
	if t.State.Claim == nil {
		return projections.Booking{}, nil
	}
	if b, err := p.Streams.Bookings.Load(ctx, t.State.Claim.BookingID); err != nil || b.Revision > 0 {
		return b, err
	}
	return p.Open(ctx, tripID, t)
}

// Open starts the booking that has claimed a trip, unless that has been done.
func (p *Process) Open(ctx context.Context, tripID string, t projections.Trip) (projections.Booking, error) {
	return p.Change(ctx, t.State.Claim.BookingID, func(_ projections.Booking, d *booking.Decision, meta *eventlog.Meta) error {
		open(d, meta, tripID, t)
		return nil
	})
}

// Start prices the booking that has just claimed a trip, and returns it once its stream is open.
// A quote that comes within openPatience is stored in the same append as the opening.
func (p *Process) Start(ctx context.Context, tripID string, t projections.Trip) (projections.Booking, error) {
	id := t.State.Claim.BookingID
	if !p.drivers.acquire(id) {
		return p.Open(ctx, tripID, t)
	}
	stored := make(chan projections.Booking, 1)
	p.take(id, func() (projections.Booking, *booking.Step) {
		b, step := p.quoteAndOpen(tripID, t)
		stored <- b
		return b, step
	})
	select {
	case b := <-stored:
		if b.Revision > 0 {
			return b, nil
		}
	case <-time.After(openPatience):
	case <-ctx.Done():
	}
	return p.Open(ctx, tripID, t)
}

func (p *Process) quoteAndOpen(tripID string, t projections.Trip) (projections.Booking, *booking.Step) {
	unstored := booking.Decide(booking.Booking{}, p.Now())
	open(unstored, new(eventlog.Meta), tripID, t)
	outcome := p.perform(context.Background(), projections.Booking{State: unstored.Booking}, booking.Step{Task: booking.Task{Kind: booking.Quote}})
	return p.store(unstored.ID, p.newSender(), func(_ projections.Booking, d *booking.Decision, meta *eventlog.Meta) error {
		open(d, meta, tripID, t)
		outcome(d)
		return nil
	})
}

// Unlock makes way for an edit. It cancels the trip's unpaid booking, on the booking's own stream,
// so an edit and a payment cannot both win. It reports whether it cancelled one.
func (p *Process) Unlock(ctx context.Context, tripID string, t projections.Trip) (cancelled bool, err error) {
	if t.State.Claim == nil {
		return false, nil
	}
	_, err = p.Change(ctx, t.State.Claim.BookingID, func(_ projections.Booking, d *booking.Decision, meta *eventlog.Meta) error {
		open(d, meta, tripID, t)
		if d.LocksTrip() {
			return refusal.New(refusal.TripLocked, "Start a new trip, with copy_travelers_from, for anything more. To undo this one, use booking_cancel.",
				"The trip is paid (booking %s is %s), so it cannot be changed.", d.ID, d.Status)
		}
		cancelled = d.Unpaid()
		d.Abandon(booking.TripChanged)
		return nil
	})
	return cancelled, err
}

// PastDeadline gives the process a moment to settle a booking whose time to pay has run out,
// and returns any other as it is.
func (p *Process) PastDeadline(ctx context.Context, b projections.Booking) (projections.Booking, error) {
	if b.State.Status != booking.AwaitingPayment || b.State.Payable(p.Now()) {
		return b, nil
	}
	p.Advance(b.State.ID)
	return p.Streams.Bookings.Await(ctx, b.State.ID, b, deadlinePatience, func(b projections.Booking) bool { return !b.State.Unpaid() })
}

func open(d *booking.Decision, meta *eventlog.Meta, tripID string, t projections.Trip) {
	if d.Status != "" {
		return
	}
	claim := t.State.Claim
	opened := booking.Opened{ID: claim.BookingID, TripID: tripID, Earlier: claim.Earlier, Method: claim.Method, Party: booking.Party{People: claim.People, Buyer: claim.Buyer}}
	for _, item := range claim.Items {
		seated, _ := travel.Fit(item.Offer, claim.People, item.Travelers) // the claim had no gaps
		opened.Lines = append(opened.Lines, booking.Line{ID: item.ID, Offer: item.Offer, Travelers: seated, Seen: item.Seen})
	}
	meta.User, meta.Conversation = t.User, t.Conversation
	d.Open(opened)
}
