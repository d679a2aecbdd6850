package cards

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/workers/ports"
)

// ErrAuthentication is a saved card whose bank wants to hear from its holder.
var ErrAuthentication = errors.New("the card needs authentication")

func nameFor(prefix, text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s%x", prefix, sum[:12])
}

// CustomerID is the customer that an idempotency key makes. Nothing else is kept of one.
func CustomerID(key string) string { return nameFor("cus_", key) }

func (p *Processor) saveCard(ctx context.Context, customer, number string) error {
	_, err := p.config.DB.Write(ctx, `INSERT INTO saved_cards (customer, id, number) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		customer, nameFor("pm_", customer+number), number)
	return err
}

// Cards lists a customer's saved cards.
func (p *Processor) Cards(ctx context.Context, customer string) ([]payment.Card, error) {
	return sqldb.Collect(ctx, p.config.DB, func(c *payment.Card) []any {
		c.Brand, c.ExpMonth, c.ExpYear = "visa", 12, p.config.Now().Year()+3
		return []any{&c.ID, &c.Last4}
	}, `SELECT id, substr(number, -4) FROM saved_cards WHERE customer = $1 ORDER BY id`, customer)
}

// Charge authorizes a session's saved card while its holder is away.
func (p *Processor) Charge(ctx context.Context, intentID string) (*Session, error) {
	s, _, err := p.update(ctx, SessionID(intentID), func(s *Session) (Change, error) {
		var number string
		err := p.config.DB.QueryRow(ctx, `SELECT number FROM saved_cards WHERE customer = $1 AND id = $2`, s.Customer, s.SavedCard).Scan(&number)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return unchanged, ErrNotFound
		case err != nil:
			return unchanged, err
		case number == authenticatingCard && s.State == payment.Open:
			return unchanged, ErrAuthentication
		}
		return s.submit(number, p.config.Now().UTC())
	})
	return s, err
}

func (d port) NewCustomer(_ context.Context, key string) (string, error) { return CustomerID(key), nil }

func (d port) Cards(ctx context.Context, customer string) ([]payment.Card, error) {
	return d.processor.Cards(ctx, customer)
}

func (d port) Charge(ctx context.Context, checkoutID string) (payment.Payment, error) {
	paid, err := d.move(ctx, "payment.charge", checkoutID, payment.Open, func(ctx context.Context) (*Session, error) {
		return d.processor.Charge(ctx, intentPrefix+strings.TrimPrefix(checkoutID, sessionPrefix))
	})
	if _, refused := errors.AsType[*ports.Refusal](err); refused {
		return d.Expire(ctx, checkoutID)
	}
	return paid, err
}
