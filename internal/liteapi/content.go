package liteapi

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
	"github.com/waybill/waybill/workers/ports"
)

const (
	hotelsPerPage     = 1000
	leastRadiusMeters = 1000
)

// wireHotel is a hotel in a list, or alone with other names for some fields.
type wireHotel struct {
	ID          string  `json:"id"`
	Name        string  `json:"name"`
	Address     string  `json:"address"`
	City        string  `json:"city"`
	Country     string  `json:"country"`
	Stars       float64 `json:"stars"`
	StarRating  float64 `json:"starRating"`
	Rating      float64 `json:"rating"`
	Reviews     int     `json:"reviewCount"`
	TypeID      int     `json:"hotelTypeId"`
	ChainID     int     `json:"chainId"`
	FacilityIDs []int   `json:"facilityIds"`
	DeletedAt   string  `json:"deletedAt"`
	Latitude    float64 `json:"latitude"`
	Longitude   float64 `json:"longitude"`
	Location    struct {
		Latitude  float64 `json:"latitude"`
		Longitude float64 `json:"longitude"`
	} `json:"location"`
}

func (w wireHotel) listing() travel.Listing {
	return travel.Listing{TypeID: w.TypeID, ChainID: w.ChainID, FacilityIDs: w.FacilityIDs, Hotel: travel.Hotel{
		ID: w.ID, Name: w.Name, Address: w.Address, City: w.City, Country: strings.ToUpper(w.Country),
		Latitude: cmp.Or(w.Latitude, w.Location.Latitude), Longitude: cmp.Or(w.Longitude, w.Location.Longitude),
		Stars: cmp.Or(w.Stars, w.StarRating), Rating: w.Rating, Reviews: w.Reviews,
	}}
}

// List reads a page of LiteAPI's catalog. It asks for a city by position, as LiteAPI may know it by another name.
func (c *Client) List(ctx context.Context, query ports.HotelListQuery) (page ports.HotelPage, err error) {
	filter := url.Values{"limit": {strconv.Itoa(hotelsPerPage)}, "offset": {strconv.Itoa(query.Offset)}}
	switch area := query.Area; {
	case query.IDs != nil:
		filter.Set("hotelIds", strings.Join(query.IDs, ","))
	case area.RadiusKM > 0:
		filter.Set("latitude", strconv.FormatFloat(area.Latitude, 'f', -1, 64))
		filter.Set("longitude", strconv.FormatFloat(area.Longitude, 'f', -1, 64))
		filter.Set("radius", strconv.Itoa(max(leastRadiusMeters, int(area.RadiusKM*1000))))
	default:
		filter.Set("countryCode", area.Country)
	}
	if query.Name != "" {
		filter.Set("hotelName", query.Name)
	}
	answer, err := call[struct {
		Data  []jsontext.Value `json:"data"`
		Total int              `json:"total"`
	}](ctx, c, c.searching, request("list hotels", http.MethodGet, c.searchURL+"/data/hotels?"+serverTimeout+"&"+filter.Encode(), nil))
	if err != nil && !foundNothing(err) {
		return page, err
	}
	for _, text := range answer.Data {
		var hotel wireHotel
		if providerhttp.Decode(text, &hotel) && hotel.ID != "" && hotel.Name != "" && hotel.DeletedAt == "" {
			page.Hotels = append(page.Hotels, hotel.listing())
		}
	}
	if page.Total = answer.Total; len(answer.Data) == hotelsPerPage {
		page.Next = query.Offset + hotelsPerPage
	}
	return page, nil
}

func foundNothing(err error) bool {
	code := problemOf(err).code()
	return code == codeNoAvailability || code == codeNoContent || code == "404"
}

type wireDetails struct {
	wireHotel
	Description string `json:"hotelDescription"`
	Important   string `json:"hotelImportantInformation"`
	Times       struct {
		Checkin  string `json:"checkin_start"`
		Checkout string `json:"checkout"`
	} `json:"checkinCheckoutTimes"`
	Images []struct {
		URL string `json:"url"`
	} `json:"hotelImages"`
	Facilities []struct {
		ID   int    `json:"facilityId"`
		Name string `json:"name"`
	} `json:"facilities"`
	Rooms []struct {
		Name      string `json:"roomName"`
		MaxGuests int    `json:"maxOccupancy"`
		Beds      []struct {
			Quantity int    `json:"quantity"`
			Type     string `json:"bedType"`
		} `json:"bedTypes"`
	} `json:"rooms"`
}

// Details reads one hotel's content.
func (c *Client) Details(ctx context.Context, id, language string) (*travel.HotelDetails, error) {
	filter := url.Values{"hotelId": {id}}
	if language != "" {
		filter.Set("language", language)
	}
	answer, err := call[envelope[wireDetails]](ctx, c, c.searching, request("read hotel", http.MethodGet, c.searchURL+"/data/hotel?"+filter.Encode(), nil))
	w := answer.Data
	if err != nil && !foundNothing(err) {
		return nil, err
	} else if w.ID == "" {
		return nil, nil
	}
	details := &travel.HotelDetails{
		Listing: w.listing(), Description: plain(w.Description),
		Policies: travel.HotelPolicies{CheckinFrom: w.Times.Checkin, CheckoutBy: w.Times.Checkout, Notes: plain(w.Important)},
	}
	for _, facility := range w.Facilities {
		details.Facilities = append(details.Facilities, travel.Facility(facility))
	}
	for _, image := range w.Images {
		details.Images = append(details.Images, image.URL)
	}
	for _, room := range w.Rooms {
		var beds []string
		for _, bed := range room.Beds {
			beds = append(beds, fmt.Sprint(bed.Quantity, " ", bed.Type))
		}
		details.Rooms = append(details.Rooms, travel.RoomType{Name: room.Name, MaxGuests: room.MaxGuests, Beds: strings.Join(beds, ", ")})
	}
	return details, nil
}

var tag = regexp.MustCompile(`<[^>]*>`)

func plain(markup string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(markup, " "))), " ")
}
