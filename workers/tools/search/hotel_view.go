package search

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/offers"
)

// HotelOffers is a hotel and its cheapest rates.
type HotelOffers struct {
	HotelRef   string  `json:"hotel_ref" doc:"For hotel_details."`
	HotelID    string  `json:"hotel_id"`
	Name       string  `json:"name"`
	Stars      float64 `json:"stars,omitempty"`
	Rating     float64 `json:"rating,omitempty" doc:"Guests' score out of 10."`
	Reviews    int     `json:"reviews,omitempty"`
	DistanceKM float64 `json:"distance_km,omitempty" doc:"From the place's center, or from the named hotel."`
	Rates      []Rate  `json:"rates"`
}

// Rate is one bookable stay.
type Rate struct {
	Token    string     `json:"trip_item_token,omitempty"`
	Rooms    []RateRoom `json:"rooms,omitempty" doc:"In place of a token when there are several: add them together."`
	Room     string     `json:"room"`
	Board    string     `json:"board,omitempty"`
	Price    string     `json:"price" doc:"For the whole stay and all rooms."`
	Currency string     `json:"currency"`
	projections.Displayed
	DueAtHotel      string    `json:"due_at_hotel,omitempty" doc:"Taxes and fees outside the price."`
	Refundable      *bool     `json:"refundable,omitempty"`
	RefundableUntil time.Time `json:"refundable_until,omitzero" doc:"Cancelling is free until then."`
}

// RateRoom is one of a rate's rooms.
type RateRoom struct {
	Occupancy Party  `json:"occupancy"`
	Token     string `json:"trip_item_token"`
	Price     string `json:"price"`
}

// showStays stores each hotel's rates and, unless it is nil, the rest of their search.
func (s searches) showStays(ctx context.Context, call *toolbus.Call, plan stayPlan, shown display, hotels [][]travel.Offer, rest *stayPlan) (HotelSearchResult, error) {
	result := HotelSearchResult{
		Hotels: []HotelOffers{}, Party: Party{AgesAssumed: plan.AgesAssumed}, Notice: shown.notice, Closing: s.Close("Choose with trip: add_item.trip_item_token."),
	}
	for _, room := range plan.Rooms {
		result.Party.Adults, result.Party.ChildrenAges = result.Party.Adults+room.Adults, append(result.Party.ChildrenAges, room.ChildAges...)
	}
	if len(plan.Rooms) > 1 {
		result.Next = "Choose with trip: add_item.rooms, with each room's trip_item_token and traveler_ids."
	}
	stays := s.stamped(slices.Concat(hotels...))
	if len(stays) == 0 && rest == nil {
		return result, nil
	}
	for i := range stays {
		stays[i].Cities, stays[i].Stay.Nationality = slices.Compact([]string{cmp.Or(plan.Area.Name, stays[i].Stay.Hotel.City), stays[i].Stay.Hotel.City}), plan.Nationality
	}
	page, err := s.Offers.PutStays(ctx, call.Caller.User, stays, rest)
	if rest != nil {
		result.NextHandle = page.Handle()
	}
	first := 0
	for _, rates := range hotels {
		hotel := rates[0].Stay.Hotel
		view := HotelOffers{
			HotelRef: page.HotelRef(first), HotelID: hotel.ID, Name: hotel.Name, Stars: hotel.Stars, Rating: hotel.Rating, Reviews: hotel.Reviews,
			DistanceKM: hotel.DistanceKM(plan.Area.Latitude, plan.Area.Longitude),
		}
		for i, offer := range rates {
			view.Rates = append(view.Rates, s.viewRate(offer, page, first+i, shown))
		}
		result.Hotels, first = append(result.Hotels, view), first+len(rates)
	}
	if len(stays) > 0 {
		result.Freshness = s.freshness(stays)
	}
	return result, err
}

func (s searches) viewRate(offer travel.Offer, page offers.Page, index int, shown display) Rate {
	stay := offer.Stay
	rate := Rate{
		Room: stay.RoomNames(), Board: stay.Rooms[0].Board, Price: offer.Price.Decimal(), Currency: offer.Price.Currency,
		Displayed: shown.price(offer.Price), DueAtHotel: projections.DueAtHotel(offer), Refundable: stay.Refundable,
	}
	if until := stay.RefundableUntil(); until.After(s.Now()) {
		rate.RefundableUntil = projections.Instant(until)
	}
	if len(stay.Rooms) == 1 {
		rate.Token = page.Token(index)
		return rate
	}
	for i, price := range offer.RoomPrices() {
		guests := stay.Rooms[i].Occupancy
		rate.Rooms = append(rate.Rooms, RateRoom{Party{Adults: guests.Adults, ChildrenAges: guests.ChildAges}, page.RoomToken(index, i), price.Decimal()})
	}
	return rate
}
