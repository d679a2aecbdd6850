package trips

import (
	"context"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/trip"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/process"
	"github.com/waybill/waybill/workers/tools"
)

var bookTool = toolbus.Tool[BookInput, BookResult]{
	Name: "book",
	Description: "Book a trip, or follow its booking. Give exactly one of create and status. " +
		"create prices the trip and returns a payment link for the traveler; nothing is ordered or charged until they pay there, " +
		"and a trip has only one live booking, so repeating it is safe. Use it when the trip misses nothing and the traveler agrees to the total. " +
		"status tells what happened: only confirmed items are booked. " +
		"Do not ask for card details, and do not say that a trip is booked before status does.",
	Domain: toolbus.DomainBooking, Roles: tools.Travelers, SideEffects: toolbus.External, Timeout: 30 * time.Second, Cost: 5,
}

// BookInput is the arguments of book.
type BookInput struct {
	Create *BookCreate `json:"create,omitempty"`
	Status *struct {
		BookingID   string  `json:"booking_id"`
		WaitSeconds float64 `json:"wait_seconds,omitempty" min:"0" doc:"Wait this long, 25 at most, while it is pricing or processing."`
	} `json:"status,omitempty"`
}

// BookCreate names the trip to book.
type BookCreate struct {
	TripID string `json:"trip_id"`
	Buyer  struct {
		Email string `json:"email"`
		Phone Phone  `json:"phone,omitempty"`
	} `json:"buyer_contact,omitzero" doc:"Gets the receipt, and stands in for a missing contact."`
	SaveCard bool   `json:"save_card,omitempty" doc:"Save the card that pays, if the traveler asked for that."`
	Card     string `json:"payment_method_id,omitempty" doc:"For a trip whose payment_type is saved_card. The traveler must approve the total."`
}

// BookResult has PendingBooking for create and Booking for status.
type BookResult struct {
	PendingBooking *PendingBooking           `json:"pending_booking,omitempty"`
	Booking        *projections.BookingView  `json:"booking,omitempty"`
	Checkout       *projections.CheckoutView `json:"checkout_session,omitempty"`
	TravelerPage   string                    `json:"traveler_page,omitempty" doc:"A link for the traveler, with the itinerary and a calendar file."`
	tools.Closing
}

// PendingBooking is a booking in short.
type PendingBooking struct {
	ID           string                    `json:"id"`
	Status       booking.Status            `json:"status"`
	Reason       string                    `json:"reason,omitempty"`
	TripID       string                    `json:"trip_id"`
	Total        string                    `json:"total"`
	Currency     string                    `json:"currency"`
	PriceChanges []projections.PriceChange `json:"price_changes,omitempty"`
}

const (
	quotePatience = 5 * time.Second
	maxWait       = 25.0 // seconds
)

func (trips) checkBook(in BookInput, p *toolbus.Problems) {
	if (in.Create == nil) == (in.Status == nil) {
		p.Add("create", "give exactly one of create and status")
	}
	if in.Create != nil {
		ContactInput(in.Create.Buyer).check(p, "create.buyer_contact")
	}
}

func (t trips) book(ctx context.Context, call *toolbus.Call, in BookInput) (BookResult, error) {
	if in.Status != nil {
		return t.status(ctx, call, in.Status.BookingID, time.Duration(min(in.Status.WaitSeconds, maxWait)*float64(time.Second)))
	}
	if err := call.StartNewWork(); err != nil {
		return BookResult{}, err
	}
	answerBy := time.Now().Add(quotePatience)
	f, err := t.create(ctx, call, *in.Create)
	if err == nil {
		f, err = t.Bookings.Await(ctx, f.State.ID, f, tools.Patience(ctx, time.Until(answerBy)), func(b projections.Booking) bool { return b.State.Status != booking.Pricing })
	}
	if err == nil {
		f, err = t.Process.PastDeadline(ctx, f)
	}
	if err != nil {
		return BookResult{}, err
	}
	b, total := f.State, f.State.Total()
	return BookResult{
		PendingBooking: &PendingBooking{b.ID, b.Status, b.Reason, b.TripID, total.Decimal(), total.Currency, projections.PriceChanges(b)},
		Checkout:       projections.ViewCheckout(b, t.Now()), Closing: t.Close(t.nextForBooking(b)),
	}, nil
}

