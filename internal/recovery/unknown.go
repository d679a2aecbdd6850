package recovery

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/ports"
)

// clockSlack allows for the processor's clock, and for requests that were under way at the backup.
const clockSlack = 15 * time.Minute

// UnknownPayment is a checkout or a refund whose record was lost, as it stood at the first start after the restore.
type UnknownPayment struct{ ID, BookingID, State, Amount string }

// UnknownPayments lists those that no operator has dismissed.
func UnknownPayments(ctx context.Context, db *sqldb.DB) ([]UnknownPayment, error) {
	return sqldb.Collect(ctx, db, func(p *UnknownPayment) []any { return []any{&p.ID, &p.BookingID, &p.State, &p.Amount} },
		`SELECT checkout_id, booking_id, state, amount FROM unknown_payments ORDER BY booking_id, checkout_id`)
}

// Dismiss takes one off the list, and reports whether it was on it.
func Dismiss(ctx context.Context, db *sqldb.DB, id string) (bool, error) {
	deleted, err := db.Write(ctx, `DELETE FROM unknown_payments WHERE checkout_id = $1`, id)
	return deleted > 0, err
}

// flagUnknownPayments leaves the money alone: orders may stand for it, or it may belong to
// another installation on the same account.
func (r reconciler) flagUnknownPayments(ctx context.Context) error {
	lister, ok := r.Payments.(ports.CheckoutLister)
	if !ok {
		return errors.New("the card processor cannot list its checkouts")
	}
	listed, err := lister.CheckoutsSince(ctx, r.backedUp.Add(-clockSlack))
	if err != nil {
		return err
	}
	intents := map[string]bool{}
	for _, checkout := range listed {
		if err := r.flagIfUnknown(ctx, checkout, intents); err != nil {
			return err
		}
	}
	return r.flagUnknownRefunds(ctx, lister)
}

func (r reconciler) flagUnknownRefunds(ctx context.Context, lister ports.CheckoutLister) error {
	listed, err := lister.RefundsSince(ctx, r.backedUp.Add(-clockSlack))
	slices.SortFunc(listed, func(a, b ports.ListedRefund) int {
		return booking.ParseRefundKey(a.Key).Number - booking.ParseRefundKey(b.Key).Number
	})
	for _, made := range listed {
		if err == nil {
			err = r.recoverRefund(ctx, made)
		}
	}
	return err
}

// recoverRefund also flags the refund, since who asked for it and why are lost.
func (r reconciler) recoverRefund(ctx context.Context, made ports.ListedRefund) error {
	ctx, stop := context.WithTimeout(ctx, lookUpTimeout)
	defer stop()
	b, err := r.Streams.Bookings.Load(ctx, made.BookingID)
	if err != nil || b.State.HasRefund(made.Key) {
		return err
	}
	if err := r.flag(ctx, UnknownPayment{made.ID, made.BookingID, "refund", made.Amount.String()}); err != nil || b.State.Payment.State != payment.Captured {
		return err
	}
	var order *travel.Order
	if item, _ := b.State.Item(booking.ParseRefundKey(made.Key).Item); item.Order != nil {
		if order, err = r.findOrder(ctx, b.State, item); err != nil && !errors.Is(err, ports.ErrUndecided) {
			return err
		}
	}
	_, err = r.Change(ctx, made.BookingID, func(_ projections.Booking, d *booking.Decision, _ *eventlog.Meta) error {
		d.RecoverRefund(payment.Refund{Key: made.Key, ID: made.ID, State: payment.RefundPending}, made.Amount, order != nil && order.Cancelled)
		return nil
	})
	return err
}

// flagIfUnknown adds to the intents that have been dealt with.
func (r reconciler) flagIfUnknown(ctx context.Context, checkout ports.ListedCheckout, intents map[string]bool) error {
	ctx, stop := context.WithTimeout(ctx, lookUpTimeout)
	defer stop()
	b, err := r.Streams.Bookings.Load(ctx, checkout.BookingID)
	known := func(id string) bool {
		return id != "" && (intents[id] || id == b.State.Checkout.ID || id == b.State.Payment.IntentID)
	}
	if err != nil || known(checkout.ID) || b.State.OpenedAt.After(r.backedUp) {
		return err
	}
	paid, err := r.Payments.Read(ctx, checkout.ID)
	if err != nil || known(paid.IntentID) || paid.State == payment.Expired {
		return err
	}
	if paid.State == payment.Open && checkout.ID == paid.IntentID { // a declined card, or a saved one that was never charged
		return nil
	}
	intents[paid.IntentID] = true
	amount := ""
	if paid.State == payment.Captured {
		amount = paid.Captured.String()
	} else if paid.State != payment.Open {
		amount = paid.Authorized.String()
	}
	return r.flag(ctx, UnknownPayment{checkout.ID, checkout.BookingID, string(paid.State), amount})
}

func (r reconciler) flag(ctx context.Context, p UnknownPayment) error {
	r.Log.Error("the log does not know this payment: see `waybill unknown-payments`", "id", p.ID, "booking", p.BookingID, "state", p.State)
	_, err := r.data.DB.Write(ctx, `INSERT INTO unknown_payments (checkout_id, booking_id, state, amount) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		p.ID, p.BookingID, p.State, p.Amount)
	return err
}
