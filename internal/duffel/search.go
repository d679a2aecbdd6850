package duffel

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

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
	// maxFilteredPages replaces maxPages while too few offers pass the caller's filter.
	maxFilteredPages = 50
	requestsAtOnce   = 16
)

// Search makes an offer request for each routing, since one takes a single code for each place.
// It fails unless all of them are answered, or the cheapest flight might be missing.
func (c *Client) Search(ctx context.Context, query ports.FlightQuery) ([]travel.Offer, error) {
	routings, ok := ports.Routings(query.Legs, travel.Place.SearchCodes)
	if !ok {
		return nil, c.api.Refusal(ports.Rejected, "too many airports for one search")
	}
	found, refusals := make([][]travel.Offer, len(routings)), make([]error, len(routings))
	requests, ctx := errgroup.WithContext(ctx)
	if requests.SetLimit(requestsAtOnce); query.Background {
		requests.SetLimit(1) // each answer says whether there is room for the next
	}
	for i, routing := range routings {
		requests.Go(func() (err error) {
			found[i], err = c.searchRouting(ctx, query, routing)
			// Duffel refuses an airport that it does not sell.
			if _, refused := errors.AsType[*ports.Refusal](err); refused && i > 0 {
				refusals[i], err = err, nil
			}
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	if err := errors.Join(refusals...); err != nil {
		c.api.Log.Warn("a search leaves out airports that the supplier refused", "error", err)
	}
	return merge(found, query.Legs), nil
}

// merge drops what an earlier request has found too, and airports that only Duffel counts to a city.
func merge(found [][]travel.Offer, legs []ports.Leg) (all []travel.Offer) {
	outside := func(place travel.Place, airport string) bool { return len(place.Airports) > 1 && !place.Has(airport) }
	foundBy := map[string]int{}
	for request, offers := range found {
		all = append(all, slices.DeleteFunc(offers, func(offer travel.Offer) bool {
			for i, slice := range offer.Flight.Slices {
				if outside(legs[i].Origin, slice.First().Origin) || outside(legs[i].Destination, slice.Last().Destination) {
					return true
				}
			}
			key := offer.Identity() + offer.Flight.FareName + offer.Cost.String()
			if first, seen := foundBy[key]; seen {
				return first != request
			}
			foundBy[key] = request
			return false
		})...)
	}
	return all
}

func (c *Client) searchRouting(ctx context.Context, query ports.FlightQuery, routing [][2]string) ([]travel.Offer, error) {
	lane := c.searching
	if query.Background {
		lane = c.filling
	}
	airlineTime := providerhttp.TimeLeft(ctx, timeToPage, leastSearchTime, mostSearchTime)
	path := fmt.Sprint("/air/offer_requests?return_offers=false&supplier_timeout=", airlineTime.Milliseconds())
	request, _, err := call[struct {
		ID string `json:"id"`
	}](ctx, c, lane, c.request("search", http.MethodPost, path, searchBody(query, routing)))
	if err != nil {
		return nil, err
	}
	return c.readOffers(ctx, query, request.ID)
}

// readOffers goes cheapest first, so the pages before a failure are an answer if they hold a wanted offer.
func (c *Client) readOffers(ctx context.Context, query ports.FlightQuery, requestID string) ([]travel.Offer, error) {
	sift, wanted := providerhttp.Sift{Currency: query.Currency}, 0
	filter := url.Values{"offer_request_id": {requestID}, "sort": {"total_amount"}, "limit": {pageSize}}
	for page := 0; page < maxPages || wanted < query.Limit; page++ {
		r := c.request("list offers", http.MethodGet, "/air/offers?"+filter.Encode(), nil)
		offers, after, err := call[[]jsontext.Value](ctx, c, c.browsing, r)
		for _, text := range offers {
			var wire wireOffer
			decoded := providerhttp.Decode(text, &wire)
			offer, ok := c.readOffer(wire, query.Party, requestID)
			ok = decoded && ok && len(offer.Flight.Slices) == len(query.Legs)
			if sift.Add(offer, ok); ok && (query.Wanted == nil || query.Wanted(offer)) {
				wanted++
			}
		}
		if after != "" && page == maxFilteredPages-1 {
			after, err = "", c.api.Unavailable(r, errors.New("there are too many offers to read"))
		}
		if err != nil && wanted == 0 {
			return nil, err
		} else if err != nil {
			c.api.Log.Warn("a search ends before its dearer offers", "error", err)
		}
		if filter.Set("after", after); after == "" {
			break
		}
	}
	return c.api.Offers(&sift)
}

func searchBody(query ports.FlightQuery, routing [][2]string) map[string]any {
	var legs []map[string]any
	for i, leg := range query.Legs {
		legs = append(legs, map[string]any{"origin": routing[i][0], "destination": routing[i][1], "departure_date": leg.Date})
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
