package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/domain/trip"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/tools"
)

var flightSearch = toolbus.Tool[FlightSearchInput, FlightSearchResult]{
	Name: "flight_search",
	Description: "Find bookable flights on fixed dates, live and cheapest first, or check one offer's price again. " +
		"Give exactly one of search and price_check. Prices are for the whole party; pass an offer's trip_item_token to trip to choose it. " +
		"Use it once route and dates are known. A hotel in the cart fixes the dates: fly on its checkin and checkout. " +
		"Do not use it for flexible dates (use flight_calendar), an open destination (use find_destination) or an existing booking.",
	Domain: toolbus.DomainSearch, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: 8 * time.Second, Cost: 10,
}

// FlightSearchInput is the arguments of flight_search.
type FlightSearchInput struct {
	Search     *FlightQuery `json:"search,omitempty"`
	PriceCheck *struct {
		Token string `json:"trip_item_token"`
	} `json:"price_check,omitempty" doc:"Reprice one offer."`
	TripID string          `json:"trip_id,omitempty" doc:"Price for this trip's travelers."`
	Counts *TravelerCounts `json:"traveler_counts,omitempty" doc:"The party, instead of the trip's. Default: one adult."`
	Display
}

// FlightSearchResult is the result of flight_search.
type FlightSearchResult struct {
	Offers        []projections.FlightOffer `json:"offers"`
	Carriers      map[string]string         `json:"carriers,omitempty" doc:"Airline names by code."`
	PreviousPrice string                    `json:"previous_price,omitempty" doc:"Present when a price check finds that the price moved."`
	Reason        string                    `json:"reason,omitempty" doc:"Why there are no offers."`
	Notice        string                    `json:"notice,omitempty"`
	Party         Party                     `json:"party"`
	Freshness
	tools.Closing
}

const defaultFlights = 5

func (s searches) checkFlightSearch(in FlightSearchInput, p *toolbus.Problems) {
	if (in.Search == nil) == (in.PriceCheck == nil) {
		p.Add("search", "give exactly one of search and price_check")
	}
	if in.Counts != nil {
		in.Counts.check(p)
	}
	in.check(p)
	if in.Search != nil {
		s.checkRoute(p, in.Search)
		in.Search.checkFilters(p)
	}
}

func (s searches) flightSearch(ctx context.Context, call *toolbus.Call, in FlightSearchInput) (FlightSearchResult, error) {
	if in.PriceCheck != nil {
		return s.priceCheck(ctx, call, in)
	}
	q := in.Search
	shown, err := s.display(ctx, in.Display, q.MaxPrice, 1)
	if err != nil {
		return FlightSearchResult{}, err
	}
	legs := s.legs(q)
	party, err := s.flightParty(ctx, call, in, legs[len(legs)-1].Date)
	if err != nil {
		return FlightSearchResult{}, err
	}
	query := ports.FlightQuery{
		Legs: legs, Party: travel.Occupancy{Adults: party.Adults, ChildAges: party.ChildrenAges},
		Cabin: cmp.Or(q.CabinClass, travel.Economy), Currency: s.Pricing.Currency, Limit: cmp.Or(q.Limit, defaultFlights),
	}
	filters := q.filters(legs, shown.budget, s.airports)
	if len(filters) > 0 {
		query.Wanted = func(offer travel.Offer) bool {
			priced, sellable := s.Pricing.Price(offer)
			return sellable && filters.pass(priced)
		}
	}
	answered := call.AskSupplier()
	found, err := s.Flights.Search(ctx, query)
	answered()
	if err != nil {
		return FlightSearchResult{}, s.SupplierFailed(ctx, call, travel.KindFlight, err)
	}
	s.Fares.Observe(query, found)
	found = s.sellable(found)
	kept := filters.first(query.Limit, found)
	if len(kept) == 0 {
		return s.noFlights(call, found, filters, shown, party), nil
	}
	cities := cityNames(legs, len(q.Legs) > 1)
	for i := range kept {
		kept[i].Cities = cities
	}
	return s.showFlights(ctx, call, kept, shown, party)
}

