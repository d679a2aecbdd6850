package importer

import (
	"cmp"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/workers/fares"
)

var (
	fareColumns = columns{required: 4, names: [][]string{
		{"origin", "from"}, {"destination", "to"}, {"departure_date", "depart_date", "departure", "date"}, {"price", "price_per_adult", "cost", "fare", "amount"},
		{"return_date", "return"}, {"currency"}, {"cabin_class", "cabin"}, {"stops"}, {"priced_at"}, {"expires_at"},
		{"departure_time"}, {"arrival_time"}, {"return_departure_time"}, {"return_arrival_time"},
	}}
	cabins = []travel.Cabin{travel.Economy, travel.PremiumEconomy, travel.Business, travel.First}
)

// FareDefaults are for the columns that a feed lacks.
type FareDefaults struct {
	Currency string
	PricedAt time.Time
	// Life runs from when a fare was priced.
	Life time.Duration
}

// Fares reads a feed of one adult's costs.
func Fares(file io.Reader, defaults FareDefaults) iter.Seq2[fares.FeedFare, error] {
	known := map[string]bool{}
	place := func(r *row, column string) string {
		code := strings.ToUpper(r.text(column))
		if !known[code] {
			if _, known[code] = world.CityOf(code); !known[code] {
				r.fail(column, "is not the IATA code of a city or of an airport with scheduled flights")
			}
		}
		return code
	}
	return rows(file, fareColumns, func(r *row) (f fares.FeedFare) {
		r.needs("origin", "destination", "departure_date", "price")
		f.Origin, f.Destination = place(r, "origin"), place(r, "destination")
		if f.Origin == f.Destination {
			r.fail("destination", "is the origin")
		}
		f.Departs, f.Returns = fares.DayOf(r.date("departure_date")), fares.DayOf(r.date("return_date"))
		if f.Returns != 0 && f.Returns < f.Departs {
			r.fail("return_date", "is before the departure")
		}
		currency := strings.ToUpper(cmp.Or(r.text("currency"), defaults.Currency))
		if _, exists := money.Digits(currency); !exists {
			r.fail("currency", "is not an ISO 4217 code such as USD")
		}
		f.Cost, f.Cabin, f.Stops = r.amount("price", currency), cabin(r), fares.UnknownStops
		if r.text("stops") != "" {
			f.Stops = r.count("stops", fares.UnknownStops-1)
		}
		f.Clocks = [4]string{r.clock("departure_time"), r.clock("arrival_time"), r.clock("return_departure_time"), r.clock("return_arrival_time")}
		f.PricedAt = cmp.Or(r.instant("priced_at"), defaults.PricedAt)
		f.ExpiresAt = cmp.Or(r.instant("expires_at"), f.PricedAt.Add(defaults.Life))
		return f
	})
}

func cabin(r *row) travel.Cabin {
	text := travel.Cabin(r.text("cabin_class"))
	if text != "" && !slices.Contains(cabins, text) {
		if text = travel.Cabin(strings.Join(places.Words(string(text)), "_")); !slices.Contains(cabins, text) {
			r.fail("cabin_class", "is not one of %v", cabins)
		}
	}
	return cmp.Or(text, travel.Economy)
}
