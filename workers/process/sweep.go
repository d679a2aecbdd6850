package process

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
)

const (
	sweepEvery = 200 * time.Millisecond
	// claimFor is how soon another worker may take up a booking whose claimant has gone quiet.
	claimFor = 5 * time.Second
	// stepsPerSweep is repeated at once while more are due.
	stepsPerSweep = 256
	// pollsPerSweep keeps a worker's polling to 20 requests a second, within Stripe's test-mode limit.
	pollsPerSweep = 4
	maxPolling    = 64
)

// Sweep takes up due bookings until ctx ends. So deadlines and retries survive a restart, and
// a lost webhook only costs time.
func (p *Process) Sweep(ctx context.Context) {
	var polls sync.WaitGroup
	defer polls.Wait()
	polling := make(chan struct{}, maxPolling)
	for ctx.Err() == nil {
		var steps sync.WaitGroup
		due := p.listDue(ctx, projections.Steps, stepsPerSweep)
		for _, each := range due {
			steps.Go(func() { p.takeUp(ctx, projections.Steps, each, p.startSteps) })
		}
		steps.Wait()
		if len(due) == stepsPerSweep && p.drivers.count() < maxDrivers/2 && eventlog.Pause(ctx, time.Millisecond) {
			continue
		}
		for _, each := range p.listDue(ctx, projections.Polls, min(pollsPerSweep, maxPolling-len(polling))) {
			polling <- struct{}{}
			polls.Go(func() {
				defer func() { <-polling }()
				p.takeUp(ctx, projections.Polls, each, p.poll)
			})
		}
		eventlog.Pause(ctx, sweepEvery)
	}
}

func (p *Process) listDue(ctx context.Context, work projections.Work, limit int) []projections.Due {
	due, err := p.Due.List(ctx, work, p.Now(), limit)
	if err != nil && ctx.Err() == nil {
		p.Log.Error("listing due bookings failed", "error", err)
	}
	return due
}

func (p *Process) takeUp(ctx context.Context, work projections.Work, due projections.Due, do func(context.Context, projections.Due) error) {
	defer p.Survive(due.BookingID)
	claimed, err := p.Due.Claim(ctx, work, due, p.Now().Add(claimFor))
	if claimed {
		err = do(ctx, due)
	}
	if err != nil && ctx.Err() == nil {
		p.Log.Warn("taking up a due booking failed", "booking", due.BookingID, "error", err)
	}
}

// startSteps does not wait for the steps. Their events give the booking its next time, and
// the claim's end brings it back if they make none.
func (p *Process) startSteps(ctx context.Context, due projections.Due) error {
	b, err := p.Streams.Bookings.Load(ctx, due.BookingID)
	if err != nil {
		return err
	}
	if b.Revision == 0 {
		t, err := p.Streams.Trips.Load(ctx, due.TripID)
		if err == nil {
			_, err = p.Open(ctx, due.TripID, t)
		}
		return err
	}
	if at := b.State.DueAt(); at.IsZero() || at.After(p.Now()) {
		return p.Due.Reschedule(ctx, projections.Steps, b, at)
	}
	p.Advance(due.BookingID)
	return nil
}

func (p *Process) poll(ctx context.Context, due projections.Due) error {
	b, err := p.Streams.Bookings.Load(ctx, due.BookingID)
	if err != nil {
		return err
	}
	tasks, next := b.State.Polls(p.Now())
	_, err = p.read(ctx, b, tasks)
	return errors.Join(err, p.Due.Reschedule(ctx, projections.Polls, b, next))
}
