package search

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/ports"
)

const (
	maxNights                  = 90
	assumedGuests              = 2 // in each room
	maxAdults, maxRoomChildren = 8, 6
)

// HotelSearchInput is the arguments of hotel_search.
type HotelSearchInput struct {
	NextHandle  string           `json:"next_handle,omitempty" doc:"Alone: the next page of a search."`
	Destination HotelDestination `json:"destination,omitzero" doc:"One of: hotel_name, with its city if known; hotel_ids; query; city_name and country_code; coordinates."`
	Checkin     travel.Date      `json:"checkin,omitempty" format:"date"`
	Checkout    travel.Date      `json:"checkout,omitempty" format:"date"`
	Adults      int              `json:"adults,omitempty" min:"1" max:"32" doc:"In all. Default: the trip's travelers, or 2 a room."`
	Children    int              `json:"children,omitempty" min:"0" max:"24"`
	Rooms       int              `json:"rooms,omitempty" min:"1" max:"8"`
	Occupancies []struct {
		Adults       int   `json:"adults" min:"1" max:"8"`
		ChildrenAges []int `json:"children_ages,omitempty" max:"6"`
	} `json:"occupancies,omitempty" max:"8" doc:"Each room's guests, instead of adults, children and rooms."`
	GuestNationality string       `json:"guest_nationality,omitempty" format:"code" doc:"Two-letter code; rates can depend on it."`
	TripID           string       `json:"trip_id,omitempty" doc:"Price for this trip's travelers."`
	Filters          HotelFilters `json:"filters,omitzero" doc:"A named hotel allows only the budget."`
	Display
}

// HotelDestination is a hotel or a place.
type HotelDestination struct {
	HotelName   string   `json:"hotel_name,omitempty"`
	HotelIDs    []string `json:"hotel_ids,omitempty" max:"50"`
	Query       string   `json:"query,omitempty" doc:"A town, island, region, landmark or airport."`
	CityName    string   `json:"city_name,omitempty"`
	CountryCode string   `json:"country_code,omitempty" format:"code" doc:"ISO 3166 two-letter code."`
	Latitude    *float64 `json:"latitude,omitempty" min:"-90" max:"90"`
	Longitude   *float64 `json:"longitude,omitempty" min:"-180" max:"180"`
	RadiusKM    float64  `json:"radius_km,omitempty" min:"0.1" max:"150"`
}

func (d HotelDestination) named() bool { return d.HotelName != "" || len(d.HotelIDs) > 0 }

// HotelFilters narrow a search. A fact that the supplier did not state matches no filter.
type HotelFilters struct {
	MinRating   float64 `json:"min_rating,omitempty" min:"0" max:"10" doc:"Guests' score."`
	MinStars    float64 `json:"min_star_rating,omitempty" min:"0" max:"5"`
	MaxStars    float64 `json:"max_star_rating,omitempty" min:"1" max:"5"`
	MinReviews  int     `json:"min_reviews,omitempty" min:"0"`
	TypeIDs     []int   `json:"hotel_type_ids,omitempty" doc:"The supplier's ids, as hotel_details shows them."`
	ChainIDs    []int   `json:"chain_ids,omitempty"`
	FacilityIDs []int   `json:"facility_ids,omitempty" doc:"All of them."`
	Budget      string  `json:"max_budget_per_night,omitempty" format:"decimal" doc:"For all rooms together."`
	MaxResults  int     `json:"max_results,omitempty" min:"1" max:"100" doc:"A page's hotels. Default 8."`
}

type hotelFilter struct {
	name  string
	alone ports.HotelFilter
}

// ofCatalog is the filters that need no rates: all together, and each that is used by itself.
func (f HotelFilters) ofCatalog() (all ports.HotelFilter, each []hotelFilter) {
	type one = ports.HotelFilter
	use := func(name string, used bool, alone one) {
		if used {
			each = append(each, hotelFilter{name, alone})
		}
	}
	use("min_rating", f.MinRating > 0, one{MinRating: f.MinRating})
	use("min_star_rating", f.MinStars > 0, one{MinStars: f.MinStars})
	use("max_star_rating", f.MaxStars > 0, one{MaxStars: f.MaxStars})
	use("min_reviews", f.MinReviews > 0, one{MinReviews: f.MinReviews})
	use("hotel_type_ids", len(f.TypeIDs) > 0, one{TypeIDs: f.TypeIDs})
	use("chain_ids", len(f.ChainIDs) > 0, one{ChainIDs: f.ChainIDs})
	use("facility_ids", len(f.FacilityIDs) > 0, one{FacilityIDs: f.FacilityIDs})
	return one{
		MinRating: f.MinRating, MinStars: f.MinStars, MaxStars: f.MaxStars, MinReviews: f.MinReviews,
		TypeIDs: f.TypeIDs, ChainIDs: f.ChainIDs, FacilityIDs: f.FacilityIDs,
	}, each
}

