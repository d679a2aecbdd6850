package stripe_test

import (
	"net/http"
	"testing"

	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

// operations prepare a call that can be repeated, and give the ledger before and after it.
var operations = map[string]struct {
	prepare       func(r *rig) func() ports.Reason
	before, after string
}{
	"payment.create": {func(r *rig) func() ports.Reason {
		request := requestAt(r.now(), "key")
		return func() ports.Reason {
			end := ending(r.Open(r.Context(), request))
			if end == ports.KeySpent {
				request = requestAt(r.now(), "next key")
			}
			return end
		}
	}, "", "open 0.00 0.00 0.00"},
	"payment.expire": {func(r *rig) func() ports.Reason {
		s := r.opened()
		return func() ports.Reason { return ending(r.Expire(r.Context(), s.ID)) }
	}, "open 0.00 0.00 0.00", "expired 0.00 0.00 0.00"},
	"payment.capture": {func(r *rig) func() ports.Reason {
		s := r.held(goodCard)
		return func() ports.Reason { return ending(r.capture(s, "400")) }
	}, "held 650.50 0.00 0.00", "captured 650.50 400.00 0.00"},
	"payment.release": {func(r *rig) func() ports.Reason {
		s := r.held(goodCard)
		return func() ports.Reason { return ending(r.Release(r.Context(), s.ID, s.intentID)) }
	}, "held 650.50 0.00 0.00", "released 650.50 0.00 0.00"},
	"payment.refund": {func(r *rig) func() ports.Reason {
		s := r.captured(goodCard)
		return func() ports.Reason {
			r.wait(week) // until Stripe has forgotten a 500
			return ending(r.refund(s, "hotel", "100"))
		}
	}, "captured 650.50 400.00 0.00", "captured 650.50 400.00 100.00"},
}

func TestAFailedCallSaysWhatHappenedAndRepeatsDoTheWorkOnce(t *testing.T) {
	for op, operation := range operations {
		for effect, want := range map[faults.Effect]ports.Reason{
			faults.Error: safeToRetry, faults.Reject: ports.Rejected,
			faults.CrashBefore: unknown, faults.CrashAfter: unknown, faults.LoseReply: unknown,
		} {
			t.Run(op+" "+string(effect), func(t *testing.T) {
				onBothDoors(t, func(r *rig) {
					call := operation.prepare(r)
					r.fault(op, effect)
					got, worked := call(), effect == faults.CrashAfter || effect == faults.LoseReply
					if got != want && (!worked || got != done) { // the adapter may find out at once
						r.Errorf("the call ended as %q, want %q", got, want)
					}
					if worked {
						r.wantLedger(operation.after)
					} else {
						r.wantLedger(operation.before)
					}
					call()
					equal(r.T, "the third call", call(), done)
					r.wantLedger(operation.after)
				})
			})
		}
	}
}

func TestADroppedWebhookLosesEveryEventOfOneChangeAndNoMore(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		r.fault("payment.webhook", faults.Drop)
		s := r.held(goodCard)
		equal(r.T, "prompts after paying", len(r.prompts), 0)
		r.post(s.URL+"/lapse", "", http.StatusNoContent)
		equal(r.T, "any prompt after the lapse", len(r.prompts) > 0, true)
		r.wantLedger("released 650.50 0.00 0.00")
	})
}

func TestTheBanksNewsPromptsTheBooking(t *testing.T) {
	for _, control := range []string{"/dispute", "/settle-refunds"} {
		onBothDoors(t, func(r *rig) {
			if err := r.faults.Add(faults.Fault{Op: "payment.webhook", Effect: faults.Drop, Times: 100}); err != nil {
				r.Fatal(err)
			}
			s := r.captured("4000000000005126")
			must(r.refund(s, "hotel", "100"))
			r.faults.Clear()
			r.post(s.URL+control, "", http.StatusNoContent)
			if len(r.prompts) == 0 || <-r.prompts != booking {
				r.Errorf("%s did not prompt the booking", control)
			}
		})
	}
}
