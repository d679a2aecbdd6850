package liteapi

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
	"github.com/waybill/waybill/workers/ports"
)

const (
	ratesPerHotel = 5
	// assumedNationality is sent when the search names none, as LiteAPI needs one.
	assumedNationality = "US"
	// offerLife is our own choice: LiteAPI states none, and each quote checks the offer.
	offerLife = 45 * time.Minute

	timeToRead                      = 3 * time.Second
	leastSearchTime, mostSearchTime = 2 * time.Second, 12 * time.Second
)

type wireRates struct {
	Data []struct {
		HotelID string           `json:"hotelId"`
		Offers  []jsontext.Value `json:"roomTypes"`
	} `json:"data"`
}

type wireOffer struct {
	ID       string         `json:"offerId"`
	Rates    []wireRate     `json:"rates"`
	Total    jsontext.Value `json:"offerRetailRate"`
	MinPrice jsontext.Value `json:"suggestedSellingPrice"`
}

// Search asks for the cheapest few rates of each hotel.
func (c *Client) Search(ctx context.Context, query ports.HotelQuery) ([]travel.Offer, error) {
	answer, err := call[wireRates](ctx, c, c.searching, request("search", http.MethodPost, c.searchURL+"/hotels/rates", searchBody(ctx, query)))
	if err != nil && !foundNothing(err) {
		return nil, err
	}
	hotels := map[string]travel.Hotel{}
	for _, hotel := range query.Hotels {
		hotels[hotel.ID] = hotel
	}
	stay := travel.Stay{Checkin: query.Checkin, Checkout: query.Checkout, Nationality: query.Nationality}
	for _, party := range query.Rooms {
		stay.Rooms = append(stay.Rooms, travel.Room{Occupancy: party})
	}
	sift, expires := providerhttp.Sift{Currency: query.Currency}, time.Now().Add(offerLife).UTC().Truncate(time.Second)
	for _, found := range answer.Data {
		stay.Hotel = hotels[found.HotelID]
		for _, text := range found.Offers {
			sift.Add(c.readOffer(text, stay, expires))
		}
	}
	return c.api.Offers(&sift)
}

func searchBody(ctx context.Context, query ports.HotelQuery) map[string]any {
	var rooms []map[string]any
	for _, room := range query.Rooms {
		rooms = append(rooms, map[string]any{"adults": room.Adults, "children": room.ChildAges})
	}
	var ids []string
	for _, hotel := range query.Hotels {
		ids = append(ids, hotel.ID)
	}
	return map[string]any{
		"checkin": query.Checkin, "checkout": query.Checkout, "occupancies": rooms,
		"currency": query.Currency, "guestNationality": cmp.Or(query.Nationality, assumedNationality),
		"hotelIds": ids, "limit": ports.HotelsPerSearch, "maxRatesPerHotel": ratesPerHotel,
		"timeout": int(providerhttp.TimeLeft(ctx, timeToRead, leastSearchTime, mostSearchTime).Seconds()),
	}
}

func (c *Client) readOffer(text jsontext.Value, asked travel.Stay, expires time.Time) (travel.Offer, bool) {
	var wire wireOffer
	if !providerhttp.Decode(text, &wire) || wire.ID == "" || asked.Hotel.Name == "" {
		return travel.Offer{}, false
	}
	cost, priced := readTotal(wire.Total)
	stay, described := readStay(asked, wire.Rates, cost)
	offer := travel.Offer{Kind: travel.KindHotel, Ref: wire.ID, Cost: cost, ExpiresAt: expires, Sandbox: !c.live, Stay: stay}
	if floor, ok := readTotal(wire.MinPrice); ok && floor.Currency == cost.Currency && floor.Exceeds(cost) {
		offer.MinPrice = floor
	}
	return offer, priced && described
}
