package fares_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/internal/sandbox/inventory"
	"github.com/waybill/waybill/internal/testenv"
	"github.com/waybill/waybill/workers/fares"
	"github.com/waybill/waybill/workers/ports"
)

var (
	noon  = time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC)
	first = fares.DayOf("2030-04-01")
)

func cities(codes ...string) (all []travel.Place) {
	for _, code := range codes {
		city, _ := places.World{}.CityOf(code)
		all = append(all, city)
	}
	return all
}

func feedOf(list []fares.FeedFare) iter.Seq2[fares.FeedFare, error] {
	return func(yield func(fares.FeedFare, error) bool) {
		for _, fare := range list {
			if !yield(fare, nil) {
				return
			}
		}
	}
}

func feedFare(to string, departs, stay, stops int, cost int64) fares.FeedFare {
	return fares.FeedFare{Cabin: travel.Economy, ExpiresAt: noon.Add(time.Hour), Fare: fares.Fare{
		Origin: "LGW", Destination: to, Dates: fares.Dates{Departs: first + fares.Day(departs), Returns: first + fares.Day(departs+stay)},
		Stops: stops, Cost: money.Money{Minor: cost, Currency: "USD"}, PricedAt: noon,
	}}
}

func roundTrips(w fares.Window) fares.Query {
	w.RoundTrip = true
	return fares.Query{Market: fares.Market{Currency: "USD", Cabin: travel.Economy, RoundTrip: true}, Origins: cities("LON"), Window: w}
}

func TestEveryWayOfReadingFindsTheCheapestFareInTheWindow(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		db, destinations := open(), []string{"AMS", "LIS", "VIE"}
		var feed []fares.FeedFare
		for i := range 1500 {
			feed = append(feed, feedFare(destinations[i%3], i%31, i%7, i%2, int64(1000+i*7919%5000)))
		}
		if err := fares.Import(t.Context(), db, feedOf(feed)); err != nil {
			t.Fatal(err)
		}
		cache := fares.New(db, nil, func() time.Time { return noon }, slog.Default())
		rapid.Check(t, func(t *rapid.T) {
			days := func(least int) []fares.Day {
				return slices.Sorted(slices.Values(rapid.SliceOfNDistinct(rapid.Map(rapid.IntRange(0, 36), func(n int) fares.Day { return first + fares.Day(n) }), least, 8, rapid.ID).Draw(t, "days")))
			}
			q := roundTrips(fares.Window{Departures: days(1), Returns: days(0), MinStay: rapid.IntRange(0, 3).Draw(t, "min"), MaxStay: rapid.IntRange(3, 7).Draw(t, "max")})
			q.Destinations, q.NonstopOnly = cities(destinations...), rapid.Bool().Draw(t, "nonstop")
			q.EachDate, q.Anywhere = rapid.Bool().Draw(t, "each date"), rapid.Bool().Draw(t, "anywhere")
			want, got := map[string]int64{}, map[string]int64{}
			note := func(cheapest map[string]int64, f fares.Fare) {
				if key := map[bool]string{true: fmt.Sprint(f.Dates)}[q.EachDate] + f.Destination; cheapest[key] == 0 || f.Cost.Minor < cheapest[key] {
					cheapest[key] = f.Cost.Minor
				}
			}
			for _, f := range feed {
				if q.Window.Has(f.Dates) && (f.Stops == 0 || !q.NonstopOnly) {
					note(want, f.Fare)
				}
			}
			found, _, err := cache.Find(t.Context(), q, 0)
			for _, f := range found {
				note(got, f)
			}
			if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("got %v (%v), want %v", got, err, want)
			}
		})
	})
}

