package stripe_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/workers/ports"
)

// The suite*_test.go files hold ports.Payments to its contract, through the sandbox's
// in-process door and through the adapter and the sandbox's Stripe door.

const week = 7 * 24 * time.Hour

func TestAPaymentIsHeldThenCapturedInPart(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		s := r.opened()
		equal(r.T, "before paying", r.read(s), payment.Payment{State: payment.Open})

		r.post(s.URL, "4242 4242 4242 4242", http.StatusSeeOther)
		if len(r.prompts) == 0 || <-r.prompts != booking {
			r.Error("the payer was sent on before the booking was prompted")
		}
		s.intentID = r.read(s).IntentID
		want := payment.Payment{State: payment.Held, IntentID: s.intentID, Authorized: usd("650.50"), AuthorizedAt: r.now(), HoldUntil: r.now().Add(week)}
		equal(r.T, "after paying", r.read(s), want)
		r.wantLedger("held 650.50 0.00 0.00")

		want.State, want.Captured = payment.Captured, usd("400")
		equal(r.T, "the capture", must(r.capture(s, "400")), want)
		equal(r.T, "a second capture", must(r.capture(s, "650.50")), want)
		equal(r.T, "a release after it", must(r.Release(r.Context(), s.ID, s.intentID)), want)
		r.wantLedger("captured 650.50 400.00 0.00")
	})
}

func TestADeclineLeavesTheCheckoutOpenAndDoesNotDateThePayment(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		s := r.opened()
		r.post(s.URL, decliningCard, http.StatusPaymentRequired)
		declined := r.read(s)
		equal(r.T, "after a decline", declined, payment.Payment{State: payment.Open, IntentID: declined.IntentID})
		equal(r.T, "prompts", len(r.prompts), 0)

		r.wait(20 * time.Minute)
		r.post(s.URL, goodCard, http.StatusSeeOther)
		equal(r.T, "authorized at", r.read(s).AuthorizedAt, r.now())
	})
}

func TestExpiryClosesAnUnpaidCheckout(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		s := r.opened()
		r.post(s.URL, decliningCard, http.StatusPaymentRequired)
		for range 2 {
			equal(r.T, "state", must(r.Expire(r.Context(), s.ID)).State, payment.Expired)
		}
		r.post(s.URL, goodCard, http.StatusConflict)
		r.wantLedger("expired 0.00 0.00 0.00")
	})
}

func TestAPaymentBeatsALaterExpiryAndCanBeReleased(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		s := r.held(goodCard)
		equal(r.T, "expiry", must(r.Expire(r.Context(), s.ID)).State, payment.Held)
		for range 2 {
			equal(r.T, "release", must(r.Release(r.Context(), s.ID, s.intentID)).State, payment.Released)
		}
		equal(r.T, "capture", must(r.capture(s, "400")).State, payment.Released)
		r.wantLedger("released 650.50 0.00 0.00")
	})
}

func TestACheckoutOutlivesBothItsDeadlineAndThirtyMinutes(t *testing.T) {
	for deadline, life := range map[time.Duration]time.Duration{
		time.Second: 35 * time.Minute, 2 * time.Hour: 2 * time.Hour, 48 * time.Hour: 24*time.Hour - 5*time.Minute,
	} {
		onBothDoors(t, func(r *rig) {
			request := requestAt(r.now(), "key")
			request.Deadline = r.now().Add(deadline)
			s := sale{Checkout: must(r.Open(r.Context(), request))}
			r.wait(life - time.Second)
			equal(r.T, "a second before the end", r.read(s).State, payment.Open)
			r.wait(time.Second)
			equal(r.T, "at the end", r.read(s).State, payment.Expired)
		})
	}
}

func TestAHoldLapsesAfterSevenDays(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		s := r.held(goodCard)
		r.wait(week - time.Second)
		equal(r.T, "just before", r.read(s).State, payment.Held)
		r.wait(time.Second)
		r.wantLedger("released 650.50 0.00 0.00")
		equal(r.T, "capture", must(r.capture(s, "400")).State, payment.Released)
	})
}

