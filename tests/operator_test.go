package tests

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func (o order) resolve(action string, more ...string) doc {
	o.Helper()
	members := append([]string{fmt.Sprintf(`"booking_id":%q,"action":%q,"note":"checked by phone"`, o.id, action)}, more...)
	return o.user("op", "operator").call("booking_resolve", "{%s}", strings.Join(members, ","))
}

// awaitFlag checks that a reason reaches the traveler's agent, the queue and the metric.
func (o order) awaitFlag(reason string) {
	o.Helper()
	o.awaitAttention(reason)
	queue := o.user("op", "operator").ok("bookings_attention", `{}`)
	equal(o, "the queue", queue.text("bookings.0.booking_id")+queue.text("bookings.0.needs_attention.0.reason"), o.id+reason)
	contains(o, o.get(o.url+"/metrics"), fmt.Sprintf(`waybill_bookings_needing_attention{reason=%q} 1`, reason))
}

func (o order) awaitCalm() {
	o.Helper()
	o.awaitAttention("")
	equal(o, "the queue", o.user("op", "operator").ok("bookings_attention", `{}`).text("bookings"), "[]")
}

func TestAFailedCaptureWaitsForARetry(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		s.keepRefusing("payment.capture")
		s.pay(o.link, goodCard)
		o.awaitFlag("capture_failed")
		s.wantLedger(o.id, "flight confirmed, hotel confirmed | held")
		equal(s, "dismissing it", o.resolve("dismiss").text("error.code"), "INVALID_ARGUMENTS")

		s.clearFaults()
		equal(s, "the retry", o.resolve("retry").text("status"), "ok")
		o.await("confirmed")
		o.awaitCalm()
		s.wantLedger(o.id, bothOrdered, o.cart.text("total"))
		inspected := s.user("op", "operator").ok("booking_inspect", `{"booking_id":%q}`, o.id)
		contains(s, inspected.String(), `"operator":"op"`, "checked by phone", `"payment_intent_id":"pi_`, "supplier_order_id", "CaptureRequested")
		lacks(s, inspected.String(), "Lastname", "PX7654321", "private.address")
	})
}

func TestALapsedHoldIsFlagged(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		s.keepRefusing("payment.capture")
		s.pay(o.link, goodCard)
		o.awaitAttention("capture_failed")
		s.status(http.MethodPost, o.link+"/lapse", "")
		o.awaitFlag("hold_lapsed")
		equal(s, "the captured total", o.await("confirmed").text("booking.totals.captured"), "0.00")
		o.resolve("dismiss")
		o.awaitCalm()
	})
}

func TestADisputeIsFlagged(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		o.payUntil("confirmed")
		s.status(http.MethodPost, o.link+"/dispute", "")
		o.awaitFlag("dispute")
	})
}

func TestAnEmptySupplierBalanceIsFlagged(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		s.fault("flight.order", "empty_balance")
		o.payUntil("failed")
		o.awaitFlag("supplier_balance")
		s.wantLedger(o.id, "| released")
	})
}

func TestAFailedRefundIsFlaggedAndRetried(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		o := u.book(u.trip(u.hotel()))
		o.payUntil("confirmed")
		preview := o.preview("")
		s.keepRefusing("payment.refund")
		equal(s, "the refund", o.ok("booking_cancel", commit, preview.text("quote_id"), preview.text("refund")).text("refund_status"), "failed")
		o.awaitFlag("refund_failed")
		s.clearFaults()
		race(5, func(int) doc { return o.resolve("retry") })
		o.awaitCalm()
		s.awaitLedger(o.id, "hotel cancelled | captured %[1]s refunded %[1]s", o.cart.text("total"))
	})
}

func TestAnOperatorRefundsOnceAndNeverMoreThanWasPaid(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		o := u.book(u.trip(u.hotel()))
		o.payUntil("confirmed")
		stale := o.preview("")
		equal(s, "too large a refund", o.resolve("refund", `"amount":99999`).text("error.code"), "INVALID_ARGUMENTS")
		race(5, func(int) doc { return o.resolve("refund", `"amount":10`, `"idempotency_key":"k"`) })
		s.awaitLedger(o.id, "hotel confirmed | captured %s refunded 10.00", o.cart.text("total"))

		o.refused("REFUND_CHANGED", "booking_cancel", commit, stale.text("quote_id"), stale.text("refund"))
		fresh := o.preview("")
		equal(s, "what is left to refund", fresh.cents("refund"), o.cart.cents("total")-1000)
		o.ok("booking_cancel", commit, fresh.text("quote_id"), fresh.text("refund"))
		s.awaitLedger(o.id, "hotel cancelled | captured %[1]s refunded %[1]s", o.cart.text("total"))
	})
}

// The sandbox's order time-out is ten seconds, so the booking gives up after thirty.
func TestALateOrderIsFlaggedAndNeverCharged(t *testing.T) {
	t.Parallel()
	s := dev(t)
	o := s.user("u").flightAndHotel()
	s.fault("flight.order", "delay", `"delay_ms":36000`)
	equal(s, "the reason", o.payUntil("failed").text("reason"), "order_unknown")
	o.refused("TRIP_LOCKED", "book", `{"create":{"trip_id":%q}}`, o.cart.text("trip_id"))
	s.awaitLedger(o.id, "flight confirmed | released")

	o.resolve("retry") // looks now, rather than at the next interval
	o.awaitFlag("late_order")
	equal(s, "marking it", o.resolve("mark_ordered", `"item_id":"item_2"`).text("result.booking.status"), "partially_confirmed")
	o.awaitCalm()
	s.wantLedger(o.id, "flight confirmed | released")
}
