package stripe

import (
	"context"
	"errors"

	api "github.com/stripe/stripe-go/v76"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/stripe/limits"
	"github.com/waybill/waybill/workers/ports"
)

// Refund makes the one refund that the request's key names, and returns its present state.
// It looks before it asks, because Stripe forgets an idempotency key after a day. It never
// changes keys, because Stripe may still finish a request that it answered with a 500.
func (c *Client) Refund(ctx context.Context, request ports.RefundRequest) (payment.Refund, error) {
	params, err := refundParams(request)
	if err != nil {
		return payment.Refund{}, err
	}
	params.Context = ctx
	params.SetIdempotencyKey("waybill/refund/" + request.IntentID + "/" + request.Key)
	made, err := c.findRefund(ctx, request)
	switch {
	case err != nil || made != nil:
	case request.OnlyLook:
		err = ports.ErrNoSuchRefund
	default:
		made, err = c.makeRefund(params)
	}
	if err != nil {
		return payment.Refund{}, err
	}
	refund := payment.Refund{Key: request.Key, ID: made.ID, State: payment.RefundPending}
	switch made.Status {
	case api.RefundStatusSucceeded:
		refund.State = payment.RefundSucceeded
	case api.RefundStatusFailed, api.RefundStatusCanceled:
		refund.State = payment.RefundFailed
	}
	return refund, nil
}

func refundParams(request ports.RefundRequest) (*api.RefundParams, error) {
	if err := limits.Key(request.Key); err != nil {
		return nil, err
	}
	if err := needID(request.IntentID, "payment"); err != nil {
		return nil, err
	}
	units, err := limits.Positive(request.Amount)
	return &api.RefundParams{
		PaymentIntent: &request.IntentID,
		Amount:        &units,
		Metadata:      map[string]string{bookingTag: request.BookingID, keyTag: request.Key},
	}, err
}

// findRefund goes by our tag, which the Refund that Stripe makes for an uncaptured amount lacks.
func (c *Client) findRefund(ctx context.Context, request ports.RefundRequest) (*api.Refund, error) {
	refunds := c.refunds.List(&api.RefundListParams{
		ListParams:    api.ListParams{Context: ctx, Limit: new(int64(pageSize))},
		PaymentIntent: &request.IntentID,
	})
	var found *api.Refund
	for refunds.Next() {
		if refunds.Refund().Metadata[keyTag] != request.Key {
			continue
		}
		if found != nil {
			c.log.Error("Stripe made one refund twice", "booking_id", request.BookingID, "refund_id", found.ID, "other_refund_id", refunds.Refund().ID)
			break
		}
		found = refunds.Refund()
	}
	if err := refunds.Err(); err != nil {
		return nil, outcome("list refunds", err)
	}
	if refunds.RefundList().Data == nil {
		return nil, errors.New("stripe: list refunds: the answer is not a list")
	}
	return found, nil
}

// refundedElsewhere sums the refunds that lack our tag, but for the one that Stripe makes by
// itself of an uncaptured amount.
func (c *Client) refundedElsewhere(ctx context.Context, intent *api.PaymentIntent) (money.Money, error) {
	refunds := c.refunds.List(&api.RefundListParams{ListParams: api.ListParams{Context: ctx, Limit: new(int64(pageSize))}, PaymentIntent: &intent.ID})
	sum, uncaptured := int64(0), intent.LatestCharge.Amount-intent.AmountReceived
	for refunds.Next() {
		switch r := refunds.Refund(); {
		case r.Metadata[keyTag] != "" || r.Status == api.RefundStatusFailed || r.Status == api.RefundStatusCanceled:
		case r.Amount == uncaptured:
			uncaptured = 0
		default:
			sum += r.Amount
		}
	}
	if err := refunds.Err(); err != nil {
		return money.Money{}, outcome("list refunds", err)
	}
	if sum == 0 {
		return money.Money{}, nil
	}
	return limits.Amount(sum, string(intent.Currency))
}

func (c *Client) makeRefund(params *api.RefundParams) (*api.Refund, error) {
	made, err := c.refunds.New(params)
	if err != nil {
		return nil, outcome("refund", err)
	}
	if made.ID == "" {
		return nil, errors.New("stripe: refund: the answer has no id")
	}
	return made, nil
}