func TestAFeedIsReplacedWholeOrNotAtAll(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		db, q := open(), roundTrips(fares.Window{Departures: []fares.Day{first}, MaxStay: 9})
		q.Anywhere = true
		cache := fares.New(open(), nil, func() time.Time { return noon }, slog.Default())
		want := func(destination string, rows int) {
			t.Helper()
			found, _, err := cache.Find(t.Context(), q, 0)
			stored := 0
			if err := errors.Join(err, db.QueryRow(t.Context(), `SELECT COUNT(*) FROM fares`).Scan(&stored)); err != nil || len(found) != 1 || found[0].Destination != destination || stored != rows {
				t.Fatalf("%v in %d rows (%v), want %s in %d", found, stored, err, destination, rows)
			}
		}
		long, bad := slices.Repeat([]fares.FeedFare{feedFare("LIS", 0, 1, 0, 50)}, 1500), errors.New("a bad row")
		if err := fares.Import(t.Context(), db, feedOf([]fares.FeedFare{feedFare("AMS", 0, 1, 0, 100)})); err != nil {
			t.Fatal(err)
		}
		err := fares.Import(t.Context(), db, func(yield func(fares.FeedFare, error) bool) {
			feedOf(long)(yield)
			want("AMS", 1001)
			yield(fares.FeedFare{}, bad)
		})
		if want("AMS", 1); !errors.Is(err, bad) {
			t.Fatal(err)
		}
		if err := fares.Import(t.Context(), db, feedOf(long)); err != nil {
			t.Fatal(err)
		}
		want("LIS", 1500)
	})
}

// airline answers so many searches.
type airline struct {
	ports.Flights
	room atomic.Int64
}

func (a *airline) Search(_ context.Context, query ports.FlightQuery) ([]travel.Offer, error) {
	if !query.Background || a.room.Add(-1) < 0 {
		return nil, ports.ErrUnavailable
	}
	return inventory.Flights(query, noon), nil
}

func TestAMissIsFilledAsFarAsTheSupplierHasRoomAndFaresExpire(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		var ahead atomic.Int64
		db, supplier, now := open(), &airline{}, func() time.Time { return noon.Add(time.Duration(ahead.Load())) }
		cache := fares.New(db, supplier, now, slog.Default())
		var running sync.WaitGroup
		ctx, stop := context.WithCancel(t.Context())
		running.Go(func() { cache.Run(ctx) })
		defer running.Wait()
		defer stop()
		q := roundTrips(fares.Window{Departures: []fares.Day{first, first + 1}, MinStay: 1, MaxStay: 5})
		q.Destinations, q.Trips, q.EachDate = cities("LIS"), q.Window.Trips(), true
		want := func(coverage fares.Coverage) {
			t.Helper()
			found, got, err := cache.Find(ctx, q, time.Minute)
			dates := map[fares.Dates]bool{}
			for _, fare := range found {
				dates[fare.Dates] = true
			}
			if err != nil || got != coverage || len(dates) != coverage.Covered {
				t.Fatalf("%+v with fares on %d dates (%v), want %+v", got, len(dates), err, coverage)
			}
		}
		supplier.room.Store(3)
		want(fares.Coverage{Requested: 10, Covered: 3, Queued: 7})
		supplier.room.Store(-100)
		ahead.Store(int64(fares.Life))
		want(fares.Coverage{Requested: 10, Queued: 10})
		left := 0
		err := errors.Join(cache.Purge(ctx, now()), db.QueryRow(ctx, `SELECT (SELECT COUNT(*) FROM fares) + (SELECT COUNT(*) FROM fare_searches)`).Scan(&left))
		if err != nil || left != 0 {
			t.Fatalf("%d rows are left (%v)", left, err)
		}
	})
}

func BenchmarkObserveUnchanged(b *testing.B) {
	ends := cities("AMS", "LIS")
	query := ports.FlightQuery{Legs: []ports.Leg{{Origin: ends[0], Destination: ends[1], Date: "2030-04-01"}}, Party: travel.Occupancy{Adults: 1}, Cabin: travel.Economy, Currency: "USD"}
	cache, offers := fares.New(nil, nil, time.Now, slog.Default()), inventory.Flights(query, noon)
	for b.Loop() {
		cache.Observe(query, offers)
	}
}
