// Package process drives bookings to their end. It is a reconciler: the booking's state names
// the next step, the process takes it and records the outcome, and any of this may be repeated.
package process

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/spare"
)

const (
	// An outcome that cannot be stored is tried again this often, for this long. After that it is
	// as if the worker had died, and the booking finds out again.
	storeAgainAfter = 250 * time.Millisecond
	storeFor        = 2 * time.Minute
)

// DueWork is the table of bookings to take up, as projections.DueWork keeps it.
type DueWork interface {
	List(ctx context.Context, work projections.Work, now time.Time, limit int) ([]projections.Due, error)
	Claim(ctx context.Context, work projections.Work, due projections.Due, until time.Time) (bool, error)
	Reschedule(ctx context.Context, work projections.Work, b projections.Booking, at time.Time) error
}

// Config is what the process works with.
type Config struct {
	Streams   projections.Streams
	Due       DueWork
	Suppliers map[travel.Kind]ports.Supplier
	Payments  ports.Payments
	Pricing   travel.Pricing
	QuoteTTL  time.Duration
	// ReturnURL is where the payer goes after checkout. It must not vary between calls.
	ReturnURL func(ctx context.Context, b projections.Booking) (string, error)
	// RecordOnly leaves every step to other nodes, as a gateway does.
	RecordOnly bool
	Now        func() time.Time
	Log        *slog.Logger
}

// Process is safe for concurrent use.
type Process struct {
	Config
	drivers  *drivers
	spare    *spare.Goroutines
	lastRead *lru.Cache[string, time.Time]
}

// New returns a process that follows up its own changes. Run Sweep for the rest.
func New(c Config) *Process {
	return &Process{Config: c, drivers: newDrivers(c.RecordOnly), spare: spare.New(), lastRead: eventlog.NewCache[time.Time](rememberedReads)}
}

// Close begins no more steps, and waits for those under way until ctx ends.
func (p *Process) Close(ctx context.Context) error {
	p.spare.Close()
	return p.drivers.close(ctx)
}

// Decider adds to a decision, and may say which call it speaks for. It can run more than once.
type Decider func(b projections.Booking, d *booking.Decision, meta *eventlog.Meta) error

// learned is what a step found out.
type learned func(d *booking.Decision)

// Change stores a decision, then takes the steps that follow from it in the background.
func (p *Process) Change(ctx context.Context, id string, decide Decider) (b projections.Booking, err error) {
	if !p.drivers.acquire(id) {
		if b, _, err = p.record(ctx, id, "", decide); err == nil {
			p.Advance(id)
		}
		return b, err
	}
	sender := p.newSender()
	var step *booking.Step
	defer func() {
		switch _, unknown := errors.AsType[eventlog.Fault](err); {
		case unknown: // an intent may have been stored, and only its sender can act on it
			p.drive(id, sender)
		case step != nil:
			p.take(id, func() (projections.Booking, *booking.Step) { return b, step })
		default:
			p.release(id)
		}
	}()
	b, step, err = p.record(ctx, id, sender, decide)
	return b, err
}

// Advance takes a booking's due steps in the background. It is always safe.
func (p *Process) Advance(id string) {
	if p.drivers.acquireOrRemind(id) {
		p.drive(id, p.newSender())
	}
}

func (p *Process) release(id string) {
	if reminded := p.drivers.release(id); reminded {
		p.Advance(id)
	}
}

// newSender returns the name under which to begin a step, or nothing if none may be begun.
func (p *Process) newSender() string {
	if p.drivers.closing() {
		return ""
	}
	return eventlog.NewID()
}

// record appends a decision and, given a sender, the intent of the step after it.
func (p *Process) record(ctx context.Context, id, sender string, decide Decider) (projections.Booking, *booking.Step, error) {
	var next *booking.Step
	b, err := p.Streams.Bookings.Update(ctx, id, func(b projections.Booking) (eventlog.Change[booking.Event], error) {
		change := eventlog.Change[booking.Event]{At: p.Now()}
		d := booking.Decide(b.State, change.At)
		if err := decide(b, d, &change.Meta); err != nil {
			return change, err
		}
		next = nil
		if sender != "" {
			if step, due := d.Begin(sender, p.orderTimeout); due {
				next = &step
			}
		}
		change.Events = d.Events
		return change, nil
	})
	if err != nil {
		return b, nil, err
	}
	return b, next, nil
}

// drive takes the steps that are due. The caller has acquired the booking.
func (p *Process) drive(id, sender string) {
	p.take(id, func() (projections.Booking, *booking.Step) {
		return p.store(id, sender, learned(func(*booking.Decision) {}).decide)
	})
}

// take performs, in the background, the step that begin has begun, if any, and all that follow.
// Then it releases the booking.
func (p *Process) take(id string, begin func() (projections.Booking, *booking.Step)) {
	p.spare.Go(func() {
		defer p.release(id)
		defer p.Survive(id)
		for b, step := begin(); step != nil; {
			outcome := p.perform(context.Background(), b, *step)
			b, step = p.store(id, p.newSender(), outcome.decide)
		}
	})
}

func (p *Process) store(id, sender string, decide Decider) (b projections.Booking, step *booking.Step) {
	for limit := p.Now().Add(storeFor); ; time.Sleep(storeAgainAfter) {
		var err error
		b, step, err = p.record(context.Background(), id, sender, decide)
		if err == nil {
			return b, step
		}
		if _, passing := errors.AsType[eventlog.Fault](err); !passing || p.Now().After(limit) || p.drivers.abandoned() {
			p.Log.Error("storing a booking's progress failed", "booking", id, "error", err)
			return b, nil
		}
	}
}

func (l learned) decide(b projections.Booking, d *booking.Decision, _ *eventlog.Meta) error {
	if b.Revision > 0 {
		l(d)
	}
	return nil
}

// Survive, when deferred, keeps a bug in background work on one booking or trip from ending the
// worker. A booking stays due.
func (p *Process) Survive(id string) {
	if cause := recover(); cause != nil {
		p.Log.Error("background work panicked", "id", id, "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
	}
}
