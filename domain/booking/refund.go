package booking

import (
	"slices"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
)

// RefundRequested fixes a refund before it is sent.
type RefundRequested struct {
	Key    string      `json:"key"`
	Item   string      `json:"item_id,omitempty"`
	Amount money.Money `json:"amount"`
	// Replaces is the key of the failed refund that this one repeats.
	Replaces string `json:"replaces,omitempty"`
}

func (e *RefundRequested) evolve(b *Booking) {
	if e.Replaces != "" {
		b.refund(e.Replaces).Retried = true
	}
	b.Refunds = appended(b.Refunds, Refund{
		Refund: payment.Refund{Key: e.Key, State: payment.RefundPending}, Item: e.Item, Amount: e.Amount,
		RequestedAt: b.UpdatedAt, askedAt: b.UpdatedAt,
	})
}

// sendRefundFor is less than the day for which the processor knows a request's key.
const sendRefundFor = 23 * time.Hour

// MaySend reports whether asking for the refund again cannot make a second one, or an operator
// has accepted that it might. Otherwise it is only looked for.
func (r Refund) MaySend(now time.Time) bool {
	return r.ID == "" && now.Sub(r.askedAt) < sendRefundFor
}

// RefundSeen is a change in a refund, read from the processor.
type RefundSeen struct {
	payment.Refund
	Detail string `json:"detail,omitempty"`
}

func (e *RefundSeen) evolve(b *Booking) { b.refund(e.Key).Refund = e.Refund }

// refund returns a private copy of a refund to change.
func (b *Booking) refund(key string) *Refund {
	b.Refunds = slices.Clone(b.Refunds)
	return &b.Refunds[slices.IndexFunc(b.Refunds, func(r Refund) bool { return r.Key == key })]
}

// Refund finds a refund by its key.
func (b Booking) Refund(key string) Refund { return *b.refund(key) }

// Refundable is what was captured, for one item or with no id for all, and is neither refunded
// nor on its way back.
func (b Booking) Refundable(itemID string) money.Money {
	live := func(r Refund) bool { return r.State != payment.RefundFailed }
	left := b.Total().Zero()
	if b.Payment.State != payment.Captured {
		return left
	}
	left = b.Payment.Captured.Minus(b.refunds(live))
	left = left.Minus(least(left, b.Payment.RefundedElsewhere))
	if itemID == "" {
		return left
	}
	// A capture made outside waybill names no items, and covers any.
	paid := b.sum(func(item Item) bool {
		return item.ID == itemID && (item.Charged || b.Capture.Minor == 0 && !item.Waived)
	})
	return least(left, paid.Minus(b.refunds(func(r Refund) bool { return live(r) && r.Item == itemID })))
}

// overcharge is what can still be refunded beyond every item's own share.
func (b Booking) overcharge() money.Money {
	left := b.Refundable("")
	for _, item := range b.Items {
		if item.Status != NotOrdered {
			left = left.Minus(least(left, b.Refundable(item.ID)))
		}
	}
	return left
}

// HasRefund reports whether the booking has asked for the refund of a key.
func (b Booking) HasRefund(key string) bool {
	return slices.ContainsFunc(b.Refunds, func(r Refund) bool { return r.Key == key })
}

// requestRefund takes the key of the failed refund that this one repeats, if any.
func (d *Decision) requestRefund(itemID string, amount money.Money, replaces string) {
	key := RefundKey{Item: itemID, Replaces: ParseRefundKey(replaces).Number}
	for _, earlier := range d.Refunds { // a restore can leave gaps
		key.Number = max(key.Number, ParseRefundKey(earlier.Key).Number)
	}
	key.Number++
	d.emit(&RefundRequested{Key: key.of(d.ID), Item: itemID, Amount: amount, Replaces: replaces})
}

var refundProgress = map[payment.RefundState]int{payment.RefundPending: 1, payment.RefundSucceeded: 2, payment.RefundFailed: 3}

// SawRefund takes a refund as the processor reports it.
func (d *Decision) SawRefund(seen payment.Refund) {
	if known := d.Refund(seen.Key); known.ID == "" || refundProgress[seen.State] > refundProgress[known.State] {
		d.record(&RefundSeen{Refund: seen})
	}
}

// RefundNotSent takes the fault of a request for a refund.
func (d *Decision) RefundNotSent(step Step, fault Fault) {
	if fault.Verdict == Refused && d.wants(step.Task) {
		d.record(&RefundSeen{payment.Refund{Key: step.Subject, State: payment.RefundFailed}, fault.Detail})
	} else {
		d.StepFailed(step, fault)
	}
}

// refundUnknown reports a cancelled item for which an operator must decide the refund: the
// supplier never named an amount or gave a credit where it had quoted cash, or a restore lost the terms.
func (b Booking) refundUnknown(item Item) bool {
	if item.termsLost {
		return b.Refundable(item.ID).Minor > 0
	}
	if item.Status != ItemWithdrawn || slices.ContainsFunc(b.Refunds, func(r Refund) bool { return r.Item == item.ID }) {
		return false
	}
	if promised := item.promised(); promised != nil {
		return promised.Minor > 0
	}
	return cardRefund(item, *item.GivenBack, b.Refundable(item.ID), 1) == nil
}

// RefundStatus sums up the refunds of cancelled items: none, unknown, or the state of the
// one that is furthest from done.
func (b Booking) RefundStatus(itemIDs []string) string {
	states := map[string]bool{}
	for _, id := range itemIDs {
		item, _ := b.Item(id)
		states[string(payment.RefundPending)] = states[string(payment.RefundPending)] || item.Status == Cancelling
		states["unknown"] = states["unknown"] || b.refundUnknown(item)
	}
	for _, refund := range b.Refunds {
		if !refund.Retried && slices.Contains(itemIDs, refund.Item) {
			states[string(refund.State)] = true
		}
	}
	for _, state := range []string{string(payment.RefundFailed), "unknown", string(payment.RefundPending), string(payment.RefundSucceeded)} {
		if states[state] {
			return state
		}
	}
	return "none"
}
