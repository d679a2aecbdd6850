package simulation

import (
	"context"
	"fmt"
	"time"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/ports"
)

var errUnavailable = fmt.Errorf("simulated: %w", ports.ErrUnavailable)

// The rarer an operation, the likelier its faults.
var (
	opAppend      = operation{"log.append", 0.008}
	opRead        = operation{"log.read", 0.002}
	opClaim       = operation{"log.claim", 0.005}
	opReschedule  = operation{"log.reschedule", 0.005}
	opQuote       = operation{"supplier.quote", 0.01}
	opOrder       = operation{"supplier.order", 0.08}
	opFind        = operation{"supplier.find", 0.1}
	opCancelTerms = operation{"supplier.cancel_terms", 0.1}
	opCancel      = operation{"supplier.cancel", 0.2}
	opOpen        = operation{"payment.open", 0.05}
	opLook        = operation{"payment.read", 0.01}
	opCharge      = operation{"payment.charge", 0.3}
	opExpire      = operation{"payment.expire", 0.15}
	opRelease     = operation{"payment.release", 0.3}
	opCapture     = operation{"payment.capture", 0.08}
	opRefund      = operation{"payment.refund", 0.25}

	operations = []operation{
		opAppend, opRead, opClaim, opReschedule, opQuote, opOrder, opFind, opCancelTerms, opCancel,
		opOpen, opLook, opCharge, opExpire, opRelease, opCapture, opRefund,
	}
)

// refusable makes a provider refuse a few requests. Like a real one, it keeps to its first answer.
func refusable[T any](w *world, op operation, key string, work func(context.Context) (T, error)) func(context.Context) (T, error) {
	return func(ctx context.Context) (none T, _ error) {
		refused, known := w.refusals[op.name+key]
		if !known {
			refused = w.dice.IntN(100) < 2
			w.refusals[op.name+key] = refused
		}
		if refused {
			w.count(op.name + ": refused")
			return none, &ports.Refusal{Reason: ports.Rejected, Detail: "simulated"}
		}
		return work(ctx)
	}
}

type nodeLog struct {
	eventlog.Store
	*node
}

func (l nodeLog) Append(ctx context.Context, stream string, expected int64, events []eventlog.Event) error {
	_, err := request(ctx, l.node, opAppend, stream, func(ctx context.Context) (any, error) {
		err := l.log.Append(ctx, stream, expected, events)
		if id, ok := l.truth.Bookings.IDOf(stream); ok && err == nil {
			l.wakeOthers(id)
		}
		return nil, err
	})
	return err
}

func (l nodeLog) Read(ctx context.Context, stream string, after int64) ([]eventlog.Event, error) {
	return request(ctx, l.node, opRead, stream, func(ctx context.Context) ([]eventlog.Event, error) { return l.log.Read(ctx, stream, after) })
}

// nodeDue is the real table of due work, without the cost of asking it five times in each idle second.
type nodeDue struct {
	projections.DueWork
	*node
}

func (d nodeDue) List(ctx context.Context, work projections.Work, _ time.Time, limit int) ([]projections.Due, error) {
	if work == projections.Steps {
		d.sleepUntilDue(ctx)
	}
	if !d.awake(d.name+" list") || time.Now().Before(d.earliest(work)) {
		return nil, nil
	}
	return d.DueWork.List(ctx, work, time.Now(), limit)
}

func (d nodeDue) Claim(ctx context.Context, work projections.Work, due projections.Due, until time.Time) (bool, error) {
	return request(ctx, d.node, opClaim, due.BookingID, func(ctx context.Context) (bool, error) {
		defer d.dueChanged()
		return d.DueWork.Claim(ctx, work, due, until)
	})
}

func (d nodeDue) Reschedule(ctx context.Context, work projections.Work, b projections.Booking, at time.Time) error {
	_, err := request(ctx, d.node, opReschedule, b.State.ID, func(ctx context.Context) (any, error) {
		defer d.dueChanged()
		return nil, d.DueWork.Reschedule(ctx, work, b, at)
	})
	return err
}

type nodeSupplier struct {
	ports.Supplier
	*node
}

// mishap arms one of the sandbox's own faults for the call that follows, now and then.
func (s nodeSupplier) mishap(op string, oneIn int, effects ...faults.Effect) {
	if i := s.dice.IntN(oneIn); i < len(effects) && !s.healed.Load() {
		s.count("supplier: " + string(effects[i]))
		s.must(s.sandbox.Faults().Add(faults.Fault{Op: op, Effect: effects[i]}))
	}
}

