package cards

import (
	"context"

	"github.com/waybill/waybill/domain/payment"
)

// LedgerEntry is one session. Amounts are decimals in major units. Authorized stays after a
// release; Refunded counts pending refunds, and never the uncaptured part of a hold.
type LedgerEntry struct {
	BookingID  string `json:"booking_id"`
	Status     string `json:"status"`
	Authorized string `json:"authorized"`
	Captured   string `json:"captured"`
	Refunded   string `json:"refunded"`
	Currency   string `json:"currency"`
}

// Ledger lists a booking's sessions, or all if bookingID is empty, oldest first.
func (p *Processor) Ledger(ctx context.Context, bookingID string) ([]LedgerEntry, error) {
	clauses, args := `ORDER BY rowid`, []any{}
	if bookingID != "" {
		clauses, args = `WHERE booking_id = $1 ORDER BY rowid`, []any{bookingID}
	}
	entries := []LedgerEntry{}
	err := p.each(ctx, func(s *Session) {
		zero, paid := s.Total.Zero(), s.payment()
		entries = append(entries, LedgerEntry{
			BookingID:  s.BookingID,
			Status:     string(s.State),
			Authorized: zero.Plus(paid.Authorized).Decimal(),
			Captured:   zero.Plus(paid.Captured).Decimal(),
			Refunded:   s.Refunded().Decimal(),
			Currency:   zero.Currency,
		})
	}, clauses, args...)
	return entries, err
}

func (s *Session) payment() payment.Payment {
	paid := payment.Payment{State: s.State, IntentID: s.IntentID(), Captured: s.Captured, Disputed: s.Disputed}
	if !s.AuthorizedAt.IsZero() {
		paid.Authorized, paid.AuthorizedAt, paid.HoldUntil = s.Total, s.AuthorizedAt, s.HoldUntil()
	}
	return paid
}
