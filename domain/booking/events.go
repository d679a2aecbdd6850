package booking

import (
	"slices"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
)

// Event is something that happened to a booking.
type Event interface{ evolve(b *Booking) }

// Events has a sample of every event type.
var Events = []Event{
	&Opened{}, &Quoted{}, &CheckoutRequested{}, &CheckoutOpened{}, &CheckoutRefused{}, &PaymentSeen{},
	&OrderStarted{}, &OrderDeferred{}, &OrderUnanswered{}, &OrderOverdue{}, &OrderConfirmed{}, &LateOrderFound{}, &ItemFailed{},
	&CaptureRequested{}, &StepFailed{}, &StatusChanged{}, &AttentionChanged{}, &ScheduleChanged{},
	&CancelQuoted{}, &CancelRequested{}, &CancelRefused{}, &ItemCancelled{}, &RefundRequested{}, &RefundSeen{},
	&Resolved{}, &Noted{},
}

// Evolve returns the booking after an event. It leaves what b shares untouched.
func Evolve(b Booking, e Event, at time.Time) Booking {
	b.UpdatedAt = at
	e.evolve(&b)
	return b
}

// item returns a private copy of an item to change.
func (b *Booking) item(id string) *Item {
	b.Items = slices.Clone(b.Items)
	return &b.Items[slices.IndexFunc(b.Items, func(item Item) bool { return item.ID == id })]
}

// appended never writes into an array that an earlier state shares.
func appended[T any](list []T, value T) []T { return append(slices.Clip(list), value) }

// Opened starts a booking, in status pricing, with a copy of the trip.
type Opened struct {
	ID      string         `json:"booking_id"`
	TripID  string         `json:"trip_id"`
	Lines   []Line         `json:"lines"`
	Earlier []string       `json:"earlier,omitempty"`
	Method  payment.Method `json:"method,omitzero"`
	Party   Party          `json:"-"`
}

// Personal points at the travelers and the buyer.
func (e *Opened) Personal() any { return &e.Party }

func (e *Opened) evolve(b *Booking) {
	b.ID, b.TripID, b.Party, b.Earlier, b.Status, b.OpenedAt = e.ID, e.TripID, e.Party, e.Earlier, Pricing, b.UpdatedAt
	b.Method = e.Method
	b.Items = make([]Item, len(e.Lines))
	for i, line := range e.Lines {
		b.Items[i] = Item{Line: line, Status: Pending}
	}
}

// Quoted freezes each item's cost and price, and so the margin between them.
type Quoted struct {
	Offers   []travel.Offer `json:"offers"`
	Deadline time.Time      `json:"deadline"`
}

func (e *Quoted) evolve(b *Booking) {
	b.Items, b.Deadline = slices.Clone(b.Items), e.Deadline
	for i, offer := range e.Offers {
		b.Items[i].Offer = offer
	}
}

// CheckoutRequested fixes a request for a payment page before it is sent.
type CheckoutRequested struct {
	Attempt   int  `json:"attempt"`
	SavedCard bool `json:"saved_card,omitempty"`
}

func (e *CheckoutRequested) evolve(b *Booking) {
	b.Checkout, b.Payment = Checkout{Attempt: e.Attempt, SavedCard: e.SavedCard, RequestedAt: b.UpdatedAt}, payment.Payment{}
}

// CheckoutOpened is the payment page.
type CheckoutOpened struct {
	ID  string `json:"checkout_id"`
	URL string `json:"-"`
}

// Personal points at the link, whose page shows the buyer's address.
func (e *CheckoutOpened) Personal() any { return &e.URL }

func (e *CheckoutOpened) evolve(b *Booking) {
	b.Checkout.Checkout, b.Payment.State = payment.Checkout{ID: e.ID, URL: e.URL}, payment.Open
}

// CheckoutRefused says that the latest request made no page.
type CheckoutRefused struct{ Fault }

func (*CheckoutRefused) evolve(b *Booking) { b.Checkout.Refused = true }

// PaymentSeen is a change in the payment, read from the processor.
type PaymentSeen struct{ payment.Payment }

func (e *PaymentSeen) evolve(b *Booking) { b.Payment = e.Payment }

// OrderStarted is the intent to order an item. Only its sender sends the order, once, before Lease.
type OrderStarted struct {
	Sender   string    `json:"sender"`
	Item     string    `json:"item_id"`
	Lease    time.Time `json:"lease"`
	GiveUpAt time.Time `json:"give_up_at"`
}

func (e *OrderStarted) evolve(b *Booking) {
	item := b.item(e.Item)
	item.Status, item.Sender, item.Lease, item.GiveUpAt = Ordering, e.Sender, e.Lease, e.GiveUpAt
	b.forget(func(s Setback) bool { return s.Task == Task{FindOrder, e.Item} })
}

