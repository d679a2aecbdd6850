package cards

import (
	"context"
	"sync"
	"time"

	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

const (
	maxDeliveries  = 10_000 // under way or waiting to retry; further webhooks are lost
	attemptTimeout = 30 * time.Second
)

var retryPauses = []time.Duration{time.Second, 5 * time.Second, 25 * time.Second}

// Change is what happened to a session.
type Change string

// The changes.
const (
	unchanged Change = ""

	// The merchant asked for these.
	Expired  Change = "expired"
	Captured Change = "captured"
	Released Change = "released"
	Refunded Change = "refunded"

	// The payer, the bank or time caused these.
	Declined       Change = "declined"
	Authorized     Change = "authorized"
	TimedOut       Change = "timed_out"
	Lapsed         Change = "lapsed"
	Disputed       Change = "disputed"
	RefundsSettled Change = "refunds_settled"
)

// Deliver sends the webhooks of one change, and is called again if it fails.
// It must not modify the session.
type Deliver func(ctx context.Context, change Change, s *Session) error

type listener struct {
	deliver Deliver
	// newsOnly leaves out declines and what the merchant asked for.
	newsOnly bool
}

// OnChange sends every change to deliver, in place of any earlier listener.
func (p *Processor) OnChange(deliver Deliver) { p.listener.Store(&listener{deliver: deliver}) }

// OnPayment stands in for the webhook, in place of any earlier listener: it calls prompt after
// an authorization and after any other change of state that the merchant did not ask for.
func (p *Processor) OnPayment(prompt ports.Prompt) {
	p.listener.Store(&listener{newsOnly: true, deliver: func(ctx context.Context, _ Change, s *Session) error {
		return prompt(ctx, s.BookingID)
	}})
}

func (c Change) isNews() bool {
	return c == Authorized || c == TimedOut || c == Lapsed || c == Disputed || c == RefundsSettled
}

// noDelivery is closed: there is nothing to wait for.
var noDelivery = func() <-chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// announce delivers a change in the background, and closes the channel after the first attempt.
// Nobody waits for a delayed webhook.
func (p *Processor) announce(change Change, s *Session) <-chan struct{} {
	to := p.listener.Load()
	if to == nil || to.newsOnly && !change.isNews() {
		return noDelivery
	}
	fault := p.config.Faults.Next("payment.webhook")
	p.closing.RLock()
	defer p.closing.RUnlock()
	if fault.Effect == faults.Drop || p.open.Err() != nil {
		return noDelivery
	}
	select {
	case p.slots <- struct{}{}:
	default:
		p.config.Log.Warn("sandbox webhook lost: too many are under way", "booking_id", s.BookingID)
		return noDelivery
	}
	tried := make(chan struct{})
	p.deliveries.Go(func() {
		defer func() { <-p.slots }()
		p.deliver(to.deliver, fault, change, s, sync.OnceFunc(func() { close(tried) }))
	})
	if fault.DelayMS > 0 {
		return noDelivery
	}
	return tried
}

func (p *Processor) deliver(deliver Deliver, fault faults.Fault, change Change, s *Session, tried func()) {
	defer tried()
	attempt := func() error {
		ctx, cancel := context.WithTimeout(p.open, attemptTimeout)
		defer cancel()
		return deliver(ctx, change, s)
	}
	if fault.Serve(p.open) == faults.Duplicate && p.open.Err() == nil {
		_ = attempt() // the copy that follows is the one that is retried
	}
	for retries := 0; p.open.Err() == nil; retries++ {
		err := attempt()
		tried()
		if err == nil {
			return
		}
		if retries == len(retryPauses) {
			p.config.Log.Warn("sandbox webhook given up", "booking_id", s.BookingID, "change", change, "error", err)
			return
		}
		select {
		case <-time.After(retryPauses[retries]):
		case <-p.open.Done():
		}
	}
}
