package booking

import (
	"slices"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
)

// StepKind is something that the booking process does outside.
type StepKind string

// Every step but Order is safe to repeat, even from two workers at once.
const (
	Quote        StepKind = "quote"
	OpenCheckout StepKind = "open_checkout"
	ChargeCard   StepKind = "charge_card"
	ReadPayment  StepKind = "read_payment"
	Expire       StepKind = "expire"
	Release      StepKind = "release"
	Order        StepKind = "order"
	FindOrder    StepKind = "find_order"
	Capture      StepKind = "capture"
	Cancel       StepKind = "cancel"
	SendRefund   StepKind = "refund"
)

// Task is a step and the item or refund that it is for.
type Task struct {
	Kind    StepKind `json:"step"`
	Subject string   `json:"subject,omitempty"`
}

// Step is a task and when it was decided on.
type Step struct {
	Task
	At time.Time
}

// Setback counts the failures of a task.
type Setback struct {
	Task
	Count   int
	At      time.Time
	Refused bool
}

// TakeOverAfter is how long a worker has for a step before another may repeat it.
const TakeOverAfter = 3 * time.Second

const (
	firstRetry = 250 * time.Millisecond
	// Retries double their wait up to these.
	slowestRetry  = 5 * time.Minute
	slowestLookUp = time.Hour
	// lookUpFor is how long we keep looking for an order that was given up.
	lookUpFor = 7 * 24 * time.Hour
	// holdReserve is kept at the end of a card hold for the capture.
	holdReserve = 6 * time.Hour

	// A poll waits for a fifth of the age of what it asks about, within these bounds.
	fastestPoll        = 2 * time.Second
	slowestPaymentPoll = 2 * time.Minute
	slowestRefundPoll  = time.Hour
	// What is over can still be undone: a payment by a dispute, a refund by the bank. It is read
	// after a day, and then each time that its age has doubled.
	firstLookBack = 24 * time.Hour
	lookBackFor   = 120 * 24 * time.Hour
)

// wanted is a task and the earliest time for it.
type wanted struct {
	Task
	from time.Time
}

// agenda lists the outstanding work, most urgent first. A booking with none, and nothing to
// poll, has settled.
func (b Booking) agenda() (list []wanted) {
	want := func(kind StepKind, subject string, from time.Time) {
		list = append(list, wanted{Task{kind, subject}, from})
	}
	var atOnce time.Time
	switch {
	case b.Status == Pricing && b.Deadline.IsZero():
		want(Quote, "", atOnce)
	case b.Checkout.unresolved(): // also after a cancellation, to find the page and close it
		want(OpenCheckout, "", atOnce)
	case b.Payment.State == payment.Open && b.Status == Pricing && b.setback(Task{Kind: ChargeCard}).Count < maxPricingTries:
		want(ChargeCard, "", atOnce)
	case b.Payment.State == payment.Open && b.Status == AwaitingPayment:
		want(Expire, "", b.Deadline)
	case b.Payment.State == payment.Open:
		want(Expire, "", atOnce)
	case b.Payment.State != payment.Held:
	case !b.Paid || b.itemsSettled() && b.owed().Minor == 0:
		want(Release, "", atOnce)
	case b.itemsSettled():
		want(Capture, "", atOnce)
	}
	mayOrder := b.Status == Processing // one item at a time
	for _, item := range b.flightsFirst() {
		switch {
		case item.Status == Pending && mayOrder:
			want(Order, item.ID, atOnce)
		case item.Status == Ordering,
			item.InDoubt && item.Order == nil && b.setback(Task{FindOrder, item.ID}).At.Sub(item.GiveUpAt) < lookUpFor:
			want(FindOrder, item.ID, atOnce)
		case item.Status == Cancelling:
			want(Cancel, item.ID, atOnce)
		}
		mayOrder = mayOrder && item.Status != Pending && item.Status != Ordering
	}
	for _, refund := range b.Refunds {
		if refund.ID == "" && refund.State == payment.RefundPending {
			want(SendRefund, refund.Key, atOnce)
		}
	}
	return list
}

// readyAt applies a task's setbacks. It reports false if the task waits for an operator.
func (b Booking) readyAt(w wanted) (time.Time, bool) {
	setback := b.setback(w.Task)
	if w.Kind != FindOrder {
		return later(w.from, setback.retryAt(slowestRetry)), !setback.Refused
	}
	item, _ := b.Item(w.Subject)
	at := setback.retryAt(slowestLookUp)
	if item.Status == Ordering && !item.Unanswered {
		at = later(at, b.UpdatedAt.Add(TakeOverAfter)) // its sender is probably still waiting
	}
	if item.Status == Ordering && setback.At.Before(item.GiveUpAt) {
		at = earlier(at, item.GiveUpAt)
	}
	return at, true
}

func (s Setback) retryAt(slowest time.Duration) time.Time {
	if s.Count == 0 {
		return time.Time{}
	}
	return s.At.Add(min(firstRetry<<min(s.Count-1, 20), slowest))
}

func (b Booking) setback(task Task) Setback {
	for _, setback := range b.Setbacks {
		if setback.Task == task {
			return setback
		}
	}
	return Setback{}
}

