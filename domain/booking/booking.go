// Package booking is one attempt to buy a trip, from pricing to its last refund.
// It is pure: time is an argument, and nothing here does I/O.
//
// A Decision records what was learned (outcomes.go, cancel.go, resolve.go), draws the
// consequences (settle.go), and names the step to take next (steps.go).
package booking

import (
	"slices"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
)

// Status is where a booking stands for the traveler.
type Status string

// The statuses.
const (
	Pricing            Status = "pricing"
	AwaitingPayment    Status = "awaiting_payment"
	Processing         Status = "processing"
	Confirmed          Status = "confirmed"
	PartiallyConfirmed Status = "partially_confirmed"
	Failed             Status = "failed"
	Cancelled          Status = "cancelled"
)

// Reasons of our own, for a booking or an item. A provider's refusal gives its own.
const (
	QuoteExpired        = "quote_expired"
	TripChanged         = "trip_changed"
	Requested           = "requested"
	OfferExpired        = "offer_expired"
	SupplierUnavailable = "supplier_unavailable"
	PaymentUnavailable  = "payment_unavailable"
	FlightFailed        = "flight_failed"
	OrderCancelled      = "order_cancelled"
	MarkedFailed        = "marked_failed"
)

// ItemStatus is where one item stands with its supplier.
type ItemStatus string

// The statuses of an item.
const (
	Pending       ItemStatus = "pending"
	Ordering      ItemStatus = "ordering"
	Ordered       ItemStatus = "confirmed"
	NotOrdered    ItemStatus = "failed"
	Cancelling    ItemStatus = "cancelling"
	ItemWithdrawn ItemStatus = "cancelled"
)

// Booking is the state of one booking. The zero value is one that does not exist.
type Booking struct {
	ID, TripID          string
	Status              Status
	Reason              string
	OpenedAt, UpdatedAt time.Time
	Items               []Item
	Party               Party
	Method              payment.Method
	// Earlier are bookings of the same trip whose checkouts must close before this one's opens.
	Earlier []string

	// Deadline is the last moment to pay. It is zero until the booking is quoted.
	Deadline time.Time
	Checkout Checkout
	Payment  payment.Payment
	// Paid means that a payment was accepted: in time, in full, and before any cancellation.
	Paid bool
	// Capture is what we asked to take from the hold.
	Capture money.Money

	CancelQuotes []CancelQuote
	Refunds      []Refund
	Setbacks     []Setback
	// Attention is what an operator has to look at.
	Attention []Flag
	FlaggedAt time.Time
	dismissed []Flag
}

// Party is the personal part of a booking.
type Party struct {
	travel.People
	// Buyer gets the receipt.
	Buyer travel.Contact `json:"buyer,omitzero"`
}

// Line is an item as it left the trip.
type Line struct {
	ID    string       `json:"id"`
	Offer travel.Offer `json:"offer"`
	// Travelers are in the order that the offer was priced in.
	Travelers travel.Assignment `json:"travelers"`
	// Seen is the price, with extras, at which the agent put it in the trip.
	Seen money.Money `json:"seen_price"`
}

// Item is a line and what became of it. Its offer's price is frozen at the quote.
type Item struct {
	Line
	Status ItemStatus
	Reason string
	Order  *travel.Order
	// Lease bounds the sending of the latest order, and GiveUpAt the wait for its outcome.
	Lease, GiveUpAt time.Time
	Sender          string
	// Unanswered means that the order was sent and its outcome is unknown.
	Unanswered bool
	// Overdue means that the outcome has been unknown for longer than the supplier takes.
	Overdue bool
	// InDoubt means that the item failed but an order may exist, or was found late.
	InDoubt bool
	// Charged means that its price is part of the capture.
	Charged bool
	// Waived means that an operator adopted its order after it was given up. It is never charged.
	Waived bool

	// Terms are those of the cancellation that was asked for; GivenBack is what the supplier did.
	Terms     *CancelTerms
	GivenBack *travel.Cancellation
	termsLost bool
	// Rescheduled are the flight's slices after the airline's latest change.
	Rescheduled []travel.Slice
	changeIDs   []string
}

