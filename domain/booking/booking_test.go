package booking_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
)

func TestPricing(t *testing.T) {
	t.Run("the quote ends while the offers can still be ordered", func(t *testing.T) {
		s := pricing(t).learn(func(d *booking.Decision) { d.Priced(offers(), 2*time.Hour) })
		if want := offers()[0].PayBy(); !s.Booking.Deadline.Equal(want) {
			t.Errorf("the deadline is %s, want %s", s.Booking.Deadline, want)
		}
	})
	t.Run("an offer too close to its expiry fails it", func(t *testing.T) {
		pricing(t).at(offers()[0].PayBy()).learn(func(d *booking.Decision) { d.Priced(offers(), ttl) }).then("failed offer_expired")
	})
	t.Run("a supplier that stays down fails it", func(t *testing.T) {
		s := pricing(t)
		for s.Status == booking.Pricing && s.now.Before(noon.Add(time.Minute)) {
			s.whenDue().then("pricing, quote").learn(func(d *booking.Decision) { d.QuoteFailed(flight, retryable) })
		}
		s.then("failed supplier_unavailable")
	})
	t.Run("a page that may exist is found and closed after a cancellation", func(t *testing.T) {
		s := quoted(t).learn(func(d *booking.Decision) { d.Abandon(booking.TripChanged) }).then("cancelled trip_changed, open_checkout")
		s.learn(func(d *booking.Decision) { d.CheckoutReady(1, payment.Checkout{ID: "cs"}) }).then("cancelled trip_changed, expire")
		if s.CheckoutClosed() || !s.sees(payment.Expired).CheckoutClosed() {
			t.Error("the checkout counts as closed at the wrong time")
		}
	})
	t.Run("a spent key is replaced, and its late answer ignored", func(t *testing.T) {
		quoted(t).learn(func(d *booking.Decision) { d.CheckoutFailed(1, refused, true) }).
			learn(func(d *booking.Decision) { d.CheckoutReady(1, payment.Checkout{ID: "old"}) }).then("pricing, open_checkout").
			learn(func(d *booking.Decision) { d.CheckoutReady(2, payment.Checkout{ID: "new"}) }).then("awaiting_payment")
	})
}

func TestPayment(t *testing.T) {
	deadline := noon.Add(ttl)
	t.Run("counts by its own time, however late we hear of it", func(t *testing.T) {
		awaiting(t).at(deadline.Add(time.Hour)).then("awaiting_payment, expire").pays(usd(550), deadline.Add(-time.Second)).then("processing, order item_2")
	})
	t.Run("is released from the deadline on", func(t *testing.T) {
		awaiting(t).whenDue().pays(usd(550), deadline).then("cancelled quote_expired, release").sees(payment.Released).then("cancelled quote_expired")
	})
	t.Run("is released when it follows the expiry", func(t *testing.T) {
		awaiting(t).whenDue().sees(payment.Expired).pays(usd(550), noon).then("cancelled quote_expired, release")
	})
	t.Run("is released when it is for another amount or currency", func(t *testing.T) {
		awaiting(t).pays(usd(549), noon).then("cancelled payment_mismatch, release")
		awaiting(t).pays(money.Money{Minor: 550_00, Currency: "EUR"}, noon).then("cancelled payment_mismatch, release")
	})
	t.Run("is not undone by a stale read", func(t *testing.T) {
		confirmed(t).sees(payment.Held).sees(payment.Open).then("confirmed")
	})
	t.Run("orders nothing on a hold that is about to lapse", func(t *testing.T) {
		awaiting(t).at(noon.AddDate(0, 0, 7).Add(-time.Hour)).pays(usd(550), noon).then("processing, release").sees(payment.Released).then("failed hold_lapsed")
	})
	t.Run("is flagged when somebody else captures it", func(t *testing.T) {
		s := paid(t)
		seen := s.Payment
		seen.State, seen.Captured = payment.Captured, usd(550)
		s.learn(func(d *booking.Decision) { d.SawPayment(booking.Step{}, seen) }).orderFails(flight, refused).then("failed rejected, !payment_mismatch")
	})
}

