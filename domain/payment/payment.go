// Package payment holds what the card processor reports.
package payment

import (
	"time"

	"github.com/waybill/waybill/domain/money"
)

// Checkout is a hosted payment page.
type Checkout struct {
	ID  string `json:"id"`
	URL string `json:"url"`
}

// State only moves forward: open, then expired or held; held, then released or captured.
type State string

// The states of a checkout and its card payment.
const (
	Open     State = "open"
	Expired  State = "expired"
	Held     State = "held"
	Released State = "released"
	Captured State = "captured"
)

// Payment is a checkout as the processor saw it at one moment.
type Payment struct {
	State State `json:"state"`
	// IntentID is the processor's name for the card payment, once there is one.
	IntentID     string      `json:"intent_id,omitempty"`
	Authorized   money.Money `json:"authorized,omitzero"`
	AuthorizedAt time.Time   `json:"authorized_at,omitzero"`
	// HoldUntil is when an uncaptured authorization lapses.
	HoldUntil time.Time   `json:"hold_until,omitzero"`
	Captured  money.Money `json:"captured,omitzero"`
	// RefundedElsewhere is what somebody has refunded without waybill.
	RefundedElsewhere money.Money `json:"refunded_elsewhere,omitzero"`
	Disputed          bool        `json:"disputed,omitempty"`
}

// RefundState is where a refund stands. A bank can fail one that had succeeded.
type RefundState string

// The states of a refund.
const (
	RefundPending   RefundState = "pending"
	RefundSucceeded RefundState = "succeeded"
	RefundFailed    RefundState = "failed"
)

// Refund is money that we asked the processor to return.
type Refund struct {
	// Key is our name for the request; ID is the processor's.
	Key   string      `json:"key"`
	ID    string      `json:"id,omitempty"`
	State RefundState `json:"state"`
}
