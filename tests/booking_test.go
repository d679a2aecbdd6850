package tests

import (
	"slices"
	"strings"
	"testing"
)

const bothOrdered = "flight confirmed, hotel confirmed | captured %s"

func TestBooksAFlightAndAHotel(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		s.wantLedger(o.id, "| open")
		booking := o.payUntil("confirmed")

		s.wantLedger(o.id, bothOrdered, o.cart.text("total"))
		equal(s, "the captured total", booking.text("totals.captured"), o.cart.text("total"))
		equal(s, "the reference", booking.text("booking_reference"), booking.text("items.1.reference"))
		contains(s, booking.text("documents"), "ticket", "voucher")
		equal(s, "the sandbox mark", o.read().text("sandbox"), "true")

		again := o.ok("book", `{"create":{"trip_id":%q}}`, o.cart.text("trip_id"))
		equal(s, "the booking of a paid trip", again.text("pending_booking.id"), o.id)
		equal(s, "its link", again.text("checkout_session"), "")
		o.refused("TRIP_LOCKED", "trip", `{"trip_id":%q,"remove_item":{"item_id":"item_1"}}`, o.cart.text("trip_id"))
	})
}

func TestARejectedHotelChargesOnlyTheFlight(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		s.fault("hotel.order", "reject")
		booking := o.payUntil("partially_confirmed")
		equal(s, "the hotel", booking.text("items.0.status"), "failed")
		s.wantLedger(o.id, "flight confirmed | captured %s", o.cart.text("items.1.price"))
		equal(s, "the refunded total", booking.text("totals.refunded"), "0.00")
	})
}

func TestARejectedFlightOrdersAndChargesNothing(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		s.fault("flight.order", "reject")
		equal(s, "the hotel's reason", o.payUntil("failed").text("items.0.reason"), "flight_failed")
		s.wantLedger(o.id, "| released")

		o.ok("trip", `{"trip_id":%q,"remove_item":{"item_id":"item_2"}}`, o.cart.text("trip_id"))
		second := o.book(o.cart)
		second.payUntil("confirmed")
		s.wantLedger(second.id, "hotel confirmed | captured %s", o.cart.text("items.0.price"))
	})
}

func TestLostRepliesGiveOneOrderAndOneCapture(t *testing.T) {
	everywhere(t, func(s *stack) {
		for _, op := range []string{"payment.create", "flight.order", "hotel.order", "payment.capture"} {
			s.fault(op, "lose_reply")
		}
		o := s.user("u").flightAndHotel()
		o.payUntil("confirmed")
		s.wantLedger(o.id, bothOrdered, o.cart.text("total"))
	})
}

func TestPassingErrorsAreRetried(t *testing.T) {
	everywhere(t, func(s *stack) {
		for _, op := range []string{"flight.search", "hotel.quote", "payment.create", "flight.order", "hotel.order", "payment.capture"} {
			s.fault(op, "error")
		}
		o := s.user("u").flightAndHotel()
		o.payUntil("confirmed")
		s.wantLedger(o.id, bothOrdered, o.cart.text("total"))
	})
}

func TestADeclinedCardCanBeFollowedByAGoodOne(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		equal(s, "the redirect after a decline", s.pay(o.link, declinedCard), "")
		equal(s, "the link", o.await("awaiting_payment").text("checkout_session.url"), o.link)
		o.payUntil("confirmed")
		s.wantLedger(o.id, bothOrdered, o.cart.text("total"))
	})
}

func TestAnUnpaidQuoteExpires(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		cart := u.trip(u.flight())
		create := `{"create":{"trip_id":%q},"idempotency_key":"k"}`
		id := u.ok("book", create, cart.text("trip_id")).text("pending_booking.id")
		s.awaitLedger(id, "| expired")
		equal(s, "the reason", order{agent: u, id: id}.await("cancelled").text("booking.reason"), "quote_expired")
		contains(s, u.ok("book", create, cart.text("trip_id")).text("next"), "new idempotency_key")
	}, "--quote-ttl", "2s")
}

