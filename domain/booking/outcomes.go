package booking

import (
	"slices"
	"time"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
)

const (
	// A traveler waits for these, so they end. Other steps are tried until they succeed.
	maxPricingTries  = 6
	maxOrderTries    = 8
	maxCheckoutTries = 3
	// undecidedFor is how long we wait for a supplier that says it is still deciding.
	undecidedFor = 24 * time.Hour
)

// Decision collects the events that follow from a booking and what was just learned.
// Its Booking is the state after them.
//
// Outcomes can arrive twice, late or out of order, so each method ignores what is no longer news.
type Decision struct {
	Booking
	Events []Event
	now    time.Time
}

// Decide starts a decision, with whatever follows from the time alone.
func Decide(b Booking, now time.Time) *Decision {
	d := &Decision{Booking: b, now: now}
	d.settle()
	return d
}

func (d *Decision) emit(events ...Event) {
	for _, e := range events {
		d.Events, d.UpdatedAt = append(d.Events, e), d.now
		e.evolve(&d.Booking)
	}
}

// record emits events and draws their consequences.
func (d *Decision) record(events ...Event) {
	d.emit(events...)
	d.settle()
}

// Verdict is what is known of a step that did not succeed.
type Verdict int

// The verdicts.
const (
	Unknown   Verdict = iota // it may have been done
	Undecided                // unknown, and the supplier is still deciding
	Retryable                // nothing was done; it may work later
	Refused                  // nothing was done, and it will not work
)

