package fares

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// fewDates is the most dates of a route that it is quicker to read than to look for in order of cost.
const fewDates = 16

const (
	ofRoute = `generation = $1 AND origin = $2 AND market = $3 AND stops <= $4 AND ` + inWindow
	// everyFare gives one route's rows.
	everyFare = `SELECT $12 || '', string_agg(` + packedRow + `, '|') FROM fares WHERE destination = $12 AND departs BETWEEN $5 AND $6 AND ` + ofRoute

	oneRoute = `WITH routes (code) AS (SELECT CAST($12 AS TEXT))`
	// allRoutes steps through an origin's destinations without reading their rows.
	allRoutes = `WITH RECURSIVE routes (code) AS (
		SELECT (SELECT destination FROM fares WHERE generation = $1 AND origin = $2 AND market = $3 AND destination > $12 ORDER BY destination LIMIT 1)
		UNION ALL SELECT (SELECT destination FROM fares WHERE generation = $1 AND origin = $2 AND market = $3 AND destination > code ORDER BY destination LIMIT 1)
		FROM routes WHERE code IS NOT NULL)`
	// Adding 0 keeps each from the other's index.
	cheapestByDate = ` SELECT code, (SELECT ` + packedRow + ` FROM fares WHERE destination = code AND departs BETWEEN $5 AND $6 AND ` + ofRoute +
		` ORDER BY cost + 0 LIMIT 1) FROM routes`
	cheapestByCost = ` SELECT code, (SELECT ` + packedRow + ` FROM fares WHERE destination = code AND departs + 0 BETWEEN $5 AND $6 AND ` + ofRoute +
		` ORDER BY cost LIMIT 1) FROM routes`
)

// read gives the cached fares of a query, live ones and the feed's.
func (c *Cache) read(ctx context.Context, q Query) ([]Fare, error) {
	for {
		generation, err := feed(c.db).Current(ctx)
		if err != nil {
			return nil, err
		}
		var fares []Fare
		for _, generation := range slices.Compact([]int64{0, generation}) {
			for _, origin := range codes(q.Origins) {
				if fares, err = c.readFrom(ctx, q, generation, origin, fares); err != nil {
					return nil, err
				}
			}
		}
		// An import that ended meanwhile is deleting what was being read.
		if after, err := feed(c.db).Current(ctx); err != nil || after == generation {
			return fares, err
		}
	}
}

func (c *Cache) readFrom(ctx context.Context, q Query, generation int64, origin string, fares []Fare) ([]Fare, error) {
	query, destinations := q.sql()
	for _, stops := range q.stopLimits() {
		for _, destination := range destinations {
			args := slices.Concat([]any{generation, origin, q.key(), stops}, q.Window.arguments(), []any{c.now().Unix(), destination})
			err := c.db.Query(ctx, func(row sqldb.Row) error {
				var code, rows sql.NullString
				err := row.Scan(&code, &rows)
				shared := Fare{Origin: origin, Destination: code.String, Cost: money.Money{Currency: q.Currency}, Imported: generation > 0}
				for packed := range strings.FieldsFuncSeq(rows.String, func(r rune) bool { return r == '|' }) {
					fares = slices.AppendSeq(fares, unpack(shared, packed))
				}
				return err
			}, query, args...)
			if err != nil {
				return nil, err
			}
		}
	}
	return fares, nil
}

func (q Query) sql() (query string, destinations []string) {
	if q.EachDate {
		return everyFare, codes(q.Destinations)
	}
	query = cheapestByCost
	if days := q.Window.Departures; days[len(days)-1]-days[0] < fewDates {
		query = cheapestByDate
	}
	if q.Anywhere {
		return allRoutes + query, []string{""}
	}
	return oneRoute + query, codes(q.Destinations)
}

func (q Query) stopLimits() []int {
	switch {
	case q.NonstopOnly:
		return []int{0}
	case q.NonstopToo && !q.EachDate:
		return []int{0, UnknownStops}
	}
	return []int{UnknownStops}
}

// codes are those that the places' fares can have: a feed may name a city.
func codes(places []travel.Place) (all []string) {
	for _, place := range places {
		all = append(append(all, place.Code), place.AirportCodes()...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// searched lists the dates that a live search has covered for a route.
func (c *Cache) searched(ctx context.Context, q Query, origin, destination travel.Place) (map[Dates]bool, error) {
	covered, days := map[Dates]bool{}, q.Window.Departures
	return covered, c.db.Query(ctx, func(row sqldb.Row) error {
		var d Dates
		err := row.Scan(&d.Departs, &d.Returns)
		covered[d] = true
		return err
	}, `SELECT departs, returns FROM fare_searches WHERE origin = $1 AND market = $2 AND destination = $3 AND departs BETWEEN $4 AND $5 AND expires_at > $6`,
		placeKey(origin), q.key(), placeKey(destination), int(days[0]), int(days[len(days)-1]), c.now().Unix())
}