func TestAKeyMakesOneCheckoutHoweverItIsRepeated(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		request := requestAt(r.now(), "key")
		race(func(int) { _, _ = r.Open(r.Context(), request) })
		first := must(r.Open(r.Context(), request))

		r.wait(10 * time.Minute)
		equal(r.T, "past the floor", must(r.Open(r.Context(), request)), first)
		changed := request
		changed.Note = "Something else."
		equal(r.T, "with other parameters", must(r.Open(r.Context(), changed)), first)

		r.wait(week)
		equal(r.T, "long after Stripe forgot the key", must(r.Open(r.Context(), request)).ID, first.ID)
		must(r.Open(r.Context(), requestAt(r.now(), "another key")))
		r.wantLedger("expired 0.00 0.00 0.00", "open 0.00 0.00 0.00")
	})
}

func TestAFirstTryThatMissesTheFloorSpendsItsKey(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		late := requestAt(r.now(), "late")
		r.opened()
		r.wait(6 * time.Minute)
		equal(r.T, "ending", ending(r.Open(r.Context(), late)), ports.KeySpent)
		r.wantLedger("open 0.00 0.00 0.00")
	})
}

func TestRacingCapturesAndReleasesAgreeOnOneOutcome(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		s := r.held(goodCard)
		var answers [20]payment.Payment
		race(func(i int) {
			if i%2 == 0 {
				answers[i] = must(r.capture(s, money.Money{Minor: int64(100 + i), Currency: "USD"}.Decimal()))
			} else {
				answers[i] = must(r.Release(r.Context(), s.ID, s.intentID))
			}
		})
		for _, answer := range answers {
			equal(r.T, "a racer's answer", answer, r.read(s))
		}
	})
}

func TestAmountsSurviveTheTripInEveryKindOfCurrency(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		for currency, text := range map[string]string{"JPY": "48000", "ISK": "52000", "MGA": "1500000", "KWD": "120.250", "HUF": "150000"} {
			amount, request := must(money.Parse(text, currency)), requestAt(r.now(), currency)
			request.Lines = []ports.CheckoutLine{{Name: "Flight", Amount: amount}}
			s := sale{Checkout: must(r.Open(r.Context(), request))}
			r.post(s.URL, goodCard, http.StatusSeeOther)
			paid := must(r.Capture(r.Context(), ports.CaptureRequest{CheckoutID: s.ID, IntentID: r.read(s).IntentID, Amount: amount}))
			equal(r.T, "authorized", paid.Authorized, amount)
			equal(r.T, "captured", paid.Captured, amount)
		}
		equal(r.T, "the step of KWD", must(r.Step("KWD")), 10)
		equal(r.T, "the step of UGX", ending(r.Step("UGX")), ports.Rejected)
	})
}

func TestWhatStripeWouldNotTakeIsRefusedAndChangesNothing(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		for _, amount := range []money.Money{usd("0.49"), usd("1000000"), {Minor: 10_001, Currency: "KWD"}} {
			request := requestAt(r.now(), "bad")
			request.Lines = []ports.CheckoutLine{{Name: "Flight", Amount: amount}}
			equal(r.T, "opening "+amount.String(), ending(r.Open(r.Context(), request)), ports.AmountOutOfRange)
		}
		equal(r.T, "no key", ending(r.Open(r.Context(), requestAt(r.now(), ""))), ports.Rejected)
		for _, id := range []string{"", "cs_test_absent"} {
			equal(r.T, "reading "+id, ending(r.Read(r.Context(), id)), ports.Rejected)
			equal(r.T, "expiring "+id, ending(r.Expire(r.Context(), id)), ports.Rejected)
		}
		equal(r.T, "capturing before payment", ending(r.capture(r.opened(), "400")), ports.Rejected)

		s := r.held(goodCard)
		for _, amount := range []string{"0", "0.49", "650.51"} {
			equal(r.T, "capturing "+amount, ending(r.capture(s, amount)), ports.AmountOutOfRange)
		}
		equal(r.T, "refunding a hold", ending(r.refund(s, "refund", "1")), ports.Rejected)
		r.wantLedger("held 650.50 0.00 0.00")
	})
}

func TestThePayersAddressIsNotStored(t *testing.T) {
	onBothDoors(t, func(r *rig) {
		r.captured(goodCard)
		var stored []byte
		for _, path := range must(filepath.Glob(filepath.Join(r.folder, "*"))) {
			stored = append(stored, must(os.ReadFile(path))...)
		}
		equal(r.T, "the files name the booking", bytes.Contains(stored, []byte(booking)), true)
		equal(r.T, "the files name the payer", bytes.Contains(stored, []byte("payer")), false)
	})
}
