package duffel

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
	"github.com/waybill/waybill/workers/ports"
)

// ourTags is the metadata that marks an order as ours.
type ourTags struct {
	BookingID string `json:"waybill_booking_id"`
	ItemID    string `json:"waybill_item_id"`
}

type wireOrder struct {
	wireTotal
	ID        string  `json:"id"`
	Reference string  `json:"booking_reference"`
	Tags      ourTags `json:"metadata"`
	Documents []struct {
		Type   string `json:"type"`
		Number string `json:"unique_identifier"`
	} `json:"documents"`
	// Slices is read only for a schedule change, so that no odd flight can hide an order.
	Slices       jsontext.Value    `json:"slices"`
	CancelledAt  string            `json:"cancelled_at"`
	Cancellation *wireCancellation `json:"cancellation"`
}

func (w wireOrder) read() travel.Order {
	order := travel.Order{ID: w.ID, Reference: w.Reference, Cancelled: w.CancelledAt != ""}
	order.Cost, _ = w.cost()
	for _, document := range w.Documents {
		if document.Type == "electronic_ticket" {
			order.Documents = append(order.Documents, travel.Document{Type: "ticket", Number: document.Number})
		}
	}
	return order
}

// Order pays from the account's balance.
func (c *Client) Order(ctx context.Context, request ports.OrderRequest) (travel.Order, error) {
	if len(request.Travelers) != 1 || len(request.Travelers[0]) != len(request.Offer.Flight.PassengerRefs) {
		return travel.Order{}, c.api.Refusal(ports.TravelerRejected, "the passengers are not the party that was priced")
	}
	offer, err := c.addLoyaltyAccounts(ctx, request)
	if err != nil {
		return travel.Order{}, err
	}
	request.Offer = offer
	c.bookingByOffer.Set(offer.Ref, request.BookingID)
	r := c.request("order", http.MethodPost, "/air/orders", orderBody(request))
	r.Commits, r.Timeout = true, orderTimeout
	wire, _, err := call[wireOrder](ctx, c, c.booking, r)

	code := codeOf(err)
	if offer.Exclusive != "" && (err == nil || code == "offer_request_already_booked") {
		c.bookedRequests.Set(offer.Exclusive, struct{}{})
	}
	switch {
	case code == "offer_request_already_booked", code == "duplicate_booking":
		return c.api.Adopt(ctx, c, request, err)
	case err != nil:
		return travel.Order{}, err
	case wire.ID == "" || wire.Reference == "":
		return c.api.Adopt(ctx, c, request, c.api.Unsure(r, errors.New("a success without the order")))
	}
	return wire.read(), nil
}

// addLoyaltyAccounts puts the accounts on the offer, where Duffel takes them, and quotes it again
// as they can lower its cost. An account that is refused does not stop the order.
func (c *Client) addLoyaltyAccounts(ctx context.Context, request ports.OrderRequest) (travel.Offer, error) {
	offer, added := request.Offer, false
	for i, traveler := range request.Travelers[0] {
		account := traveler.FrequentFlyer
		if account.Number == "" {
			continue
		}
		path := "/air/offers/" + url.PathEscape(offer.Ref) + "/passengers/" + url.PathEscape(offer.Flight.PassengerRefs[i])
		_, _, err := call[struct{}](ctx, c, c.booking, c.request("add loyalty account", http.MethodPatch, path, map[string]any{
			"given_name": traveler.FirstName, "family_name": traveler.LastName,
			"loyalty_programme_accounts": []map[string]string{{"airline_iata_code": account.Airline, "account_number": account.Number}},
		}))
		switch {
		case err == nil:
			added = true
		case isRefusal(err):
			c.api.Log.Warn("ordering without a frequent-flyer account", "booking_id", request.BookingID, "error", err)
		default:
			return offer, err
		}
	}
	if !added {
		return offer, nil
	}
	fresh, err := c.Quote(ctx, offer)
	if err == nil && fresh.TotalCost().Exceeds(offer.TotalCost()) {
		err = c.api.Refusal(ports.PriceChanged, "the cost is now "+fresh.TotalCost().String())
	}
	return fresh, err
}

func orderBody(request ports.OrderRequest) map[string]any {
	offer := request.Offer
	body := map[string]any{
		"type": "instant", "selected_offers": []string{offer.Ref}, "passengers": orderPassengers(request),
		"payments": []map[string]string{{"type": "balance", "amount": offer.TotalCost().Decimal(), "currency": offer.Cost.Currency}},
		"metadata": ourTags{request.BookingID, request.ItemID},
	}
	quantities := map[string]int{}
	for _, extra := range offer.Extras {
		quantities[extra.Ref]++
	}
	var services []map[string]any
	for id, quantity := range quantities {
		services = append(services, map[string]any{"id": id, "quantity": quantity})
	}
	if services != nil {
		body["services"] = services
	}
	return body
}

func orderPassengers(request ports.OrderRequest) (passengers []map[string]any) {
	flight, laps := request.Offer.Flight, 0
	for i, traveler := range request.Travelers[0] {
		passenger := map[string]any{
			"id": flight.PassengerRefs[i], "title": traveler.Title, "gender": map[string]string{"male": "m", "female": "f"}[traveler.Gender],
			"given_name": traveler.FirstName, "family_name": traveler.LastName, "born_on": traveler.Born,
			"email": request.Contact.Email, "phone_number": request.Contact.Phone,
		}
		if passport := traveler.Passport; flight.PassportRequired && passport.Number != "" {
			passenger["identity_documents"] = []map[string]any{{
				"type": "passport", "unique_identifier": passport.Number, "issuing_country_code": passport.Country, "expires_on": passport.Expires,
			}}
		}
		if child := i - flight.Party.Adults; child >= 0 && flight.Party.ChildAges[child] < travel.SeatAge && laps < flight.Party.Adults {
			passengers[laps]["infant_passenger_id"] = flight.PassengerRefs[i]
			laps++
		}
		passengers = append(passengers, passenger)
	}
	return passengers
}

// FindOrder lists the offer's orders. It goes by their metadata, so it is right even if the filter is ignored.
func (c *Client) FindOrder(ctx context.Context, request ports.OrderRequest) (*travel.Order, error) {
	filter := url.Values{"offer_id": {request.Offer.Ref}, "limit": {pageSize}}
	var r providerhttp.Request
	for range maxPages {
		r = c.request("find order", http.MethodGet, "/air/orders?"+filter.Encode(), nil)
		orders, after, err := call[[]wireOrder](ctx, c, c.booking, r)
		if err != nil {
			return nil, err
		}
		for _, order := range orders {
			if order.Tags != (ourTags{request.BookingID, request.ItemID}) || order.Tags.BookingID == "" {
				continue
			}
			if order.ID == "" || order.Reference == "" {
				return nil, ports.ErrUndecided
			}
			return new(order.read()), nil
		}
		if filter.Set("after", after); after == "" {
			return nil, nil
		}
	}
	return nil, c.api.Unavailable(r, errors.New("there are too many orders to look through"))
}

func (c *Client) readOrder(ctx context.Context, id string) (wireOrder, error) {
	order, _, err := call[wireOrder](ctx, c, c.booking, c.request("read order", http.MethodGet, "/air/orders/"+url.PathEscape(id), nil))
	return order, err
}
