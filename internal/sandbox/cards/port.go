package cards

import (
	"context"
	"errors"
	"fmt"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/internal/stripe/limits"
	"github.com/waybill/waybill/workers/ports"
)

// Port is the in-process door.
func (p *Processor) Port() ports.Payments { return port{p} }

type port struct{ processor *Processor }

func (d port) Step(currency string) (int64, error) { return limits.Step(currency) }

func (d port) Open(ctx context.Context, request ports.CheckoutRequest) (payment.Checkout, error) {
	if err := limits.Key(request.Key); err != nil {
		return payment.Checkout{}, err
	}
	s, err := d.call(ctx, "payment.create", func(ctx context.Context) (*Session, error) {
		return d.processor.Create(ctx, request.Key, Terms{
			BookingID: request.BookingID,
			Lines:     request.Lines,
			Note:      request.Note,
			ReturnURL: request.ReturnURL,
			ExpiresAt: limits.ExpiresAt(request),
			Customer:  request.Customer,
			SavedCard: request.SavedCard,
		})
	})
	if err != nil {
		return payment.Checkout{}, err
	}
	if s.SavedCard != "" {
		return payment.Checkout{ID: s.ID}, nil
	}
	return payment.Checkout{ID: s.ID, URL: d.processor.URL(s.ID)}, nil
}

func (d port) Read(ctx context.Context, checkoutID string) (payment.Payment, error) {
	s, err := d.processor.Get(ctx, checkoutID)
	if err != nil {
		return payment.Payment{}, asRefusal(err)
	}
	return s.payment(), nil
}

func (d port) Expire(ctx context.Context, checkoutID string) (payment.Payment, error) {
	return d.move(ctx, "payment.expire", checkoutID, payment.Open, func(ctx context.Context) (*Session, error) {
		return d.processor.Expire(ctx, checkoutID)
	})
}

func (d port) Capture(ctx context.Context, request ports.CaptureRequest) (payment.Payment, error) {
	return d.move(ctx, "payment.capture", request.CheckoutID, payment.Held, func(ctx context.Context) (*Session, error) {
		return d.processor.Capture(ctx, request.IntentID, request.Amount)
	})
}

func (d port) Release(ctx context.Context, checkoutID, intentID string) (payment.Payment, error) {
	return d.move(ctx, "payment.release", checkoutID, payment.Held, func(ctx context.Context) (*Session, error) {
		return d.processor.Release(ctx, intentID)
	})
}

func (d port) Refund(ctx context.Context, request ports.RefundRequest) (payment.Refund, error) {
	if err := limits.Key(request.Key); err != nil {
		return payment.Refund{}, err
	}
	s, err := d.call(ctx, "payment.refund", func(ctx context.Context) (*Session, error) {
		if request.OnlyLook {
			return d.processor.Get(ctx, SessionID(request.IntentID))
		}
		return d.processor.Refund(ctx, request.IntentID, Refund{Refund: payment.Refund{Key: request.Key}, Amount: request.Amount})
	})
	if err != nil {
		return payment.Refund{}, err
	}
	if i := s.refundNamed(request.Key); i >= 0 {
		return s.Refunds[i].Refund, nil
	}
	return payment.Refund{}, ports.ErrNoSuchRefund
}

// move takes a payment out of a state. If it has passed that state, where it stands is the answer.
func (d port) move(ctx context.Context, op, checkoutID string, from payment.State, work operation) (payment.Payment, error) {
	s, err := d.call(ctx, op, work)
	if err == nil {
		return s.payment(), nil
	}
	if _, refused := errors.AsType[*ports.Refusal](err); refused {
		now, readErr := d.Read(ctx, checkoutID)
		if readErr != nil || now.State != from && now.State != payment.Open {
			return now, readErr
		}
	}
	return payment.Payment{}, err
}

type operation func(context.Context) (*Session, error)

// call does the work as the next fault for op allows. Like a server, it finishes what a caller
// has stopped waiting for.
func (d port) call(ctx context.Context, op string, work operation) (*Session, error) {
	effect := d.processor.config.Faults.Take(ctx, op)
	switch effect {
	case faults.Error:
		return nil, fmt.Errorf("sandbox fault on %s: %w", op, ports.ErrUnavailable)
	case faults.Reject:
		return nil, &ports.Refusal{Reason: ports.Rejected, Detail: "sandbox fault on " + op}
	case faults.CrashBefore:
		return nil, fmt.Errorf("sandbox fault on %s: no answer", op)
	}
	s, err := work(context.WithoutCancel(ctx))
	switch {
	case effect == faults.LoseReply || effect == faults.CrashAfter:
		return nil, fmt.Errorf("sandbox fault on %s: no answer", op)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return s, asRefusal(err)
}

func asRefusal(err error) error {
	switch {
	case errors.Is(err, ErrExpiry):
		return &ports.Refusal{Reason: ports.KeySpent, Detail: err.Error()}
	case errors.Is(err, ErrTooMuch):
		return &ports.Refusal{Reason: ports.AmountOutOfRange, Detail: err.Error()}
	case errors.Is(err, ErrNotFound), errors.Is(err, ErrWrongState), errors.Is(err, ErrDisputed), errors.Is(err, ErrAuthentication):
		return &ports.Refusal{Reason: ports.Rejected, Detail: err.Error()}
	}
	return err
}
