package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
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
	Description: "Find bookable flights on fixed dates, cheapest first, or check one offer's price again. " +
		"Give exactly one of search and price_check. Prices are for the whole party. " +
		"Use it once you know where and when the traveler flies; pass an offer's trip_item_token to trip to choose it. " +
		"Do not use it to look at an existing booking, and do not repeat a search whose results you still have.",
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
}

// FlightQuery is where and when.
type FlightQuery struct {
	Origin        string       `json:"origin" format:"code" doc:"IATA airport or city code, such as CDG or NYC."`
	Destination   string       `json:"destination" format:"code"`
	DepartureDate travel.Date  `json:"departure_date" format:"date"`
	ReturnDate    travel.Date  `json:"return_date,omitempty" format:"date" doc:"Makes it a round trip."`
	TripType      string       `json:"trip_type,omitempty" enum:"oneway,roundtrip"`
	CabinClass    travel.Cabin `json:"cabin_class,omitempty" enum:"economy,premium_economy,business,first"`
	Limit         int          `json:"limit,omitempty" min:"1" max:"100" doc:"Default 5."`
}

// FlightSearchResult is the result of flight_search.
type FlightSearchResult struct {
	Offers        []projections.FlightOffer `json:"offers"`
	Carriers      map[string]string         `json:"carriers,omitempty" doc:"Airline names by code."`
	PreviousPrice string                    `json:"previous_price,omitempty" doc:"Present when a price check finds that the price moved."`
	Reason        string                    `json:"reason,omitempty" doc:"Why there are no offers."`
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
	q := in.Search
	if q == nil {
		return
	}
	origin, destination := s.checkPlace(p, "search.origin", q.Origin), s.checkPlace(p, "search.destination", q.Destination)
	if slices.ContainsFunc(origin.Airports, func(a travel.Airport) bool { return slices.Contains(destination.Airports, a) }) {
		p.Add("search.destination", "is the same place as the origin")
	}
	if len(origin.Airports) > 0 {
		s.checkNotPast(p, "search.departure_date", q.DepartureDate, origin.Airports[0].Zone, origin.Name)
	} else {
		s.checkNotPast(p, "search.departure_date", q.DepartureDate, latestZone, "the last time zone")
	}
	switch {
	case q.ReturnDate == "" && q.TripType == "roundtrip":
		p.Add("search.return_date", "is required for a round trip")
	case q.ReturnDate != "" && q.TripType == "oneway":
		p.Add("search.return_date", "contradicts trip_type oneway; leave one of them out")
	case q.ReturnDate != "" && q.ReturnDate < q.DepartureDate:
		p.Add("search.return_date", "%s is before the departure on %s", q.ReturnDate, q.DepartureDate)
	}
}

func (s searches) checkPlace(p *toolbus.Problems, path, code string) travel.Place {
	place, found := s.place(code)
	if !found {
		p.Add(path, "%q is not the IATA code of a city or of an airport with scheduled flights; use a three-letter code such as CDG or NYC", toolbus.Clip(code, 40))
	}
	return place
}

// place reads a code as a city where it names one with several airports.
func (s searches) place(code string) (travel.Place, bool) {
	if city, found := s.Places.Metro(code); found {
		return city, true
	}
	airport, found := s.Places.Airport(code)
	if !found {
		return travel.Place{}, false
	}
	return travel.Place{Code: code, Name: airport.City, Airports: []travel.Airport{airport}}, true
}

func (s searches) flightSearch(ctx context.Context, call *toolbus.Call, in FlightSearchInput) (FlightSearchResult, error) {
	if in.PriceCheck != nil {
		return s.priceCheck(ctx, call, in.PriceCheck.Token)
	}
	q := in.Search
	origin, _ := s.place(q.Origin)
	destination, _ := s.place(q.Destination)
	legs := []ports.Leg{{Origin: origin, Destination: destination, Date: q.DepartureDate}}
	if q.ReturnDate != "" {
		legs = append(legs, ports.Leg{Origin: destination, Destination: origin, Date: q.ReturnDate})
	}
	party, err := s.flightParty(ctx, call, in, legs[len(legs)-1].Date)
	if err != nil {
		return FlightSearchResult{}, err
	}
	found, err := s.Flights.Search(ctx, ports.FlightQuery{
		Legs: legs, Party: travel.Occupancy{Adults: party.Adults, ChildAges: party.ChildrenAges},
		Cabin: cmp.Or(q.CabinClass, travel.Economy), Currency: s.Pricing.Currency,
	})
	if err != nil {
		return FlightSearchResult{}, s.SupplierFailed(ctx, call, travel.KindFlight, err)
	}
	found = s.sellable(found)
	if len(found) == 0 {
		call.MarkEmpty("no_flights")
		return FlightSearchResult{
			Party: party, Reason: "No airline offers that route, cabin and party on those dates.",
			Closing: s.Close("Try other dates, another cabin or a larger airport nearby."),
		}, nil
	}
	found = found[:min(len(found), cmp.Or(q.Limit, defaultFlights))]
	cities := []string{origin.Name, destination.Name}
	for i := range found {
		found[i].Cities = cities
	}
	return s.showFlights(ctx, call, found, party)
}

func (s searches) showFlights(ctx context.Context, call *toolbus.Call, offers []travel.Offer, party Party) (FlightSearchResult, error) {
	tokens, err := s.Offers.Put(ctx, call.Caller.User, offers)
	result := FlightSearchResult{
		Offers: make([]projections.FlightOffer, len(offers)), Carriers: map[string]string{}, Party: party,
		Freshness: s.freshness(offers), Closing: s.Close("Choose with trip: add_item.trip_item_token."),
	}
	for i, offer := range offers {
		result.Offers[i] = projections.ViewFlight(tokens[i], offer)
		result.Carriers[offer.Flight.Carrier.Code] = offer.Flight.Carrier.Name
	}
	return result, err
}

func (s searches) priceCheck(ctx context.Context, call *toolbus.Call, token string) (FlightSearchResult, error) {
	offer, err := s.ownFlight(ctx, call, "price_check.trip_item_token", token)
	if err != nil {
		return FlightSearchResult{}, err
	}
	fresh, err := s.Process.Reprice(ctx, offer)
	if err != nil {
		return FlightSearchResult{}, s.offerFailed(ctx, call, offer, err)
	}
	priced := fresh.Flight.Party
	result, err := s.showFlights(ctx, call, []travel.Offer{fresh}, Party{Adults: priced.Adults, ChildrenAges: priced.ChildAges})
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