// Price is what the traveler pays for the item.
func (i Item) Price() money.Money { return i.Offer.TotalPrice() }

// Current is the item's offer with the airline's latest schedule.
func (i Item) Current() travel.Offer {
	offer := i.Offer
	if i.Rescheduled != nil {
		offer.Flight = new(*offer.Flight)
		offer.Flight.Slices = i.Rescheduled
	}
	return offer
}

// Checkout is the payment page, from our request for it on.
type Checkout struct {
	payment.Checkout
	// Attempt numbers the requests, each of which has its own idempotency key.
	Attempt     int
	RequestedAt time.Time
	// SavedCard means that it has no page, and is charged by us.
	SavedCard bool
	// Refused means that the latest request made nothing.
	Refused bool
}

// unresolved reports that a page may exist whose id we do not know.
func (c Checkout) unresolved() bool { return c.Attempt > 0 && c.ID == "" && !c.Refused }

// Refund is money on its way back to the card.
type Refund struct {
	payment.Refund
	// Item is empty for an operator's refund that names none.
	Item        string
	Amount      money.Money
	RequestedAt time.Time
	// Retried means that it failed and a later refund replaces it.
	Retried bool
	// askedAt is when it was requested, or when an operator last said to retry.
	askedAt time.Time
}

// Total is the price of all items.
func (b Booking) Total() money.Money { return b.sum(func(Item) bool { return true }) }

func (b Booking) sum(include func(Item) bool) money.Money {
	total := b.Items[0].Price().Zero()
	for _, item := range b.Items {
		if include(item) {
			total = total.Plus(item.Price())
		}
	}
	return total
}

// Refunded is what has reached the card again.
func (b Booking) Refunded() money.Money {
	return b.refunds(func(r Refund) bool { return r.State == payment.RefundSucceeded })
}

func (b Booking) refunds(include func(Refund) bool) money.Money {
	total := b.Total().Zero()
	for _, refund := range b.Refunds {
		if include(refund) {
			total = total.Plus(refund.Amount)
		}
	}
	return total
}

// Item finds an item by its id.
func (b Booking) Item(id string) (Item, bool) {
	if i := slices.IndexFunc(b.Items, func(item Item) bool { return item.ID == id }); i >= 0 {
		return b.Items[i], true
	}
	return Item{}, false
}

// Reference is that of the first confirmed item in the order of ordering.
func (b Booking) Reference() string {
	for _, item := range b.flightsFirst() {
		if item.Order != nil && !item.InDoubt {
			return item.Order.Reference
		}
	}
	return ""
}

// flightsFirst is the order of ordering: nobody wants a hotel in a city they cannot reach.
func (b Booking) flightsFirst() []Item {
	if len(b.Items) == 1 {
		return b.Items
	}
	rank := map[travel.Kind]int{travel.KindFlight: 0, travel.KindHotel: 1}
	return slices.SortedStableFunc(slices.Values(b.Items), func(x, y Item) int { return rank[x.Offer.Kind] - rank[y.Offer.Kind] })
}

// Unpaid reports that the booking is live and can still be cancelled for nothing.
func (b Booking) Unpaid() bool { return b.Status == Pricing || b.Status == AwaitingPayment }

// Payable reports whether its link may be handed out.
func (b Booking) Payable(now time.Time) bool {
	return b.Status == AwaitingPayment && now.Before(b.Deadline)
}

// LocksTrip reports that money is held or was captured, or that orders were made.
func (b Booking) LocksTrip() bool {
	return b.Payment.State == payment.Held || b.Payment.State == payment.Captured || b.Paid && b.Status != Failed
}

// CheckoutClosed reports that nobody can pay it any more and no hold is left.
func (b Booking) CheckoutClosed() bool {
	return b.Status != "" && !b.Unpaid() && !b.Checkout.unresolved() && b.Payment.State != payment.Open && b.Payment.State != payment.Held
}

// MayStand lists the items that must not be booked again, because their orders do or may exist.
func (b Booking) MayStand() []Item {
	return slices.DeleteFunc(slices.Clone(b.Items), func(item Item) bool { return !item.InDoubt && item.Status != Ordered })
}
