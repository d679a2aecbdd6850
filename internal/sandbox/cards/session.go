package cards

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/stripe/limits"
	"github.com/waybill/waybill/workers/ports"
)

const (
	holdLife   = 7 * 24 * time.Hour
	maxRefunds = 100

	sessionPrefix = "cs_test_"
	intentPrefix  = "pi_"
)

// The processor's refusals. Amounts that Stripe never takes are refused by package limits.
var (
	ErrNotFound   = errors.New("no such payment")
	ErrWrongState = errors.New("the payment's state does not allow this")
	ErrExpiry     = errors.New("a checkout must expire from 30 minutes to 24 hours after it is made")
	ErrTooMuch    = errors.New("the amount is more than the payment has left")
	ErrDisputed   = errors.New("a disputed payment cannot be refunded")
)

// Terms are fixed when a session is made. They have no place for the payer's details.
type Terms struct {
	BookingID string               `json:"booking_id"`
	Lines     []ports.CheckoutLine `json:"lines"`
	Note      string               `json:"note,omitempty"`
	ReturnURL string               `json:"return_url"`
	ExpiresAt time.Time            `json:"expires_at"`
	// Customer keeps the card that pays. With SavedCard there is no page.
	Customer  string `json:"customer,omitempty"`
	SavedCard string `json:"saved_card,omitempty"`
	// The Stripe door gives these back on the session and on its PaymentIntent.
	Metadata       map[string]string `json:"metadata,omitempty"`
	IntentMetadata map[string]string `json:"intent_metadata,omitempty"`
}

// Session is a checkout and all that became of it.
type Session struct {
	ID string `json:"-"`
	// Version counts changes.
	Version int `json:"-"`
	Terms
	Total     money.Money   `json:"total"`
	CreatedAt time.Time     `json:"created_at"`
	State     payment.State `json:"state"`
	// SubmittedAt is when a card was first tried, whether or not it was declined.
	SubmittedAt  time.Time   `json:"submitted_at,omitzero"`
	AuthorizedAt time.Time   `json:"authorized_at,omitzero"`
	Card         string      `json:"card,omitempty"` // the test card that was authorized
	Lapsed       bool        `json:"lapsed,omitempty"`
	Captured     money.Money `json:"captured,omitzero"`
	Disputed     bool        `json:"disputed,omitempty"`
	Refunds      []Refund    `json:"refunds,omitempty"`
}

// Refund is captured money on its way back. The Stripe door leaves Key empty.
type Refund struct {
	payment.Refund
	Amount    money.Money       `json:"amount"`
	CreatedAt time.Time         `json:"created_at"`
	Metadata  map[string]string `json:"metadata,omitempty"`
}

// SessionID names the session that an intent belongs to.
func SessionID(intentID string) string {
	suffix, ok := strings.CutPrefix(intentID, intentPrefix)
	if !ok {
		return ""
	}
	return sessionPrefix + suffix
}

// Name makes the id of something that belongs to the session.
func (s *Session) Name(prefix string) string { return prefix + s.ID[len(sessionPrefix):] }

// IntentID is empty until a card is tried.
func (s *Session) IntentID() string {
	if s.SubmittedAt.IsZero() && s.SavedCard == "" {
		return ""
	}
	return s.Name(intentPrefix)
}

// HoldUntil is when an authorization lapses.
func (s *Session) HoldUntil() time.Time { return s.AuthorizedAt.Add(holdLife) }

// Refunded adds up the refunds that have not failed.
func (s *Session) Refunded() money.Money {
	sum := s.Total.Zero()
	for _, refund := range s.Refunds {
		if refund.State != payment.RefundFailed {
			sum = sum.Plus(refund.Amount)
		}
	}
	return sum
}

// age applies what time alone does, and returns the change if there was one.
func (s *Session) age(now time.Time) Change {
	switch {
	case s.State == payment.Open && !now.Before(s.ExpiresAt):
		s.State = payment.Expired
		return TimedOut
	case s.State == payment.Held && !now.Before(s.HoldUntil()):
		s.State, s.Lapsed = payment.Released, true
		return Lapsed
	}
	return unchanged
}

func (s *Session) move(from, to payment.State) error {
	if s.State != from {
		return fmt.Errorf("%w: it is %s, not %s", ErrWrongState, s.State, from)
	}
	s.State = to
	return nil
}

func (s *Session) submit(card string, now time.Time) (Change, error) {
	if s.State != payment.Open {
		return unchanged, ErrWrongState
	}
	if s.SubmittedAt.IsZero() {
		s.SubmittedAt = now
	}
	if card == decliningCard {
		return Declined, nil
	}
	s.State, s.AuthorizedAt, s.Card = payment.Held, now, card
	return Authorized, nil
}

func (s *Session) capture(amount money.Money) error {
	if err := s.move(payment.Held, payment.Captured); err != nil {
		return err
	}
	if err := limits.Chargeable(amount); err != nil {
		return err
	}
	if amount.Currency != s.Total.Currency || amount.Exceeds(s.Total) {
		return ErrTooMuch
	}
	s.Captured, s.Disputed = amount, s.Card == disputedCard
	return nil
}

func (s *Session) refundNamed(key string) int {
	return slices.IndexFunc(s.Refunds, func(r Refund) bool { return key != "" && r.Key == key })
}

func (s *Session) refund(refund Refund) (Change, error) {
	if s.refundNamed(refund.Key) >= 0 {
		return unchanged, nil
	}
	if _, err := limits.Positive(refund.Amount); err != nil {
		return unchanged, err
	}
	switch {
	case s.State != payment.Captured:
		return unchanged, fmt.Errorf("%w: it is %s, not captured", ErrWrongState, s.State)
	case s.Disputed:
		return unchanged, ErrDisputed
	case len(s.Refunds) >= maxRefunds:
		return unchanged, fmt.Errorf("%w: it has %d refunds", ErrWrongState, maxRefunds)
	case refund.Amount.Currency != s.Total.Currency || refund.Amount.Plus(s.Refunded()).Exceeds(s.Captured):
		return unchanged, ErrTooMuch
	}
	refund.ID, refund.State = fmt.Sprintf("%s_%d", s.Name("re_"), len(s.Refunds)+1), payment.RefundSucceeded
	if s.Card == slowRefundCard {
		refund.State = payment.RefundPending
	}
	s.Refunds = append(s.Refunds, refund)
	return Refunded, nil
}

// settleRefunds is the bank's last word.
func (s *Session) settleRefunds() (Change, error) {
	outcome, change := payment.RefundSucceeded, unchanged
	if s.Card == failingRefundCard {
		outcome = payment.RefundFailed
	}
	for i := range s.Refunds {
		if s.Refunds[i].State != outcome {
			s.Refunds[i].State, change = outcome, RefundsSettled
		}
	}
	return change, nil
}
