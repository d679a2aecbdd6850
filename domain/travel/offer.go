// Package travel holds the values that trips and bookings are made of, and the rules
// that suppliers set on travelers.
package travel

import (
	"fmt"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
)

// Kind is what an offer sells.
type Kind string

// Bags and seats are sold only with their flight.
const (
	KindFlight Kind = "flight"
	KindHotel  Kind = "hotel"
	KindBag    Kind = "bag"
	KindSeat   Kind = "seat"
)

// Offer is a flight or a hotel stay that a supplier will sell, for a whole party.
// It holds nothing personal.
type Offer struct {
	Kind Kind `json:"kind"`
	// Ref is the supplier's name for the offer. It stays the same when the offer is repriced.
	Ref string `json:"ref"`
	// QuoteRef is what the supplier needs to order at the latest quote, if Ref is not enough.
	QuoteRef string `json:"quote_ref,omitempty"`
	// Exclusive, when set, is shared by offers of which the supplier will book only one.
	Exclusive string `json:"exclusive,omitempty"`
	// Cost is what the supplier charges us, without extras. Travelers never see it.
	Cost money.Money `json:"cost"`
	// Price is what the traveler pays, without extras. Suppliers leave it unset.
	Price money.Money `json:"price,omitzero"`
	// MinPrice is the lowest price that the supplier permits in public, if it sets one.
	MinPrice  money.Money `json:"min_price,omitzero"`
	ExpiresAt time.Time   `json:"expires_at"`
	// PricedAt is when the supplier last stated the cost. Suppliers leave it unset.
	PricedAt time.Time `json:"priced_at,omitzero"`
	// Sandbox marks invented or test-mode inventory.
	Sandbox bool `json:"sandbox,omitempty"`

	// Cities are the names of where it goes, for finding the trip again. Suppliers leave it unset.
	Cities []string `json:"cities,omitempty"`

	Flight *Flight `json:"flight,omitempty"`
	Stay   *Stay   `json:"stay,omitempty"`
	// Extras are the bags and seats chosen to be ordered with a flight.
	Extras []Extra `json:"extras,omitempty"`
}

// Extra is one bag or seat for one passenger of a flight offer.
type Extra struct {
	// ID is its item id once it is in a trip.
	ID   string `json:"id,omitempty"`
	Kind Kind   `json:"kind"`
	Ref  string `json:"ref"`
	// Passenger indexes the flight's party: adults first, then ChildAges in order.
	Passenger int `json:"passenger"`
	// Segments index the flight's segments, counted across its slices.
	Segments []int `json:"segments,omitempty"`
	// Name is "23 kg checked bag" or a seat's designator, "14C".
	Name string `json:"name"`
	// MaxQuantity is how many times it can be ordered; each one is its own Extra in an offer.
	MaxQuantity int `json:"max_quantity"`
	// Nth tells a passenger's second bag from their first. Suppliers leave it unset.
	Nth   int         `json:"nth,omitempty"`
	Cost  money.Money `json:"cost"`
	Price money.Money `json:"price,omitzero"`
}

// timeToOrder is kept between the last moment to pay and an offer's expiry.
const timeToOrder = 3 * time.Minute

// PayBy is the last moment at which a payment leaves time to order the offer.
func (o Offer) PayBy() time.Time { return o.ExpiresAt.Add(-timeToOrder) }

// FreshFor is how long a price can be passed on without checking it.
const FreshFor = 10 * time.Minute

// Stale reports whether the price should be checked before it is quoted.
func (o Offer) Stale(now time.Time) bool {
	return !o.PricedAt.IsZero() && now.Sub(o.PricedAt) >= FreshFor
}

// MultiCity tells a searched list of legs from a way out and back.
func (o Offer) MultiCity() bool { return len(o.Cities) > 2 || len(o.Flight.Slices) > 2 }

// TotalCost is what the supplier charges, extras included.
func (o Offer) TotalCost() money.Money {
	total := o.Cost
	for _, extra := range o.Extras {
		total = total.Plus(extra.Cost)
	}
	return total
}

// TotalPrice is what the traveler pays, extras included.
func (o Offer) TotalPrice() money.Money {
	total := o.Price
	for _, extra := range o.Extras {
		total = total.Plus(extra.Price)
	}
	return total
}

// Dates are the local days on which the travel starts and ends.
func (o Offer) Dates() (first, last Date) {
	if o.Stay != nil {
		return o.Stay.Checkin, o.Stay.Checkout
	}
	slices := o.Flight.Slices
	return DateOf(slices[0].First().Departs), DateOf(slices[len(slices)-1].Last().Arrives)
}

// Identity is the same for offers of the same flights, or the same nights in one hotel,
// whichever search found them.
func (o Offer) Identity() string {
	if o.Stay != nil {
		return fmt.Sprint(o.Stay.Hotel.ID, " ", o.Stay.Checkin, " ", o.Stay.Checkout)
	}
	var flights []string
	for _, segment := range o.Flight.Segments() {
		flights = append(flights, segment.Number+" "+segment.Origin+" "+string(DateOf(segment.Departs)))
	}
	return strings.Join(flights, " ")
}

// Summary is one line for a cart or a checkout page.
func (o Offer) Summary() string {
	if stay := o.Stay; stay != nil {
		return fmt.Sprintf("%s, %s, %s to %s", stay.Hotel.Name, stay.RoomNames(), stay.Checkin, stay.Checkout)
	}
	parts := []string{o.Flight.Carrier.Name}
	for _, slice := range o.Flight.Slices {
		first := slice.First()
		parts = append(parts, first.Origin+" to "+slice.Last().Destination+" "+first.Departs.Format("2006-01-02 15:04"))
	}
	for _, extra := range o.Extras {
		parts = append(parts, extra.Summary())
	}
	return strings.Join(parts, ", ")
}

// Summary names the extra.
func (e Extra) Summary() string {
	if e.Kind == KindSeat {
		return "seat " + e.Name
	}
	return e.Name
}
