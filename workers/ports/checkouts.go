package ports

import (
	"context"
	"time"
)

// CheckoutLister is a card processor that can say what it was asked for, which a restore needs.
type CheckoutLister interface {
	// CheckoutsSince lists those made for a booking. One payment may be listed under two ids.
	CheckoutsSince(ctx context.Context, since time.Time) ([]ListedCheckout, error)
}

// ListedCheckout can be read with Payments.Read.
type ListedCheckout struct{ ID, BookingID string }
