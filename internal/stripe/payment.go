package stripe

import (
	"context"
	"errors"
	"fmt"
	"time"

	api "github.com/stripe/stripe-go/v76"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/stripe/limits"
	"github.com/waybill/waybill/workers/ports"
)

// shortestHold stands in when Stripe gives no capture_before. It is Visa's shortest.
const shortestHold = (4*24 + 18) * time.Hour

var (
	expandSession = []*string{new("payment_intent.latest_charge")}
	expandIntent  = []*string{new("latest_charge")}
)

// Read returns a checkout's payment as it stands.
func (c *Client) Read(ctx context.Context, checkoutID string) (payment.Payment, error) {
	s, err := c.readSession(ctx, checkoutID)
	if err != nil {
		return payment.Payment{}, err
	}
	paid, err := paymentOf(s)
	if err == nil && paid.State == payment.Captured && s.PaymentIntent.LatestCharge.AmountRefunded > 0 {
		paid.RefundedElsewhere, err = c.refundedElsewhere(ctx, s.PaymentIntent)
	}
	return paid, err
}

func (c *Client) readSession(ctx context.Context, checkoutID string) (*api.CheckoutSession, error) {
	if err := needID(checkoutID, "checkout"); err != nil {
		return nil, err
	}
	if isIntent(checkoutID) {
		intent, err := c.intents.Get(checkoutID, &api.PaymentIntentParams{Params: api.Params{Context: ctx}, Expand: expandIntent})
		if err != nil {
			return nil, outcome("read payment", err)
		}
		return asSession(intent), nil
	}
	s, err := c.sessions.Get(checkoutID, &api.CheckoutSessionParams{Params: api.Params{Context: ctx}, Expand: expandSession})
	if err != nil {
		return nil, outcome("read checkout", err)
	}
	return s, nil
}

// Expire, Capture and Release let the library pick a new idempotency key for each try. Stripe
// allows each of them once whatever the key, and a fixed key would bring back a cached 500.

// Expire closes a checkout, unless it has been paid.
func (c *Client) Expire(ctx context.Context, checkoutID string) (payment.Payment, error) {
	if err := needID(checkoutID, "checkout"); err != nil {
		return payment.Payment{}, err
	}
	if isIntent(checkoutID) {
		return c.Release(ctx, checkoutID, checkoutID)
	}
	s, err := c.sessions.Expire(checkoutID, &api.CheckoutSessionExpireParams{Params: api.Params{Context: ctx}, Expand: expandSession})
	if err != nil {
		return c.afterFailure(ctx, checkoutID, payment.Open, outcome("expire checkout", err))
	}
	return movedOn(s, payment.Open)
}

// Capture takes an amount and releases the rest of the hold.
func (c *Client) Capture(ctx context.Context, request ports.CaptureRequest) (payment.Payment, error) {
	units, err := limits.Positive(request.Amount)
	if err != nil {
		return payment.Payment{}, err
	}
	return c.endHold(ctx, "capture", request.CheckoutID, request.IntentID, func() (*api.PaymentIntent, error) {
		return c.intents.Capture(request.IntentID, &api.PaymentIntentCaptureParams{
			Params: api.Params{Context: ctx}, Expand: expandIntent, AmountToCapture: &units,
		})
	})
}

// Release gives up a hold.
func (c *Client) Release(ctx context.Context, checkoutID, intentID string) (payment.Payment, error) {
	return c.endHold(ctx, "release", checkoutID, intentID, func() (*api.PaymentIntent, error) {
		return c.intents.Cancel(intentID, &api.PaymentIntentCancelParams{
			Params: api.Params{Context: ctx}, Expand: expandIntent,
			CancellationReason: new(string(api.PaymentIntentCancellationReasonAbandoned)),
		})
	})
}

func (c *Client) endHold(ctx context.Context, action, checkoutID, intentID string, send func() (*api.PaymentIntent, error)) (payment.Payment, error) {
	if err := needID(intentID, "payment"); err != nil {
		return c.afterFailure(ctx, checkoutID, payment.Held, err)
	}
	intent, err := send()
	if err != nil {
		return c.afterFailure(ctx, checkoutID, payment.Held, outcome(action, err))
	}
	return movedOn(&api.CheckoutSession{Status: api.CheckoutSessionStatusComplete, PaymentIntent: intent}, payment.Held)
}

