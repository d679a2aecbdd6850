package importer

import (
	"io"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/waybill/waybill/domain/travel"
)

const maxIDBytes, maxNameBytes = 100, 300

var hotelColumns = columns{required: 5, names: [][]string{
	{"id", "hotel_id"}, {"name", "hotel_name"}, {"country", "country_code"}, {"latitude", "lat"}, {"longitude", "lon", "lng"},
	{"city", "city_name"}, {"address"}, {"stars", "star_rating"}, {"rating"}, {"reviews", "review_count"},
	{"hotel_type_id", "type_id"}, {"chain_id"}, {"facility_ids"},
}}

// Hotels reads a list of hotels under the supplier's ids.
func Hotels(file io.Reader) iter.Seq2[travel.Listing, error] {
	return rows(file, hotelColumns, func(r *row) travel.Listing {
		r.needs("id", "name", "country", "latitude", "longitude")
		h := travel.Listing{
			Hotel: travel.Hotel{
				ID: r.text("id"), Name: r.text("name"), Address: r.text("address"), City: r.text("city"), Country: r.country("country"),
				Latitude: r.number("latitude", -90, 90), Longitude: r.number("longitude", -180, 180),
				Stars: r.number("stars", 0, 5), Rating: r.number("rating", 0, 10), Reviews: r.count("reviews", math.MaxInt32),
			},
			TypeID: r.count("hotel_type_id", math.MaxInt32), ChainID: r.count("chain_id", math.MaxInt32),
		}
		if len(h.ID) > maxIDBytes || strings.ContainsFunc(h.ID, func(c rune) bool { return unicode.IsSpace(c) || c == ',' }) {
			r.fail("id", "has a space or a comma, or is over %d bytes", maxIDBytes)
		}
		if len(h.Name) > maxNameBytes {
			r.fail("name", "is over %d bytes", maxNameBytes)
		}
		for field := range strings.FieldsFuncSeq(r.text("facility_ids"), func(c rune) bool { return strings.ContainsRune(" ,;|[]", c) }) {
			id, err := strconv.Atoi(field)
			if h.FacilityIDs = append(h.FacilityIDs, id); err != nil {
				r.fail("facility_ids", "is not a list of whole numbers")
			}
		}
		return h
	})
}
