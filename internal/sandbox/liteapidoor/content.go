package liteapidoor

import (
	"encoding/json"
	"html"
	"net/http"
	"strconv"
	"strings"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/sandbox/door"
	"github.com/waybill/waybill/internal/sandbox/inventory"
	"github.com/waybill/waybill/workers/ports"
)

func listHotels(r *http.Request) (door.Reply, error) {
	values := r.URL.Query()
	number := func(name string) float64 {
		value, _ := strconv.ParseFloat(values.Get(name), 64) // what is missing is 0
		return value
	}
	query := ports.HotelListQuery{
		Area: travel.Area{Country: values.Get("countryCode"), Latitude: number("latitude"), Longitude: number("longitude"), RadiusKM: number("radius") / 1000},
		Name: values.Get("hotelName"), Offset: int(number("offset")), IDs: strings.Split(values.Get("hotelIds"), ","),
	}
	if !values.Has("hotelIds") && query.Area.Country == "" && query.Area.RadiusKM < 1 {
		return door.Reply{}, invalid("hotelIds, countryCode, or a position with a radius of 1000 or more is required")
	}
	page := inventory.List(query)
	return door.Reply{Status: http.StatusOK, Body: door.Object{"total": page.Total, "data": door.Map(page.Hotels, func(_ int, h travel.Listing) door.Object {
		wire := wireListing(h)
		wire["stars"], wire["latitude"], wire["longitude"], wire["facilityIds"] = h.Stars, h.Latitude, h.Longitude, h.FacilityIDs
		return wire
	})}}, nil
}

func wireListing(h travel.Listing) door.Object {
	return door.Object{
		"id": h.ID, "name": h.Name, "address": h.Address, "city": h.City, "country": strings.ToLower(h.Country),
		"rating": h.Rating, "reviewCount": h.Reviews, "hotelTypeId": h.TypeID, "chainId": h.ChainID,
	}
}

func readHotel(r *http.Request) (door.Reply, error) {
	h := inventory.Details(r.URL.Query().Get("hotelId"))
	if h == nil {
		return door.Reply{}, problem(http.StatusNotFound, http.StatusNotFound, "no such hotel")
	}
	wire := wireListing(h.Listing)
	wire["starRating"], wire["location"] = h.Stars, door.Object{"latitude": h.Latitude, "longitude": h.Longitude}
	wire["hotelDescription"], wire["hotelImportantInformation"] = "<p>"+html.EscapeString(h.Description)+"</p>", h.Policies.Notes
	wire["checkinCheckoutTimes"] = door.Object{"checkin_start": h.Policies.CheckinFrom, "checkout": h.Policies.CheckoutBy}
	wire["hotelImages"] = door.Map(h.Images, func(_ int, url string) door.Object { return door.Object{"url": url} })
	wire["facilities"] = door.Map(h.Facilities, func(_ int, f travel.Facility) door.Object { return door.Object{"facilityId": f.ID, "name": f.Name} })
	wire["rooms"] = door.Map(h.Rooms, func(_ int, room travel.RoomType) door.Object {
		count, bed, _ := strings.Cut(room.Beds, " ")
		return door.Object{"roomName": room.Name, "maxOccupancy": room.MaxGuests, "bedTypes": []door.Object{{"quantity": json.Number(count), "bedType": bed}}}
	})
	return data(wire)
}
