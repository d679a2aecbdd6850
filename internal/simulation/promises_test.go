package simulation

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/internal/sandbox/cards"
	"github.com/waybill/waybill/projections"
)

const (
	noDoubleEffect    = "no double effect"
	moneyMatches      = "money matches"
	nothingLost       = "nothing acknowledged is lost"
	everythingSettles = "every booking settles"
	nobodyElse        = "nobody acts as somebody else"
)

func (w *world) broken(promise, subject, format string, args ...any) {
	w.t.Errorf("BROKEN %q: %s %s: %s\nreplay: WAYBILL_SIM_SEED=%d go test ./internal/simulation -run Promises -v",
		promise, subject, w.alias(subject, false), fmt.Sprintf(format, args...), w.seed)
	if stream := w.truth.Bookings.StreamOf(subject); w.trace != nil {
		events, _ := w.log.Read(context.Background(), stream, 0) // it cannot fail
		for _, e := range events {
			w.t.Logf("%s %s %.200s", e.At.Sub(w.began), e.Type, e.Data)
		}
	}
}

func (w *world) booking(id string) projections.Booking {
	b, err := w.truth.Bookings.Load(context.Background(), id)
	w.must(err)
	return b
}

func (w *world) session(id string) *cards.Session {
	s, err := w.sandbox.Cards().Get(context.Background(), id)
	w.must(err)
	return s
}

// checkOneLiveCheckout runs whenever the processor has been asked for a checkout.
func (w *world) checkOneLiveCheckout(bookingID, checkoutID string) {
	trip := w.booking(bookingID).State.TripID
	if slices.Contains(w.checkouts[trip], checkoutID) {
		return
	}
	for _, id := range w.checkouts[trip] {
		if other := w.session(id); other.State != payment.Expired && other.State != payment.Released {
			w.broken(noDoubleEffect, bookingID, "its checkout opened while that of %s was %s", other.BookingID, other.State)
		}
	}
	w.checkouts[trip] = append(w.checkouts[trip], checkoutID)
}

func (w *world) checkWebhookStored(s *cards.Session) {
	if b := w.booking(s.BookingID).State; s.State != payment.Open && b.Checkout.ID == s.ID && b.Payment.State == payment.Open && s.SavedCard == "" {
		w.broken(nothingLost, b.ID, "a webhook for a payment that was %s was acknowledged and not stored", s.State)
	}
}

// stored lists the ids of the streams of a category, oldest first.
func (w *world) stored(idOf func(string) (string, bool)) (ids []string) {
	page, _ := w.log.ReadAll(context.Background(), eventlog.Position{}, eventlog.Everything, 0) // it cannot fail
	for _, e := range page.Events {
		if id, ok := idOf(e.Stream); ok && e.Revision == 1 {
			ids = append(ids, id)
		}
	}
	return ids
}

// atRest allows a flagged booking its look-ups and nothing else.
func atRest(b booking.Booking) bool {
	return b.DueAt().IsZero() || len(b.Attention) > 0 && !b.Busy() && !b.Unpaid()
}

func (w *world) allAtRest() bool {
	return !slices.ContainsFunc(w.stored(w.truth.Bookings.IDOf), func(id string) bool {
		b := w.booking(id).State
		return !atRest(b) || b.Payment.State == payment.Held && b.Capture.Minor == 0 && len(b.Attention) == 0
	})
}

func (w *world) judge() {
	ledger, err := w.sandbox.Ledger(context.Background(), "")
	w.must(err)
	orders, bookings := map[string][]sandbox.LedgerOrder{}, map[string][]booking.Booking{}
	for _, order := range ledger.Orders {
		orders[order.BookingID+order.ItemID] = append(orders[order.BookingID+order.ItemID], order)
	}
	for _, id := range w.stored(w.truth.Bookings.IDOf) {
		b := w.booking(id).State
		bookings[b.TripID] = append(bookings[b.TripID], b)
	}
	if trips := w.stored(w.truth.Trips.IDOf); len(trips) != len(w.journeys) {
		w.broken(noDoubleEffect, "trips", "%d were started and %d exist", len(w.journeys), len(trips))
	}
	for _, j := range w.journeys {
		j.judgeTrip(bookings[j.trip])
		for _, b := range bookings[j.trip] {
			j.judgeOutcome(b)
			j.judgeMoney(b, j.judgeOrders(b, orders))
		}
	}
}

