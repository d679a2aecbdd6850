package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/ports"
)

const (
	alternativesKM     = 3
	alternativesShown  = 40
	alternativesPriced = 100
	namedRatesShown    = 5
)

// HotelMatch is a hotel that fits a name.
type HotelMatch struct {
	HotelID string  `json:"hotel_id"`
	Name    string  `json:"name"`
	City    string  `json:"city,omitempty"`
	Country string  `json:"country_code,omitempty"`
	Score   float64 `json:"score" doc:"1 is the very name."`
}

func viewMatch(m ports.HotelMatch) HotelMatch {
	return HotelMatch{m.ID, m.Name, m.City, m.Country, math.Floor(m.Score*100) / 100}
}

func (s searches) searchNamed(ctx context.Context, call *toolbus.Call, d HotelDestination, plan stayPlan, shown display) (HotelSearchResult, error) {
	named, match, err := s.namedHotels(ctx, call, d, plan.Area)
	if err != nil {
		return HotelSearchResult{}, err
	}
	isNamed := func(id string) bool {
		return slices.ContainsFunc(named, func(h travel.Listing) bool { return h.ID == id })
	}
	plan.Area = travel.Area{Latitude: named[0].Latitude, Longitude: named[0].Longitude, RadiusKM: alternativesKM}
	if err := s.checkCheckin(plan); err != nil {
		return HotelSearchResult{}, err
	}
	around, err := s.Catalog.Nearest(ctx, plan.Area, alternativesPriced)
	if err != nil {
		return HotelSearchResult{}, s.catalogFailed(ctx, call, err)
	}
	found, err := s.rates(ctx, call, plan, slices.Concat(named, slices.DeleteFunc(around, func(h travel.Listing) bool { return isNamed(h.ID) })))
	if err != nil {
		return HotelSearchResult{}, err
	}
	own := slices.DeleteFunc(slices.Clone(found), func(o travel.Offer) bool { return !isNamed(o.Stay.Hotel.ID) })
	hotels := byHotel(own, shown, namedRatesShown)
	others := byHotel(slices.DeleteFunc(found, func(o travel.Offer) bool { return isNamed(o.Stay.Hotel.ID) }), shown, 1)
	result, err := s.showStays(ctx, call, plan, shown, slices.Concat(hotels, others[:min(len(others), alternativesShown)]), nil)
	if err != nil {
		return result, err
	}
	result.Match, result.Hotels, result.Nearby = match, result.Hotels[:len(hotels)], result.Hotels[len(hotels):]
	for i := range result.Hotels {
		result.Hotels[i].DistanceKM = 0
	}
	if len(hotels) == 0 {
		if noRooms(call, &result, own, shown, plan); len(others) > 0 {
			result.Next = "Offer the traveler nearby_alternatives, or try other dates."
		}
	}
	return result, nil
}

// namedHotels are at least one. The match is nil for ids.
func (s searches) namedHotels(ctx context.Context, call *toolbus.Call, d HotelDestination, area travel.Area) ([]travel.Listing, *HotelMatch, error) {
	if d.HotelName == "" {
		ids := slices.Compact(slices.Clone(d.HotelIDs))
		hotels, err := s.Catalog.ByID(ctx, ids)
		if err != nil {
			return nil, nil, s.catalogFailed(ctx, call, err)
		}
		for _, id := range ids {
			if !slices.ContainsFunc(hotels, func(h travel.Listing) bool { return h.ID == id }) {
				return nil, nil, noHotel(id)
			}
		}
		return hotels, nil, nil
	}
	matches, sure, err := s.Catalog.Named(ctx, d.HotelName, area)
	if err != nil {
		return nil, nil, s.catalogFailed(ctx, call, err)
	}
	if sure {
		return []travel.Listing{matches[0].Listing}, new(viewMatch(matches[0])), nil
	}
	refused := &toolbus.Error{
		Code: toolbus.CodeHotelNameLowConfidence, Message: "No hotel in " + cmp.Or(area.Name, area.Country, "the catalog") + " surely has that name.",
		Next: "Check the spelling, give city_name and country_code, or search the place instead.",
	}
	var candidates []string
	for _, match := range matches {
		m := viewMatch(match)
		candidates = append(candidates, fmt.Sprintf("%s, %s %s (hotel_id %s, score %.2f)", m.Name, m.City, m.Country, m.HotelID, m.Score))
	}
	if candidates != nil {
		refused.Message += " The best candidates: " + strings.Join(candidates, "; ") + "."
		refused.Next = "Ask the traveler which one they mean, and search again with destination.hotel_ids. If none: " + refused.Next
	}
	return nil, nil, refused
}

func noHotel(id string) error {
	return refusal.New(refusal.NotFound, "Copy a hotel_id from a search result, or search by hotel_name.", "No hotel has the id %q.", toolbus.Clip(id, 40))
}
