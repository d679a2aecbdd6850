package duffel

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
	"github.com/waybill/waybill/workers/ports"
)

const (
	// timeToPage is kept from a search's deadline for reading its offers.
	timeToPage = 2500 * time.Millisecond
	// Airlines get this long to answer.
	leastSearchTime, mostSearchTime = 2 * time.Second, 20 * time.Second
	maxConnections                  = 2
)

// Search makes one offer request and reads its offers, cheapest first. If a later page
// fails, the earlier ones are the answer.
func (c *Client) Search(ctx context.Context, query ports.FlightQuery) ([]travel.Offer, error) {
	airlineTime := providerhttp.TimeLeft(ctx, timeToPage, leastSearchTime, mostSearchTime)
	path := fmt.Sprint("/air/offer_requests?return_offers=false&supplier_timeout=", airlineTime.Milliseconds())
	request, _, err := call[struct {
		ID string `json:"id"`
	}](ctx, c, c.searching, c.request("search", http.MethodPost, path, searchBody(query)))
	if err != nil {
		return nil, err
	}
	sift := providerhttp.Sift{Currency: query.Currency}
	filter := url.Values{"offer_request_id": {request.ID}, "sort": {"total_amount"}, "limit": {pageSize}}
	for page := range maxPages {
		offers, after, err := call[[]jsontext.Value](ctx, c, c.browsing, c.request("list offers", http.MethodGet, "/air/offers?"+filter.Encode(), nil))
		if err != nil && page == 0 {
			return nil, err
		} else if err != nil {
			c.api.Log.Warn("a search ends before its dearer offers", "error", err)
		}
		for _, text := range offers {
			var wire wireOffer
			decoded := providerhttp.Decode(text, &wire)
			offer, ok := c.readOffer(wire, query.Party, request.ID)
			sift.Add(offer, decoded && ok && len(offer.Flight.Slices) == len(query.Legs))
		}
		if filter.Set("after", after); after == "" {
			break
		}
	}
	return c.api.Offers(&sift)
}

func searchBody(query ports.FlightQuery) map[string]any {
	var legs []map[string]any
	for _, leg := range query.Legs {
		legs = append(legs, map[string]any{"origin": placeCode(leg.Origin), "destination": placeCode(leg.Destination), "departure_date": leg.Date})
	}
	var passengers []wirePassenger
	for range query.Party.Adults {
		passengers = append(passengers, wirePassenger{Type: "adult"})
	}
	for _, age := range query.Party.ChildAges {
		if age < travel.SeatAge {
			// With an age instead, the date of birth would have to match that very year.
			passengers = append(passengers, wirePassenger{Type: lapInfant})
		} else {
			passengers = append(passengers, wirePassenger{Age: &age})
		}
	}
	body := map[string]any{"slices": legs, "passengers": passengers, "max_connections": maxConnections}
	if query.Cabin != "" {
		body["cabin_class"] = query.Cabin
	}
	return body
}

// placeCode is the airport if there is only one. Duffel decides which airports a city has.
func placeCode(place travel.Place) string {
	if len(place.Airports) == 1 {
		return place.Airports[0].Code
	}
	return place.Code
}