// create claims the trip for a new booking, or finds the booking that has it.
func (t trips) create(ctx context.Context, call *toolbus.Call, in BookCreate) (projections.Booking, error) {
	once, err := t.Once(ctx, bookTool.Name, call)
	if err != nil {
		return projections.Booking{}, err
	}
	var id string
	var fresh bool
	claimed, err := t.Trips.Update(ctx, in.TripID, func(before projections.Trip) (change eventlog.Change[trip.Event], err error) {
		if before.User != call.Caller.User {
			return change, tools.ErrNoTrip
		}
		var done bool
		fresh = false
		if id, done, err = tools.Done(once, before); done || err != nil {
			return change, err
		}
		event, bookingID, err := t.claim(ctx, call, once, in, before)
		_, fresh = event.(*trip.Claimed)
		id = bookingID
		return eventlog.Change[trip.Event]{Events: []trip.Event{event}, At: t.Now(), Meta: once.Meta(id)}, err
	})
	switch {
	case err != nil:
		return projections.Booking{}, err
	case fresh:
		return t.Process.Start(ctx, in.TripID, claimed)
	case id == claimed.State.Claim.BookingID:
		latest, err := t.Process.Latest(ctx, in.TripID, claimed)
		return t.Process.Refresh(ctx, latest), err
	}
	return t.Bookings.Load(ctx, id)
}

func (t trips) claim(ctx context.Context, call *toolbus.Call, once tools.Once, in BookCreate, before projections.Trip) (trip.Event, string, error) {
	latest, err := t.Process.Latest(ctx, in.TripID, before)
	if err == nil {
		latest, err = t.Process.PastDeadline(ctx, latest)
	}
	if err != nil || latest.State.Unpaid() || latest.State.LocksTrip() {
		return &trip.Noted{}, latest.State.ID, err
	}
	claim := trip.Claimed{BookingID: process.BookingPrefix + eventlog.NewID(), Buyer: ContactInput(in.Buyer).contact()}
	if claim.Earlier, err = t.unsettled(ctx, before.State); err != nil {
		return nil, "", err
	}
	for _, item := range before.State.Items {
		if spent, err := t.Lists.Spent(ctx, item.Offer); err != nil {
			return nil, "", err
		} else if spent {
			return nil, "", trip.Expired(item.ID+", from a search that another trip has booked,", item.Offer)
		}
	}
	event, err := before.State.Book(claim, t.Now())
	if err == nil {
		event.Method, err = t.paying(ctx, call, once, in, before.State)
	}
	return event, claim.BookingID, err
}

// unsettled lists the trip's bookings that still matter to its next one. It refuses a cart with
// an item that one of them may have ordered.
func (t trips) unsettled(ctx context.Context, cart trip.Trip) (ids []string, err error) {
	if cart.Claim == nil {
		return nil, nil
	}
	for _, id := range append(slices.Clone(cart.Claim.Earlier), cart.Claim.BookingID) {
		earlier, err := t.Bookings.Load(ctx, id)
		if err != nil {
			return nil, err
		}
		standing := earlier.State.MayStand()
		for _, item := range cart.Items {
			if slices.ContainsFunc(standing, func(other booking.Item) bool { return other.Offer.Identity() == item.Offer.Identity() }) {
				return nil, refusal.New(refusal.TripLocked, "Tell the traveler that we are checking with the supplier. To book the rest meanwhile, remove that item.",
					"%s may already have been ordered under booking %s. It was not charged, and cannot be booked again until an operator has resolved that.", item.ID, id)
			}
		}
		if len(standing) > 0 || !earlier.State.CheckoutClosed() {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
