package process

import (
	"context"
	"errors"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/ports"
)

// stepTimeout bounds every step but an order and a cancellation, which get their supplier's.
const stepTimeout = 30 * time.Second

// perform takes one step outside. It stores nothing.
func (p *Process) perform(ctx context.Context, b projections.Booking, step booking.Step) learned {
	outcome, err := p.attempt(ctx, b, step)
	if err != nil {
		p.Log.Warn("a booking step did not succeed", "booking", b.State.ID, "step", step.Kind, "subject", step.Subject, "error", err)
	}
	return outcome
}

// attempt returns an outcome with or without an error.
func (p *Process) attempt(ctx context.Context, b projections.Booking, step booking.Step) (learned, error) {
	item, _ := b.State.Item(step.Subject)
	switch step.Kind {
	case booking.Order:
		return p.order(ctx, b.State, item)
	case booking.Cancel:
		return p.cancel(ctx, step, item)
	}
	ctx, stop := context.WithTimeout(ctx, stepTimeout)
	defer stop()
	switch step.Kind {
	case booking.Quote:
		return p.quote(ctx, b.State)
	case booking.OpenCheckout:
		return p.openCheckout(ctx, b)
	case booking.FindOrder:
		return p.findOrder(ctx, b.State, step, item)
	case booking.SendRefund:
		return p.refund(ctx, b.State, step)
	}
	seen, err := p.movePayment(ctx, b.State, step.Kind)
	return func(d *booking.Decision) {
		switch {
		case d.Checkout.ID != b.State.Checkout.ID: // a page has replaced the saved card meanwhile
		case err != nil:
			d.StepFailed(step, faultOf(err, booking.PaymentUnavailable))
		default:
			d.SawPayment(step, seen)
		}
	}, err
}

func (p *Process) movePayment(ctx context.Context, b booking.Booking, kind booking.StepKind) (payment.Payment, error) {
	switch kind {
	case booking.ChargeCard:
		return p.Payments.Charge(ctx, b.Checkout.ID)
	case booking.Expire:
		return p.Payments.Expire(ctx, b.Checkout.ID)
	case booking.Release:
		return p.Payments.Release(ctx, b.Checkout.ID, b.Payment.IntentID)
	case booking.Capture:
		return p.Payments.Capture(ctx, ports.CaptureRequest{CheckoutID: b.Checkout.ID, IntentID: b.Payment.IntentID, Amount: b.Capture})
	}
	return p.Payments.Read(ctx, b.Checkout.ID)
}

func (p *Process) refund(ctx context.Context, b booking.Booking, step booking.Step) (learned, error) {
	refund := b.Refund(step.Subject)
	seen, err := p.Payments.Refund(ctx, ports.RefundRequest{
		Key: refund.Key, BookingID: b.ID, IntentID: b.Payment.IntentID, Amount: refund.Amount, OnlyLook: !refund.MaySend(p.Now()),
	})
	if err != nil {
		return func(d *booking.Decision) { d.RefundNotSent(step, faultOf(err, booking.PaymentUnavailable)) }, err
	}
	return func(d *booking.Decision) { d.SawRefund(seen) }, nil
}

// faultOf reads an error as package ports defines them. reason is for any but a refusal.
func faultOf(err error, reason string) booking.Fault {
	fault := booking.Fault{Verdict: booking.Unknown, Reason: reason, Detail: err.Error()}
	if refused, ok := errors.AsType[*ports.Refusal](err); ok {
		fault.Verdict, fault.Reason = booking.Refused, string(refused.Reason)
	} else if errors.Is(err, ports.ErrUnavailable) {
		fault.Verdict = booking.Retryable
	} else if errors.Is(err, ports.ErrUndecided) {
		fault.Verdict = booking.Undecided
	}
	return fault
}

func refusedFor(err error, reason ports.Reason) bool {
	refused, ok := errors.AsType[*ports.Refusal](err)
	return ok && refused.Reason == reason
}
