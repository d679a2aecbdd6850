package search

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var hotelDetails = toolbus.Tool[HotelDetailsInput, HotelDetails]{
	Name: "hotel_details",
	Description: "Describe one hotel: address, facilities, policies, rooms and images, and with dates its rates. " +
		"Use it when the traveler asks about a hotel from hotel_search. Do not use it to find or compare hotels.",
	Domain: toolbus.DomainSearch, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: 15 * time.Second, Cost: 3,
}

// HotelDetailsInput is the arguments of hotel_details.
type HotelDetailsInput struct {
	HotelRef string      `json:"hotel_ref,omitempty" doc:"Keeps the search's guests."`
	HotelID  string      `json:"hotel_id,omitempty" doc:"Instead; rates are for 2 adults."`
	Checkin  travel.Date `json:"checkin,omitempty" format:"date"`
	Checkout travel.Date `json:"checkout,omitempty" format:"date"`
	Display
}

// HotelDetails is the result of hotel_details.
type HotelDetails struct {
	HotelID     string               `json:"hotel_id"`
	Name        string               `json:"name"`
	Address     string               `json:"address,omitempty"`
	City        string               `json:"city,omitempty"`
	Country     string               `json:"country_code,omitempty"`
	Latitude    float64              `json:"latitude,omitempty"`
	Longitude   float64              `json:"longitude,omitempty"`
	Stars       float64              `json:"stars,omitempty"`
	Rating      float64              `json:"rating,omitempty" doc:"Guests' score out of 10."`
	Reviews     int                  `json:"reviews,omitempty"`
	TypeID      int                  `json:"hotel_type_id,omitempty"`
	ChainID     int                  `json:"chain_id,omitempty"`
	Description string               `json:"description,omitempty" doc:"The supplier's words."`
	Facilities  []travel.Facility    `json:"facilities,omitempty"`
	Policies    travel.HotelPolicies `json:"policies,omitzero"`
	Rooms       []travel.RoomType    `json:"rooms,omitempty"`
	Images      []string             `json:"images,omitempty"`
	Rates       []Rate               `json:"rates,omitempty"`
	Party       Party                `json:"party,omitzero"`
	Notice      string               `json:"notice,omitempty"`
	Freshness
	tools.Closing
}

// Bounds on what is shown of a supplier's content.
const (
	textBytes       = 1200
	facilitiesShown = 40
	roomTypesShown  = 12
	imagesShown     = 4
)

func (s searches) checkHotelDetails(in HotelDetailsInput, p *toolbus.Problems) {
	if in.HotelRef == "" && in.HotelID == "" {
		p.Add("hotel_ref", "or hotel_id is required")
	}
	if in.Checkin != "" || in.Checkout != "" {
		s.checkStay(p, in.Checkin, in.Checkout)
	}
	in.check(p)
}

func (s searches) hotelDetails(ctx context.Context, call *toolbus.Call, in HotelDetailsInput) (HotelDetails, error) {
	id, plan := in.HotelID, stayPlan{Checkin: in.Checkin, Checkout: in.Checkout, Rooms: []travel.Occupancy{{Adults: assumedGuests}}}
	if in.HotelRef != "" {
		stay, err := s.Offers.Hotel(ctx, call.Caller.User, in.HotelRef)
		if err != nil {
			return HotelDetails{}, err
		}
		if id != "" && id != stay.Hotel.ID {
			return HotelDetails{}, refusal.Invalid("hotel_id", "names another hotel than hotel_ref; give one of them")
		}
		id, plan.Nationality, plan.Rooms = stay.Hotel.ID, stay.Nationality, nil
		for _, room := range stay.Rooms {
			plan.Rooms = append(plan.Rooms, room.Occupancy)
		}
	}
	hotel, notice, err := s.describeHotel(ctx, call, id, in.Locale)
	if err != nil {
		return HotelDetails{}, err
	}
	details := viewDetails(hotel)
	if details.Notice, details.Closing = notice, s.Close(""); in.Checkin == "" {
		return details, nil
	}
	return details, s.addRates(ctx, call, &details, hotel.Listing, plan, in.Display)
}

var languageOf = regexp.MustCompile(`^[a-z]{2}\b`)

// describeHotel falls back on the catalog, and then says so.
func (s searches) describeHotel(ctx context.Context, call *toolbus.Call, id, locale string) (hotel travel.HotelDetails, notice string, err error) {
	asking, stop := context.WithTimeout(ctx, tools.Patience(ctx, time.Minute)/2)
	defer stop()
	described, failure := s.Hotels.Details(asking, id, languageOf.FindString(strings.ToLower(strings.ReplaceAll(locale, "_", "-"))))
	if described != nil {
		return *described, "", nil
	}
	listed, err := s.Catalog.ByID(ctx, []string{id})
	switch {
	case len(listed) > 0:
		return travel.HotelDetails{Listing: listed[0]}, "The supplier did not describe this hotel just now; this is from the catalog. ", nil
	case err != nil || failure != nil:
		return hotel, "", s.catalogFailed(ctx, call, cmp.Or(failure, err))
	}
	return hotel, "", noHotel(id)
}

func (s searches) addRates(ctx context.Context, call *toolbus.Call, details *HotelDetails, hotel travel.Listing, plan stayPlan, in Display) error {
	plan.Area = travel.Area{Latitude: hotel.Latitude, Longitude: hotel.Longitude}
	shown, err := s.display(ctx, in, "", 1)
	if err := cmp.Or(err, s.checkCheckin(plan)); err != nil {
		return err
	}
	found, err := s.rates(ctx, call, plan, []travel.Listing{hotel})
	if err != nil {
		return err
	}
	result, err := s.showStays(ctx, call, plan, shown, byHotel(found, shown, namedRatesShown), nil)
	if details.Party = result.Party; len(result.Hotels) == 0 {
		details.Notice += "No room is free for that party on those nights."
		return err
	}
	details.Rates, details.Freshness, details.Closing, details.Notice = result.Hotels[0].Rates, result.Freshness, result.Closing, details.Notice+result.Notice
	return err
}

func viewDetails(h travel.HotelDetails) HotelDetails {
	h.Policies.Notes = toolbus.Clip(h.Policies.Notes, textBytes)
	return HotelDetails{
		HotelID: h.ID, Name: h.Name, Address: h.Address, City: h.City, Country: h.Country, Latitude: h.Latitude, Longitude: h.Longitude,
		Stars: h.Stars, Rating: h.Rating, Reviews: h.Reviews, TypeID: h.TypeID, ChainID: h.ChainID,
		Description: toolbus.Clip(h.Description, textBytes), Facilities: h.Facilities[:min(len(h.Facilities), facilitiesShown)], Policies: h.Policies,
		Rooms: h.Rooms[:min(len(h.Rooms), roomTypesShown)], Images: h.Images[:min(len(h.Images), imagesShown)],
	}
}
