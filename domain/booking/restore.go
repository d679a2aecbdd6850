package booking

import (
	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
)

// Outside is what became of a booking while its events were being lost.
type Outside struct {
	Payment payment.Payment
	// Orders are by item. A nil one is an order that the supplier is still deciding on.
	Orders map[string]*travel.Order
}

// Recover brings a booking from a backup up to what happened outside, so that no step repeats
// one whose record was lost.
func (d *Decision) Recover(seen Outside) {
	for _, item := range d.Items {
		order, found := seen.Orders[item.ID]
		switch {
		case item.Status != Pending && item.Status != Ordering:
		case found && order == nil:
			d.emit(&OrderStarted{Item: item.ID, Lease: d.now, GiveUpAt: d.now},
				&OrderUnanswered{Item: item.ID, GiveUpAt: d.now.Add(undecidedFor), Detail: "undecided after a restore"})
		case found && order.Cancelled:
			d.emit(&ItemFailed{Item: item.ID, Fault: Fault{Reason: OrderCancelled, Detail: "the supplier has cancelled order " + order.ID}})
		case found:
			d.emit(&OrderConfirmed{item.ID, *order})
		case item.Status == Pending && seen.Payment.State == payment.Captured: // ordering was over
			d.emit(&ItemFailed{Item: item.ID, Fault: Fault{Reason: SupplierUnavailable, Detail: "no order was found after a restore"}})
		}
	}
	if seen.Payment.State == payment.Captured && d.Capture.Minor == 0 && seen.Payment.Captured == d.owed() {
		d.requestCapture()
	}
	if seen.Payment.State != "" {
		d.SawPayment(Step{Task{Kind: ReadPayment}, d.now}, seen.Payment)
	}
	// Its next checkout may have been opened and paid, under a key that would find it again.
	if d.Status == Pricing {
		d.Abandon(QuoteExpired)
	}
	d.settle()
}

// RecoverRefund takes a refund whose record was lost, so that no later one repeats it or is taken
// for it. cancelled says that the supplier has cancelled the order of the item that it names.
// Refunds must come in the order of their numbers.
func (d *Decision) RecoverRefund(made payment.Refund, amount money.Money, cancelled bool) {
	if d.HasRefund(made.Key) {
		return
	}
	key := ParseRefundKey(made.Key)
	item, _ := d.Item(key.Item)
	if cancelled && (item.Status == Ordered || item.Status == Cancelling) {
		// The refund may be an operator's, unless the item was being cancelled already.
		d.emit(&ItemCancelled{Item: item.ID, TermsLost: item.Status == Ordered})
	}
	requested := &RefundRequested{Key: made.Key, Item: item.ID, Amount: amount}
	for _, earlier := range d.Refunds {
		if ParseRefundKey(earlier.Key).Number == key.Replaces {
			requested.Replaces = earlier.Key
		}
	}
	d.record(requested, &RefundSeen{Refund: made})
}
