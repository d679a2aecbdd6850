package stripe

import (
	"context"
	"errors"
	"strings"

	api "github.com/stripe/stripe-go/v76"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/stripe/limits"
	"github.com/waybill/waybill/workers/ports"
)

// A saved card's checkout is a bare PaymentIntent, and goes by that id.
func isIntent(checkoutID string) bool { return strings.HasPrefix(checkoutID, "pi_") }

// NewCustomer tells Stripe nothing about the user.
func (c *Client) NewCustomer(ctx context.Context, key string) (string, error) {
	made, err := c.customers.New(&api.CustomerParams{Params: api.Params{Context: ctx, IdempotencyKey: new("waybill/customer/" + key)}})
	if err != nil {
		return "", outcome("create customer", err)
	}
	return made.ID, needID(made.ID, "customer")
}

// Cards lists up to a hundred.
func (c *Client) Cards(ctx context.Context, customerID string) (cards []payment.Card, _ error) {
	if err := needID(customerID, "customer"); err != nil {
		return nil, err
	}
	methods := c.customers.ListPaymentMethods(&api.CustomerListPaymentMethodsParams{
		ListParams: api.ListParams{Context: ctx, Limit: new(int64(pageSize)), Single: true}, Customer: &customerID, Type: new("card"),
	})
	for methods.Next() {
		if m := methods.PaymentMethod(); m.Card != nil {
			cards = append(cards, payment.Card{ID: m.ID, Brand: string(m.Card.Brand), Last4: m.Card.Last4, ExpMonth: int(m.Card.ExpMonth), ExpYear: int(m.Card.ExpYear)})
		}
	}
	if err := methods.Err(); err != nil {
		return nil, outcome("list cards", err)
	}
	return cards, nil
}

// openIntent does not confirm, so one whose answer is lost holds no money and can be forgotten.
func (c *Client) openIntent(ctx context.Context, request ports.CheckoutRequest) (payment.Checkout, error) {
	total, err := limits.Total(request.Lines, request.ReturnURL)
	if err != nil {
		return payment.Checkout{}, err
	}
	units, err := limits.Units(total)
	if err != nil {
		return payment.Checkout{}, err
	}
	params := &api.PaymentIntentParams{
		Params: api.Params{Context: ctx, IdempotencyKey: new("waybill/intent/" + request.Key)},
		Amount: &units, Currency: new(strings.ToLower(total.Currency)), Customer: &request.Customer, PaymentMethod: &request.SavedCard,
		CaptureMethod: new(string(api.PaymentIntentCaptureMethodManual)), Description: new("Booking " + request.BookingID),
		// Otherwise Stripe allows methods that redirect, and demands a return URL.
		AutomaticPaymentMethods: &api.PaymentIntentAutomaticPaymentMethodsParams{Enabled: new(true), AllowRedirects: new("never")},
		Metadata:                map[string]string{bookingTag: request.BookingID},
	}
	if request.Email != "" {
		params.ReceiptEmail = &request.Email
	}
	made, err := c.intents.New(params)
	switch {
	case err != nil && isSpent(err):
		return payment.Checkout{}, &ports.Refusal{Reason: ports.KeySpent, Detail: "stripe: create payment: " + describe(err)}
	case err != nil:
		return payment.Checkout{}, outcome("create payment", err)
	case !isIntent(made.ID):
		return payment.Checkout{}, errors.New("stripe: create payment: the answer has no id")
	}
	return payment.Checkout{ID: made.ID}, nil
}

// Charge implements ports.Payments. Stripe confirms a PaymentIntent's card once, whatever the key.
func (c *Client) Charge(ctx context.Context, checkoutID string) (payment.Payment, error) {
	intent, err := c.intents.Confirm(checkoutID, &api.PaymentIntentConfirmParams{Params: api.Params{Context: ctx}, Expand: expandIntent, OffSession: new(true)})
	var paid payment.Payment
	if err == nil {
		paid, err = movedOn(asSession(intent), payment.Open)
	} else {
		paid, err = c.afterFailure(ctx, checkoutID, payment.Open, outcome("charge card", err))
	}
	if isRefusal(err) || errors.Is(err, errUnmoved) && intent != nil && intent.Status == api.PaymentIntentStatusRequiresAction {
		return c.Expire(ctx, checkoutID)
	}
	return paid, err
}

// asSession lets a bare PaymentIntent be read as a checkout, which is open until it is cancelled.
func asSession(intent *api.PaymentIntent) *api.CheckoutSession {
	if intent.Status == api.PaymentIntentStatusCanceled {
		return &api.CheckoutSession{Status: api.CheckoutSessionStatusExpired, PaymentIntent: intent}
	}
	return &api.CheckoutSession{Status: api.CheckoutSessionStatusOpen, PaymentIntent: intent}
}
