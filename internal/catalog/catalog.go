// Package catalog keeps the supplier's hotels in the database, and finds them by place and name.
package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/workers/ports"
)

const (
	// listingLife is how long an area or a country goes without being listed again.
	listingLife = 30 * 24 * time.Hour
	// pagesOnDemand bounds what one search reads of a supplier's list. The next search reads on.
	pagesOnDemand = 2
)

// Catalog implements ports.Catalog.
type Catalog struct {
	DB *sqldb.DB
	// Supplier may be nil while only ImportFile is used.
	Supplier ports.Hotels
	Now      func() time.Time
}

const columns = `id, name, address, city, country, latitude, longitude, stars, rating, reviews, type_id, chain_id, facilities`

const upsertHotel = `INSERT INTO hotels (` + columns + `, band, words, spelling, mirrored)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17) ON CONFLICT (id) DO UPDATE SET
	name = $2, address = $3, city = $4, country = $5, latitude = $6, longitude = $7, stars = $8, rating = $9, reviews = $10,
	type_id = $11, chain_id = $12, facilities = $13, band = $14, words = $15, spelling = $16, mirrored = $17`

func upserts(hotels []travel.Listing) (statements []sqldb.Statement) {
	clean := sqldb.Cleaned
	for _, h := range hotels {
		words := places.Words(h.Name)
		key := spelling(words)
		statements = append(statements, sqldb.SQL(upsertHotel,
			clean(h.ID), clean(h.Name), clean(h.Address), clean(h.City), clean(h.Country), h.Latitude, h.Longitude, h.Stars, h.Rating, h.Reviews,
			h.TypeID, h.ChainID, idList(h.FacilityIDs, ""), band(h.Latitude), strings.Join(words, " "), key, mirror(key)))
	}
	return statements
}

// idList writes ",1,,5,", in order, with between after each.
func idList(ids []int, between string) (list string) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		list += "," + strconv.Itoa(id) + "," + between
	}
	return list
}

func stored(err error) error {
	if err != nil {
		return eventlog.Fault{Err: fmt.Errorf("hotel catalog: %w", err)}
	}
	return nil
}

// ByID asks the supplier for ids that are new.
func (c Catalog) ByID(ctx context.Context, ids []string) ([]travel.Listing, error) {
	hotels, err := c.load(ctx, ids)
	if err != nil || len(hotels) == len(ids) {
		return hotels, err
	}
	if err := c.fetch(ctx, ports.HotelListQuery{IDs: ids}); err != nil {
		return nil, err
	}
	return c.load(ctx, ids)
}

// fetch stores the first page of a list.
func (c Catalog) fetch(ctx context.Context, query ports.HotelListQuery) error {
	page, err := c.Supplier.List(ctx, query)
	if err != nil || len(page.Hotels) == 0 {
		return err
	}
	_, err = c.DB.WriteAll(ctx, upserts(page.Hotels)...)
	return stored(err)
}

func (c Catalog) load(ctx context.Context, ids []string) (hotels []travel.Listing, err error) {
	list, _ := json.Marshal(append([]string{}, ids...)) // only strings
	query := `SELECT ` + columns + ` FROM hotels WHERE id IN (SELECT value FROM json_each($1))`
	if c.DB.IsPostgres() {
		query = `SELECT ` + columns + ` FROM hotels WHERE id = ANY (ARRAY(SELECT json_array_elements_text($1::json)))`
	}
	byID := make(map[string]travel.Listing, len(ids))
	err = c.DB.Query(ctx, func(row sqldb.Row) error {
		var h travel.Listing
		var facilities string
		err := row.Scan(&h.ID, &h.Name, &h.Address, &h.City, &h.Country, &h.Latitude, &h.Longitude, &h.Stars, &h.Rating, &h.Reviews, &h.TypeID, &h.ChainID, &facilities)
		for field := range strings.FieldsFuncSeq(facilities, func(r rune) bool { return r == ',' }) {
			id, _ := strconv.Atoi(field) // idList wrote it
			h.FacilityIDs = append(h.FacilityIDs, id)
		}
		byID[h.ID] = h
		return err
	}, query, string(list))
	for _, id := range ids {
		if hotel, found := byID[id]; found {
			hotels = append(hotels, hotel)
		}
	}
	return hotels, stored(err)
}

// progress is how far a listing has been read, or whether it is finished and fresh.
func (c Catalog) progress(ctx context.Context, name string) (read int, fresh bool, err error) {
	var until int64
	err = c.DB.QueryRow(ctx, `SELECT progress, fresh_until FROM hotel_listings WHERE name = $1`, name).Scan(&read, &until)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return read, until > c.Now().Unix(), stored(err)
}

// advance is a batch that stores hotels together with how far their listing has come.
func (c Catalog) advance(name string, read int, finished bool, hotels []travel.Listing) []sqldb.Statement {
	var until int64
	if finished {
		read, until = 0, c.Now().Add(listingLife).Unix()
	}
	return append([]sqldb.Statement{sqldb.SQL(`INSERT INTO hotel_listings (name, progress, fresh_until) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET progress = $2, fresh_until = $3`, name, read, until)}, upserts(hotels)...)
}

// fill has the supplier list an area, unless it or its whole country is fresh.
func (c Catalog) fill(ctx context.Context, area travel.Area) error {
	if _, fresh, err := c.progress(ctx, area.Country); fresh || err != nil {
		return err
	}
	name := fmt.Sprintf("%.3f %.3f %.1f", area.Latitude, area.Longitude, area.RadiusKM)
	read, finished, err := c.progress(ctx, name)
	for pages := 0; pages < pagesOnDemand && !finished && err == nil; pages++ {
		var page ports.HotelPage
		if page, err = c.Supplier.List(ctx, ports.HotelListQuery{Area: area, Offset: read}); err == nil {
			read, finished = page.Next, page.Next == 0
			_, err = c.DB.WriteAll(ctx, c.advance(name, read, finished, page.Hotels)...)
			err = stored(err)
		}
	}
	return err
}

// Purge forgets the listings that are no longer fresh.
func (c Catalog) Purge(ctx context.Context, now time.Time) error {
	_, err := c.DB.Write(ctx, `DELETE FROM hotel_listings WHERE fresh_until BETWEEN 1 AND $1`, now.Unix())
	return err
}
