package ports

import (
	"context"
	"errors"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
)

// Payments is the card processor. Every method is safe to repeat, also from two workers at once.
//
// Expire, Capture and Release return the payment as it stands afterwards. If it had already
// moved elsewhere, such as a checkout paid just before Expire, that state is the answer and
// not an error.
type Payments interface {
	// Open returns the one checkout that the request's key makes. It only holds the money.
	Open(ctx context.Context, request CheckoutRequest) (payment.Checkout, error)
	Read(ctx context.Context, checkoutID string) (payment.Payment, error)
	Expire(ctx context.Context, checkoutID string) (payment.Payment, error)
	// Capture takes an amount and releases the rest of the hold.
	Capture(ctx context.Context, request CaptureRequest) (payment.Payment, error)
	Release(ctx context.Context, checkoutID, intentID string) (payment.Payment, error)
	// Refund makes the one refund that the request's key names, however long ago it was first
	// asked, and returns its present state.
	Refund(ctx context.Context, request RefundRequest) (payment.Refund, error)
	// Charge holds the money on the saved card of a checkout that has one. If the bank declines or
	// wants to hear from the holder, it closes the checkout, which is then Expired.
	Charge(ctx context.Context, checkoutID string) (payment.Payment, error)
	// NewCustomer returns the one customer that a key makes.
	NewCustomer(ctx context.Context, key string) (string, error)
	Cards(ctx context.Context, customerID string) ([]payment.Card, error)
	// Step is the smallest amount that can be charged in a currency, in its ISO minor units.
	// It fails for a currency that cannot be charged.
	Step(currency string) (int64, error)
}

// CheckoutRequest is the same on every repeat of its key.
type CheckoutRequest struct {
	Key, BookingID string
	Lines          []CheckoutLine
	// Note tells the payer of changed prices and of what is due at the hotel.
	Note      string
	Email     string
	ReturnURL string
	// Customer, if set, keeps the card that pays. With SavedCard, one of its cards, the checkout
	// has no page and waits for Charge.
	Customer, SavedCard string
	// RequestedAt is when the key was first recorded. The checkout stays open at least until
	// Deadline; the caller expires it then.
	RequestedAt, Deadline time.Time
}

// CheckoutLine is one item on the payment page.
type CheckoutLine struct {
	Name   string
	Amount money.Money
}

// CaptureRequest names a hold.
type CaptureRequest struct {
	CheckoutID, IntentID string
	Amount               money.Money
}

// RefundRequest returns part of a captured payment.
type RefundRequest struct {
	Key, BookingID, IntentID string
	Amount                   money.Money
	// OnlyLook makes nothing: a refund that does not exist is ErrNoSuchRefund.
	OnlyLook bool
}

// ErrNoSuchRefund leaves the outcome unknown, since the processor may yet finish an earlier request.
var ErrNoSuchRefund = errors.New("the refund was not found, and only an operator's retry sends it again")

// Prompt asks the booking process to read a booking's payment and orders now. It returns once
// what it learned of the payment is stored. A booking that is not ours is no error.
type Prompt func(ctx context.Context, bookingID string) error