func (s nodeSupplier) Quote(ctx context.Context, offer travel.Offer) (travel.Offer, error) {
	return request(ctx, s.node, opQuote, offer.Ref, func(ctx context.Context) (travel.Offer, error) {
		s.mishap(string(offer.Kind)+".quote", 200, faults.PriceRise, faults.Reject)
		return s.Supplier.Quote(ctx, offer)
	})
}

func (s nodeSupplier) Order(ctx context.Context, r ports.OrderRequest) (travel.Order, error) {
	return request(ctx, s.node, opOrder, r.BookingID, func(ctx context.Context) (travel.Order, error) {
		s.mishap(string(r.Offer.Kind)+".order", 70, faults.PriceRise, faults.Reject, faults.Reject, faults.Pending, faults.EmptyBalance)
		s.orderReceived[r.BookingID+r.ItemID] = time.Now()
		return s.Supplier.Order(ctx, r)
	})
}

func (s nodeSupplier) FindOrder(ctx context.Context, r ports.OrderRequest) (*travel.Order, error) {
	return request(ctx, s.node, opFind, r.BookingID, func(ctx context.Context) (*travel.Order, error) { return s.Supplier.FindOrder(ctx, r) })
}

func (s nodeSupplier) QuoteCancellation(ctx context.Context, offer travel.Offer, order travel.Order) (travel.Cancellation, error) {
	return request(ctx, s.node, opCancelTerms, offer.Ref, func(ctx context.Context) (travel.Cancellation, error) {
		return s.Supplier.QuoteCancellation(ctx, offer, order)
	})
}

func (s nodeSupplier) Cancel(ctx context.Context, offer travel.Offer, order travel.Order, quoted travel.Cancellation) (travel.Cancellation, error) {
	return request(ctx, s.node, opCancel, offer.Ref, refusable(s.world, opCancel, order.ID, func(ctx context.Context) (travel.Cancellation, error) {
		return s.Supplier.Cancel(ctx, offer, order, quoted)
	}))
}

type nodePayments struct {
	ports.Payments
	*node
}

func (p nodePayments) Open(ctx context.Context, r ports.CheckoutRequest) (payment.Checkout, error) {
	return request(ctx, p.node, opOpen, r.BookingID, refusable(p.world, opOpen, r.Key, func(ctx context.Context) (payment.Checkout, error) {
		page, err := p.Payments.Open(ctx, r)
		if page.ID != "" {
			p.checkOneLiveCheckout(r.BookingID, page.ID)
		}
		return page, err
	}))
}

func (p nodePayments) move(ctx context.Context, op operation, id string, do func(context.Context, string) (payment.Payment, error)) (payment.Payment, error) {
	return request(ctx, p.node, op, id, func(ctx context.Context) (payment.Payment, error) { return do(ctx, id) })
}

func (p nodePayments) Read(ctx context.Context, id string) (payment.Payment, error) {
	return p.move(ctx, opLook, id, p.Payments.Read)
}

func (p nodePayments) Expire(ctx context.Context, id string) (payment.Payment, error) {
	return p.move(ctx, opExpire, id, p.Payments.Expire)
}

func (p nodePayments) Charge(ctx context.Context, id string) (payment.Payment, error) {
	return p.move(ctx, opCharge, id, p.Payments.Charge)
}

func (p nodePayments) Release(ctx context.Context, id, intent string) (payment.Payment, error) {
	return request(ctx, p.node, opRelease, id, func(ctx context.Context) (payment.Payment, error) { return p.Payments.Release(ctx, id, intent) })
}

func (p nodePayments) Capture(ctx context.Context, r ports.CaptureRequest) (payment.Payment, error) {
	return request(ctx, p.node, opCapture, r.CheckoutID, refusable(p.world, opCapture, r.CheckoutID, func(ctx context.Context) (payment.Payment, error) {
		return p.Payments.Capture(ctx, r)
	}))
}

func (p nodePayments) Refund(ctx context.Context, r ports.RefundRequest) (payment.Refund, error) {
	return request(ctx, p.node, opRefund, r.BookingID, refusable(p.world, opRefund, r.Key, func(ctx context.Context) (payment.Refund, error) {
		return p.Payments.Refund(ctx, r)
	}))
}
