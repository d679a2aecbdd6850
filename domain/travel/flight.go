package travel

import (
	"slices"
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

// Via lists the airports of the connections and landings on the way. A change of airport has both.
func (s Slice) Via() (airports []string) {
	for i, segment := range s.Segments {
		if i > 0 {
			airports = append(airports, s.Segments[i-1].Destination, segment.Origin)
		}
		airports = append(airports, segment.Stops...)
	}
	return slices.Compact(airports)
}

// Sellers are the codes of the airline that sells the ticket and of those in its flight numbers, with repeats.
func (f Flight) Sellers() []string {
	codes := []string{f.Carrier.Code}
	for _, segment := range f.Segments() {
		codes = append(codes, segment.Number[:2])
	}
	return codes
}

// Airlines are the Sellers and whoever else flies a segment.
func (f Flight) Airlines() []string {
	codes := f.Sellers()
	for _, segment := range f.Segments() {
		if segment.OperatedBy.Code != "" {
			codes = append(codes, segment.OperatedBy.Code)
		}
	}
	return codes
}

// Clocks are the local HH:MM at which the first slice leaves and lands, then the second, if there is one.
func (f Flight) Clocks() (clocks [4]string) {
	for i, slice := range f.Slices[:min(2, len(f.Slices))] {
		clocks[2*i], clocks[2*i+1] = slice.First().Departs.Format("15:04"), slice.Last().Arrives.Format("15:04")
	}
	return clocks
}
