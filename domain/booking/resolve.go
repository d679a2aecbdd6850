package booking

import (
	"cmp"
	"slices"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
)

// Action is what an operator does about a booking.
type Action string

// The actions.
const (
	Retry       Action = "retry"
	MarkOrdered Action = "mark_ordered"
	MarkFailed  Action = "mark_failed"
	GiveRefund  Action = "refund"
	Dismiss     Action = "dismiss"
)

// Resolved is an operator's action. The events after it are its effects.
type Resolved struct {
	Action   Action `json:"action"`
	Operator string `json:"operator"`
	Item     string `json:"item_id,omitempty"`
	// Dismissed are the flags that Dismiss put away.
	Dismissed []Flag `json:"dismissed,omitempty"`
	Note      string `json:"-"`
}

// Personal points at the note, which is free text.
func (e *Resolved) Personal() any { return &e.Note }

func (e *Resolved) evolve(b *Booking) {
	b.dismissed = slices.Concat(b.dismissed, e.Dismissed)
	if e.Action != Retry {
		return
	}
	b.Setbacks, b.Refunds = nil, slices.Clone(b.Refunds)
	for i := range b.Refunds {
		b.Refunds[i].askedAt = b.UpdatedAt
	}
}

// Resolution is an action and what it needs: an order for MarkOrdered, an amount for GiveRefund.
type Resolution struct {
	Resolved
	Order  travel.Order
	Amount money.Money
}

// Resolve applies an operator's action. No action sends an order again.
func (d *Decision) Resolve(r Resolution) error {
	item, found := d.Item(r.Item)
	if r.Item != "" && !found {
		return refusal.Invalid("item_id", "the booking has no item %q; booking_inspect lists them", r.Item)
	}
	var err error
	switch r.Action {
	case Retry:
		err = d.retry(r)
	case MarkOrdered, MarkFailed:
		err = d.mark(r, item)
	case GiveRefund:
		err = d.giveRefund(r)
	case Dismiss:
		err = d.dismiss(r)
	}
	d.settle()
	return err
}

func (d *Decision) retry(r Resolution) error {
	failed := slices.DeleteFunc(slices.Clone(d.Refunds), func(refund Refund) bool {
		return refund.State != payment.RefundFailed || !slices.Contains(d.Attention, Flag{RefundFailed, refund.Key})
	})
	if len(failed) == 0 && len(d.agenda()) == 0 && len(d.unfinished()) == 0 {
		return refusal.Invalid("action", "nothing in this booking is waiting to be tried again")
	}
	d.emit(&r.Resolved)
	for _, refund := range failed {
		if refund.Amount.Exceeds(d.Refundable(refund.Item)) {
			return refusal.Invalid("action", "the failed refund of %s is more than is left to refund; dismiss it", refund.Amount)
		}
		d.requestRefund(refund.Item, refund.Amount, refund.Key)
	}
	return nil
}

func (d *Decision) mark(r Resolution, item Item) error {
	switch {
	case r.Item == "":
		return refusal.Invalid("item_id", "is required for %s", r.Action)
	case !item.InDoubt && !item.Unanswered && !item.Overdue:
		return refusal.Invalid("item_id", "%s is %s, and its order is not in doubt", item.ID, item.Status)
	case r.Action == MarkFailed && !item.InDoubt && !item.Overdue:
		return refusal.Invalid("action", "the order of %s can still arrive; wait until the booking is flagged", item.ID)
	case r.Action == MarkFailed:
		d.emit(&r.Resolved, &ItemFailed{Item: item.ID, Fault: Fault{Reason: MarkedFailed}})
		return nil
	}
	var order travel.Order
	if item.Order != nil {
		order = *item.Order
	}
	order.ID, order.Reference = cmp.Or(r.Order.ID, order.ID), cmp.Or(r.Order.Reference, order.Reference)
	if order.Reference == "" {
		return refusal.Invalid("reference", "is required: give the booking reference that the supplier shows")
	}
	d.emit(&r.Resolved, &OrderConfirmed{item.ID, order})
	return nil
}

func (d *Decision) giveRefund(r Resolution) error {
	if len(d.Items) == 1 {
		r.Item = d.Items[0].ID
	}
	left := d.Refundable(r.Item)
	// A refund that names no item would not keep that item from being refunded again.
	if r.Item == "" && r.Amount.Exceeds(d.overcharge()) {
		return refusal.Invalid("item_id", "is required: say which item the refund is for")
	}
	for _, item := range d.Items {
		if item.Status == Cancelling {
			return refusal.Invalid("action", "%s is being cancelled and will get its own refund; wait for that", item.ID)
		}
	}
	if r.Amount.Minor <= 0 || r.Amount.Exceeds(left) {
		return refusal.Invalid("amount", "must be above zero and at most %s, which is what was captured and not yet refunded", left)
	}
	d.emit(&r.Resolved)
	replaces := ""
	for _, failed := range d.Refunds {
		if failed.State == payment.RefundFailed && !failed.Retried && failed.Item == r.Item && !failed.Amount.Exceeds(r.Amount) {
			replaces = failed.Key
		}
	}
	d.requestRefund(r.Item, r.Amount, replaces)
	return nil
}

func (d *Decision) dismiss(r Resolution) error {
	r.Dismissed = slices.DeleteFunc(d.notices(d.now), func(f Flag) bool {
		return !slices.Contains(d.Attention, f) || r.Item != "" && f.Subject != r.Item
	})
	if len(r.Dismissed) == 0 {
		return refusal.Invalid("action", "there is nothing to dismiss; an order in doubt needs mark_ordered or mark_failed, and stuck work needs retry")
	}
	d.emit(&r.Resolved)
	return nil
}
