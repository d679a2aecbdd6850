package ports

import (
	"context"

	"github.com/waybill/waybill/domain/travel"
)

// Catalog is the hotels that exist. It asks the supplier for what it lacks. An error is an
// eventlog.Fault, or else the supplier's.
type Catalog interface {
	// ByID keeps the order, and leaves out ids that name no hotel.
	ByID(ctx context.Context, ids []string) ([]travel.Listing, error)
	// In lists a part of an area's hotels that pass a filter, the most reviewed first.
	In(ctx context.Context, area travel.Area, filter HotelFilter, offset, limit int) ([]travel.Listing, error)
	// Nearest lists the hotels closest to an area's center, of those that it already has.
	Nearest(ctx context.Context, area travel.Area, limit int) ([]travel.Listing, error)
	// Named lists a few hotels by how well they fit a name, and says if the first is surely meant.
	// An area without a radius is its country, or everywhere.
	Named(ctx context.Context, name string, area travel.Area) (matches []HotelMatch, sure bool, err error)
}

// HotelFilter asks nothing where it is zero. What the supplier did not state passes no filter.
type HotelFilter struct {
	MinRating, MinStars, MaxStars float64
	MinReviews                    int
	// A hotel has one of the types, one of the chains, and all the facilities.
	TypeIDs, ChainIDs, FacilityIDs []int
}

// HotelMatch scores a name from 0 to 1.
type HotelMatch struct {
	travel.Listing
	Score float64
}
