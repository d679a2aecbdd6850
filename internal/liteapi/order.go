package liteapi

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
)

type wireBooking struct {
	ID        string         `json:"bookingId"`
	Reference string         `json:"clientReference"`
	Status    string         `json:"status"`
	Price     jsontext.Value `json:"price"`
	Currency  string         `json:"currency"`
	Refunded  jsontext.Value `json:"amountRefunded"`
	// Policy is read only to cancel, so that no odd policy can hide a booking.
	Policy jsontext.Value `json:"cancellationPolicies"`
}

func (w wireBooking) confirmed() bool { return w.ID != "" && w.Status == "CONFIRMED" }

// isCancelled covers CANCELED, CANCELLED and CANCELLED_WITH_CHARGES.
func isCancelled(status string) bool {
	return strings.HasPrefix(status, "CANCELED") || strings.HasPrefix(status, "CANCELLED")
}

func (w wireBooking) read() travel.Order {
	order := travel.Order{ID: w.ID, Reference: w.ID, Cancelled: isCancelled(w.Status), Documents: []travel.Document{{Type: "voucher", Number: w.ID}}}
	order.Cost, _ = wireAmount{w.Price, w.Currency}.read()
	return order
}

// clientReference is all that stops LiteAPI from booking a prebook twice.
func clientReference(request ports.OrderRequest) string {
	return request.BookingID + "-" + request.ItemID
}

// Order books the prebook that Quote made, on the account's card.
func (c *Client) Order(ctx context.Context, order ports.OrderRequest) (travel.Order, error) {
	if len(order.Travelers) != len(order.Offer.Stay.Rooms) || slices.ContainsFunc(order.Travelers, func(room []travel.Traveler) bool { return len(room) == 0 }) {
		return travel.Order{}, c.api.Refusal(ports.TravelerRejected, "each room needs a guest")
	}
	r := request("book", http.MethodPost, c.bookURL+"/rates/book", bookBody(order))
	r.Commits, r.Timeout = true, orderTimeout
	answer, err := call[envelope[wireBooking]](ctx, c, c.booking, r)
	switch p := problemOf(err); {
	case p.code() == codeDuplicate:
		return c.api.Adopt(ctx, c, order, err)
	case p.code() == codeInternal && (p.mentions("payment failed") || p.mentions("payment method")):
		return c.api.Adopt(ctx, c, order, c.api.Refusal(ports.BalanceEmpty, "5000: the account's card is missing or was declined"))
	case err != nil:
		return travel.Order{}, err
	case !answer.Data.confirmed():
		return c.api.Adopt(ctx, c, order, c.api.Unsure(r, errors.New("a success without a confirmed booking")))
	}
	return answer.Data.read(), nil
}

func bookBody(order ports.OrderRequest) map[string]any {
	var guests []map[string]any
	for i, room := range order.Travelers {
		guests = append(guests, map[string]any{"occupancyNumber": i + 1, "firstName": room[0].FirstName, "lastName": room[0].LastName, "email": order.Contact.Email})
	}
	holder := order.Travelers[0][0]
	return map[string]any{
		"prebookId": order.Offer.QuoteRef, "clientReference": clientReference(order), "guests": guests,
		"holder":  map[string]string{"firstName": holder.FirstName, "lastName": holder.LastName, "email": order.Contact.Email, "phone": order.Contact.Phone},
		"payment": map[string]string{"method": "ACC_CREDIT_CARD"},
	}
}

// FindOrder lists the bookings with our reference.
func (c *Client) FindOrder(ctx context.Context, order ports.OrderRequest) (*travel.Order, error) {
	reference := clientReference(order)
	r := request("find booking", http.MethodGet, c.bookURL+"/bookings?"+serverTimeout+"&clientReference="+url.QueryEscape(reference), nil)
	answer, err := call[envelope[[]wireBooking]](ctx, c, c.booking, r)
	if err != nil && problemOf(err).code() != codeNoContent {
		return nil, err
	}
	var undecided error
	for _, booking := range answer.Data {
		switch {
		case booking.Reference != reference, strings.Contains(booking.Status, "FAIL"):
		case booking.confirmed(), isCancelled(booking.Status):
			return new(booking.read()), nil
		default:
			undecided = ports.ErrUndecided
		}
	}
	return nil, undecided
}
