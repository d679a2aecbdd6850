package cards

import (
	"context"
	"time"

	"github.com/waybill/waybill/workers/ports"
)

// Since returns the sessions made from a time on, newest first.
func (p *Processor) Since(ctx context.Context, since time.Time) (sessions []*Session, err error) {
	err = p.each(ctx, func(s *Session) { sessions = append(sessions, s) }, `WHERE id >= $1 ORDER BY id DESC`, idFloor(since))
	return sessions, err
}

func (d port) CheckoutsSince(ctx context.Context, since time.Time) (list []ports.ListedCheckout, _ error) {
	sessions, err := d.processor.Since(ctx, since)
	for _, s := range sessions {
		list = append(list, ports.ListedCheckout{ID: s.ID, BookingID: s.BookingID})
	}
	return list, err
}

func (d port) RefundsSince(ctx context.Context, since time.Time) (list []ports.ListedRefund, _ error) {
	sessions, err := d.processor.Since(ctx, time.Time{})
	for _, s := range sessions {
		for _, r := range s.Refunds {
			if r.Key != "" && !r.CreatedAt.Before(since) {
				list = append(list, ports.ListedRefund{ID: r.ID, BookingID: s.BookingID, Key: r.Key, Amount: r.Amount})
			}
		}
	}
	return list, err
}
