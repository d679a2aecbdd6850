package search

import (
	"context"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/fares"
	"github.com/waybill/waybill/workers/tools"
)

var flightCalendar = toolbus.Tool[CalendarInput, FaresResult]{
	Name: "flight_calendar",
	Description: "Compare dates on one route: the cached fare per adult for each date, cheapest first. " +
		"Use it when the route is known and the dates are flexible. Its fares cannot be booked: follow with flight_search. " +
		"Do not use it for fixed dates, as when a hotel is in the cart, or for an open destination (use find_destination).",
	Domain: toolbus.DomainSearch, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: 3 * time.Second, Cost: 3,
}

// CalendarInput is the arguments of flight_calendar.
type CalendarInput struct {
	Origin      string `json:"origin" format:"code" doc:"IATA airport or city code."`
	Destination string `json:"destination" format:"code"`
	FareOptions
	TimeRanges
}

// calendarFares is enough for two months.
const calendarFares = 62

func (s searches) checkCalendar(in CalendarInput, p *toolbus.Problems) {
	origin := s.checkPlace(p, "origin", in.Origin, "")
	if overlap(origin, s.checkPlace(p, "destination", in.Destination, "")) {
		p.Add("destination", "is the same place as the origin")
	}
	s.checkFareOptions(p, in.FareOptions, origin)
	in.check(p, "", in.roundTrip())
}

func (s searches) flightCalendar(ctx context.Context, call *toolbus.Call, in CalendarInput) (FaresResult, error) {
	return s.findFares(ctx, call, fareQuestion{
		FareOptions: in.FareOptions, ranges: in.TimeRanges, step: 1, defaultLimit: calendarFares,
		Query: fares.Query{Origins: s.places(in.Origin), Destinations: s.places(in.Destination), EachDate: true},
	})
}

// places leaves out repeats.
func (s searches) places(codes ...string) (places []travel.Place) {
	seen := map[string]bool{}
	for _, code := range codes {
		if place, found := s.place(code, ""); found && !seen[code] {
			places, seen[code] = append(places, place), true
		}
	}
	return places
}
