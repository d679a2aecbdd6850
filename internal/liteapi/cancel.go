package liteapi

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
	"github.com/waybill/waybill/workers/ports"
)

// penaltyLead counts a penalty as begun a little early, since it may begin while the cancellation is on its way.
const penaltyLead = time.Minute

// QuoteCancellation works the refund out from the booking's policy: LiteAPI quotes none.
func (c *Client) QuoteCancellation(ctx context.Context, offer travel.Offer, order travel.Order) (travel.Cancellation, error) {
	booking, err := c.readBooking(ctx, order.ID)
	if err != nil {
		return travel.Cancellation{}, err
	}
	return booking.terms(offer, time.Now()), nil
}

// Cancel checks the terms first, because LiteAPI cancels at once whatever it costs.
func (c *Client) Cancel(ctx context.Context, offer travel.Offer, order travel.Order, quoted travel.Cancellation) (travel.Cancellation, error) {
	booking, err := c.readBooking(ctx, order.ID)
	switch {
	case err != nil:
		return travel.Cancellation{}, err
	case isCancelled(booking.Status):
		return booking.refunded(offer, quoted), nil
	case !providerhttp.Honors(booking.terms(offer, time.Now()), quoted):
		return travel.Cancellation{}, c.api.Refusal(ports.TermsChanged, "the refund is no longer the quoted one")
	}
	r := request("cancel", http.MethodPut, c.bookingURL(order.ID), nil)
	r.Commits = true
	answer, err := call[envelope[struct {
		Status   string         `json:"status"`
		Refund   jsontext.Value `json:"refund_amount"`
		Currency string         `json:"currency"`
	}]](ctx, c, c.booking, r)
	switch code := problemOf(err).code(); {
	case code == codeCancelFailed, code == codeNoContent:
		// Another worker may have got there first.
		if booking, err = c.readBooking(ctx, order.ID); err == nil && !isCancelled(booking.Status) {
			err = c.api.Refusal(ports.NotCancellable, "HTTP "+code)
		}
		return booking.refunded(offer, quoted), err
	case err == nil && !isCancelled(answer.Data.Status):
		err = c.api.Unsure(r, errors.New("the answer has no cancellation"))
	}
	return travel.Cancellation{Refund: ours(wireAmount{answer.Data.Refund, answer.Data.Currency}, offer)}, err
}

func (c *Client) bookingURL(id string) string {
	return c.bookURL + "/bookings/" + url.PathEscape(id) + "?" + serverTimeout
}

func (c *Client) readBooking(ctx context.Context, id string) (wireBooking, error) {
	r := request("read booking", http.MethodGet, c.bookingURL(id), nil)
	answer, err := call[envelope[wireBooking]](ctx, c, c.booking, r)
	switch {
	case problemOf(err).code() == codeNoContent:
		err = c.api.Refusal(ports.NotCancellable, "no such booking")
	case err == nil && answer.Data.ID != id:
		err = c.api.Unsure(r, errNotLiteAPI)
	}
	return answer.Data, err
}

// ours is nil unless the amount is exact and in the offer's currency.
func ours(wire wireAmount, offer travel.Offer) *money.Money {
	if amount, ok := wire.read(); ok && amount.Currency == offer.Cost.Currency {
		return &amount
	}
	return nil
}

// terms are those of cancelling now, or what a cancelled booking gave back.
func (w wireBooking) terms(offer travel.Offer, now time.Time) (terms travel.Cancellation) {
	paid := ours(wireAmount{w.Price, w.Currency}, offer)
	if isCancelled(w.Status) || paid == nil {
		return w.refunded(offer, terms)
	}
	var policy wirePolicy
	if len(w.Policy) > 0 && !providerhttp.Decode(w.Policy, &policy) {
		return terms
	}
	refundable, penalties, ok := readPolicies([]wirePolicy{policy}, *paid)
	if refundable == nil && *paid == offer.Cost {
		refundable, penalties = offer.Stay.Refundable, offer.Stay.Penalties
	}
	if !ok || refundable == nil {
		return terms
	}
	if terms.Refund = new(paid.Zero()); *refundable {
		terms.Refund.Minor = paid.Minor - keptAt(penalties, now.Add(penaltyLead))
	}
	for _, penalty := range penalties {
		if begins := penalty.From.Add(-penaltyLead); begins.After(now) {
			terms.ExpiresAt = begins
			break
		}
	}
	return terms
}

// refunded believes a zero only if zero was expected: LiteAPI also shows it beside a full refund.
func (w wireBooking) refunded(offer travel.Offer, quoted travel.Cancellation) travel.Cancellation {
	refund := ours(wireAmount{w.Refunded, w.Currency}, offer)
	if refund != nil && refund.Minor == 0 && (quoted.Refund == nil || quoted.Refund.Minor > 0) {
		refund = nil
	}
	return travel.Cancellation{Refund: refund}
}
