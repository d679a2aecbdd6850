package stripe_test

import (
	"net/http"
	"testing"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/workers/ports"
)

func TestAKeyMakesOneRefundHoweverItIsRepeated(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		s := r.captured(goodCard)
		race(func(int) { _, _ = r.refund(s, "hotel", "100") })
		first := must(r.refund(s, "hotel", "100"))
		equal(r.T, "the refund", first, payment.Refund{Key: "hotel", ID: first.ID, State: payment.RefundSucceeded})
		r.wait(week)
		equal(r.T, "long after Stripe forgot the key", must(r.refund(s, "hotel", "100")), first)
		r.wantLedger("captured 650.50 400.00 100.00")

		must(r.refund(s, "another key", "100"))
		equal(r.T, "more than is left", ending(r.refund(s, "too much", "200.01")), ports.AmountOutOfRange)
		r.wantLedger("captured 650.50 400.00 200.00")
	})
}

func TestLookingForARefundDoesNotMakeIt(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		s := r.captured(goodCard)
		look := ports.RefundRequest{Key: "hotel", BookingID: booking, IntentID: s.intentID, Amount: usd("100"), OnlyLook: true}
		equal(r.T, "before it is made", ending(r.Refund(r.Context(), look)), unknown)
		r.wantLedger("captured 650.50 400.00 0.00")
		made := must(r.refund(s, "hotel", "100"))
		equal(r.T, "afterwards", must(r.Refund(r.Context(), look)), made)
	})
}

func TestTheUncapturedPartIsNotTakenForOurRefundOfTheSameAmount(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		must(r.refund(r.captured(goodCard), "hotel", "250.50"))
		r.wantLedger("captured 650.50 400.00 250.50")
	})
}

func TestARefundIsFollowedToItsEnd(t *testing.T) {
	for card, want := range map[string]struct {
		first, last payment.RefundState
		ledger      string
	}{
		"4000000000007726": {payment.RefundPending, payment.RefundSucceeded, "captured 650.50 400.00 100.00"},
		"4000000000005126": {payment.RefundSucceeded, payment.RefundFailed, "captured 650.50 400.00 0.00"},
	} {
		onBothDoors(t, func(r *rig) {
			s := r.captured(card)
			equal(r.T, "at first", must(r.refund(s, "hotel", "100")).State, want.first)
			r.post(s.URL+"/settle-refunds", "", http.StatusNoContent)
			equal(r.T, "at last", must(r.refund(s, "hotel", "100")).State, want.last)
			r.wantLedger(want.ledger)
		})
	}
}

func TestADisputedPaymentSaysSoAndIsNotRefunded(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		s := r.captured("4000000000000259")
		equal(r.T, "disputed", r.read(s).Disputed, true)
		equal(r.T, "refund", ending(r.refund(s, "hotel", "100")), ports.Rejected)
		r.wantLedger("captured 650.50 400.00 0.00")
	})
}
