package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/fares"
	"github.com/waybill/waybill/workers/tools"
)

const (
	// stopPercent is what a recommendation adds to a price for each stop. Unknown stops count as one.
	stopPercent = 15
	// maxTrips bounds the pairs of dates in one question.
	maxTrips = 20_000
)

// FareOptions is what flight_calendar and find_destination share.
type FareOptions struct {
	FareDates
	CabinClass travel.Cabin `json:"cabin_class,omitempty" enum:"economy,premium_economy,business,first"`
	DirectOnly bool         `json:"direct_only,omitempty"`
	MaxPrice   string       `json:"max_price,omitempty" format:"decimal" doc:"For one adult."`
	SortBy     string       `json:"sort_by,omitempty" enum:"lowest,recommendation" doc:"recommendation favors fewer stops."`
	Limit      int          `json:"limit,omitempty" min:"1" max:"400"`
	Display
}

// FaresResult is the result of flight_calendar and find_destination.
type FaresResult struct {
	Fares      []FareView     `json:"fares"`
	More       int            `json:"more,omitempty" doc:"Dearer fares that limit left out."`
	Coverage   fares.Coverage `json:"coverage"`
	Revalidate bool           `json:"revalidate_before_booking"`
	Reason     string         `json:"reason,omitempty" doc:"Why there are no fares."`
	Notice     string         `json:"notice,omitempty"`
	tools.Closing
}

// FareView is a cached fare. It cannot be booked.
type FareView struct {
	Origin          string      `json:"origin"`
	Destination     string      `json:"destination"`
	DestinationName string      `json:"destination_name,omitempty"`
	Airports        string      `json:"airports,omitempty" doc:"The airports, when origin or destination is a city."`
	DepartureDate   travel.Date `json:"departure_date"`
	ReturnDate      travel.Date `json:"return_date,omitempty"`
	PricePerAdult   string      `json:"price_per_adult"`
	Currency        string      `json:"currency"`
	projections.Displayed
	Stops    *int      `json:"stops,omitempty" doc:"The most on either way."`
	PricedAt time.Time `json:"priced_at"`
}

// fareQuestion is either tool's arguments.
type fareQuestion struct {
	FareOptions
	// Query has the places, and whether each date or each destination gets a fare.
	fares.Query
	ranges TimeRanges
	// step is the days between the departures to price when none are named.
	step, defaultLimit int
	notice             string
}

// pricedFare is a fare at our price, with the places that it answers for.
type pricedFare struct {
	fares.Fare
	price    money.Money
	from, to travel.Place
	score    int64
}

func (s searches) checkFareOptions(p *toolbus.Problems, in FareOptions, origin travel.Place) {
	zone, name := zoneOf(origin)
	s.checkDates(p, in.FareDates, zone, name)
	checkBudget(p, "max_price", in.MaxPrice)
	in.check(p)
}

func (s searches) findFares(ctx context.Context, call *toolbus.Call, q fareQuestion) (FaresResult, error) {
	shown, err := s.display(ctx, q.Display, q.MaxPrice, 1)
	if err != nil {
		return FaresResult{}, err
	}
	query, assumed := q.Query, ""
	query.Market = fares.Market{Currency: s.Pricing.Currency, Cabin: cmp.Or(q.CabinClass, travel.Economy), RoundTrip: q.roundTrip()}
	query.NonstopOnly, query.NonstopToo = q.DirectOnly && !q.EachDate, q.SortBy == "recommendation"
	query.Window, query.Trips, assumed = q.window(fares.DayOf(travel.DateOf(s.Now().In(q.Origins[0].Airports[0].Zone))), q.step)
	if count := len(query.Trips); count == 0 {
		return FaresResult{}, refusal.Invalid("return_dates", "no return fits a departure and the stay")
	} else if count > maxTrips {
		return FaresResult{}, refusal.Invalid("departure_date_ranges", "with the returns these make %d pairs of dates, and the most is %d; narrow them or the stay", count, maxTrips)
	}
	// A quarter of the time is kept for storing and reading what was found.
	found, coverage, err := s.Fares.Find(ctx, query, tools.Patience(ctx, time.Minute)*3/4)
	if err != nil {
		return FaresResult{}, err
	}
	priced, filters := s.priceFares(q, found), q.filters(shown)
	best := bestFares(filters.first(len(priced), priced), q.EachDate)
	result := FaresResult{Coverage: coverage, Revalidate: true, Notice: strings.TrimSpace(assumed + q.notice + shown.notice)}
	result.Closing = s.Close("These are cached prices. For a bookable offer, call flight_search with a fare's route and dates.")
	if len(best) == 0 {
		result.Reason, result.Next = noFares(call, priced, filters, shown, query.NonstopOnly), "Try other dates or fewer filters, or flight_search."
	}
	if !coverage.Complete {
		result.Next += " Not every date is priced yet, so there may be cheaper fares: ask again in a minute."
	}
	result.More = max(0, len(best)-cmp.Or(q.Limit, q.defaultLimit))
	for _, fare := range best[:len(best)-result.More] {
		result.Fares = append(result.Fares, fare.view(shown, !q.EachDate))
	}
	return result, nil
}

