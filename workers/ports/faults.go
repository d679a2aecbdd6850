// Package ports is what the tools and the booking process need from the outside.
//
// Every call to a supplier or the card processor ends in one of four ways:
//
//   - done: a nil error;
//   - refused: a *Refusal; nothing was done, and repeating will not help;
//   - safe to retry: an error that wraps ErrUnavailable; nothing was done;
//   - unknown: any other error; it may or may not have been done.
//
// Errors are logged and stored, so they never quote a provider's free text or a traveler's details.
package ports

import "errors"

var (
	// ErrUnavailable means that the provider certainly did nothing.
	ErrUnavailable = errors.New("provider unavailable")
	// ErrUndecided is an unknown outcome where the supplier says that it is still deciding.
	ErrUndecided = errors.New("supplier has not decided yet")
)

// Reason is why a provider refused. Travelers' agents see it.
type Reason string

// The reasons.
const (
	OfferGone        Reason = "offer_unavailable"
	PriceChanged     Reason = "price_changed"
	TermsChanged     Reason = "terms_changed" // another rate, board or cancellation policy was substituted
	TravelerRejected Reason = "traveler_details_rejected"
	BalanceEmpty     Reason = "supplier_balance"
	NotCancellable   Reason = "not_cancellable"
	WrongCurrency    Reason = "supplier_currency" // the supplier account does not sell in our currency
	AmountOutOfRange Reason = "amount_out_of_range"
	// KeySpent means that a checkout request can no longer succeed and made nothing: ask anew.
	KeySpent Reason = "key_spent"
	Rejected Reason = "rejected"
)

// Refusal is a provider's final no.
type Refusal struct {
	Reason Reason
	// Detail is for operators: the provider's error code and request id.
	Detail string
}

func (r *Refusal) Error() string { return "refused: " + string(r.Reason) + ": " + r.Detail }
