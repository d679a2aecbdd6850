package stripe

import (
	"context"
	"errors"
	"net/http"
	"strings"

	api "github.com/stripe/stripe-go/v76"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/stripe/limits"
	"github.com/waybill/waybill/workers/ports"
)

const (
	maxNameLength = 250
	maxNoteLength = 1200
)

// Open returns the one checkout that the request's key makes. If that had to be looked up and
// is no longer open, its URL is empty.
func (c *Client) Open(ctx context.Context, request ports.CheckoutRequest) (payment.Checkout, error) {
	if request.SavedCard != "" {
		return c.openIntent(ctx, request)
	}
	params, err := checkoutParams(request)
	if err != nil {
		return payment.Checkout{}, err
	}
	params.Context = ctx
	made, err := c.sessions.New(params)
	if err == nil {
		if made.ID == "" {
			return payment.Checkout{}, errors.New("stripe: open checkout: the answer has no id")
		}
		return payment.Checkout{ID: made.ID, URL: made.URL}, nil
	}
	failure := outcome("open checkout", err)
	if !isSpent(err) {
		return payment.Checkout{}, failure
	}
	switch found, lookupErr := c.findCheckout(ctx, request); {
	case lookupErr != nil:
		return payment.Checkout{}, unverified(failure, lookupErr)
	case found != nil:
		return payment.Checkout{ID: found.ID, URL: found.URL}, nil
	}
	return payment.Checkout{}, &ports.Refusal{Reason: ports.KeySpent, Detail: "stripe: open checkout: " + describe(err)}
}

// isSpent reports that repeating the request cannot succeed. A key that Stripe has forgotten
// is among these: by then its expires_at is in the past.
func isSpent(err error) bool {
	answer := answerOf(err)
	return isCachedCrash(err) || answer.HTTPStatusCode == http.StatusBadRequest &&
		(answer.Type == api.ErrorTypeIdempotency || answer.Param == "expires_at" || strings.Contains(answer.Msg, "expires_at"))
}

// findCheckout reads the sessions of the time in which the request could have made one.
func (c *Client) findCheckout(ctx context.Context, request ports.CheckoutRequest) (*api.CheckoutSession, error) {
	sessions := c.sessions.List(&api.CheckoutSessionListParams{
		ListParams: api.ListParams{Context: ctx, Limit: new(int64(pageSize))},
		CreatedRange: &api.RangeQueryParams{
			GreaterThanOrEqual: request.RequestedAt.Add(-limits.Slack).Unix(),
			LesserThanOrEqual:  limits.ExpiresAt(request).Add(limits.Slack - limits.MinLife).Unix(),
		},
	})
	for sessions.Next() {
		if s := sessions.CheckoutSession(); s.Metadata[bookingTag] == request.BookingID && s.Metadata[keyTag] == request.Key {
			return s, nil
		}
	}
	if err := sessions.Err(); err != nil {
		return nil, outcome("list checkouts", err)
	}
	return nil, nil
}

// checkoutParams names no payment methods: Stripe then offers those that can hold funds.
// A Customer unlocks its saved cards, so it is only ever the verified user's own.
func checkoutParams(request ports.CheckoutRequest) (*api.CheckoutSessionParams, error) {
	if err := limits.Key(request.Key); err != nil {
		return nil, err
	}
	if _, err := limits.Total(request.Lines, request.ReturnURL); err != nil {
		return nil, err
	}
	params := &api.CheckoutSessionParams{
		Params:            api.Params{IdempotencyKey: new("waybill/checkout/" + request.BookingID + "/" + request.Key)},
		Mode:              new(string(api.CheckoutSessionModePayment)),
		ClientReferenceID: &request.BookingID,
		SuccessURL:        &request.ReturnURL,
		ExpiresAt:         new(limits.ExpiresAt(request).Unix()),
		PaymentIntentData: &api.CheckoutSessionPaymentIntentDataParams{
			CaptureMethod: new(string(api.PaymentIntentCaptureMethodManual)),
			Metadata:      map[string]string{bookingTag: request.BookingID},
		},
		Metadata: map[string]string{bookingTag: request.BookingID, keyTag: request.Key},
	}
	if request.Email != "" {
		params.CustomerEmail, params.PaymentIntentData.ReceiptEmail = &request.Email, &request.Email
	}
	if request.Customer != "" {
		params.Customer, params.CustomerEmail = &request.Customer, nil // Stripe takes only one of them
		params.PaymentIntentData.SetupFutureUsage = new(string(api.PaymentIntentSetupFutureUsageOffSession))
	}
	if request.Note != "" {
		params.CustomText = &api.CheckoutSessionCustomTextParams{
			Submit: &api.CheckoutSessionCustomTextSubmitParams{Message: new(shorten(request.Note, maxNoteLength))},
		}
	}
	for _, line := range request.Lines {
		units, err := limits.Units(line.Amount)
		if err != nil {
			return nil, err
		}
		params.LineItems = append(params.LineItems, &api.CheckoutSessionLineItemParams{
			Quantity: new(int64(1)),
			PriceData: &api.CheckoutSessionLineItemPriceDataParams{
				Currency:    new(strings.ToLower(line.Amount.Currency)),
				UnitAmount:  &units,
				ProductData: &api.CheckoutSessionLineItemPriceDataProductDataParams{Name: new(shorten(line.Name, maxNameLength))},
			},
		})
	}
	return params, nil
}

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