func (s searches) checkHotelSearch(in HotelSearchInput, p *toolbus.Problems) {
	if in.NextHandle != "" {
		if in.NextHandle, in.Locale = "", ""; !reflect.ValueOf(in).IsZero() {
			p.Add("next_handle", "continues a search as it was; send it alone, or leave it out to search anew")
		}
		return
	}
	s.checkHotelDestination(p, in.Destination)
	s.CheckCountry(p, "guest_nationality", in.GuestNationality)
	s.checkStay(p, in.Checkin, in.Checkout)
	in.checkGuests(p)
	in.check(p)
	f := in.Filters
	checkBudget(p, "filters.max_budget_per_night", f.Budget)
	if f.MaxStars > 0 && f.MaxStars < f.MinStars {
		p.Add("filters.max_star_rating", "is less than min_star_rating")
	}
	_, used := f.ofCatalog()
	if f.MaxResults > 0 {
		used = append(used, hotelFilter{name: "max_results"})
	}
	for i := 0; in.Destination.named() && i < len(used); i++ {
		p.Add("filters."+used[i].name, "does not apply to a named hotel; leave it out, or search a place")
	}
}

// checkStay refuses a check-in that is past everywhere. It is judged again once the place is known.
func (s searches) checkStay(p *toolbus.Problems, checkin, checkout travel.Date) {
	s.checkNotPast(p, "checkin", checkin, latestZone, "the last time zone")
	if checkin == "" {
		p.Add("checkin", "is required")
	}
	if nights := checkin.DaysUntil(checkout); checkout == "" {
		p.Add("checkout", "is required")
	} else if checkin != "" && (nights < 1 || nights > maxNights) {
		p.Add("checkout", "must be 1 to %d nights after checkin on %s", maxNights, checkin)
	}
}

func (s searches) checkHotelDestination(p *toolbus.Problems, d HotelDestination) {
	s.CheckCountry(p, "destination.country_code", d.CountryCode)
	positioned := d.Latitude != nil || d.Longitude != nil
	ways := []bool{d.HotelName != "" || d.CityName != "", len(d.HotelIDs) > 0, d.Query != "", positioned}
	switch {
	case len(slices.DeleteFunc(ways, func(given bool) bool { return !given })) != 1:
		p.Add("destination", "needs exactly one of hotel_name (with city_name, if known), hotel_ids, query, city_name, and latitude with longitude")
	case positioned && (d.Latitude == nil || d.Longitude == nil):
		p.Add("destination", "needs both latitude and longitude")
	case d.named() && d.RadiusKM > 0:
		p.Add("destination.radius_km", "does not apply to a named hotel; leave it out")
	}
}

func (in HotelSearchInput) checkGuests(p *toolbus.Problems) {
	adults, children := 0, 0
	for i, room := range in.Occupancies {
		checkAges(p, fmt.Sprintf("occupancies[%d].children_ages", i), room.ChildrenAges)
		adults, children = adults+room.Adults, children+len(room.ChildrenAges)
	}
	differs := func(given, counted int) bool { return given > 0 && given != counted }
	if len(in.Occupancies) > 0 && (differs(in.Adults, adults) || differs(in.Children, children) || differs(in.Rooms, len(in.Occupancies))) {
		p.Add("occupancies", "contradicts adults, children or rooms; give the guests one way")
	}
}

// guests shares a party evenly among the rooms, unless occupancies does.
func (in HotelSearchInput) guests(travelers []travel.Traveler) (rooms []travel.Occupancy, agesAssumed bool, err error) {
	for _, room := range in.Occupancies {
		rooms = append(rooms, travel.Occupancy{Adults: room.Adults, ChildAges: room.ChildrenAges})
	}
	if rooms != nil {
		return rooms, false, nil
	}
	rooms = make([]travel.Occupancy, max(in.Rooms, 1))
	party := travel.Occupancy{Adults: cmp.Or(in.Adults, assumedGuests*len(rooms)), ChildAges: slices.Repeat([]int{assumedChildAge}, in.Children)}
	if in.Adults == 0 && in.Children == 0 && len(travelers) > 0 {
		party = travel.PartyOn(in.Checkin, travelers)
		party.Adults = max(party.Adults, 1)
	}
	var p toolbus.Problems
	if party.Adults < len(rooms) {
		p.Add("rooms", "is more than the %d adults, and each room needs one", party.Adults)
	} else if party.Adults > maxAdults*len(rooms) || len(party.ChildAges) > maxRoomChildren*len(rooms) {
		p.Add("rooms", "is too few for %s: a room holds at most %d adults and %d children", party, maxAdults, maxRoomChildren)
	}
	for i := range party.Adults {
		rooms[i%len(rooms)].Adults++
	}
	for i, age := range party.ChildAges {
		room := &rooms[(party.Adults+i)%len(rooms)]
		room.ChildAges = append(room.ChildAges, age)
	}
	return rooms, in.Children > 0, p.Err()
}
