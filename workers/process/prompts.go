package process

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
)

const (
	// Somebody who asks about an unpaid booking makes us read its payment, this often at most.
	readAgainAfter  = time.Second
	readPatience    = 2 * time.Second
	rememberedReads = 4096
)

// Prompt implements ports.Prompt. A webhook is never the truth: it only makes us read.
func (p *Process) Prompt(ctx context.Context, bookingID string) error {
	if !strings.HasPrefix(bookingID, BookingPrefix) {
		return nil
	}
	b, err := p.Streams.Bookings.Load(ctx, bookingID)
	if err != nil {
		return err
	}
	_, err = p.read(ctx, b, b.State.Prompted())
	return err
}

// Refresh reads the payment of a booking that awaits one or has refunds, in case a webhook was lost.
// It returns b as it was if that fails.
func (p *Process) Refresh(ctx context.Context, b projections.Booking) projections.Booking {
	if b.State.Status != booking.AwaitingPayment && len(b.State.Refunds) == 0 {
		return b
	}
	return p.Reread(ctx, b)
}

// Reread is Refresh for any booking.
func (p *Process) Reread(ctx context.Context, b projections.Booking) projections.Booking {
	id, now := b.State.ID, p.Now()
	if last, _ := p.lastRead.Get(id); now.Sub(last) < readAgainAfter {
		return b
	}
	tasks, _ := b.State.Polls(now)
	p.lastRead.Add(id, now)
	ctx, stop := context.WithTimeout(ctx, readPatience)
	defer stop()
	if fresh, err := p.read(ctx, b, tasks); err == nil {
		return fresh
	}
	return b
}

// read performs tasks that change nothing outside, and stores what they find.
func (p *Process) read(ctx context.Context, b projections.Booking, tasks []booking.Task) (projections.Booking, error) {
	var outcomes []learned
	var failed error
	for _, task := range tasks {
		if outcome, err := p.attempt(ctx, b, booking.Step{Task: task, At: p.Now()}); err == nil {
			outcomes = append(outcomes, outcome)
		} else if task.Kind != booking.FindOrder { // which has its own schedule
			failed = errors.Join(failed, err)
		}
	}
	if len(outcomes) == 0 {
		return b, failed
	}
	b, err := p.Change(ctx, b.State.ID, learned(func(d *booking.Decision) {
		for _, outcome := range outcomes {
			outcome(d)
		}
	}).decide)
	return b, errors.Join(failed, err)
}

// ScheduleChanged stores an airline's change to a flight, once for each changeID.
func (p *Process) ScheduleChanged(ctx context.Context, bookingID, itemID, changeID string, slices []travel.Slice) error {
	_, err := p.Change(ctx, bookingID, func(_ projections.Booking, d *booking.Decision, _ *eventlog.Meta) error {
		d.Reschedule(itemID, changeID, slices)
		return nil
	})
	return err
}
