package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/workers/ports"
)

const (
	// A name is sure from sureScore, if it leads the next by sureLead or is the only exact one.
	sureScore, sureLead = 0.7, 0.04
	maxMatches          = 5
	// townLead favors the hotel that is in the town asked for over one in the next town.
	townLead = 0.05
	// neighbors is how many names are read on each side of a spelling.
	neighbors = 100
)

// Named scores every hotel of an area. Without one it scores the names that sort next to the
// given one, forwards or backwards: a typo spoils only one end.
func (c Catalog) Named(ctx context.Context, name string, area travel.Area) (matches []ports.HotelMatch, sure bool, err error) {
	var unfilled error
	if area.RadiusKM > 0 {
		unfilled = c.fill(ctx, area)
	}
	if matches, sure, err = c.match(ctx, name, area); err != nil || len(matches) > 0 && matches[0].Score >= sureScore {
		return matches, sure, err
	}
	if unfilled == nil && (area.RadiusKM > 0 || area.Country != "") {
		unfilled = c.fetch(ctx, ports.HotelListQuery{Area: area, Name: name})
	}
	if unfilled != nil {
		return nil, false, unfilled
	}
	return c.match(ctx, name, area)
}

func (c Catalog) match(ctx context.Context, name string, area travel.Area) (matches []ports.HotelMatch, sure bool, err error) {
	asked, scores := newScorer(name, area.Name), map[string]float64{}
	read := func(row sqldb.Row) error {
		var lines sql.NullString
		err := row.Scan(&lines)
		for line := range strings.SplitSeq(lines.String, "\n") {
			words, id, _ := strings.Cut(line, "\t")
			if score := asked.score(words); score > 0 {
				scores[id] = score
			}
		}
		return err
	}
	const lines = "SELECT string_agg(words || '\t' || id, '\n')"
	if area.RadiusKM > 0 {
		// Suppliers count a city's outskirts to it.
		area.RadiusKM *= 1.5
		err = c.scan(ctx, area, read, lines+inStrip)
	} else {
		err = c.scanNeighbors(ctx, spelling(places.Words(name)), area.Country, read, lines)
	}
	if err != nil {
		return nil, false, err
	}
	return c.best(ctx, scores, area.Name)
}

func (c Catalog) scanNeighbors(ctx context.Context, key, country string, read func(sqldb.Row) error, selection string) error {
	for column, key := range map[string]string{"spelling": key, "mirrored": mirror(key)} {
		// Two letters in common bound the reading, also in a country with few hotels.
		start := string([]rune(key)[:min(2, len([]rune(key)))])
		for order, span := range map[string][2]string{"DESC": {start, key}, "ASC": {key, start + "\U0010FFFF"}} {
			query := selection + ` FROM (SELECT words, id FROM hotels WHERE ` + column + ` BETWEEN $1 AND $2 AND ($3 = '' OR country = $3)
				ORDER BY ` + column + ` ` + order + ` LIMIT $4) AS near`
			if err := c.DB.Query(ctx, read, query, span[0], span[1], country, neighbors); err != nil {
				return stored(err)
			}
		}
	}
	return nil
}

func (c Catalog) best(ctx context.Context, scores map[string]float64, town string) (matches []ports.HotelMatch, sure bool, err error) {
	ids := slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	hotels, err := c.load(ctx, ids[:min(len(ids), 4*maxMatches)])
	if err != nil || len(hotels) == 0 {
		return nil, false, err
	}
	for _, hotel := range hotels {
		matches = append(matches, ports.HotelMatch{Listing: hotel, Score: scores[hotel.ID]})
	}
	rank := func(m ports.HotelMatch) float64 {
		if town != "" && places.Fold(m.City) == places.Fold(town) {
			return m.Score + townLead
		}
		return m.Score
	}
	slices.SortStableFunc(matches, func(a, b ports.HotelMatch) int { return cmp.Compare(rank(b), rank(a)) })
	first := matches[0]
	sure = first.Score >= sureScore && (len(matches) == 1 || rank(first)-rank(matches[1]) >= sureLead || first.Score == 1 && matches[1].Score < 1)
	return matches[:min(len(matches), maxMatches)], sure, nil
}
