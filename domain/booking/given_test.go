package booking_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
)

const (
	ttl          = 30 * time.Minute
	orderTimeout = time.Minute
	hotel        = "item_1"
	flight       = "item_2"
)

var (
	noon      = time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC)
	refused   = booking.Fault{Verdict: booking.Refused, Reason: "rejected"}
	retryable = booking.Fault{Verdict: booking.Retryable, Reason: "supplier_unavailable"}
	unknown   = booking.Fault{Verdict: booking.Unknown}
)

func usd(major int64) money.Money { return money.Money{Minor: major * 100, Currency: "USD"} }

// The hotel costs 100 and sells for 110, the flight 400 and 440.
func offers() []travel.Offer {
	return []travel.Offer{
		{Kind: travel.KindHotel, Cost: usd(100), Price: usd(110), ExpiresAt: noon.Add(time.Hour), Stay: &travel.Stay{}},
		{Kind: travel.KindFlight, Cost: usd(400), Price: usd(440), ExpiresAt: noon.Add(time.Hour), Flight: &travel.Flight{}},
	}
}

// story plays a booking as the process would: learn something, then begin the next step.
type story struct {
	*testing.T
	booking.Booking
	now     time.Time
	step    booking.Step
	senders int
}

func (s *story) learn(outcome func(*booking.Decision)) *story {
	d := booking.Decide(s.Booking, s.now)
	outcome(d)
	s.senders++
	s.step, _ = d.Begin(fmt.Sprint(s.senders), func(travel.Kind) time.Duration { return orderTimeout })
	s.Booking = d.Booking
	return s
}

func (s *story) at(t time.Time) *story {
	s.now = t
	return s.learn(func(*booking.Decision) {})
}

// whenDue moves on to when a worker would take the booking up.
func (s *story) whenDue() *story { return s.at(s.DueAt()) }

// then checks "status reason, step subject, flags", leaving out what is empty.
func (s *story) then(want string) *story {
	s.Helper()
	parts := []string{strings.TrimSpace(string(s.Status) + " " + s.Reason)}
	if s.step.Kind != "" {
		parts = append(parts, strings.TrimSpace(string(s.step.Kind)+" "+s.step.Subject))
	}
	for _, flag := range s.Attention {
		parts = append(parts, "!"+flag.Reason)
	}
	if got := strings.Join(parts, ", "); got != want {
		s.Fatalf("got %q, want %q", got, want)
	}
	return s
}

func (s *story) sees(state payment.State) *story {
	seen := s.Payment
	if seen.State = state; state == payment.Captured {
		seen.Captured = s.Capture
	}
	return s.learn(func(d *booking.Decision) { d.SawPayment(s.step, seen) })
}

func (s *story) pays(amount money.Money, at time.Time) *story {
	return s.learn(func(d *booking.Decision) {
		d.SawPayment(s.step, payment.Payment{State: payment.Held, Authorized: amount, AuthorizedAt: at, HoldUntil: at.AddDate(0, 0, 7)})
	})
}

func (s *story) ordered(item string) *story {
	return s.learn(func(d *booking.Decision) { d.OrderPlaced(item, travel.Order{Reference: "R" + item}) })
}

func (s *story) orderFails(item string, fault booking.Fault) *story {
	return s.learn(func(d *booking.Decision) {
		sent, _ := d.Item(item)
		d.OrderFailed(item, sent.Sender, fault)
	})
}

func (s *story) findsNothing() *story {
	return s.learn(func(d *booking.Decision) { d.OrderNotFound(s.step, nil) })
}

func (s *story) resolves(action booking.Action, item string) *story {
	return s.learn(func(d *booking.Decision) {
		if err := d.Resolve(booking.Resolution{Resolved: booking.Resolved{Action: action, Item: item}, Order: travel.Order{Reference: "R"}}); err != nil {
			s.Fatalf("%#v", err)
		}
	})
}

func pricing(t *testing.T) *story {
	opened := booking.Opened{ID: "b"}
	for i, offer := range offers() {
		opened.Lines = append(opened.Lines, booking.Line{ID: []string{hotel, flight}[i], Offer: offer})
	}
	return (&story{T: t, now: noon}).learn(func(d *booking.Decision) { d.Open(opened) }).then("pricing, quote")
}

func quoted(t *testing.T) *story {
	return pricing(t).learn(func(d *booking.Decision) { d.Priced(offers(), ttl) }).then("pricing, open_checkout")
}

func awaiting(t *testing.T) *story {
	return quoted(t).learn(func(d *booking.Decision) { d.CheckoutReady(1, payment.Checkout{ID: "cs"}) }).then("awaiting_payment")
}

func paid(t *testing.T) *story {
	return awaiting(t).pays(usd(550), noon).then("processing, order item_2")
}

func confirmed(t *testing.T) *story {
	return paid(t).ordered(flight).ordered(hotel).then("processing, capture").sees(payment.Captured).then("confirmed")
}
