package search

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/tools"
)

var hotelSearch = toolbus.Tool[HotelSearchInput, HotelSearchResult]{
	Name: "hotel_search",
	Description: "Find bookable hotel rooms in a city on fixed dates, cheapest first. A price is for the whole stay. " +
		"Use it once you know the city and the nights; pass a rate's trip_item_token to trip to choose it. " +
		"Do not use it to look at an existing booking, and do not repeat a search whose results you still have.",
	Domain: toolbus.DomainSearch, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: 15 * time.Second, Cost: 10,
}

// HotelSearchInput is the arguments of hotel_search.
type HotelSearchInput struct {
	Destination struct {
		CityName    string `json:"city_name"`
		CountryCode string `json:"country_code" format:"code" doc:"ISO 3166 two-letter code."`
	} `json:"destination"`
	Checkin     travel.Date `json:"checkin" format:"date"`
	Checkout    travel.Date `json:"checkout" format:"date"`
	Adults      int         `json:"adults,omitempty" min:"1" max:"8" doc:"Default: the trip's travelers, or 2."`
	Children    int         `json:"children,omitempty" min:"0" max:"6"`
	Occupancies []struct {
		Adults       int   `json:"adults" min:"1" max:"8"`
		ChildrenAges []int `json:"children_ages,omitempty" max:"6"`
	} `json:"occupancies,omitempty" max:"1" doc:"The room's guests with the children's ages, instead of adults and children."`
	GuestNationality string `json:"guest_nationality,omitempty" format:"code" doc:"Two-letter code; rates can depend on it."`
	TripID           string `json:"trip_id,omitempty" doc:"Price for this trip's travelers."`
}

// HotelSearchResult is the result of hotel_search.
type HotelSearchResult struct {
	Hotels []HotelOffers `json:"hotels"`
	Reason string        `json:"reason,omitempty" doc:"Why there are no hotels."`
	Party  Party         `json:"party"`
	Freshness
	tools.Closing
}

// HotelOffers is a hotel and its cheapest rates.
type HotelOffers struct {
	HotelID    string  `json:"hotel_id"`
	Name       string  `json:"name"`
	Stars      float64 `json:"stars,omitempty"`
	Rating     float64 `json:"rating,omitempty" doc:"Guests' score out of 10."`
	DistanceKM float64 `json:"distance_km,omitempty" doc:"From the city's center."`
	Rates      []Rate  `json:"rates"`
}

// Rate is one bookable stay.
type Rate struct {
	Token           string    `json:"trip_item_token"`
	Room            string    `json:"room"`
	Board           string    `json:"board,omitempty"`
	Price           string    `json:"price" doc:"For the whole stay."`
	Currency        string    `json:"currency"`
	DueAtHotel      string    `json:"due_at_hotel,omitempty" doc:"Taxes and fees outside the price."`
	Refundable      *bool     `json:"refundable,omitempty"`
	RefundableUntil time.Time `json:"refundable_until,omitzero" doc:"Cancelling is free until then."`
}

const (
	maxNights          = 90
	hotelsShown        = 8
	ratesShown         = 3
	assumedGuests      = 2
	assumedNationality = "US"
)

func (s searches) checkHotelSearch(in HotelSearchInput, p *toolbus.Problems) {
	s.CheckCountry(p, "destination.country_code", in.Destination.CountryCode)
	s.CheckCountry(p, "guest_nationality", in.GuestNationality)
	if city, found := s.Places.City(in.Destination.CityName, in.Destination.CountryCode); found {
		s.checkNotPast(p, "checkin", in.Checkin, city.Zone, city.Name)
	} else {
		s.checkNotPast(p, "checkin", in.Checkin, latestZone, "the last time zone")
	}
	if nights := in.Checkin.DaysUntil(in.Checkout); in.Checkin != "" && (nights < 1 || nights > maxNights) {
		p.Add("checkout", "must be 1 to %d nights after checkin on %s", maxNights, in.Checkin)
	}
	for _, room := range in.Occupancies {
		checkAges(p, "occupancies[0].children_ages", room.ChildrenAges)
		if in.Adults > 0 && in.Adults != room.Adults || in.Children > 0 && in.Children != len(room.ChildrenAges) {
			p.Add("occupancies", "contradicts adults and children; give the guests one way")
		}
	}
}

