package stripe

import (
	"context"
	"time"

	api "github.com/stripe/stripe-go/v76"

	"github.com/waybill/waybill/internal/stripe/limits"
	"github.com/waybill/waybill/workers/ports"
)

// CheckoutsSince lists sessions, and then intents because a saved card's payment has no session.
func (c *Client) CheckoutsSince(ctx context.Context, since time.Time) (list []ports.ListedCheckout, _ error) {
	add := func(id string, metadata map[string]string) {
		if booking := metadata[bookingTag]; booking != "" {
			list = append(list, ports.ListedCheckout{ID: id, BookingID: booking})
		}
	}
	page, created := api.ListParams{Context: ctx, Limit: new(int64(pageSize))}, &api.RangeQueryParams{GreaterThanOrEqual: since.Unix()}
	sessions := c.sessions.List(&api.CheckoutSessionListParams{ListParams: page, CreatedRange: created})
	for sessions.Next() {
		add(sessions.CheckoutSession().ID, sessions.CheckoutSession().Metadata)
	}
	if err := sessions.Err(); err != nil {
		return nil, outcome("list checkouts", err)
	}
	intents := c.intents.List(&api.PaymentIntentListParams{ListParams: page, CreatedRange: created})
	for intents.Next() {
		add(intents.PaymentIntent().ID, intents.PaymentIntent().Metadata)
	}
	if err := intents.Err(); err != nil {
		return nil, outcome("list payments", err)
	}
	return list, nil
}

// RefundsSince goes by our tag.
func (c *Client) RefundsSince(ctx context.Context, since time.Time) (list []ports.ListedRefund, _ error) {
	refunds := c.refunds.List(&api.RefundListParams{
		ListParams: api.ListParams{Context: ctx, Limit: new(int64(pageSize))}, CreatedRange: &api.RangeQueryParams{GreaterThanOrEqual: since.Unix()},
	})
	for refunds.Next() {
		r := refunds.Refund()
		if r.Metadata[keyTag] == "" {
			continue
		}
		amount, err := limits.Amount(r.Amount, string(r.Currency))
		if err != nil {
			return nil, err
		}
		list = append(list, ports.ListedRefund{ID: r.ID, BookingID: r.Metadata[bookingTag], Key: r.Metadata[keyTag], Amount: amount})
	}
	if err := refunds.Err(); err != nil {
		return nil, outcome("list refunds", err)
	}
	return list, nil
}
