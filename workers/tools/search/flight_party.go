package search

import (
	"context"
	"slices"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
)

// maxFlightParty is the most that airlines book in one order.
const maxFlightParty = 9

// TravelerCounts is a party by numbers.
type TravelerCounts struct {
	Adults       *int  `json:"adults,omitempty" min:"1" max:"9" doc:"Aged 18 or more."`
	Children     int   `json:"children,omitempty" min:"0" max:"8" doc:"Aged 2 to 17."`
	Infants      int   `json:"infants,omitempty" min:"0" max:"4" doc:"Under 2, each on an adult's lap."`
	ChildrenAges []int `json:"children_ages,omitempty" max:"8" doc:"On the day of the last flight. Airlines hold a booking to these ages."`
}

func (c TravelerCounts) check(p *toolbus.Problems) {
	const path = "traveler_counts.children_ages"
	checkAges(p, path, c.ChildrenAges)
	aged := travel.Occupancy{ChildAges: c.ChildrenAges}
	if ages := len(c.ChildrenAges); ages > 0 && c.Children > 0 && ages != c.Children && ages-aged.Infants() != c.Children {
		p.Add(path, "has %d ages for %d children; give one age for each", ages, c.Children)
	}
	checkFlightParty(p, "traveler_counts", c.party())
}

// party takes an age under 2 as an infant's, whether or not infants counts it too.
func (c TravelerCounts) party() Party {
	party := Party{Adults: 1, ChildrenAges: slices.Clone(c.ChildrenAges)}
	if c.Adults != nil {
		party.Adults = *c.Adults
	}
	if len(c.ChildrenAges) == 0 && c.Children > 0 {
		party.ChildrenAges, party.AgesAssumed = slices.Repeat([]int{assumedChildAge}, c.Children), true
	}
	// Any infant fits an infant's place, so that age is no assumption to warn of.
	for range c.Infants - (travel.Occupancy{ChildAges: c.ChildrenAges}).Infants() {
		party.ChildrenAges = append(party.ChildrenAges, assumedInfantAge)
	}
	return party
}

func checkFlightParty(p *toolbus.Problems, path string, party Party) {
	switch priced := (travel.Occupancy{Adults: party.Adults, ChildAges: party.ChildrenAges}); {
	case priced.Adults == 0:
		p.Add(path, "the party has nobody aged %d or more, and children cannot be booked alone", travel.AdultAge)
	case priced.Infants() > priced.Adults:
		p.Add(path, "the party has %d infants and %d adults, and each infant needs an adult's lap", priced.Infants(), priced.Adults)
	case priced.Size() > maxFlightParty:
		p.Add(path, "the party is %d people and airlines book at most %d together; search for each group with traveler_counts", priced.Size(), maxFlightParty)
	}
}

// flightParty is the counts if given, else the trip's travelers as they will be on day, else one adult.
func (s searches) flightParty(ctx context.Context, call *toolbus.Call, in FlightSearchInput, day travel.Date) (Party, error) {
	travelers, err := s.tripTravelers(ctx, call, in.TripID)
	switch {
	case err != nil:
		return Party{}, err
	case in.Counts != nil:
		return in.Counts.party(), nil
	case len(travelers) == 0:
		return Party{Adults: 1}, nil
	}
	counted := travel.PartyOn(day, travelers)
	party := Party{Adults: counted.Adults, ChildrenAges: counted.ChildAges}
	var problems toolbus.Problems
	checkFlightParty(&problems, "trip_id", party)
	return party, problems.Err()
}
