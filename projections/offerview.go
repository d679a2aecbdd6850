package projections

import (
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
)

// FlightOffer is a flight in a search result: the way out, flat, and the rest beside it.
type FlightOffer struct {
	Token string `json:"trip_item_token"`
	LegView
	CabinClass travel.Cabin `json:"cabin_class,omitempty"`
	Price      string       `json:"price" doc:"For the whole party."`
	Currency   string       `json:"currency"`
	Displayed
	SeatsLeft          *int      `json:"seats_left,omitempty"`
	Refundable         *bool     `json:"refundable,omitempty"`
	Changeable         *bool     `json:"changeable,omitempty"`
	CheckedBagIncluded *bool     `json:"checked_bag_included,omitempty"`
	PassportRequired   bool      `json:"passport_required,omitempty"`
	Return             *LegView  `json:"return,omitempty"`
	Legs               []LegView `json:"legs,omitempty" doc:"Every leg of a multi-city offer."`
}

// Displayed is a price in the currency that a search asked for.
type Displayed struct {
	DisplayPrice    string `json:"display_price,omitempty" doc:"An estimate; the charge is in currency."`
	DisplayCurrency string `json:"display_currency,omitempty"`
}

// LegView is one slice of a flight.
type LegView struct {
	Origin          string    `json:"origin"`
	Destination     string    `json:"destination"`
	DepartureTime   time.Time `json:"departure_time"`
	ArrivalTime     time.Time `json:"arrival_time"`
	DurationMinutes int       `json:"duration_minutes"`
	Stops           int       `json:"stops"`
	Via             []string  `json:"via,omitempty"`
	Carrier         string    `json:"carrier" doc:"The IATA code of the airline that sells the ticket."`
}

// ViewFlight shows a priced offer under its token.
func ViewFlight(token string, offer travel.Offer) FlightOffer {
	flight := offer.Flight
	view := FlightOffer{
		Token: token, LegView: ViewLeg(flight.Slices[0], flight.Carrier), CabinClass: flight.Cabin,
		Price: offer.Price.Decimal(), Currency: offer.Price.Currency, SeatsLeft: flight.SeatsLeft,
		Refundable: flight.Refundable, Changeable: flight.Changeable, PassportRequired: flight.PassportRequired,
	}
	if flight.CheckedBags != nil {
		view.CheckedBagIncluded = new(*flight.CheckedBags > 0)
	}
	if offer.MultiCity() {
		for _, slice := range flight.Slices {
			view.Legs = append(view.Legs, ViewLeg(slice, flight.Carrier))
		}
	} else if len(flight.Slices) == 2 {
		view.Return = new(ViewLeg(flight.Slices[1], flight.Carrier))
	}
	return view
}

// ViewLeg sums up a slice.
func ViewLeg(slice travel.Slice, carrier travel.Carrier) LegView {
	return LegView{
		Origin: slice.First().Origin, Destination: slice.Last().Destination,
		DepartureTime: slice.First().Departs, ArrivalTime: slice.Last().Arrives,
		DurationMinutes: int(slice.Duration().Minutes()), Stops: slice.Stops(), Via: slice.Via(), Carrier: carrier.Code,
	}
}

// SegmentView is one flight number.
type SegmentView struct {
	FlightNumber  string    `json:"flight_number"`
	Origin        string    `json:"origin"`
	Destination   string    `json:"destination"`
	DepartureTime time.Time `json:"departure_time"`
	ArrivalTime   time.Time `json:"arrival_time"`
	OperatedBy    string    `json:"operated_by,omitempty"`
	Aircraft      string    `json:"aircraft,omitempty"`
	StopsAt       []string  `json:"stops_at,omitempty"`
}

// ViewSegments lists the segments of some slices in order.
func ViewSegments(list []travel.Slice) (views []SegmentView) {
	for _, s := range (travel.Flight{Slices: list}).Segments() {
		views = append(views, SegmentView{s.Number, s.Origin, s.Destination, s.Departs, s.Arrives, s.OperatedBy.Name, s.Aircraft, s.Stops})
	}
	return views
}

// FlightNumbers names some of a flight's segments, or with none given all of them.
func FlightNumbers(offer travel.Offer, segments []int) string {
	var numbers []string
	for i, segment := range offer.Flight.Segments() {
		if len(segments) == 0 || slices.Contains(segments, i) {
			numbers = append(numbers, segment.Number)
		}
	}
	return strings.Join(numbers, ", ")
}

// DueAtHotel writes what a stay costs on top of its price. An amount in the price's currency is
// a plain decimal; any other names its own.
func DueAtHotel(offer travel.Offer) string {
	if offer.Stay == nil {
		return ""
	}
	due := offer.Stay.DueAtHotel
	if len(due) == 1 && due[0].Currency == offer.Price.Currency {
		return due[0].Decimal()
	}
	amounts := make([]string, len(due))
	for i, amount := range due {
		amounts[i] = amount.String()
	}
	return strings.Join(amounts, " + ")
}

// Instant is a moment that belongs to no place, as results show it.
func Instant(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