// Fault is why a step did not succeed.
type Fault struct {
	Verdict Verdict `json:"-"`
	// Reason is for the traveler's agent, and Detail for operators.
	Reason string `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Open starts the booking, unless it has been started.
func (d *Decision) Open(opened Opened) {
	if d.Status == "" {
		d.record(&opened)
	}
}

// Abandon cancels the booking if it is unpaid. A payment that arrives later is released.
func (d *Decision) Abandon(reason string) {
	if d.Unpaid() {
		d.record(&StatusChanged{Cancelled, reason})
	}
}

// Priced takes a fresh offer for each item. The quote lasts for ttl, or while all can be ordered.
func (d *Decision) Priced(offers []travel.Offer, ttl time.Duration) {
	if !d.wants(Task{Kind: Quote}) {
		return
	}
	deadline := d.now.Add(ttl)
	for i, offer := range offers {
		if !offer.PayBy().After(d.now) {
			d.QuoteFailed(d.Items[i].ID, Fault{Verdict: Refused, Reason: OfferExpired})
			return
		}
		deadline = earlier(deadline, offer.PayBy())
	}
	// The processor gives the time of a payment in whole seconds.
	d.emit(&Quoted{offers, deadline.Truncate(time.Second).UTC()})
	// Any other total than the approved one goes to the traveler, on a page.
	d.record(&CheckoutRequested{Attempt: 1, SavedCard: d.Method.SavedCard != "" && d.Total() == d.Method.Approved})
}

// QuoteFailed takes the fault of the item, if any, that could not be priced.
func (d *Decision) QuoteFailed(itemID string, fault Fault) {
	task := Task{Kind: Quote}
	if !d.wants(task) || fault.Verdict != Refused && d.postpone(task, fault) < maxPricingTries {
		return
	}
	if itemID != "" {
		d.emit(&ItemFailed{Item: itemID, Fault: fault})
	}
	d.record(&StatusChanged{Failed, fault.Reason})
}

// CheckoutReady takes the page that a request made.
func (d *Decision) CheckoutReady(attempt int, page payment.Checkout) {
	if attempt == d.Checkout.Attempt && d.Checkout.ID == "" {
		d.record(&CheckoutOpened{page.ID, page.URL})
	}
}

// CheckoutFailed takes a request's fault. With keySpent, a new request may succeed.
func (d *Decision) CheckoutFailed(attempt int, fault Fault, keySpent bool) {
	if attempt != d.Checkout.Attempt || !d.Checkout.unresolved() {
		return
	}
	if fault.Verdict == Refused {
		d.emit(&CheckoutRefused{fault})
	} else if d.postpone(Task{Kind: OpenCheckout}, fault) < maxPricingTries {
		return
	}
	switch {
	case d.Status != Pricing:
		d.settle()
	// A request whose outcome is unknown is never replaced, or nobody would close what it made.
	case keySpent && attempt < maxCheckoutTries, d.Checkout.SavedCard && d.Checkout.Refused:
		d.record(&CheckoutRequested{Attempt: attempt + 1})
	default:
		d.record(&StatusChanged{Failed, fault.Reason})
	}
}

var paymentProgress = map[payment.State]int{
	payment.Open: 1, payment.Expired: 2, payment.Held: 3, payment.Released: 4, payment.Captured: 5,
}

// SawPayment takes the payment as a step found it.
func (d *Decision) SawPayment(step Step, seen payment.Payment) {
	progress := paymentProgress[seen.State] - paymentProgress[d.Payment.State]
	if progress > 0 || progress == 0 && (seen.Disputed && !d.Payment.Disputed || seen.RefundedElsewhere.Minor > d.Payment.RefundedElsewhere.Minor) {
		d.record(&PaymentSeen{seen})
	}
	d.StepFailed(step, Fault{Detail: "the payment is still " + string(seen.State)})
}

// StepFailed takes the fault of a step that has no method of its own. A read changes nothing.
func (d *Decision) StepFailed(step Step, fault Fault) {
	if !d.wants(step.Task) {
		return
	}
	// A page or a hold that stays open harms the traveler, so those are tried whatever the answer.
	refused := fault.Verdict == Refused && step.Kind == Capture
	d.record(&StepFailed{Task: step.Task, Detail: fault.Detail, Refused: refused})
}

// OrderPlaced takes an order that names this booking and item.
func (d *Decision) OrderPlaced(itemID string, order travel.Order) {
	switch item, _ := d.Item(itemID); {
	case order.Cancelled && (item.Status == Ordering || item.InDoubt):
		d.record(&ItemFailed{Item: itemID, Fault: Fault{Reason: OrderCancelled, Detail: "the supplier has cancelled order " + order.ID}})
	case order.Cancelled:
	case item.Status == Ordering, item.Status == Pending && item.Sender != "":
		d.record(&OrderConfirmed{itemID, order})
	case item.Status == NotOrdered && item.Order == nil:
		d.record(&LateOrderFound{itemID, order})
	}
}

// OrderFailed takes the fault of a sender, which says nothing of a later sender's order.
func (d *Decision) OrderFailed(itemID, sender string, fault Fault) {
	item, _ := d.Item(itemID)
	notMade := fault.Verdict == Refused || fault.Verdict == Retryable
	switch {
	case item.Sender != sender:
	case item.InDoubt && item.Order == nil && notMade: // the answer came after we gave up
		d.record(&ItemFailed{Item: itemID, Fault: fault})
	case item.Status != Ordering:
	case fault.Verdict == Unknown:
		d.record(&OrderUnanswered{itemID, item.GiveUpAt, fault.Detail})
	case fault.Verdict == Undecided:
		d.record(&OrderUnanswered{itemID, later(item.GiveUpAt, earlier(d.now.Add(undecidedFor), d.captureBy())), fault.Detail})
	case fault.Verdict == Retryable && d.setback(Task{Order, itemID}).Count+1 < maxOrderTries:
		d.record(&OrderDeferred{itemID}, &StepFailed{Task: Task{Order, itemID}, Detail: fault.Detail})
	default:
		d.record(&ItemFailed{Item: itemID, Fault: fault})
	}
}

// overdueAfter is how long past its lease an order can stay unknown before an operator hears of it.
const overdueAfter = 15 * time.Minute

// OrderNotFound takes a look-up that found nothing or, with a fault, could not tell.
func (d *Decision) OrderNotFound(step Step, fault *Fault) {
	if !d.wants(step.Task) {
		return
	}
	failed := &StepFailed{Task: step.Task, Detail: "no order found"}
	if fault != nil {
		failed.Detail = fault.Detail
	}
	d.emit(failed)
	// Only a look-up that began after GiveUpAt speaks for all the time before it.
	switch item, _ := d.Item(step.Subject); {
	case item.Status != Ordering:
	case !step.At.Before(item.GiveUpAt) && (fault == nil || d.now.After(d.captureBy())):
		d.emit(&ItemFailed{Item: item.ID, Fault: Fault{Reason: OrderUnknown}, InDoubt: true})
	case !item.Overdue && d.now.Sub(item.Lease) > overdueAfter:
		d.emit(&OrderOverdue{item.ID})
	}
	d.settle()
}

// captureBy is when ordering must end for the capture to find the hold still there.
func (b Booking) captureBy() time.Time {
	const shortestHold = 4 * 24 * time.Hour // of any card scheme, for a processor that does not say
	if b.Payment.HoldUntil.IsZero() {
		return b.Payment.AuthorizedAt.Add(shortestHold - holdReserve)
	}
	return b.Payment.HoldUntil.Add(-holdReserve)
}

// Reschedule takes an airline's change to a flight.
func (d *Decision) Reschedule(itemID, changeID string, changed []travel.Slice) {
	if item, _ := d.Item(itemID); item.Offer.Flight != nil && !slices.Contains(item.changeIDs, changeID) {
		d.record(&ScheduleChanged{itemID, changeID, changed})
	}
}

// postpone records a failed try and returns how many there have been.
func (d *Decision) postpone(task Task, fault Fault) int {
	d.record(&StepFailed{Task: task, Detail: fault.Detail})
	return d.setback(task).Count
}

func (b Booking) wants(task Task) bool {
	return slices.ContainsFunc(b.agenda(), func(w wanted) bool { return w.Task == task })
}
