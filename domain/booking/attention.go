package booking

import (
	"slices"
	"time"

	"github.com/waybill/waybill/domain/payment"
)

// Why a booking needs an operator. Some are also the reason of a failed item or booking.
const (
	OrderUnknown      = "order_unknown"
	LateOrder         = "late_order"
	SupplierBalance   = "supplier_balance"
	CaptureFailed     = "capture_failed"
	ReleaseFailed     = "release_failed"
	HoldLapsed        = "hold_lapsed"
	PaymentMismatch   = "payment_mismatch"
	Dispute           = "dispute"
	CancelFailed      = "cancel_failed"
	RefundFailed      = "refund_failed"
	RefundOverdue     = "refund_overdue"
	RefundedElsewhere = "refunded_elsewhere"
	RefundUnknown     = "refund_unknown"
)

// FlagReasons lists them all.
var FlagReasons = []string{
	OrderUnknown, LateOrder, SupplierBalance, CaptureFailed, ReleaseFailed, HoldLapsed,
	PaymentMismatch, Dispute, CancelFailed, RefundFailed, RefundOverdue, RefundedElsewhere, RefundUnknown,
}

// stuckAfter is how many failures of a step, about half a minute of them, call for an operator.
// The step is still tried.
const stuckAfter = 8

// refundsTake is longer than a refund stays pending when nothing is wrong.
const refundsTake = 7 * 24 * time.Hour

// Flag is one reason, and the item or refund that it concerns.
type Flag struct {
	Reason  string `json:"reason"`
	Subject string `json:"subject,omitempty"`
}

var stuckReasons = map[StepKind]string{
	Capture: CaptureFailed, Expire: ReleaseFailed, Release: ReleaseFailed, OpenCheckout: ReleaseFailed,
	Cancel: CancelFailed, SendRefund: RefundFailed,
}

// flags derives from the state, so that mending the cause clears the flag.
func (b Booking) flags(now time.Time) []Flag {
	notices := slices.DeleteFunc(b.notices(now), func(f Flag) bool { return slices.Contains(b.dismissed, f) })
	return append(b.unfinished(), notices...)
}

// unfinished is work that is stuck. It cannot be dismissed.
func (b Booking) unfinished() (flags []Flag) {
	for _, item := range b.Items {
		if item.InDoubt && item.Order != nil {
			flags = append(flags, Flag{LateOrder, item.ID})
		} else if item.InDoubt || item.Overdue {
			flags = append(flags, Flag{OrderUnknown, item.ID})
		}
	}
	for _, s := range b.Setbacks {
		if reason := stuckReasons[s.Kind]; reason != "" && (s.Refused || s.Count >= stuckAfter) && b.wants(s.Task) {
			flags = append(flags, Flag{reason, s.Subject})
		}
	}
	return flags
}

// notices are facts that an operator may deal with outside waybill, and then dismiss.
func (b Booking) notices(now time.Time) (flags []Flag) {
	notice := func(holds bool, reason, subject string) {
		if holds {
			flags = append(flags, Flag{reason, subject})
		}
	}
	for _, item := range b.Items {
		notice(item.Reason == SupplierBalance, SupplierBalance, item.ID)
		notice(b.refundUnknown(item), RefundUnknown, item.ID)
	}
	for _, refund := range b.Refunds {
		notice(refund.State == payment.RefundFailed && !refund.Retried, RefundFailed, refund.Key)
		notice(refund.State == payment.RefundPending && now.Sub(refund.RequestedAt) > refundsTake, RefundOverdue, refund.Key)
	}
	notice(b.Payment.RefundedElsewhere.Minor > 0, RefundedElsewhere, "")
	notice(b.Payment.Disputed, Dispute, "")
	// Cancelling such an order does not mend it: the supplier may keep a fee that nobody has paid.
	unpaid := func(item Item) bool { return item.Order != nil && !item.InDoubt && !item.Waived }
	notice(b.Payment.State == payment.Released && slices.ContainsFunc(b.Items, unpaid), HoldLapsed, "")
	notice(b.Payment.State == payment.Captured && b.Payment.Captured != b.Capture, PaymentMismatch, "")
	return flags
}
