package tests

import (
	"net/http"
	"strings"
	"testing"
)

func (o order) preview(itemIDs string) doc {
	o.Helper()
	return o.ok("booking_cancel", `{"preview":{"booking_id":%q,"item_ids":[%s]}}`, o.id, itemIDs)
}

const commit = `{"commit":{"quote_id":%q,"acknowledged_refund":%q}}`

func TestTwoCommitsAndLostRepliesRefundOnce(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		o.payUntil("confirmed")
		previews, price := []doc{o.preview(`"item_1"`), o.preview(`"item_1"`)}, o.cart.text("items.0.price")
		equal(s, "the terms", previews[0].text("refund")+previews[0].text("fee")+previews[0].text("refund_to"), price+"0.00card")
		o.refused("REFUND_CHANGED", "booking_cancel", commit, previews[0].text("quote_id"), "1.00")
		s.wantLedger(o.id, bothOrdered, o.cart.text("total"))

		s.fault("hotel.cancel", "lose_reply")
		s.fault("payment.refund", "lose_reply")
		for _, answer := range race(10, func(i int) doc { return o.call("booking_cancel", commit, previews[i%2].text("quote_id"), price) }) {
			equal(s, "a commit", answer.text("status")+answer.text("result.refund"), "ok"+price)
		}
		eventually(s, "the refund", func() bool { return o.read().text("booking.totals.refunded") == price })
		s.wantLedger(o.id, "flight confirmed, hotel cancelled | captured %s refunded %s", o.cart.text("total"), price)
		equal(s, "the hotel", o.await("confirmed").text("booking.items.0.refund_status"), "succeeded")
		o.refused("INVALID_ARGUMENTS", "booking_cancel", `{"preview":{"booking_id":%q,"item_ids":["item_1"]}}`, o.id)
	}, "--markup", "hotel=10%")
}

// TestEveryFareCancelsOnItsOwnTerms books each fare of a few searches, to meet every kind of refund.
func TestEveryFareCancelsOnItsOwnTerms(t *testing.T) {
	everywhere(t, func(s *stack) {
		u, met := s.user("u"), map[string]bool{}
		for i := 0; len(met) < 4; i++ {
			if i == 100 {
				s.Fatalf("met only %v", met)
			}
			offers := u.ok("flight_search", `{"search":{"origin":"LHR","destination":"JFK","departure_date":%q,"limit":100}}`, day(50+i/10)).list("offers")
			o := u.book(u.trip(offers[i%len(offers)].text("trip_item_token")))
			o.payUntil("confirmed")
			preview := o.preview("")
			refund, kind := preview.text("refund"), "cash"
			switch {
			case refund == "":
				refund, kind = "unknown", "unknown"
				equal(s, "an unknown fee", preview.text("fee"), "")
				o.refused("REFUND_CHANGED", "booking_cancel", commit, preview.text("quote_id"), "0")
			case preview.text("refund_to") == "airline_credit":
				kind = "credit"
				equal(s, "the cash for a credit", refund, "0.00")
				equal(s, "amounts that would show the margin", preview.text("airline_credit")+preview.text("fee"), "")
			case refund == "0.00":
				kind = "nothing"
			default:
				equal(s, "refund and fee", preview.cents("refund")+preview.cents("fee"), o.cart.cents("total"))
			}
			met[kind] = true
			o.ok("booking_cancel", commit, preview.text("quote_id"), refund)
			booking := o.await("cancelled").at("booking")
			if kind == "cash" {
				s.awaitLedger(o.id, "flight cancelled | captured %s refunded %s", o.cart.text("total"), refund)
			} else if kind != "unknown" || booking.text("needs_attention") == "refund_unknown" {
				s.wantLedger(o.id, "flight cancelled | captured %s", o.cart.text("total"))
			}
		}
	}, "--markup", "flight=3%+5")
}

func TestCancellingAnUnpaidBookingKeepsTheCart(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		done := o.ok("booking_cancel", commit, o.preview("").text("quote_id"), "0")
		equal(s, "the outcome", done.text("status")+done.text("refund_status"), "cancellednone")
		s.awaitLedger(o.id, "| expired")

		second := o.book(o.cart)
		stale := second.preview("")
		second.payUntil("confirmed")
		o.refused("REFUND_CHANGED", "booking_cancel", commit, stale.text("quote_id"), "0")
		s.wantLedger(second.id, bothOrdered, o.cart.text("total"))
	})
}

func TestARefusedCancellationLeavesTheOrder(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		o := u.book(u.trip(u.hotel()))
		o.payUntil("confirmed")
		preview := o.preview("")
		s.keepRefusing("hotel.cancel")
		o.refused("REFUND_CHANGED", "booking_cancel", commit, preview.text("quote_id"), preview.text("refund"))
		s.wantLedger(o.id, "hotel confirmed | captured %s", o.cart.text("total"))
		equal(s, "the hotel", o.read().text("booking.items.0.status"), "confirmed")
	})
}

func TestAPendingRefundIsFollowedToItsEnd(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		o := u.book(u.trip(u.hotel()))
		s.pay(o.link, "4000000000007726")
		o.await("confirmed")
		preview := o.preview("")
		equal(s, "the refund", o.ok("booking_cancel", commit, preview.text("quote_id"), preview.text("refund")).text("refund_status"), "pending")
		equal(s, "what counts as refunded", o.read().text("booking.totals.refunded"), "0.00")
		s.fault("payment.webhook", "drop", `"times":1000`)
		s.status(http.MethodPost, o.link+"/settle-refunds", "")
		eventually(s, "the refund", func() bool { return o.read().text("booking.totals.refunded") == o.cart.text("total") })
	})
}

func TestARefundThatFailsWithoutAWebhookIsNoticed(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		o := u.book(u.trip(u.hotel()))
		s.pay(o.link, "4000000000005126")
		o.await("confirmed")
		preview := o.preview("")
		o.ok("booking_cancel", commit, preview.text("quote_id"), preview.text("refund"))
		s.fault("payment.webhook", "drop", `"times":1000`)
		s.status(http.MethodPost, o.link+"/settle-refunds", "")
		o.awaitAttention("refund_failed")
	})
}

func TestAnItemIsNotRefundedAgainAfterAnOperatorsOrStripesRefund(t *testing.T) {
	t.Parallel()
	s := wire(t)
	o := s.user("u").flightAndHotel()
	o.payUntil("confirmed")
	equal(t, "a refund of no item", o.resolve("refund", `"amount":5`).text("error.fields.0.path"), "item_id")

	intent := s.user("op", "operator").ok("booking_inspect", `{"booking_id":%q}`, o.id).text("booking.payment.payment_intent_id")
	dashboard := strings.Replace(s.sandbox, "//", "//sk_test_1:@", 1) + "/stripe/v1/refunds?amount=500&payment_intent=" + intent
	equal(t, "a refund in Stripe", s.status(http.MethodPost, dashboard, ""), http.StatusOK)
	o.awaitFlag("refunded_elsewhere")
	o.refused("TRIP_LOCKED", "booking_cancel", `{"preview":{"booking_id":%q}}`, o.id)
}
