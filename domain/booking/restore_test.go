package booking_test

import (
	"testing"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
)

type orders = map[string]*travel.Order

// restored finds the booking paid at noon, an hour after its deadline.
func (s *story) restored(state payment.State, captured int64, found orders) *story {
	seen := payment.Payment{State: state, Authorized: usd(550), AuthorizedAt: noon, HoldUntil: noon.AddDate(0, 0, 7), Captured: usd(captured)}
	s.now = noon.Add(ttl + time.Hour)
	return s.learn(func(d *booking.Decision) { d.Recover(booking.Outside{Payment: seen, Orders: found}) })
}

func TestAfterARestore(t *testing.T) {
	made := &travel.Order{Reference: "R"}
	t.Run("only what was not ordered is ordered", func(t *testing.T) {
		awaiting(t).restored(payment.Held, 0, orders{flight: made}).then("processing, order item_1")
	})
	t.Run("nothing is ordered once the money was captured", func(t *testing.T) {
		awaiting(t).restored(payment.Captured, 440, orders{flight: made}).then("partially_confirmed supplier_unavailable")
	})
	t.Run("an undecided order is looked up", func(t *testing.T) {
		awaiting(t).restored(payment.Held, 0, orders{flight: nil}).then("processing, find_order item_2")
	})
	t.Run("a capture that the standing orders do not explain is flagged", func(t *testing.T) {
		awaiting(t).restored(payment.Captured, 550, orders{flight: made, hotel: {Cancelled: true}}).
			then("partially_confirmed order_cancelled, !payment_mismatch")
	})
	t.Run("orders whose hold is gone are flagged", func(t *testing.T) {
		paid(t).restored(payment.Released, 0, orders{flight: made, hotel: made}).then("confirmed, !hold_lapsed")
	})
	t.Run("a booking without a page is cancelled", func(t *testing.T) {
		pricing(t).learn(func(d *booking.Decision) { d.Recover(booking.Outside{}) }).then("cancelled quote_expired")
	})
}