func TestOrdering(t *testing.T) {
	t.Run("a failed hotel is left out of the capture", func(t *testing.T) {
		s := paid(t).ordered(flight).orderFails(hotel, refused).sees(payment.Captured).then("partially_confirmed rejected")
		if s.Capture != usd(440) || !s.DueAt().IsZero() {
			t.Errorf("captured %s, due at %s", s.Capture, s.DueAt())
		}
	})
	t.Run("a failed flight stops the hotel, and the trip stays locked until the release", func(t *testing.T) {
		s := paid(t).orderFails(flight, refused).then("processing, release")
		if !s.LocksTrip() || s.sees(payment.Released).then("failed rejected").LocksTrip() {
			t.Error("the trip is locked at the wrong time")
		}
	})
	t.Run("an order that was not made is tried again, but not for ever", func(t *testing.T) {
		s := paid(t).orderFails(flight, retryable).then("processing")
		for range 6 {
			s.whenDue().then("processing, order item_2").orderFails(flight, retryable)
		}
		s.whenDue().orderFails(flight, retryable).then("processing, release")
	})
	t.Run("a refused capture waits for an operator", func(t *testing.T) {
		s := paid(t).ordered(flight).ordered(hotel).then("processing, capture")
		s.learn(func(d *booking.Decision) { d.StepFailed(s.step, refused) }).then("processing, !capture_failed").
			at(noon.Add(time.Minute)).then("processing, !capture_failed")
	})
	t.Run("an earlier sender's failure does not undo a later order", func(t *testing.T) {
		s := paid(t)
		first := s.Items[1].Sender
		s.orderFails(flight, retryable).whenDue().then("processing, order item_2").
			learn(func(d *booking.Decision) { d.OrderFailed(flight, first, retryable) }).whenDue().then("processing, find_order item_2")
	})
	t.Run("only its sender gets an order back", func(t *testing.T) {
		s := paid(t)
		timeout := func(travel.Kind) time.Duration { return orderTimeout }
		if step, _ := booking.Decide(s.Booking, noon).Begin(fmt.Sprint(s.senders), timeout); step.Kind != booking.Order {
			t.Errorf("its sender gets %v", step)
		}
		s.at(noon).then("processing").whenDue().then("processing, find_order item_2")
	})
}

func TestAnUnknownOrder(t *testing.T) {
	givenUp := func(t *testing.T) *story {
		s := paid(t).orderFails(flight, unknown).then("processing, find_order item_2")
		for s.findsNothing(); s.step.Kind == ""; {
			s.whenDue().then("processing, find_order item_2").findsNothing()
		}
		if s.now.Before(noon.Add(2 * orderTimeout)) {
			t.Fatalf("gave up at %s, before lease and time-out had passed", s.now)
		}
		return s.then("processing, release, !order_unknown").sees(payment.Released).then("failed order_unknown, !order_unknown")
	}
	t.Run("is adopted when it is found", func(t *testing.T) {
		paid(t).orderFails(flight, unknown).findsNothing().whenDue().ordered(flight).then("processing, order item_1")
	})
	t.Run("is not charged when it is found cancelled", func(t *testing.T) {
		paid(t).orderFails(flight, unknown).learn(func(d *booking.Decision) { d.OrderPlaced(flight, travel.Order{Cancelled: true}) }).
			sees(payment.Released).then("failed order_cancelled")
	})
	t.Run("cannot be marked failed while it may still arrive", func(t *testing.T) {
		d := booking.Decide(paid(t).orderFails(flight, unknown).Booking, noon)
		if d.Resolve(booking.Resolution{Resolved: booking.Resolved{Action: booking.MarkFailed, Item: flight}}) == nil {
			t.Error("it was marked")
		}
	})
	t.Run("is flagged and not charged when it is found late", func(t *testing.T) {
		s := givenUp(t).whenDue().then("failed order_unknown, find_order item_2, !order_unknown").ordered(flight).then("failed order_unknown, !late_order")
		if len(s.MayStand()) != 1 || len(s.resolves(booking.MarkFailed, flight).MayStand()) != 0 {
			t.Error("the item is barred at the wrong time")
		}
	})
	t.Run("is looked for during a week", func(t *testing.T) {
		s := givenUp(t)
		for !s.DueAt().IsZero() && s.now.Before(noon.AddDate(0, 1, 0)) {
			s.whenDue().findsNothing()
		}
		if days := s.now.Sub(noon) / (24 * time.Hour); days != 7 {
			t.Errorf("looked for %d days", days)
		}
	})
	t.Run("is not given up on a look-up that began too early", func(t *testing.T) {
		s := paid(t).orderFails(flight, unknown)
		s.now = noon.Add(10 * time.Minute)
		s.findsNothing().then("processing")
	})
	t.Run("is not given up while look-ups fail, until the hold nears its end", func(t *testing.T) {
		s := paid(t).orderFails(flight, unknown)
		fails := func(d *booking.Decision) { d.OrderNotFound(s.step, &retryable) }
		s.at(noon.AddDate(0, 0, 5)).learn(fails).then("processing, !order_unknown")
		s.at(noon.AddDate(0, 0, 7).Add(-5 * time.Hour)).learn(fails).then("processing, release, !order_unknown")
	})
	t.Run("is awaited for hours when the supplier is still deciding", func(t *testing.T) {
		paid(t).orderFails(flight, booking.Fault{Verdict: booking.Undecided}).at(noon.Add(5*time.Hour)).findsNothing().then("processing, !order_unknown").
			resolves(booking.MarkOrdered, flight).then("processing, order item_1")
	})
}