func TestALatePaymentIsReleased(t *testing.T) {
	everywhere(t, func(s *stack) {
		s.fault("payment.expire", "error", `"times":1000`)
		o := s.user("u").flightAndHotel()
		eventually(s, "the link to be withheld", func() bool { return o.read().text("checkout_session") == "" })
		equal(s, "the reason", o.payUntil("cancelled").text("reason"), "quote_expired")
		s.awaitLedger(o.id, "| released")
	}, "--quote-ttl", "5s")
}

func TestAnEditClosesTheLinkAndAPaymentOnItIsReleased(t *testing.T) {
	everywhere(t, func(s *stack) {
		old := s.user("u").flightAndHotel()
		s.fault("payment.expire", "error", `"times":1000`)
		cart := old.ok("trip", `{"trip_id":%q,"remove_item":{"item_id":"item_1"}}`, old.cart.text("trip_id"))
		contains(s, cart.text("notice"), "cancelled")
		equal(s, "the old booking", cart.text("booking.status"), "cancelled")

		next := order{agent: old.agent, id: old.ok("book", `{"create":{"trip_id":%q}}`, cart.text("trip_id")).text("pending_booking.id")}
		s.wantLedger(next.id, "|") // no second link while the first can be paid
		equal(s, "the reason", old.payUntil("cancelled").text("reason"), "trip_changed")
		s.awaitLedger(old.id, "| released")

		next.link = next.await("awaiting_payment").text("checkout_session.url")
		next.payUntil("confirmed")
		s.wantLedger(next.id, "flight confirmed | captured %s", cart.text("total"))
	})
}

func TestAnEditAndAPaymentCannotBothWin(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		for range 5 {
			o := u.book(u.trip(u.flight()))
			edit := race(2, func(i int) doc {
				if i == 0 {
					return u.call("trip", `{"trip_id":%q,"remove_item":{"item_id":"item_1"}}`, o.cart.text("trip_id"))
				}
				return doc{s.pay(o.link, goodCard)}
			})[0]
			if edit.text("error.code") == "TRIP_LOCKED" {
				s.awaitLedger(o.id, "flight confirmed | captured %s", o.cart.text("total"))
				continue
			}
			equal(s, "the edit", edit.text("status"), "ok")
			eventually(s, "the payment to end", func() bool { return slices.Contains([]string{"| released", "| expired"}, s.ledger(o.id)) })
		}
	})
}

func TestAPaymentWhoseWebhookIsLostStillBooks(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		s.fault("payment.webhook", "drop", `"times":1000`)
		s.pay(o.link, goodCard)
		s.awaitLedger(o.id, bothOrdered, o.cart.text("total")) // with nobody asking
	})
}

func TestDoubledWebhooksHaveOneEffect(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		s.fault("payment.webhook", "duplicate", `"times":1000`)
		o.payUntil("confirmed")
		s.wantLedger(o.id, bothOrdered, o.cart.text("total"))
	})
}

func TestAKillWhileAwaitingPaymentLosesNothing(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		token := o.flight()
		s.crash()
		equal(s, "the link", o.await("awaiting_payment").text("checkout_session.url"), o.link)
		equal(s, "the passenger", o.payUntil("confirmed").text("passengers.0.last_name"), "Lastname")
		s.wantLedger(o.id, bothOrdered, o.cart.text("total"))
		equal(s, "the items from an older token", len(o.trip(token).list("items")), 1)
	})
}

func TestAKillDuringAnOrderDoesNotSendItAgain(t *testing.T) {
	t.Parallel()
	s := wire(t)
	o := s.user("u").flightAndHotel()
	s.fault("hotel.order", "delay", `"delay_ms":4000`)
	s.pay(o.link, goodCard)
	eventually(s, "the hotel's order to be under way", func() bool { return o.read().text("booking.items.0.status") == "ordering" })
	o.read() // long enough for the request to have left
	s.crash()
	o.await("confirmed")
	s.wantLedger(o.id, bothOrdered, o.cart.text("total"))
}

