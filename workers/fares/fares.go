// Package fares is the fare cache: what one adult's flight cost on each route and date, as live
// searches and an imported feed last saw it. Costs are the supplier's, without markup.
package fares

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/projections"
)

// UnknownStops is more than any filter allows.
const UnknownStops = 9

// Day counts days since 1970.
type Day int

const secondsPerDay = 24 * 60 * 60

// DayOf is 0 for no date.
func DayOf(date travel.Date) Day {
	if date == "" {
		return 0
	}
	return Day(date.In(time.UTC).Unix() / secondsPerDay)
}

// Date is empty for 0.
func (d Day) Date() travel.Date {
	if d == 0 {
		return ""
	}
	return travel.DateOf(time.Unix(int64(d)*secondsPerDay, 0).UTC())
}

// Dates are a trip's. Returns is 0 one way.
type Dates struct{ Departs, Returns Day }

// Market is what fares must share to be compared.
type Market struct {
	Currency  string
	Cabin     travel.Cabin
	RoundTrip bool
}

func (m Market) key() string {
	if m.RoundTrip {
		return m.Currency + string(m.Cabin[:1]) + "2"
	}
	return m.Currency + string(m.Cabin[:1]) + "1"
}

// Fare is one itinerary's cost for one adult.
type Fare struct {
	// Origin and Destination are airports, or in a feed perhaps cities.
	Origin, Destination string
	Dates
	Cost money.Money
	// Stops is the most on either way.
	Stops int
	// Clocks are as in travel.Flight.Clocks, and empty where unknown.
	Clocks   [4]string
	PricedAt time.Time
	// Imported marks a fare of the feed.
	Imported bool
}

const (
	fareKey    = `generation, origin, market, destination, departs, returns, line`
	insertFare = `INSERT INTO fares (` + fareKey + `, cost, stops, priced_at, expires_at, options) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`
)

// row has insertFare's arguments after the generation. The fares share route and dates, cheapest first.
func row(market string, line int, fares []Fare, expires time.Time) []any {
	options := make([]string, len(fares))
	for i, fare := range fares {
		options[i] = strings.TrimRight(fmt.Sprintf("%d,%d,%s", fare.Cost.Minor, fare.Stops, strings.Join(fare.Clocks[:], ",")), ",")
	}
	first := fares[0]
	return []any{
		first.Origin, market, first.Destination, int(first.Departs), int(first.Returns), line,
		first.Cost.Minor, first.Stops, first.PricedAt.Unix(), expires.Unix(), strings.Join(slices.Compact(options), ";"),
	}
}

// packedRow is how queries select a row: as one value, which a subquery can give.
const packedRow = `departs || ' ' || returns || ' ' || priced_at || ' ' || options`

// unpack yields the fares of a packedRow, cheapest first. fare has what the rows of its query share.
func unpack(fare Fare, packed string) iter.Seq[Fare] {
	number := func(separator string) (value int64) {
		var field string
		field, packed, _ = strings.Cut(packed, separator)
		value, _ = strconv.ParseInt(field, 10, 64) // row wrote it
		return value
	}
	return func(yield func(Fare) bool) {
		fare.Departs, fare.Returns, fare.PricedAt = Day(number(" ")), Day(number(" ")), time.Unix(number(" "), 0).UTC()
		for packed = range strings.SplitSeq(packed, ";") {
			fare.Cost.Minor, fare.Stops = number(","), int(number(","))
			for i := range fare.Clocks {
				fare.Clocks[i], packed, _ = strings.Cut(packed, ",")
			}
			if !yield(fare) {
				return
			}
		}
	}
}

func feed(db *sqldb.DB) projections.Dataset {
	return projections.Dataset{DB: db, Table: "fares", Key: fareKey}
}

// FeedFare is a line of a feed.
type FeedFare struct {
	Fare
	Cabin     travel.Cabin
	ExpiresAt time.Time
}

// Import replaces the feed, or on any error leaves it as it was.
func Import(ctx context.Context, db *sqldb.DB, fares iter.Seq2[FeedFare, error]) error {
	line := 0
	return projections.Replace(ctx, feed(db), "", fares, func(fare FeedFare) sqldb.Statement {
		line++
		return sqldb.SQL(insertFare, row(Market{fare.Cost.Currency, fare.Cabin, fare.Returns != 0}.key(), line, []Fare{fare.Fare}, fare.ExpiresAt)...)
	})
}
