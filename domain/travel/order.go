package travel

import (
	"time"

	"github.com/waybill/waybill/domain/money"
)

// Order is an offer that a supplier has booked.
type Order struct {
	// ID is the supplier's name for the order; Reference is what the traveler quotes.
	ID        string      `json:"id,omitempty"`
	Reference string      `json:"reference"`
	Cost      money.Money `json:"cost,omitzero"`
	Documents []Document  `json:"documents,omitempty"`
	// Cancelled means that it no longer stood when it was looked up.
	Cancelled bool `json:"-"`
}

// Document is a ticket or a voucher.
type Document struct {
	Type   string `json:"type"` // ticket or voucher
	Number string `json:"number"`
}

// Cancellation is what a supplier gives back for an order, as quoted or as done.
type Cancellation struct {
	// Ref is the supplier's name for the quote, if it has one.
	Ref string `json:"ref,omitempty"`
	// Refund is out of our cost. It is nil when the supplier does not say.
	Refund *money.Money `json:"refund,omitempty"`
	// Credit means that the refund is an airline credit or voucher, not cash.
	Credit bool `json:"credit,omitempty"`
	// ExpiresAt is when the quoted terms change, or zero.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// AsGoodAs reports whether somebody who accepted the agreed terms would accept these.
func (c Cancellation) AsGoodAs(agreed Cancellation) bool {
	if c.Credit != agreed.Credit {
		return false
	}
	return agreed.Refund == nil || c.Refund != nil && c.Refund.Currency == agreed.Refund.Currency && !agreed.Refund.Exceeds(*c.Refund)
}
