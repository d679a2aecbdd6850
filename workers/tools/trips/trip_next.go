package trips

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/domain/trip"
	"github.com/waybill/waybill/projections"
)

const (
	// assumedNights are proposed after a one-way flight.
	assumedNights = 3
	longestStay   = 90
	airportKM     = 150
)

func (t trips) nextForTrip(view projections.TripView, cart trip.Trip, latest booking.Booking) string {
	if latest.Unpaid() || latest.LocksTrip() {
		return "See the booking with book: status.booking_id."
	}
	next := "When the traveler agrees to the total, call book: create.trip_id."
	if len(view.Missing) > 0 {
		next = "Supply what missing lists, then book."
	}
	if slices.ContainsFunc(view.Items, func(item projections.CartItem) bool { return item.NeedsRepricing }) {
		next = "Some prices need repricing: send schedule_quote before quoting them. " + next
	}
	var flights, stays []travel.Offer
	for _, item := range cart.Items {
		if item.Offer.Flight != nil {
			flights = append(flights, item.Offer)
		} else {
			stays = append(stays, item.Offer)
		}
	}
	switch {
	case flights != nil && stays == nil && t.Hotels != nil:
		next += t.proposeHotel(view.TripID, flights)
	case stays != nil && flights == nil && t.Flights != nil:
		next += t.proposeFlight(view.TripID, stays)
	}
	return next
}

// proposeHotel covers the nights from the first landing to the next departure.
func (t trips) proposeHotel(tripID string, flights []travel.Offer) string {
	var ways []travel.Slice
	for _, offer := range flights {
		ways = append(ways, offer.Flight.Slices...)
	}
	slices.SortFunc(ways, func(a, b travel.Slice) int { return a.First().Departs.Compare(b.First().Departs) })
	landing := ways[0].Last()
	checkin := travel.DateOf(landing.Arrives)
	checkout, caveat := checkin.AddDays(assumedNights), " (ask how many nights)"
	if i := slices.IndexFunc(ways, func(way travel.Slice) bool { return way.First().Departs.After(landing.Arrives) }); i >= 0 {
		checkout, caveat = min(travel.DateOf(ways[i].First().Departs), checkin.AddDays(longestStay)), ""
	}
	city, known := t.Places.CityOf(landing.Destination)
	if !known || checkout <= checkin {
		return ""
	}
	airport := city.Airports[0]
	destination := fmt.Sprintf(`{"query":%q}`, airport.Code)
	if town, found := t.Places.City(city.Name, airport.Country); found && town.Area().KMTo(airport.Latitude, airport.Longitude) < airportKM {
		destination = fmt.Sprintf(`{"city_name":%q,"country_code":%q}`, town.Name, town.Country)
	}
	return fmt.Sprintf(` If a hotel is wanted%s: hotel_search {"destination":%s,"checkin":%q,"checkout":%q,"trip_id":%q}`, caveat, destination, checkin, checkout, tripID)
}

// proposeFlight goes to the first hotel, and back after the last.
func (t trips) proposeFlight(tripID string, stays []travel.Offer) string {
	first := slices.MinFunc(stays, func(a, b travel.Offer) int { return cmp.Compare(a.Stay.Checkin, b.Stay.Checkin) }).Stay
	last := slices.MaxFunc(stays, func(a, b travel.Offer) int { return cmp.Compare(a.Stay.Checkout, b.Stay.Checkout) }).Stay
	airports := t.Places.AirportsIn(travel.Area{Latitude: first.Hotel.Latitude, Longitude: first.Hotel.Longitude, RadiusKM: airportKM})
	if len(airports) == 0 {
		return ""
	}
	city, _ := t.Places.CityOf(airports[0].Code)
	return fmt.Sprintf(` If a flight is wanted, ask where from and add origin: flight_search {"search":{"destination":%q,"departure_date":%q,"return_date":%q},"trip_id":%q}`,
		city.Code, first.Checkin, last.Checkout, tripID)
}