func TestCancelling(t *testing.T) {
	commit := func(t *testing.T, quoted travel.Cancellation) *story {
		return confirmed(t).learn(func(d *booking.Decision) {
			items, _ := d.Cancellable([]string{flight})
			quote := d.PreviewCancel("q", items, []travel.Cancellation{quoted}, 1)
			if err := d.CommitCancel(quote, quote.Terms[0].Refund); err != nil {
				t.Fatalf("%#v", err)
			}
		}).then("confirmed, cancel item_2")
	}
	cancel := func(t *testing.T, quoted, given travel.Cancellation) *story {
		return commit(t, quoted).learn(func(d *booking.Decision) {
			d.CancelDone(flight, given, 1)
			d.CancelDone(flight, given, 1) // from a second worker
		})
	}
	cash := func(major int64) travel.Cancellation { return travel.Cancellation{Refund: new(usd(major))} }
	credit := travel.Cancellation{Refund: new(usd(400)), Credit: true}
	for name, c := range map[string]struct {
		quoted, given travel.Cancellation
		refund        int64
		then          string
	}{
		"refunds the supplier's share of the price":      {cash(300), cash(300), 330, "confirmed, refund b:refund:1:item_2"},
		"refunds what was promised, whatever we get":     {cash(300), cash(1), 330, "confirmed, refund b:refund:1:item_2"},
		"never refunds more than the price":              {cash(999), cash(999), 440, "confirmed, refund b:refund:1:item_2"},
		"refunds no margin on a non-refundable fare":     {cash(0), cash(0), 0, "confirmed"},
		"never pays a credit out":                        {credit, credit, 0, "confirmed"},
		"asks an operator about a credit quoted as cash": {cash(400), credit, 0, "confirmed, !refund_unknown"},
		"refunds cash that was quoted as a credit":       {credit, cash(400), 440, "confirmed, refund b:refund:1:item_2"},
		"refunds an amount that becomes known":           {travel.Cancellation{}, cash(200), 220, "confirmed, refund b:refund:1:item_2"},
		"asks an operator about one that does not":       {travel.Cancellation{}, travel.Cancellation{}, 0, "confirmed, !refund_unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			s := cancel(t, c.quoted, c.given).then(c.then)
			if got := usd(550).Minus(s.Refundable("")); got != usd(c.refund) {
				t.Errorf("refunds %s", got)
			}
		})
	}
	t.Run("flags a refund that the bank returns", func(t *testing.T) {
		s := cancel(t, cash(400), cash(400))
		for _, state := range []payment.RefundState{payment.RefundSucceeded, payment.RefundPending, payment.RefundFailed} {
			s.learn(func(d *booking.Decision) {
				d.SawRefund(payment.Refund{Key: "b:refund:1:item_2", ID: "re", State: state})
			})
		}
		s.then("confirmed, !refund_failed").resolves(booking.Retry, "").then("confirmed, refund b:refund:2:item_2:1")
	})
	t.Run("leaves a refused refund to an operator", func(t *testing.T) {
		s := cancel(t, cash(400), cash(400))
		s.learn(func(d *booking.Decision) { d.RefundNotSent(s.step, refused) }).at(noon.Add(time.Hour)).then("confirmed, !refund_failed")
	})
	t.Run("does not repeat a refused cancellation", func(t *testing.T) {
		s := commit(t, cash(400))
		s.learn(func(d *booking.Decision) { d.CancelNotDone(s.step, refused) }).at(noon.Add(time.Hour)).then("confirmed")
	})
	t.Run("believes the worker whose refund was made, before or after another's was refused", func(t *testing.T) {
		s := cancel(t, cash(400), cash(400))
		sent, step := *s, s.step
		notSent := func(d *booking.Decision) { d.RefundNotSent(step, refused) }
		made := func(d *booking.Decision) {
			d.SawRefund(payment.Refund{Key: step.Subject, ID: "re", State: payment.RefundSucceeded})
		}
		s.learn(notSent).then("confirmed, !refund_failed").learn(made).then("confirmed")
		sent.learn(made).learn(notSent).then("confirmed")
	})
	t.Run("sends a refund after the processor may have forgotten it only if an operator says so", func(t *testing.T) {
		s := cancel(t, cash(400), cash(400))
		if !s.Refunds[0].MaySend(noon.Add(22*time.Hour)) || s.Refunds[0].MaySend(noon.Add(24*time.Hour)) {
			t.Error("it may be sent at the wrong time")
		}
		if s.at(noon.Add(25*time.Hour)).resolves(booking.Retry, ""); !s.Refunds[0].MaySend(s.now) {
			t.Error("a retry does not send it")
		}
	})
	t.Run("does not reuse the key of a refund that a restore found", func(t *testing.T) {
		confirmed(t).learn(func(d *booking.Decision) {
			d.RecoverRefund(payment.Refund{Key: "b:refund:2:item_2", ID: "re", State: payment.RefundPending}, usd(5), false)
			d.CancelDone(flight, cash(100), 1)
		}).then("confirmed, refund b:refund:3:item_2")
	})
	t.Run("does not ask again for a failed refund whose retry a restore found", func(t *testing.T) {
		cancel(t, cash(100), cash(100)).learn(func(d *booking.Decision) {
			d.RecoverRefund(payment.Refund{Key: "b:refund:2:item_2:1", ID: "re2", State: payment.RefundPending}, usd(110), true)
			d.SawRefund(payment.Refund{Key: "b:refund:1:item_2", ID: "re1", State: payment.RefundFailed})
		}).then("confirmed")
	})
	t.Run("asks an operator about a cancellation whose terms a restore lost, unless all is refunded", func(t *testing.T) {
		for amount, want := range map[int64]string{7: "confirmed, !refund_unknown", 440: "confirmed"} {
			confirmed(t).learn(func(d *booking.Decision) {
				d.RecoverRefund(payment.Refund{Key: "b:refund:1:item_2", ID: "re", State: payment.RefundPending}, usd(amount), true)
			}).then(want)
		}
	})
	t.Run("flags a refund that stays pending", func(t *testing.T) {
		cancel(t, cash(400), cash(400)).learn(func(d *booking.Decision) {
			d.SawRefund(payment.Refund{Key: "b:refund:1:item_2", ID: "re", State: payment.RefundPending})
		}).
			at(noon.AddDate(0, 0, 8)).then("confirmed, !refund_overdue")
	})
	t.Run("looks back at a payment for months, but not for ever", func(t *testing.T) {
		s, reads := confirmed(t), 0
		for _, next := s.Polls(noon); !next.IsZero() && reads < 100; _, next = s.Polls(next) {
			s.now, reads = next, reads+1
		}
		if reads > 10 || s.now.Before(noon.AddDate(0, 0, 120)) {
			t.Errorf("%d reads, the last at %s", reads, s.now)
		}
	})
	t.Run("needs a quote that has not expired", func(t *testing.T) {
		d := booking.Decide(confirmed(t).Booking, noon)
		items, _ := d.Cancellable(nil)
		quote := d.PreviewCancel("q", items, []travel.Cancellation{cash(100), {Refund: new(usd(400)), ExpiresAt: noon.Add(time.Minute)}}, 1)
		if booking.Decide(d.Booking, noon.Add(time.Minute)).CommitCancel(quote, new(usd(550))) == nil {
			t.Error("it was committed")
		}
	})
}

