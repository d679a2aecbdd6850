package fares

import (
	"context"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
)

// maxSearches bounds what one question may ask of the supplier. Past it, dates are sampled.
const maxSearches = 2500

// Query is a question to the cache.
type Query struct {
	Market
	Origins []travel.Place
	// Destinations are what to read and fill. With Anywhere, all are read and these are filled.
	Destinations []travel.Place
	Anywhere     bool
	Window       Window
	// Trips are the dates in Window to have priced.
	Trips []Dates
	// EachDate asks for every fare. Otherwise each pair of airports gives at least its cheapest,
	// and with NonstopToo its cheapest nonstop.
	EachDate, NonstopOnly, NonstopToo bool
}

// Coverage says how much of a question the fares answer.
type Coverage struct {
	Requested int  `json:"requested" doc:"Routes times dates."`
	Covered   int  `json:"covered" doc:"Those whose fares are known, or known not to exist."`
	Queued    int  `json:"queued,omitempty" doc:"Being priced: ask again later."`
	Complete  bool `json:"complete"`
}

// Find reads the cache. What is missing it queues, and waits for as long as patience.
func (c *Cache) Find(ctx context.Context, q Query, patience time.Duration) ([]Fare, Coverage, error) {
	waiting, stop := context.WithTimeout(ctx, patience)
	defer stop()
	fares, err := c.fresh(ctx, q)
	if err != nil {
		return nil, Coverage{}, err
	}
	missing, coverage, err := c.gaps(ctx, q, fares)
	if err == nil && len(missing) > 0 {
		var answered int
		answered, coverage.Queued = c.queue.await(waiting, c.queue.ask(missing, c.now()))
		coverage.Covered += answered
		fares, err = c.fresh(ctx, q)
	}
	coverage.Complete = coverage.Covered == coverage.Requested
	return fares, coverage, err
}

func (c *Cache) fresh(ctx context.Context, q Query) (fares []Fare, err error) {
	if err = c.write(ctx); err == nil {
		fares, err = c.read(ctx, q)
	}
	if err != nil {
		return nil, eventlog.Fault{Err: err}
	}
	return fares, nil
}

// gaps lists the searches to make, a date of each route before the next date of any.
func (c *Cache) gaps(ctx context.Context, q Query, fares []Fare) (missing []search, coverage Coverage, err error) {
	imported := map[string][]*Fare{}
	for i, fare := range fares {
		if fare.Imported {
			imported[fare.Destination] = append(imported[fare.Destination], &fares[i])
		}
	}
	var routes [][]search
	for _, origin := range q.Origins {
		for _, destination := range q.Destinations {
			if slices.ContainsFunc(origin.AirportCodes(), destination.Has) {
				continue
			}
			open, err := c.open(ctx, q, origin, destination, imported)
			if err != nil {
				return nil, coverage, eventlog.Fault{Err: err}
			}
			coverage.Requested, coverage.Covered = coverage.Requested+len(q.Trips), coverage.Covered+len(q.Trips)-len(open)
			var route []search
			for _, dates := range spread(open, max(1, maxSearches/(len(q.Origins)*len(q.Destinations)))) {
				route = append(route, search{q.Market, origin, destination, dates})
			}
			routes = append(routes, route)
		}
	}
	for turn := 0; len(routes) > 0; turn++ {
		routes = slices.DeleteFunc(routes, func(route []search) bool { return turn == len(route) })
		for _, route := range routes {
			missing = append(missing, route[turn])
		}
	}
	return missing, coverage, nil
}

// open lists a route's trips that nothing covers. The feed covers the dates that it has fares
// for or, where only the cheapest is asked, the whole route. imported is by destination.
func (c *Cache) open(ctx context.Context, q Query, origin, destination travel.Place, imported map[string][]*Fare) ([]Dates, error) {
	covered := map[Dates]bool{}
	for _, code := range codes([]travel.Place{destination}) {
		for _, fare := range imported[code] {
			if Serves(origin, fare.Origin) {
				covered[fare.Dates] = true
			}
		}
	}
	if !q.EachDate && len(covered) > 0 {
		return nil, nil
	}
	open := slices.DeleteFunc(slices.Clone(q.Trips), func(d Dates) bool { return covered[d] })
	if len(open) == 0 {
		return nil, nil
	}
	covered, err := c.searched(ctx, q, origin, destination)
	return slices.DeleteFunc(open, func(d Dates) bool { return covered[d] }), err
}

// Serves reports whether a fare's code is of a place.
func Serves(place travel.Place, code string) bool { return place.Code == code || place.Has(code) }
