package cards

import (
	"context"
	"errors"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/stripe/limits"
)

// These are the merchant's operations, which both doors call. As on Stripe, one that has been
// done already fails with ErrWrongState. Faults are each door's own business.

// Create makes a session. With a key, it returns the booking's earlier session of that key.
func (p *Processor) Create(ctx context.Context, key string, terms Terms) (*Session, error) {
	total, err := limits.Total(terms.Lines, terms.ReturnURL)
	if err != nil {
		return nil, err
	}
	now := p.config.Now().UTC()
	if life := terms.ExpiresAt.Sub(now); life >= limits.MinLife && life <= limits.MaxLife {
		s := &Session{ID: newID(now), Terms: terms, Total: total, CreatedAt: now, State: payment.Open}
		if inserted, err := p.insert(ctx, key, s); inserted || err != nil {
			return s, err
		}
	}
	s, err := p.named(ctx, terms.BookingID, key)
	if errors.Is(err, ErrNotFound) {
		return nil, ErrExpiry
	}
	return s, err
}

// Get returns a session as it stands now.
func (p *Processor) Get(ctx context.Context, id string) (*Session, error) {
	s, _, err := p.update(ctx, id, func(*Session) (Change, error) { return unchanged, nil })
	return s, err
}

// Expire closes an open session.
func (p *Processor) Expire(ctx context.Context, id string) (*Session, error) {
	s, _, err := p.update(ctx, id, func(s *Session) (Change, error) { return Expired, s.move(payment.Open, payment.Expired) })
	return s, err
}

// Release gives up a hold.
func (p *Processor) Release(ctx context.Context, intentID string) (*Session, error) {
	s, _, err := p.update(ctx, SessionID(intentID), func(s *Session) (Change, error) {
		return Released, s.move(payment.Held, payment.Released)
	})
	return s, err
}

// Capture takes part or all of a hold and gives up the rest.
func (p *Processor) Capture(ctx context.Context, intentID string, amount money.Money) (*Session, error) {
	s, _, err := p.update(ctx, SessionID(intentID), func(s *Session) (Change, error) { return Captured, s.capture(amount) })
	if err == nil && s.Disputed {
		p.announce(Disputed, s)
	}
	return s, err
}

// Refund adds a refund of that Amount and Metadata to the session, unless one has its Key.
func (p *Processor) Refund(ctx context.Context, intentID string, refund Refund) (*Session, error) {
	refund.CreatedAt = p.config.Now().UTC()
	s, _, err := p.update(ctx, SessionID(intentID), func(s *Session) (Change, error) { return s.refund(refund) })
	return s, err
}