func (j *journey) judgeTrip(bookings []booking.Booking) {
	cart, err := j.truth.Trips.Load(context.Background(), j.trip)
	j.must(err)
	if version := cart.State.Version; version < j.editsAcked {
		j.broken(nothingLost, j.trip, "%d edits were acknowledged and it has %d", j.editsAcked, version)
	} else if version > j.editsSent {
		j.broken(noDoubleEffect, j.trip, "%d edits were sent and it has %d", j.editsSent, version)
	}
	if claim := cart.State.Claim; claim != nil && j.booking(claim.BookingID).Revision == 0 {
		j.broken(everythingSettles, claim.BookingID, "it claimed the trip and was never opened")
	}
	for _, b := range bookings {
		if b.Payment.State == payment.Captured && !reflect.DeepEqual(b.Party.People, cart.State.People) {
			j.broken(nothingLost, b.ID, "an edit and the payment both won")
		}
	}
	for id, told := range j.told {
		b := j.booking(id)
		if b.User != j.user {
			j.broken(nothingLost, id, "it was acknowledged to %s and belongs to %q", j.user, b.User)
		}
		for _, itemID := range told.Booking.Booked {
			if item, _ := b.State.Item(itemID); item.Order == nil || item.Status == booking.NotOrdered {
				j.broken(nothingLost, id, "%s was shown as booked and is %s", itemID, item.Status)
			}
		}
	}
}

func (j *journey) judgeOutcome(b booking.Booking) {
	j.count("bookings")
	j.count(strings.TrimSpace("status: " + string(b.Status) + " " + b.Reason))
	for _, flag := range b.Attention {
		j.count("flag: " + flag.Reason)
	}
	if !atRest(b) || b.Unpaid() || b.Status == booking.Processing && len(b.Attention) == 0 {
		j.broken(everythingSettles, b.ID, "it is %s, due at %s, with flags %v", b.Status, b.DueAt(), b.Attention)
	}
}

// bill is what the suppliers' books and the traveler's agreements call for.
type bill struct {
	owed, refund  money.Money
	cancellations int
	// openEnded means that a refund was accepted without an amount.
	ordered, openEnded bool
}

func (j *journey) judgeOrders(b booking.Booking, ledger map[string][]sandbox.LedgerOrder) bill {
	due := bill{owed: b.Total().Zero(), refund: b.Total().Zero()}
	for _, item := range b.Items {
		orders := ledger[b.ID+item.ID]
		due.ordered = due.ordered || len(orders) > 0
		switch {
		case len(orders) > 1:
			j.broken(noDoubleEffect, b.ID, "%s has %d orders", item.ID, len(orders))
		case len(orders) == 0:
			if item.Order != nil {
				j.broken(moneyMatches, b.ID, "%s is %s and the supplier has no order", item.ID, item.Status)
			}
		case item.Status == booking.NotOrdered && j.orderReceived[b.ID+item.ID].Before(item.GiveUpAt):
			j.broken(everythingSettles, b.ID, "%s was given up though its order could be found", item.ID)
		case item.Order == nil || item.InDoubt:
			if !flagged(b, booking.LateOrder, booking.OrderUnknown) {
				j.broken(everythingSettles, b.ID, "%s is %s, unflagged, and the supplier has an order", item.ID, item.Status)
			}
		default:
			due.owed = due.owed.Plus(item.Price())
			if cancelled := orders[0].Status == "cancelled"; cancelled != (item.Status == booking.ItemWithdrawn) {
				j.broken(moneyMatches, b.ID, "%s is %s and its order is %s", item.ID, item.Status, orders[0].Status)
			} else if cancelled {
				j.addRefund(&due, b, item)
			}
		}
	}
	return due
}