func (b Booking) itemsSettled() bool {
	for _, item := range b.Items {
		if item.Status == Pending || item.Status == Ordering {
			return false
		}
	}
	return true
}

// owed is what the capture is for.
func (b Booking) owed() money.Money {
	if b.Capture.Minor > 0 {
		return b.Capture
	}
	return b.sum(Item.chargeable)
}

func (i Item) chargeable() bool { return i.Status == Ordered && !i.Waived }

// Begin names the next step that is due, and records its intent where it needs one.
// orderTimeout is the longest that a kind's supplier works on an order.
//
// sender must be new for each step. It is the same only when the caller does not know whether
// its last decision was stored and has done nothing about it, and then gets its own order back.
func (d *Decision) Begin(sender string, orderTimeout func(travel.Kind) time.Duration) (Step, bool) {
	for _, item := range d.Items {
		if item.Status == Ordering && item.Sender == sender {
			return Step{Task{Order, item.ID}, d.now}, true
		}
	}
	for _, w := range d.agenda() {
		if at, ok := d.readyAt(w); !ok || at.After(d.now) {
			continue
		}
		switch {
		case w.Kind == Order:
			item, _ := d.Item(w.Subject)
			timeout := orderTimeout(item.Offer.Kind)
			// One time-out to reprice and send, one for the supplier to work, and one to spare.
			d.emit(&OrderStarted{Sender: sender, Item: item.ID, Lease: d.now.Add(timeout), GiveUpAt: d.now.Add(3 * timeout)})
		case w.Kind == Capture && d.Capture.Minor == 0:
			d.requestCapture()
		}
		return Step{w.Task, d.now}, true
	}
	return Step{}, false
}

func (d *Decision) requestCapture() {
	e := &CaptureRequested{Amount: d.owed()}
	for _, item := range d.Items {
		if item.chargeable() {
			e.Items, e.Cost = append(e.Items, item.ID), e.Cost.Plus(item.Cost())
		}
	}
	e.Margin = e.Amount.Minus(e.Cost)
	d.emit(e)
}

// Busy reports that the process has a request to send, other than a look-up or one that waits
// for the deadline or an operator.
func (b Booking) Busy() bool {
	return slices.ContainsFunc(b.agenda(), func(w wanted) bool { return w.Kind != FindOrder && w.from.IsZero() && !b.setback(w.Task).Refused })
}

// DueAt is when a worker should next take the booking up, or the zero time for never.
func (b Booking) DueAt() (due time.Time) {
	for _, w := range b.agenda() {
		at, ok := b.readyAt(w)
		if !ok {
			continue
		}
		// A step with an intent is recorded together with what led to it, so nobody is on it yet.
		// Any other step that is ready was begun by the worker that made the last change.
		if intent := w.Kind == Order || w.Kind == Capture && b.Capture.Minor == 0; !at.After(b.UpdatedAt) && intent {
			at = b.UpdatedAt
		} else if !at.After(b.UpdatedAt) {
			at = b.UpdatedAt.Add(TakeOverAfter)
		}
		if due.IsZero() || at.Before(due) {
			due = at
		}
	}
	return due
}

// Polls are the reads that stand in for lost webhooks, and when to make them after one at now.
func (b Booking) Polls(now time.Time) (tasks []Task, next time.Time) {
	add := func(task Task, wait time.Duration) {
		if tasks = append(tasks, task); next.IsZero() || now.Add(wait).Before(next) {
			next = now.Add(wait)
		}
	}
	poll := func(task Task, since time.Time, slowest time.Duration) {
		add(task, min(max(now.Sub(since)/5, fastestPoll), slowest))
	}
	lookBack := func(task Task, since time.Time) {
		if age := now.Sub(since); age < 2*lookBackFor {
			add(task, max(age, firstLookBack))
		}
	}
	switch b.Payment.State {
	case payment.Open:
		poll(Task{Kind: ReadPayment}, b.Checkout.RequestedAt, slowestPaymentPoll)
	case payment.Held:
		poll(Task{Kind: ReadPayment}, b.Payment.AuthorizedAt, slowestRefundPoll)
	case payment.Captured:
		lookBack(Task{Kind: ReadPayment}, b.Payment.AuthorizedAt)
	}
	for _, refund := range b.Refunds {
		if refund.ID != "" && refund.State == payment.RefundPending {
			poll(Task{SendRefund, refund.Key}, refund.RequestedAt, slowestRefundPoll)
		} else if refund.State == payment.RefundSucceeded {
			lookBack(Task{SendRefund, refund.Key}, refund.RequestedAt)
		}
	}
	return tasks, next
}

// Prompted are the reads that a webhook calls for: everything that can have changed outside.
func (b Booking) Prompted() (tasks []Task) {
	if b.Checkout.ID != "" {
		tasks = append(tasks, Task{Kind: ReadPayment})
	}
	for _, refund := range b.Refunds {
		if refund.ID != "" && refund.State != payment.RefundFailed {
			tasks = append(tasks, Task{SendRefund, refund.Key})
		}
	}
	for _, item := range b.Items {
		if item.Unanswered || item.InDoubt && item.Order == nil {
			tasks = append(tasks, Task{FindOrder, item.ID})
		}
	}
	return tasks
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
