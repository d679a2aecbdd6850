package liteapi

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
)

type wirePrebook struct {
	ID       string         `json:"prebookId"`
	HotelID  string         `json:"hotelId"`
	Checkin  travel.Date    `json:"checkin"`
	Checkout travel.Date    `json:"checkout"`
	Price    jsontext.Value `json:"price"`
	Currency string         `json:"currency"`
	Offers   []struct {
		Rates []wireRate `json:"rates"`
	} `json:"roomTypes"`
	PolicyChanged bool `json:"cancellationChanged"`
	BoardChanged  bool `json:"boardChanged"`
}

// Quote prebooks the offer. LiteAPI may answer with another rate, and not always say so.
func (c *Client) Quote(ctx context.Context, offer travel.Offer) (travel.Offer, error) {
	r := request("prebook", http.MethodPost, c.bookURL+"/rates/prebook?"+serverTimeout, map[string]any{"offerId": offer.Ref, "usePaymentSdk": false})
	answer, err := call[envelope[wirePrebook]](ctx, c, c.booking, r)
	if problemOf(err).code() == codeNoContent {
		err = c.api.Refusal(ports.OfferGone, "HTTP 204")
	}
	if err != nil {
		return travel.Offer{}, err
	}
	wire, was := answer.Data, offer.Stay
	var rates []wireRate
	for _, each := range wire.Offers {
		rates = append(rates, each.Rates...)
	}
	cost, priced := wireAmount{wire.Price, wire.Currency}.read()
	stay, described := readStay(*was, rates, cost)
	switch {
	case !priced || !described || wire.ID == "":
		return travel.Offer{}, c.api.Unavailable(r, errors.New("the rate cannot be read exactly"))
	case cost.Currency != offer.Cost.Currency:
		return travel.Offer{}, c.api.Refusal(ports.WrongCurrency, "the rate is now in "+cost.Currency)
	case wire.PolicyChanged || wire.BoardChanged || wire.HotelID != was.Hotel.ID || wire.Checkin != was.Checkin || wire.Checkout != was.Checkout ||
		isWorse(*stay, *was, cost.Minus(offer.Cost)):
		return travel.Offer{}, c.api.Refusal(ports.TermsChanged, "another rate was substituted")
	}
	offer.QuoteRef, offer.Cost, offer.Price, offer.Stay = wire.ID, cost, money.Money{}, stay
	return offer, nil
}

// isWorse lets a penalty grow only as much as the cost has.
func isWorse(now, was travel.Stay, rise money.Money) bool {
	if !slices.EqualFunc(now.Rooms, was.Rooms, func(a, b travel.Room) bool { return strings.EqualFold(a.Board, b.Board) }) {
		return true
	}
	if was.Refundable == nil || !*was.Refundable {
		return false
	}
	return now.Refundable == nil || !*now.Refundable || slices.ContainsFunc(now.Penalties, func(penalty travel.Penalty) bool {
		before := max(keptAt(was.Penalties, penalty.From), keptAt(was.Penalties, time.Now()))
		return penalty.Amount.Minor > before && (before == 0 || penalty.Amount.Minor > before+max(0, rise.Minor))
	})
}