func TestAPriceRiseShowsBeforePaymentAndFailsTheItemAfter(t *testing.T) {
	everywhere(t, func(s *stack) {
		s.fault("flight.quote", "price_rise")
		o := s.user("u").flightAndHotel()
		change := o.read().at("booking.price_changes.0")
		equal(s, "the previous price", change.text("previous_price"), o.cart.text("items.1.price"))
		contains(s, s.get(o.link), "changed from "+change.text("previous_price"), change.text("price"))

		s.fault("hotel.quote", "price_rise")
		equal(s, "the reason", o.payUntil("partially_confirmed").text("items.0.reason"), "price_changed")
		s.wantLedger(o.id, "flight confirmed | captured %s", change.text("price"))
	})
}

func TestAWithdrawnOfferFailsBeforeALinkExists(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		cart := u.trip(u.flight(), u.hotel())
		s.keepRefusing("hotel.quote")
		id := u.ok("book", `{"create":{"trip_id":%q}}`, cart.text("trip_id")).text("pending_booking.id")
		equal(s, "the reason", order{agent: u, id: id}.await("failed").text("booking.items.1.reason"), "rejected")
		s.wantLedger(id, "|")
	})
}

func TestTheMarginIsInEveryPriceAndCoversARise(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		books := s.user("op", "operator").ok("booking_inspect", `{"booking_id":%q}`, o.id).at("booking")
		for i, markup := range []struct{ percent, fixed int }{{20, 0}, {25, 500}} {
			item := books.list("items")[i]
			equal(s, "the price of the "+item.text("kind"), item.cents("price"), (item.cents("cost")*(100+markup.percent)+99)/100+markup.fixed)
		}
		s.fault("flight.order", "price_rise")
		s.fault("hotel.quote", "price_rise")
		booking := o.payUntil("confirmed")
		s.wantLedger(o.id, bothOrdered, o.cart.text("total"))
		lacks(s, booking.String()+o.cart.String(), "cost", "margin", books.text("items.0.cost"), books.text("items.1.cost"))
	}, "--markup", "flight=25%+5, hotel=20%")
}

func TestSellsInCurrenciesWithOtherDecimals(t *testing.T) {
	for currency, decimals := range map[string]int{"JPY": 0, "KWD": 3, "ISK": 0} {
		t.Run(currency, func(t *testing.T) {
			t.Parallel()
			s := dev(t, "--currency", currency, "--markup", "flight=3.33%")
			o := s.user("u").flightAndHotel()
			_, fraction, _ := strings.Cut(o.cart.text("total"), ".")
			equal(s, "the number of decimals", len(fraction), decimals)
			o.payUntil("confirmed")
			s.wantLedger(o.id, bothOrdered, o.cart.text("total"))
		})
	}
}

func TestABookingThatIsListedWhileItsQuoteIsSlowCanBeRead(t *testing.T) {
	t.Parallel()
	s := dev(t)
	u := s.user("u")
	cart := u.trip(u.flight())
	s.fault("flight.quote", "delay", `"delay_ms":2000`)
	created := make(chan doc, 1)
	go func() { created <- u.call("book", `{"create":{"trip_id":%q}}`, cart.text("trip_id")) }()
	var id string
	eventually(t, "the booking to be listed", func() bool {
		id = u.ok("trips_list", `{}`).text("trips.0.booking.id")
		return id != ""
	})
	u.ok("book", `{"status":{"booking_id":%q}}`, id)
	equal(t, "the booking", (<-created).text("result.pending_booking.id"), id)
	order{agent: u, id: id}.await("awaiting_payment")
}
