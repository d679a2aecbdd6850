package ports

import (
	"context"
	"time"

	"github.com/waybill/waybill/domain/travel"
)

// Supplier sells one kind of offer.
type Supplier interface {
	// Quote returns the offer, and its chosen extras, at today's cost and ready to order.
	// It refuses rather than substitute worse terms. It is called before payment and again
	// just before Order, and does not modify its argument.
	Quote(ctx context.Context, offer travel.Offer) (travel.Offer, error)
	// Order books a freshly quoted offer at its quoted cost. It sends the request once.
	Order(ctx context.Context, request OrderRequest) (travel.Order, error)
	// FindOrder returns the order that names the request's booking and item, or nil.
	// Only the request's ids and offer are set.
	FindOrder(ctx context.Context, request OrderRequest) (*travel.Order, error)
	// QuoteCancellation says what cancelling now would give back, and cancels nothing.
	QuoteCancellation(ctx context.Context, offer travel.Offer, order travel.Order) (travel.Cancellation, error)
	// Cancel cancels on the quoted terms and returns what was given back. It refuses with
	// TermsChanged if they no longer hold. It is safe to repeat: an order that is already
	// cancelled is a success, even after the quote's expiry.
	Cancel(ctx context.Context, offer travel.Offer, order travel.Order, quoted travel.Cancellation) (travel.Cancellation, error)
	// OrderTimeout is the longest that the supplier works on an order before it answers.
	OrderTimeout() time.Duration
}

// OrderRequest is one item of a booking.
type OrderRequest struct {
	BookingID, ItemID string
	Offer             travel.Offer
	// Travelers has one list for a flight, or one per room. Each follows its occupancy:
	// adults first, then ChildAges in order. The nth infant sits with the nth adult.
	// On a flight, names are already spelled as airlines accept them.
	Travelers [][]travel.Traveler
	Contact   travel.Contact
}

// Flights is an airline supplier.
type Flights interface {
	Supplier
	// Search returns offers in any order, the cheapest always among them. None is not an error.
	Search(ctx context.Context, query FlightQuery) ([]travel.Offer, error)
	// Extras lists the bags and seats for sale with an offer.
	Extras(ctx context.Context, offer travel.Offer) ([]travel.Extra, error)
}

// FlightQuery asks for one slice per leg.
type FlightQuery struct {
	Legs     []Leg
	Party    travel.Occupancy
	Cabin    travel.Cabin
	Currency string
}

// Leg is one journey on a local date.
type Leg struct {
	Origin, Destination travel.Place
	Date                travel.Date
}

// Hotels is a hotel supplier.
type Hotels interface {
	Supplier
	// Search returns a few rates for each hotel, in any order. None is not an error.
	Search(ctx context.Context, query HotelQuery) ([]travel.Offer, error)
}

// HotelQuery asks for stays that cover all the rooms.
type HotelQuery struct {
	City              travel.City
	Checkin, Checkout travel.Date
	Rooms             []travel.Occupancy
	Nationality       string
	Currency          string
}