func TestCancellingAnOrderThatNobodyPaidForKeepsItsFlag(t *testing.T) {
	s := paid(t).ordered(flight).orderFails(hotel, refused).sees(payment.Released).then("partially_confirmed rejected, !hold_lapsed")
	s.learn(func(d *booking.Decision) {
		item, _ := d.Item(flight)
		given := travel.Cancellation{Refund: new(usd(300))}
		quote := d.PreviewCancel("q", []booking.Item{item}, []travel.Cancellation{given}, 1)
		if err := d.CommitCancel(quote, new(usd(0))); err != nil {
			t.Fatal(err)
		}
		d.CancelDone(flight, given, 1)
	}).then("cancelled requested, !hold_lapsed")
}

func TestASavedCardsUnansweredCheckoutIsFoundAndClosed(t *testing.T) {
	s := pricing(t)
	s.Method = payment.Method{SavedCard: "pm", Approved: usd(550)}
	s.learn(func(d *booking.Decision) { d.Priced(offers(), ttl) })
	for range 6 {
		s.learn(func(d *booking.Decision) { d.CheckoutFailed(1, unknown, false) })
	}
	s.learn(func(d *booking.Decision) { d.CheckoutReady(1, payment.Checkout{ID: "pi"}) }).then("failed, expire")
}