func (s searches) hotelSearch(ctx context.Context, call *toolbus.Call, in HotelSearchInput) (HotelSearchResult, error) {
	city, err := s.city(in.Destination.CityName, in.Destination.CountryCode)
	if err != nil {
		return HotelSearchResult{}, err
	}
	travelers, err := s.tripTravelers(ctx, call, in.TripID)
	if err != nil {
		return HotelSearchResult{}, err
	}
	party, nationality := in.party(travelers), in.GuestNationality
	if len(travelers) > 0 {
		nationality = cmp.Or(nationality, travelers[0].Nationality)
	}
	found, err := s.Hotels.Search(ctx, ports.HotelQuery{
		City: city, Checkin: in.Checkin, Checkout: in.Checkout, Rooms: []travel.Occupancy{{Adults: party.Adults, ChildAges: party.ChildrenAges}},
		Nationality: cmp.Or(nationality, assumedNationality), Currency: s.Pricing.Currency,
	})
	if err != nil {
		return HotelSearchResult{}, s.SupplierFailed(ctx, call, travel.KindHotel, err)
	}
	shown := cheapestRates(s.sellable(found))
	if len(shown) == 0 {
		call.MarkEmpty("no_rooms")
		return HotelSearchResult{
			Party: party, Reason: "No hotel there has a room for that party on those nights.", Closing: s.Close("Try other dates or a city nearby."),
		}, nil
	}
	for i := range shown {
		shown[i].Cities, shown[i].Stay.Nationality = []string{city.Name}, nationality
	}
	tokens, err := s.Offers.Put(ctx, call.Caller.User, shown)
	return HotelSearchResult{
		Hotels: s.viewHotels(shown, tokens, city), Party: party, Freshness: s.freshness(shown),
		Closing: s.Close("Choose with trip: add_item.trip_item_token."),
	}, err
}

func (in HotelSearchInput) party(travelers []travel.Traveler) Party {
	switch {
	case len(in.Occupancies) > 0:
		return Party{Adults: in.Occupancies[0].Adults, ChildrenAges: in.Occupancies[0].ChildrenAges}
	case in.Adults == 0 && in.Children == 0 && len(travelers) > 0:
		counted := travel.PartyOn(in.Checkin, travelers)
		return Party{Adults: max(counted.Adults, 1), ChildrenAges: counted.ChildAges}
	}
	return Party{Adults: cmp.Or(in.Adults, assumedGuests), ChildrenAges: slices.Repeat([]int{assumedChildAge}, in.Children), AgesAssumed: in.Children > 0}
}

func (s searches) city(name, country string) (travel.City, error) {
	if city, found := s.Places.City(name, country); found {
		return city, nil
	}
	refused := &toolbus.Error{
		Code: toolbus.CodeDestinationLowConfidence, Message: "No city of that name is known in " + country + ".",
		Next: "Check the spelling and the country, or name the nearest larger town.",
	}
	var similar []string
	for _, city := range s.Places.SimilarCities(name, country) {
		similar = append(similar, city.Name+" ("+city.Country+")")
	}
	if len(similar) > 0 {
		refused.Next = "Search again with one of these if the traveler means it: " + strings.Join(similar, ", ") + "."
	}
	return travel.City{}, refused
}

// cheapestRates keeps the first rates of the first hotels, grouped by hotel.
func cheapestRates(sorted []travel.Offer) []travel.Offer {
	var hotels [][]travel.Offer
	for _, offer := range sorted {
		i := slices.IndexFunc(hotels, func(rates []travel.Offer) bool { return rates[0].Stay.Hotel.ID == offer.Stay.Hotel.ID })
		if i < 0 && len(hotels) < hotelsShown {
			hotels = append(hotels, []travel.Offer{offer})
		} else if i >= 0 && len(hotels[i]) < ratesShown {
			hotels[i] = append(hotels[i], offer)
		}
	}
	return slices.Concat(hotels...)
}

func (s searches) viewHotels(offers []travel.Offer, tokens []string, city travel.City) (hotels []HotelOffers) {
	for i, offer := range offers {
		stay, hotel := offer.Stay, offer.Stay.Hotel
		if i == 0 || offers[i-1].Stay.Hotel.ID != hotel.ID {
			hotels = append(hotels, HotelOffers{HotelID: hotel.ID, Name: hotel.Name, Stars: hotel.Stars, Rating: hotel.Rating, DistanceKM: hotel.DistanceKM(city.Latitude, city.Longitude)})
		}
		rate := Rate{
			Token: tokens[i], Room: stay.RoomNames(), Board: stay.Rooms[0].Board, Price: offer.Price.Decimal(), Currency: offer.Price.Currency,
			DueAtHotel: projections.DueAtHotel(offer), Refundable: stay.Refundable,
		}
		if until := stay.RefundableUntil(); until.After(s.Now()) {
			rate.RefundableUntil = projections.Instant(until)
		}
		last := &hotels[len(hotels)-1]
		last.Rates = append(last.Rates, rate)
	}
	return hotels
}
