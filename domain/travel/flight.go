package travel

import (
	"time"

	"github.com/waybill/waybill/domain/money"
)

// Cabin is a class of service.
type Cabin string

// The cabins.
const (
	Economy        Cabin = "economy"
	PremiumEconomy Cabin = "premium_economy"
	Business       Cabin = "business"
	First          Cabin = "first"
)

// Flight is an itinerary and its fare. A nil pointer means that the airline did not say.
type Flight struct {
	Slices  []Slice   `json:"slices"` // at least one
	Carrier Carrier   `json:"carrier"`
	Cabin   Cabin     `json:"cabin,omitempty"`
	Party   Occupancy `json:"party"`
	// PassengerRefs are the supplier's names for the party: adults first, then ChildAges in order.
	PassengerRefs    []string `json:"passenger_refs,omitempty"`
	PassportRequired bool     `json:"passport_required,omitempty"`

	FareName      string       `json:"fare_name,omitempty"`
	SeatsLeft     *int         `json:"seats_left,omitempty"`
	Refundable    *bool        `json:"refundable,omitempty"`
	RefundPenalty *money.Money `json:"refund_penalty,omitempty"`
	Changeable    *bool        `json:"changeable,omitempty"`
	ChangePenalty *money.Money `json:"change_penalty,omitempty"`
	// CheckedBags and CabinBags are what each seated passenger may take on every segment.
	CheckedBags *int `json:"checked_bags,omitempty"`
	CabinBags   *int `json:"cabin_bags,omitempty"`
}

// Carrier is an airline.
type Carrier struct {
	Code string `json:"code"`
	Name string `json:"name"`
}

// Slice is one journey, such as the way out, with its connections.
type Slice struct {
	Segments []Segment `json:"segments"` // at least one
}

// Segment is one flight number. Its times carry the airports' local offsets.
type Segment struct {
	Origin      string    `json:"origin"`
	Destination string    `json:"destination"`
	Departs     time.Time `json:"departs"`
	Arrives     time.Time `json:"arrives"`
	// Number starts with the marketing carrier's two-character code: "ZZ104".
	Number string `json:"number"`
	// OperatedBy is set when another airline flies it.
	OperatedBy Carrier `json:"operated_by,omitzero"`
	Aircraft   string  `json:"aircraft,omitempty"` // IATA type code
	// Stops are the airports where it lands on the way without a change of plane.
	Stops []string `json:"stops,omitempty"`
}

// Segments lists the segments of all slices in order.
func (f Flight) Segments() []Segment {
	var all []Segment
	for _, slice := range f.Slices {
		all = append(all, slice.Segments...)
	}
	return all
}

// First is the segment that starts the slice.
func (s Slice) First() Segment { return s.Segments[0] }

// Last is the segment that ends the slice.
func (s Slice) Last() Segment { return s.Segments[len(s.Segments)-1] }

// Duration includes connections.
func (s Slice) Duration() time.Duration { return s.Last().Arrives.Sub(s.First().Departs) }

// Stops counts connections and landings on the way.
func (s Slice) Stops() int {
	stops := len(s.Segments) - 1
	for _, segment := range s.Segments {
		stops += len(segment.Stops)
	}
	return stops
}