// OrderDeferred says that the order was certainly not made and may be tried again.
type OrderDeferred struct {
	Item string `json:"item_id"`
}

func (e *OrderDeferred) evolve(b *Booking) {
	item := b.item(e.Item)
	item.Status, item.Overdue = Pending, false
}

// OrderUnanswered says that the order was sent and its outcome is unknown.
type OrderUnanswered struct {
	Item     string    `json:"item_id"`
	GiveUpAt time.Time `json:"give_up_at"`
	Detail   string    `json:"detail,omitempty"`
}

func (e *OrderUnanswered) evolve(b *Booking) {
	item := b.item(e.Item)
	item.Unanswered, item.GiveUpAt = true, e.GiveUpAt
}

// OrderOverdue says that an outcome has stayed unknown, and that we go on waiting for it.
type OrderOverdue struct {
	Item string `json:"item_id"`
}

func (e *OrderOverdue) evolve(b *Booking) { b.item(e.Item).Overdue = true }

// OrderConfirmed is the supplier's order for an item.
type OrderConfirmed struct {
	Item  string       `json:"item_id"`
	Order travel.Order `json:"order"`
}

func (e *OrderConfirmed) evolve(b *Booking) {
	item := b.item(e.Item)
	item.Waived = item.Status == NotOrdered
	item.Status, item.Order, item.Reason = Ordered, &e.Order, ""
	item.Unanswered, item.Overdue, item.InDoubt = false, false, false
}

// LateOrderFound is an order for an item that had been given up. It is not charged.
type LateOrderFound struct {
	Item  string       `json:"item_id"`
	Order travel.Order `json:"order"`
}

func (e *LateOrderFound) evolve(b *Booking) {
	item := b.item(e.Item)
	item.Order, item.InDoubt = &e.Order, true
}

// ItemFailed ends an item without a charge.
type ItemFailed struct {
	Item string `json:"item_id"`
	Fault
	InDoubt bool `json:"in_doubt,omitempty"`
}

func (e *ItemFailed) evolve(b *Booking) {
	item := b.item(e.Item)
	item.Status, item.Reason, item.InDoubt, item.Order = NotOrdered, e.Reason, e.InDoubt, nil
	item.Unanswered, item.Overdue = false, false
}

// CaptureRequested fixes the one capture before it is sent.
type CaptureRequested struct {
	Items  []string    `json:"item_ids"`
	Amount money.Money `json:"amount"`
	// Cost is what the suppliers charged for those items, and Margin the rest of the amount.
	Cost   money.Money `json:"cost"`
	Margin money.Money `json:"margin"`
}

func (e *CaptureRequested) evolve(b *Booking) {
	b.Capture = e.Amount
	for _, id := range e.Items {
		b.item(id).Charged = true
	}
}

// StepFailed postpones a step, or with Refused stops it until an operator retries.
type StepFailed struct {
	Task
	Detail  string `json:"detail,omitempty"`
	Refused bool   `json:"refused,omitempty"`
}

func (e *StepFailed) evolve(b *Booking) {
	setback := Setback{Task: e.Task, Count: b.setback(e.Task).Count + 1, At: b.UpdatedAt, Refused: e.Refused}
	b.forget(func(s Setback) bool { return s.Task == e.Task })
	b.Setbacks = append(b.Setbacks, setback)
}

func (b *Booking) forget(match func(Setback) bool) {
	b.Setbacks = slices.DeleteFunc(slices.Clone(b.Setbacks), match)
}

// StatusChanged is every change of status after pricing.
type StatusChanged struct {
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
}

func (e *StatusChanged) evolve(b *Booking) {
	b.Status, b.Reason, b.Paid = e.Status, e.Reason, b.Paid || e.Status == Processing
}

// AttentionChanged replaces the list of what needs an operator.
type AttentionChanged struct {
	Flags []Flag `json:"flags"`
}

func (e *AttentionChanged) evolve(b *Booking) {
	if len(b.Attention) == 0 {
		b.FlaggedAt = b.UpdatedAt
	}
	b.Attention = e.Flags
}

// ScheduleChanged is an airline's change to an ordered flight.
type ScheduleChanged struct {
	Item     string         `json:"item_id"`
	ChangeID string         `json:"change_id"`
	Slices   []travel.Slice `json:"slices"`
}

func (e *ScheduleChanged) evolve(b *Booking) {
	item := b.item(e.Item)
	item.Rescheduled, item.changeIDs = e.Slices, appended(item.changeIDs, e.ChangeID)
}

// Noted changes nothing. It carries the idempotency key of a call whose wish was already true.
type Noted struct{}

func (*Noted) evolve(*Booking) {}
