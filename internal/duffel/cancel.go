package duffel

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
	"github.com/waybill/waybill/workers/ports"
)

type wireCancellation struct {
	ID          string    `json:"id"`
	Amount      string    `json:"refund_amount"`
	Currency    string    `json:"refund_currency"`
	RefundTo    string    `json:"refund_to"`
	ExpiresAt   time.Time `json:"expires_at"`
	ConfirmedAt string    `json:"confirmed_at"`
}

// read leaves the refund unknown unless it is in our currency and goes somewhere that we know.
func (w wireCancellation) read(offer travel.Offer) travel.Cancellation {
	terms := travel.Cancellation{Ref: w.ID, Credit: w.RefundTo == "airline_credits" || w.RefundTo == "voucher"}
	cash := w.RefundTo == "balance" || w.RefundTo == "arc_bsp_cash" || w.RefundTo == "card"
	if refund, err := money.Parse(w.Amount, w.Currency); err == nil && w.Currency == offer.Cost.Currency && (cash || terms.Credit) {
		terms.Refund = &refund
	}
	if w.ConfirmedAt == "" {
		terms.ExpiresAt = w.ExpiresAt
	}
	return terms
}

// QuoteCancellation makes a pending cancellation. For a cancelled order it returns what was given back.
func (c *Client) QuoteCancellation(ctx context.Context, offer travel.Offer, order travel.Order) (travel.Cancellation, error) {
	terms, _, err := c.quoteCancellation(ctx, offer, order)
	return terms, err
}

func (c *Client) quoteCancellation(ctx context.Context, offer travel.Offer, order travel.Order) (terms travel.Cancellation, done bool, err error) {
	r := c.request("quote cancellation", http.MethodPost, "/air/order_cancellations", map[string]string{"order_id": order.ID})
	wire, _, err := call[wireCancellation](ctx, c, c.booking, r)
	if refusal, refused := errors.AsType[*ports.Refusal](err); refused {
		terms, err = c.cancelledOr(ctx, offer, order, &ports.Refusal{Reason: ports.NotCancellable, Detail: refusal.Detail})
		return terms, err == nil, err
	}
	if err == nil && wire.ID == "" {
		err = c.api.Unsure(r, errNotDuffel)
	}
	return wire.read(offer), false, err
}

// cancelledOr returns the order's confirmed cancellation, or else the refusal.
func (c *Client) cancelledOr(ctx context.Context, offer travel.Offer, order travel.Order, refusal error) (travel.Cancellation, error) {
	wire, err := c.readOrder(ctx, order.ID)
	switch {
	case err != nil && !isRefusal(err):
		return travel.Cancellation{}, err
	case wire.Cancellation != nil && wire.Cancellation.ConfirmedAt != "":
		return wire.Cancellation.read(offer), nil
	case wire.CancelledAt != "":
		return travel.Cancellation{}, nil
	}
	return travel.Cancellation{}, refusal
}

// Cancel confirms the quoted cancellation. If that has lapsed, or a later quote has replaced
// it, a new one on the same terms takes its place.
func (c *Client) Cancel(ctx context.Context, offer travel.Offer, order travel.Order, quoted travel.Cancellation) (travel.Cancellation, error) {
	terms, err := c.confirm(ctx, offer, quoted)
	if !isRefusal(err) {
		return terms, err
	}
	if codeOf(err) == "order_not_cancellable" {
		return c.cancelledOr(ctx, offer, order, err)
	}
	fresh, done, err := c.quoteCancellation(ctx, offer, order)
	if done || err != nil {
		return fresh, err
	}
	if !providerhttp.Honors(fresh, quoted) {
		return travel.Cancellation{}, c.api.Refusal(ports.TermsChanged, "the refund is no longer the quoted one")
	}
	if terms, err = c.confirm(ctx, offer, fresh); isRefusal(err) {
		return c.cancelledOr(ctx, offer, order, err) // another worker may have got there first
	}
	return terms, err
}

func (c *Client) confirm(ctx context.Context, offer travel.Offer, quoted travel.Cancellation) (travel.Cancellation, error) {
	r := c.request("cancel", http.MethodPost, "/air/order_cancellations/"+url.PathEscape(quoted.Ref)+"/actions/confirm", nil)
	r.Commits, r.Timeout = true, orderTimeout
	wire, _, err := call[wireCancellation](ctx, c, c.booking, r)
	if err == nil && wire.ConfirmedAt == "" {
		err = c.api.Unsure(r, errors.New("the answer has no confirmation"))
	}
	return wire.read(offer), err
}