func (q fareQuestion) filters(shown display) (s sieve[*pricedFare]) {
	s.add("max_price", shown.budget != nil, func(f *pricedFare) bool { return shown.affords(f.price) })
	s.add("direct_only", q.DirectOnly, func(f *pricedFare) bool { return f.Stops == 0 })
	for i, r := range q.ranges.inOrder() {
		s.add(timeRangeNames[i], r != TimeRange{}, func(f *pricedFare) bool { return r.has(f.Clocks[i]) })
	}
	return s
}

// priceFares adds the markup, and orders the fares best first.
func (s searches) priceFares(q fareQuestion, found []fares.Fare) (priced []*pricedFare) {
	origins, destinations := s.placeFinder(q.Origins), s.placeFinder(q.Destinations)
	for _, fare := range found {
		p := &pricedFare{Fare: fare, from: origins(fare.Origin), to: destinations(fare.Destination)}
		offer, sellable := s.Pricing.Price(travel.Offer{Kind: travel.KindFlight, Cost: fare.Cost})
		if !sellable || p.to.Code == "" || overlap(p.from, p.to) {
			continue
		}
		p.price, p.score = offer.Price, 100*offer.Price.Minor
		if stops := fare.Stops; q.SortBy == "recommendation" {
			if stops == fares.UnknownStops {
				stops = 1
			}
			p.score += int64(stopPercent*stops) * offer.Price.Minor
		}
		priced = append(priced, p)
	}
	slices.SortFunc(priced, func(a, b *pricedFare) int {
		return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.Departs, b.Departs), cmp.Compare(a.Returns, b.Returns), a.Stops-b.Stops)
	})
	return priced
}

// placeFinder gives the asked place that a fare's code is of, or else the code's own city.
func (s searches) placeFinder(asked []travel.Place) func(code string) travel.Place {
	known := map[string]travel.Place{}
	return func(code string) travel.Place {
		if _, ok := known[code]; !ok {
			if i := slices.IndexFunc(asked, func(place travel.Place) bool { return fares.Serves(place, code) }); i >= 0 {
				known[code] = asked[i]
			} else {
				known[code], _ = s.Places.CityOf(code)
			}
		}
		return known[code]
	}
}

// bestFares keeps the first of each destination, or of each pair of dates.
func bestFares(sorted []*pricedFare, eachDate bool) []*pricedFare {
	seen := map[any]bool{}
	return slices.DeleteFunc(sorted, func(fare *pricedFare) bool {
		var key any = fare.to.Code
		if eachDate {
			key = fare.Dates
		}
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

func noFares(call *toolbus.Call, priced []*pricedFare, filters sieve[*pricedFare], shown display, nonstop bool) string {
	if len(priced) > 0 {
		names, nearest := filters.blame(priced)
		call.MarkEmpty(names[0])
		return fmt.Sprintf("No fare is left by %s. Without that, there is one for %s.", strings.Join(names, " and "), shown.amount(nearest.price))
	}
	call.MarkEmpty("no_fares")
	if nonstop {
		return "No nonstop fare is known for those places and dates; direct_only leaves out any others."
	}
	return "No fare is known for those places and dates."
}

func (f *pricedFare) view(shown display, named bool) FareView {
	view := FareView{
		Origin: f.from.Code, Destination: f.to.Code, DepartureDate: f.Departs.Date(), ReturnDate: f.Returns.Date(),
		PricePerAdult: f.price.Decimal(), Currency: f.price.Currency, Displayed: shown.price(f.price), PricedAt: f.PricedAt,
	}
	if named {
		view.DestinationName = f.to.Name
	}
	if f.Origin != view.Origin || f.Destination != view.Destination {
		view.Airports = f.Origin + "-" + f.Destination
	}
	if f.Stops != fares.UnknownStops {
		view.Stops = &f.Stops
	}
	return view
}
