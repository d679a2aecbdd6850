package search

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/fares"
	"github.com/waybill/waybill/workers/tools"
)

var findDestination = toolbus.Tool[DestinationInput, FaresResult]{
	Name: "find_destination",
	Description: "Find where to fly: the cheapest cached fare per adult to each destination. Without destinations or themes it looks everywhere. " +
		"Use it when the traveler has not chosen a place. Its fares cannot be booked: follow with flight_search. " +
		"Do not use it for one known route (use flight_calendar or flight_search).",
	Domain: toolbus.DomainSearch, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: 3 * time.Second, Cost: 3,
}

// DestinationInput is the arguments of find_destination.
type DestinationInput struct {
	Origins      []string `json:"origins" format:"code" min:"1" max:"8" doc:"IATA airport or city codes."`
	Destinations []string `json:"destinations,omitempty" format:"code"`
	Themes       []string `json:"themes,omitempty" enum:"beach,city,ski,nature,culture,food,nightlife,romance,family" doc:"Any of these; model-labelled."`
	FareOptions
}

const (
	destinationsShown = 10
	// sampleEvery moves through the week, when no dates are named.
	sampleEvery = 10
)

func (s searches) checkFindDestination(in DestinationInput, p *toolbus.Problems) {
	var first travel.Place
	for i, code := range slices.Backward(in.Origins) {
		first = s.checkPlace(p, fmt.Sprintf("origins[%d]", i), code, "")
	}
	for i, code := range in.Destinations {
		s.checkPlace(p, fmt.Sprintf("destinations[%d]", i), code, "")
	}
	s.checkFareOptions(p, in.FareOptions, first)
}

func (s searches) findDestination(ctx context.Context, call *toolbus.Call, in DestinationInput) (FaresResult, error) {
	q := fareQuestion{
		FareOptions: in.FareOptions, step: sampleEvery, defaultLimit: destinationsShown,
		Query: fares.Query{Origins: s.places(in.Origins...), Destinations: s.places(in.Destinations...)},
	}
	var themed []string
	for _, theme := range in.Themes {
		themed, q.notice = append(themed, s.Places.Destinations(theme)...), "Themes are model-labelled. "
	}
	switch places := s.places(themed...); {
	case len(in.Destinations) > 0 && themed != nil:
		q.Destinations = slices.DeleteFunc(q.Destinations, func(asked travel.Place) bool {
			return !slices.ContainsFunc(places, func(place travel.Place) bool { return overlap(asked, place) })
		})
	case themed != nil:
		q.Destinations = places
	case len(in.Destinations) == 0:
		q.Destinations, q.Anywhere = s.places(s.Places.Destinations("")...), true
		q.notice = "This reads every cached destination, and coverage counts the popular ones. "
	}
	result, err := s.findFares(ctx, call, q)
	if len(q.Destinations) == 0 {
		call.MarkEmpty("themes")
		result.Reason = "None of those destinations is labelled with those themes."
	}
	return result, err
}
