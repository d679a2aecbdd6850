package catalog

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/workers/ports"
)

const kmPerDegree = travel.EarthRadiusKM * math.Pi / 180

func band(latitude float64) int { return int(math.Floor(latitude * 10)) }

// Within one band the earth is as good as flat. $4 and $5 are the center, $6 the square of a
// degree of longitude in degrees of latitude, and $7 the square of the radius.
const (
	squaredDistance = `((latitude - $4) * (latitude - $4) + (longitude - $5) * (longitude - $5) * $6)`
	inStrip         = ` FROM hotels WHERE band = $1 AND longitude BETWEEN $2 AND $3 AND ` + squaredDistance + ` <= $7`

	passes = ` AND ($8 = CAST(0 AS FLOAT8) OR rating >= $8) AND ($9 = CAST(0 AS FLOAT8) OR stars >= $9)
		AND ($10 = CAST(0 AS FLOAT8) OR stars > 0 AND stars <= $10) AND reviews >= $11
		AND ($12 = '' OR type_id > 0 AND $12 LIKE '%,' || type_id || ',%') AND ($13 = '' OR chain_id > 0 AND $13 LIKE '%,' || chain_id || ',%')
		AND ($14 = '' OR facilities LIKE '%' || $14)`
)

// scan runs a query on each strip of an area: a band, on each side of the date line.
func (c Catalog) scan(ctx context.Context, area travel.Area, read func(sqldb.Row) error, query string, more ...any) error {
	reach := area.RadiusKM / kmPerDegree
	for b := band(area.Latitude - reach); b <= band(area.Latitude+reach); b++ {
		middle := min(max((float64(b)+0.5)/10, area.Latitude-reach), area.Latitude+reach)
		squeeze := max(1e-6, math.Cos(area.Latitude*math.Pi/180)*math.Cos(middle*math.Pi/180))
		width := min(180, reach/math.Sqrt(squeeze))
		for _, east := range []float64{area.Longitude - 360, area.Longitude, area.Longitude + 360} {
			if east+width < -180 || east-width > 180 {
				continue
			}
			args := append([]any{b, east - width, east + width, area.Latitude, east, squeeze, reach * reach}, more...)
			if err := c.DB.Query(ctx, read, query, args...); err != nil {
				return stored(err)
			}
		}
	}
	return nil
}

// ranked loads a part of an area's hotels. The query gives each strip's first ids and ranks, lowest first.
func (c Catalog) ranked(ctx context.Context, area travel.Area, offset, limit int, query string, more ...any) ([]travel.Listing, error) {
	type entry struct {
		id   string
		rank float64
	}
	var entries []entry
	err := c.scan(ctx, area, func(row sqldb.Row) error {
		entries = append(entries, entry{})
		return row.Scan(&entries[len(entries)-1].id, &entries[len(entries)-1].rank)
	}, query, append(more, offset+limit)...)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.id, b.id)) })
	var ids []string
	for _, e := range entries[min(offset, len(entries)):min(offset+limit, len(entries))] {
		ids = append(ids, e.id)
	}
	return c.load(ctx, ids)
}

// In lists a part of an area's hotels that pass a filter, the most reviewed first.
// If the supplier fails to list the area, the hotels that are known will do.
func (c Catalog) In(ctx context.Context, area travel.Area, f ports.HotelFilter, offset, limit int) ([]travel.Listing, error) {
	unfilled := c.fill(ctx, area)
	hotels, err := c.ranked(ctx, area, offset, limit, `SELECT id, -reviews`+inStrip+passes+` ORDER BY 2, 1 LIMIT $15`,
		f.MinRating, f.MinStars, f.MaxStars, f.MinReviews, idList(f.TypeIDs, ""), idList(f.ChainIDs, ""), idList(f.FacilityIDs, "%"))
	if len(hotels) == 0 {
		return nil, cmp.Or(err, unfilled)
	}
	return hotels, nil
}

// Nearest lists the hotels closest to an area's center, of those that it already has.
func (c Catalog) Nearest(ctx context.Context, area travel.Area, limit int) ([]travel.Listing, error) {
	return c.ranked(ctx, area, 0, limit, `SELECT id, `+squaredDistance+inStrip+` ORDER BY 2, 1 LIMIT $8`)
}
