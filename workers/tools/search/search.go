// Package search has the tools that find flights and hotels.
package search

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/fares"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/tools"
)

// Ages that are assumed when a search gives only a count.
const (
	assumedChildAge  = 8
	assumedInfantAge = 1
)

// Sources are what searches use beside the kit.
type Sources struct {
	// Rates is nil without an exchange-rate service.
	Rates   ports.ExchangeRates
	Fares   *fares.Cache
	Catalog ports.Catalog
}

type searches struct {
	*tools.Kit
	Sources
}

// Handlers returns the tools of the suppliers that the kit has.
func Handlers(kit *tools.Kit, sources Sources) (handlers []toolbus.Handler) {
	s := searches{kit, sources}
	if kit.Flights != nil {
		handlers = append(handlers,
			tools.Bind(flightSearch, s.checkFlightSearch, s.flightSearch), tools.Bind(flightCalendar, s.checkCalendar, s.flightCalendar),
			tools.Bind(findDestination, s.checkFindDestination, s.findDestination), tools.Bind(flightDetails, nil, s.flightDetails))
	}
	if kit.Hotels != nil {
		handlers = append(handlers, tools.Bind(hotelSearch, s.checkHotelSearch, s.hotelSearch), tools.Bind(hotelDetails, s.checkHotelDetails, s.hotelDetails))
	}
	return handlers
}

// Party is who a result was priced for.
type Party struct {
	Adults       int   `json:"adults"`
	ChildrenAges []int `json:"children_ages,omitempty"`
	AgesAssumed  bool  `json:"ages_assumed,omitempty" doc:"Search again with the real ages before booking."`
}

// Freshness says how long a result's offers last.
type Freshness struct {
	ExpiresAt       time.Time `json:"expires_at,omitzero" doc:"When the first of these offers stops being bookable."`
	RevalidateAfter time.Time `json:"revalidate_after,omitzero" doc:"After this, check the price before quoting it."`
}

func (s searches) freshness(offers []travel.Offer) Freshness {
	expiry := slices.MinFunc(offers, func(a, b travel.Offer) int { return a.ExpiresAt.Compare(b.ExpiresAt) }).PayBy()
	stale := s.Now().Add(min(travel.FreshFor, expiry.Sub(s.Now())))
	return Freshness{projections.Instant(expiry), projections.Instant(stale)}
}

// sellable prices the offers that can still be booked, cheapest first.
func (s searches) sellable(offers []travel.Offer) []travel.Offer {
	kept, now := offers[:0], s.Now()
	for _, offer := range offers {
		if priced, ok := s.Pricing.Price(offer); ok && offer.PayBy().After(now) {
			kept = append(kept, priced)
		}
	}
	slices.SortStableFunc(kept, func(a, b travel.Offer) int { return cmp.Compare(a.Price.Minor, b.Price.Minor) })
	return kept
}

// stamped notes that the offers were priced just now.
func (s searches) stamped(offers []travel.Offer) []travel.Offer {
	now := projections.Instant(s.Now())
	for i := range offers {
		offers[i].PricedAt = now
	}
	return offers
}

// tripTravelers returns those of the caller's trip, or none without a trip id.
func (s searches) tripTravelers(ctx context.Context, call *toolbus.Call, tripID string) ([]travel.Traveler, error) {
	if tripID == "" {
		return nil, nil
	}
	t, err := s.OwnTrip(ctx, call, tripID)
	return t.State.People.Travelers, err
}

// checkNotPast judges a date where it applies.
func (s searches) checkNotPast(p *toolbus.Problems, path string, date travel.Date, zone *time.Location, place string) {
	if today := travel.DateOf(s.Now().In(zone)); date != "" && date < today {
		p.Add(path, "%s is in the past: it is %s in %s", date, today, place)
	}
}

// latestZone is where a date is last to become past.
var latestZone = time.FixedZone("", -12*60*60)

func checkAges(p *toolbus.Problems, path string, ages []int) {
	if slices.ContainsFunc(ages, func(age int) bool { return age < 0 || age >= travel.AdultAge }) {
		p.Add(path, "each age is from 0 to %d; count anybody older as an adult", travel.AdultAge-1)
	}
}