// afterFailure lets the payment's state, not Stripe's error, say what a write did.
func (c *Client) afterFailure(ctx context.Context, checkoutID string, from payment.State, failure error) (payment.Payment, error) {
	if errors.Is(failure, ports.ErrUnavailable) || ctx.Err() != nil && !isRefusal(failure) {
		return payment.Payment{}, failure
	}
	s, err := c.readSession(ctx, checkoutID)
	if isRefusal(err) && isRefusal(failure) {
		return payment.Payment{}, failure
	} else if err != nil {
		return payment.Payment{}, unverified(failure, err)
	}
	paid, err := movedOn(s, from)
	if errors.Is(err, errUnmoved) && !isUnderWay(s.PaymentIntent) {
		err = failure
	}
	return paid, err
}

var errUnmoved = errors.New("stripe: the payment is still being processed")

// movedOn returns the session's payment if it has passed the state from.
func movedOn(s *api.CheckoutSession, from payment.State) (payment.Payment, error) {
	paid, err := paymentOf(s)
	if err == nil && (paid.State == from || paid.State == payment.Open) {
		return payment.Payment{}, errUnmoved
	}
	return paid, err
}

func isUnderWay(intent *api.PaymentIntent) bool {
	return intent != nil && (intent.Status == api.PaymentIntentStatusProcessing || intent.Status == api.PaymentIntentStatusRequiresAction)
}

// paymentOf goes by the PaymentIntent. The session's payment_status stays unpaid during a hold,
// and a hold can follow an expiry if the payer was at the bank's challenge.
func paymentOf(s *api.CheckoutSession) (payment.Payment, error) {
	intent := s.PaymentIntent
	if intent != nil && intent.LatestCharge != nil && intent.LatestCharge.Status == api.ChargeStatusSucceeded {
		return authorizedPayment(intent)
	}
	var paid payment.Payment
	var status api.PaymentIntentStatus
	if intent != nil {
		paid.IntentID, status = intent.ID, intent.Status
	}
	switch {
	case status == api.PaymentIntentStatusRequiresCapture, status == api.PaymentIntentStatusSucceeded:
		return payment.Payment{}, fmt.Errorf("stripe: the payment is %s but came without its charge", status)
	case s.Status == api.CheckoutSessionStatusOpen, status == api.PaymentIntentStatusProcessing,
		s.Status == api.CheckoutSessionStatusComplete && isUnderWay(intent):
		paid.State = payment.Open
	case s.Status == api.CheckoutSessionStatusExpired,
		status == api.PaymentIntentStatusCanceled, status == api.PaymentIntentStatusRequiresPaymentMethod:
		paid.State = payment.Expired // also a completed checkout whose payment then failed: nobody can pay it again
	default:
		return payment.Payment{}, fmt.Errorf("stripe: cannot tell the state of a checkout that is %.30q with a payment that is %.30q", s.Status, status)
	}
	return paid, nil
}

// authorizedPayment ignores amount_refunded, which also counts the uncaptured part of a hold.
func authorizedPayment(intent *api.PaymentIntent) (payment.Payment, error) {
	charge := intent.LatestCharge
	paid := payment.Payment{IntentID: intent.ID, AuthorizedAt: time.Unix(charge.Created, 0).UTC(), Disputed: charge.Disputed}
	paid.HoldUntil = paid.AuthorizedAt.Add(shortestHold)
	if details := charge.PaymentMethodDetails; details != nil && details.Card != nil && details.Card.CaptureBefore != 0 {
		paid.HoldUntil = time.Unix(details.Card.CaptureBefore, 0).UTC()
	}
	var err error
	authorized := charge.Amount
	switch intent.Status {
	case api.PaymentIntentStatusRequiresCapture:
		paid.State, authorized = payment.Held, intent.AmountCapturable
	case api.PaymentIntentStatusProcessing: // a capture is under way
		paid.State = payment.Held
	case api.PaymentIntentStatusCanceled:
		paid.State = payment.Released
	case api.PaymentIntentStatusSucceeded:
		paid.State = payment.Captured
		paid.Captured, err = limits.Amount(intent.AmountReceived, string(intent.Currency))
	default:
		err = fmt.Errorf("its status is %.30q", intent.Status)
	}
	if err == nil {
		paid.Authorized, err = limits.Amount(authorized, string(intent.Currency))
	}
	if err != nil {
		// Not wrapped: a refusal would claim that nothing was done.
		return payment.Payment{}, errors.New("stripe: cannot read an authorized payment: " + err.Error())
	}
	return paid, nil
}
