package booking

import (
	"slices"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
)

// settle emits what follows from the state: items that can no longer be ordered, the status,
// and what needs an operator.
func (d *Decision) settle() {
	if d.Status == "" {
		return
	}
	if closed := d.Payment.State == payment.Expired || d.Payment.State == payment.Released; closed && d.Status == Pricing {
		d.emit(&CheckoutRequested{Attempt: d.Checkout.Attempt + 1}) // the saved card did not do: fall back to a page
	}
	for {
		d.failUnreachableItems()
		status, reason := d.derivedStatus()
		if status == d.Status {
			break
		}
		d.emit(&StatusChanged{status, reason})
	}
	if flags := d.flags(d.now); !slices.Equal(flags, d.Attention) {
		d.emit(&AttentionChanged{flags})
	}
}

func (d *Decision) failUnreachableItems() {
	if d.Status != Processing {
		return
	}
	reason := ""
	if d.Payment.State == payment.Released || d.Payment.State == payment.Held && d.now.After(d.captureBy()) {
		reason = HoldLapsed
	}
	for _, item := range d.flightsFirst() {
		switch {
		case item.Status == Pending && reason != "":
			d.emit(&ItemFailed{Item: item.ID, Fault: Fault{Reason: reason}})
		case item.Status == NotOrdered && item.Offer.Kind == travel.KindFlight && reason == "":
			reason = FlightFailed
		}
	}
}

// derivedStatus is the next status on the way to the one that the facts call for.
func (b Booking) derivedStatus() (Status, string) {
	switch {
	case b.Status == Pricing && b.Checkout.ID != "" && !b.Checkout.SavedCard:
		return AwaitingPayment, ""
	case b.Unpaid() && b.Checkout.ID != "" && b.Payment.State != payment.Open:
		return b.statusOnPayment()
	// The outcome is announced once the money matches it: captured or released.
	case b.Paid && b.itemsSettled() && b.Payment.State != payment.Held:
		return b.outcome()
	}
	return b.Status, b.Reason
}

// statusOnPayment goes by the processor's time of authorization, not by when we heard of it.
func (b Booking) statusOnPayment() (Status, string) {
	switch {
	case b.Payment.State == payment.Expired || !b.Payment.AuthorizedAt.Before(b.Deadline):
		return Cancelled, QuoteExpired
	case b.Payment.Authorized != b.Total():
		return Cancelled, PaymentMismatch
	}
	return Processing, ""
}

func (b Booking) outcome() (Status, string) {
	var standing, failed int
	reason := ""
	for _, item := range b.flightsFirst() {
		switch item.Status {
		case Ordered, Cancelling:
			standing++
		case NotOrdered:
			if failed++; failed == 1 {
				reason = item.Reason
			}
		}
	}
	switch {
	case failed == len(b.Items):
		return Failed, reason
	case standing == 0:
		return Cancelled, Requested
	case failed > 0:
		return PartiallyConfirmed, reason
	}
	return Confirmed, ""
}
