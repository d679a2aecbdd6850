package fares

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/ports"
)

const (
	// Life is how long a live search's fares are shown.
	Life = 12 * time.Hour
	// rewriteAfter is how long unchanged fares go without a write, and so how far priced_at can lag.
	rewriteAfter  = 5 * time.Minute
	writeEvery    = time.Second
	maxUnwritten  = 5000 // searches
	maxRemembered = 20_000
	maxOptions    = 60 // for one pair of airports and dates, nonstop or not
)

// Cache is safe for concurrent use. It needs Run.
type Cache struct {
	db      *sqldb.DB
	flights ports.Flights
	now     func() time.Time
	log     *slog.Logger

	recent    *lru.Cache[string, sighting]
	mu        sync.Mutex
	unwritten map[string]observation
	writing   sync.Mutex

	queue queue
}

// sighting is enough to tell that a search found what it found before.
type sighting struct {
	digest uint64
	at     time.Time
}

type observation struct {
	search
	fares []Fare
	at    time.Time
}

// search is one question to the supplier.
type search struct {
	Market
	origin, destination travel.Place
	Dates
}

func placeKey(place travel.Place) string { return strings.Join(place.AirportCodes(), "") }

func (s search) key() string {
	return placeKey(s.origin) + s.Market.key() + placeKey(s.destination) + string([]rune{rune(s.Departs), rune(s.Returns)})
}

// New uses the fare tables of a migrated database, and fills them from flights.
func New(db *sqldb.DB, flights ports.Flights, now func() time.Time, log *slog.Logger) *Cache {
	return &Cache{
		db: db, flights: flights, now: now, log: log, recent: eventlog.NewCache[sighting](maxRemembered),
		unwritten: map[string]observation{}, queue: queue{byKey: map[string]*task{}},
	}
}

// Observe notes all that a search found, and does no I/O. A multi-city search, or one with
// children, says nothing of one adult's fare between two places.
func (c *Cache) Observe(query ports.FlightQuery, offers []travel.Offer) {
	out := query.Legs[0]
	s := search{Market{query.Currency, query.Cabin, len(query.Legs) > 1}, out.Origin, out.Destination, Dates{Departs: DayOf(out.Date)}}
	if len(query.Party.ChildAges) > 0 || len(query.Legs) > 2 {
		return
	}
	if s.RoundTrip {
		back := query.Legs[1]
		if s.Returns = DayOf(back.Date); placeKey(back.Origin) != placeKey(out.Destination) || placeKey(back.Destination) != placeKey(out.Origin) {
			return
		}
	}
	key, seen := s.key(), sighting{at: c.now()}
	for _, offer := range offers {
		seen.digest += uint64(offer.Cost.Minor/int64(query.Party.Adults)) * uint64(offer.Flight.Slices[0].First().Departs.Unix())
	}
	if before, ok := c.recent.Get(key); ok && before.digest == seen.digest && seen.at.Sub(before.at) < rewriteAfter {
		return
	}
	found := observation{s, s.faresOf(offers, query.Party.Adults, seen.at), seen.at}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.unwritten) < maxUnwritten {
		c.unwritten[key] = found
		c.recent.Add(key, seen)
	}
}

// faresOf leaves out a round trip that uses other airports on the way back.
func (s search) faresOf(offers []travel.Offer, adults int, at time.Time) (fares []Fare) {
	for _, offer := range offers {
		out, back := offer.Flight.Slices[0], offer.Flight.Slices[len(offer.Flight.Slices)-1]
		fare := Fare{
			Origin: out.First().Origin, Destination: out.Last().Destination, Dates: s.Dates, Cost: offer.Cost.Share(1, int64(adults)),
			Stops: max(out.Stops(), back.Stops()), Clocks: offer.Flight.Clocks(), PricedAt: at,
		}
		mirrored := !s.RoundTrip || back.First().Origin == fare.Destination && back.Last().Destination == fare.Origin
		if mirrored && fare.Cost.Currency == s.Currency && fare.Cost.Minor > 0 {
			fares = append(fares, fare)
		}
	}
	return fares
}

// statements replace what was known. Each pair of airports has a line for nonstop fares and one for the rest.
func (o observation) statements() []sqldb.Statement {
	market, expires := o.Market.key(), o.at.Add(Life)
	all := []sqldb.Statement{sqldb.SQL(`INSERT INTO fare_searches (origin, market, destination, departs, returns, expires_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (origin, market, destination, departs, returns) DO UPDATE SET expires_at = $6`,
		placeKey(o.origin), market, placeKey(o.destination), int(o.Departs), int(o.Returns), expires.Unix())}
	slices.SortStableFunc(o.fares, func(a, b Fare) int { return cmp.Compare(a.Cost.Minor, b.Cost.Minor) })
	for _, from := range o.origin.Airports {
		for _, to := range o.destination.Airports {
			all = append(all, sqldb.SQL(`DELETE FROM fares WHERE generation = 0 AND origin = $1 AND market = $2 AND destination = $3 AND departs = $4 AND returns = $5`,
				from.Code, market, to.Code, int(o.Departs), int(o.Returns)))
			var lines [2][]Fare
			for _, fare := range o.fares {
				line := &lines[min(fare.Stops, 1)]
				if fare.Origin == from.Code && fare.Destination == to.Code && len(*line) < maxOptions &&
					!slices.ContainsFunc(*line, func(cheaper Fare) bool { return cheaper.Clocks == fare.Clocks && cheaper.Stops <= fare.Stops }) {
					*line = append(*line, fare)
				}
			}
			for line, fares := range lines {
				if fares != nil {
					all = append(all, sqldb.SQL(insertFare, append([]any{0}, row(market, line, fares, expires)...)...))
				}
			}
		}
	}
	return all
}

// write stores all that has been observed. What it fails to store is lost, until the next search.
func (c *Cache) write(ctx context.Context) (err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	observed := c.unwritten
	c.unwritten = map[string]observation{}
	c.mu.Unlock()
	var batch []sqldb.Statement
	for key, o := range observed {
		delete(observed, key)
		if batch = append(batch, o.statements()...); len(batch) < projections.BulkRows/4 && len(observed) > 0 {
			continue
		}
		if _, err = c.db.WriteAll(context.WithoutCancel(ctx), batch...); err != nil {
			c.recent.Purge()
			return err
		}
		batch = nil
	}
	return nil
}

// Run asks the supplier what is queued and writes what is observed, until ctx ends.
func (c *Cache) Run(ctx context.Context) {
	var fillers sync.WaitGroup
	for range fillersAtOnce {
		fillers.Go(func() { c.work(ctx) })
	}
	for running := true; running; {
		running = eventlog.Pause(ctx, writeEvery)
		if err := c.write(ctx); err != nil {
			c.log.Error("writing cached fares failed", "error", err)
		}
	}
	fillers.Wait()
}

// Purge deletes the live fares that have expired. A feed's stay, unseen, until the next import.
func (c *Cache) Purge(ctx context.Context, now time.Time) error {
	return errors.Join(
		projections.DeleteBulk(ctx, c.db, "fares", fareKey, `generation = 0 AND expires_at <= $1`, now.Unix()),
		projections.DeleteBulk(ctx, c.db, "fare_searches", `origin, market, destination, departs, returns`, `expires_at <= $1`, now.Unix()))
}