func (s searches) noFlights(call *toolbus.Call, found []travel.Offer, filters sieve[travel.Offer], shown display, party Party) FlightSearchResult {
	if len(found) == 0 {
		call.MarkEmpty("no_flights")
		return FlightSearchResult{
			Party: party, Reason: "No airline offers that route, cabin and party on those dates.",
			Closing: s.Close("Try other dates with flight_calendar, another cabin, or nearby_airports."),
		}
	}
	names, nearest := filters.blame(found)
	call.MarkEmpty(names[0])
	culprits := strings.Join(names, " and ")
	return FlightSearchResult{
		Party:   party,
		Reason:  fmt.Sprintf("Of %d flights, none is left by %s. Without that, the cheapest costs %s.", len(found), culprits, shown.amount(nearest.Price)),
		Closing: s.Close("If the traveler agrees, loosen " + culprits + " and search again."),
	}
}

func (s searches) showFlights(ctx context.Context, call *toolbus.Call, offers []travel.Offer, shown display, party Party) (FlightSearchResult, error) {
	tokens, err := s.Offers.Put(ctx, call.Caller.User, s.stamped(offers))
	result := FlightSearchResult{
		Offers: make([]projections.FlightOffer, len(offers)), Carriers: map[string]string{}, Party: party, Notice: shown.notice,
		Freshness: s.freshness(offers), Closing: s.Close("Choose with trip: add_item.trip_item_token."),
	}
	for i, offer := range offers {
		result.Offers[i] = projections.ViewFlight(tokens[i], offer)
		result.Offers[i].Displayed = shown.price(offer.Price)
		result.Carriers[offer.Flight.Carrier.Code] = offer.Flight.Carrier.Name
	}
	return result, err
}

func (s searches) priceCheck(ctx context.Context, call *toolbus.Call, in FlightSearchInput) (FlightSearchResult, error) {
	offer, err := s.ownFlight(ctx, call, "price_check.trip_item_token", in.PriceCheck.Token)
	if err != nil {
		return FlightSearchResult{}, err
	}
	shown, err := s.display(ctx, in.Display, "", 1)
	if err != nil {
		return FlightSearchResult{}, err
	}
	answered := call.AskSupplier()
	fresh, err := s.Process.Reprice(ctx, offer)
	answered()
	if err != nil {
		return FlightSearchResult{}, s.offerFailed(ctx, call, offer, err)
	}
	priced := fresh.Flight.Party
	result, err := s.showFlights(ctx, call, []travel.Offer{fresh}, shown, Party{Adults: priced.Adults, ChildrenAges: priced.ChildAges})
	if fresh.Price != offer.Price {
		result.PreviousPrice = offer.Price.Decimal()
		result.Next = "The price has moved. Tell the traveler, then choose with trip: add_item.trip_item_token."
	}
	return result, err
}

// ownFlight returns the live flight offer that a token of the caller's names.
func (s searches) ownFlight(ctx context.Context, call *toolbus.Call, path, token string) (travel.Offer, error) {
	offer, extra, err := s.Offers.Get(ctx, call.Caller.User, token)
	switch {
	case err != nil:
		return offer, err
	case offer.Flight == nil || extra != nil:
		return offer, refusal.Invalid(path, "is not a flight's token; use one that starts with offer__")
	case !s.Now().Before(offer.PayBy()):
		return offer, trip.Expired("That offer", offer)
	}
	return offer, nil
}

// offerFailed answers for a supplier that was asked about one offer.
func (s searches) offerFailed(ctx context.Context, call *toolbus.Call, offer travel.Offer, err error) error {
	if _, refused := errors.AsType[*ports.Refusal](err); refused {
		return trip.Expired("That offer", offer)
	}
	return s.SupplierFailed(ctx, call, offer.Kind, err)
}
