package ports

import (
	"context"
	"maps"
	"strings"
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
	// Wanted, if set, is the caller's filter, which the caller applies. A supplier that stops
	// short of its dearest offers reads on until Limit of them are wanted.
	Wanted func(travel.Offer) bool
	Limit  int
	// Background means that no traveler waits for these very offers. The search gets only
	// the part of the rate limit that is to spare.
	Background bool
}

// MaxRoutings bounds the ways in which one search may combine its places' codes.
const MaxRoutings = 64

// Routings lists each way to give every leg one origin code and one destination code.
// A place keeps its code throughout. It reports false if there are more than MaxRoutings.
func Routings(legs []Leg, codes func(travel.Place) []string) ([][][2]string, bool) {
	choices := []map[string]string{{}}
	key := func(place travel.Place) string { return strings.Join(codes(place), "") }
	for _, leg := range legs {
		for _, place := range []travel.Place{leg.Origin, leg.Destination} {
			if _, chosen := choices[0][key(place)]; chosen || len(place.Airports) == 0 {
				continue
			}
			var more []map[string]string
			for _, choice := range choices {
				for _, code := range codes(place) {
					more = append(more, maps.Clone(choice))
					more[len(more)-1][key(place)] = code
				}
			}
			if choices = more; len(choices) > MaxRoutings {
				return nil, false
			}
		}
	}
	routings := make([][][2]string, len(choices))
	for i, choice := range choices {
		for _, leg := range legs {
			routings[i] = append(routings[i], [2]string{choice[key(leg.Origin)], choice[key(leg.Destination)]})
		}
	}
	return routings, true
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
	// List reads a page of the supplier's catalog.
	List(ctx context.Context, query HotelListQuery) (HotelPage, error)
	// Details is nil for an id that names no hotel. language is ISO 639-1, or empty for English.
	Details(ctx context.Context, id, language string) (*travel.HotelDetails, error)
}

// HotelListQuery names hotels by their ids, by an area, or by the country of an area without a radius.
type HotelListQuery struct {
	IDs  []string
	Area travel.Area
	// Name, if set, narrows the list as the supplier sees fit.
	Name   string
	Offset int
}

// HotelPage is a part of a list.
type HotelPage struct {
	Hotels []travel.Listing
	// Next is the next page's offset, or 0 after the last. Total is 0 if the supplier does not say.
	Next, Total int
}

// HotelQuery asks for stays that cover all the rooms.
type HotelQuery struct {
	// Hotels are at most HotelsPerSearch.
	Hotels            []travel.Hotel
	Checkin, Checkout travel.Date
	Rooms             []travel.Occupancy
	Nationality       string
	Currency          string
}

// HotelsPerSearch bounds a HotelQuery.
const HotelsPerSearch = 200