func (j *journey) addRefund(due *bill, b booking.Booking, item booking.Item) {
	due.cancellations++
	switch accepted := j.accepted[b.ID+item.ID]; accepted {
	case "":
		j.broken(nobodyElse, b.ID, "%s was cancelled and its traveler never asked", item.ID)
	case "unknown":
		due.openEnded = true
	default:
		amount, err := money.Parse(accepted, pricing.Currency)
		j.must(err)
		due.refund = due.refund.Plus(amount)
	}
}

func (j *journey) judgeMoney(b booking.Booking, due bill) {
	captured, authorized := b.Total().Zero(), false
	for _, id := range j.checkouts[b.TripID] {
		s := j.session(id)
		if s.BookingID != b.ID {
			continue
		}
		if s.State == payment.Open || s.State == payment.Held && !flagged(b, booking.CaptureFailed, booking.OrderUnknown) {
			j.broken(moneyMatches, b.ID, "it is %s and a checkout is still %s", b.Status, s.State)
		}
		if !s.AuthorizedAt.IsZero() {
			authorized = true
			j.judgeAuthorization(b, s, due)
		}
		if s.State == payment.Captured {
			captured = captured.Plus(s.Captured)
			j.judgeRefunds(b, s, due)
		}
	}
	excused := captured.Minor == 0 && flagged(b, booking.CaptureFailed, booking.HoldLapsed, booking.OrderUnknown) && b.Status != booking.PartiallyConfirmed
	if captured != due.owed && !excused && !flagged(b, booking.HoldLapsed) || captured.Exceeds(due.owed) || due.ordered && !authorized {
		j.broken(moneyMatches, b.ID, "%s was captured for orders worth %s", captured, due.owed)
	}
}

func (j *journey) judgeAuthorization(b booking.Booking, s *cards.Session, due bill) {
	agreed := j.offered[b.ID]
	if s.SavedCard != "" {
		j.count("payment: saved card")
		if j.approved[s.Total.Decimal()]--; j.approved[s.Total.Decimal()] < 0 {
			j.broken(moneyMatches, b.ID, "a saved card was charged %s without an approval of its own", s.Total)
		}
		agreed = offer{s.Total.Decimal(), b.Deadline}
	}
	if s.Total.Decimal() != agreed.total {
		j.broken(moneyMatches, b.ID, "%s was held and the traveler was told %s", s.Total, agreed.total)
	}
	late := !s.AuthorizedAt.Before(agreed.deadline)
	if late {
		j.count("payment: late")
	}
	if late && due.ordered || !late && b.Reason == booking.QuoteExpired {
		j.broken(moneyMatches, b.ID, "it was paid %s after its deadline and is %s", s.AuthorizedAt.Sub(agreed.deadline).Round(time.Millisecond), b.Status)
	}
}

func (j *journey) judgeRefunds(b booking.Booking, s *cards.Session, due bill) {
	if len(s.Refunds) > due.cancellations {
		j.broken(noDoubleEffect, b.ID, "it has %d refunds for %d cancelled orders", len(s.Refunds), due.cancellations)
	}
	sent := s.Total.Zero() // a bank may still fail one, which a slow poll notices after the run
	for _, refund := range s.Refunds {
		j.count("refund: " + string(refund.State))
		sent = sent.Plus(refund.Amount)
	}
	if due.refund.Exceeds(sent) && !flagged(b, booking.RefundFailed, booking.RefundUnknown) || sent.Exceeds(due.refund) && !due.openEnded {
		j.broken(moneyMatches, b.ID, "%s was refunded and %s agreed", sent, due.refund)
	}
}

func flagged(b booking.Booking, reasons ...string) bool {
	return slices.ContainsFunc(b.Attention, func(f booking.Flag) bool { return slices.Contains(reasons, f.Reason) })
}
