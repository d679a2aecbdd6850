package ports

import (
	"context"
	"time"

	"github.com/waybill/waybill/domain/money"
)

// CheckoutLister is a card processor that can say what it was asked for, which a restore needs.
type CheckoutLister interface {
	// CheckoutsSince lists those made for a booking. One payment may be listed under two ids.
	CheckoutsSince(ctx context.Context, since time.Time) ([]ListedCheckout, error)
	// RefundsSince lists those that Payments.Refund made.
	RefundsSince(ctx context.Context, since time.Time) ([]ListedRefund, error)
}

// ListedCheckout can be read with Payments.Read.
type ListedCheckout struct{ ID, BookingID string }

// ListedRefund has the key of its request.
type ListedRefund struct {
	ID, BookingID, Key string
	Amount             money.Money
}
