package process

import (
	"context"
	"sync"
)

// maxDrivers bounds the bookings that one worker has a step under way for. The sweep finds the rest.
const maxDrivers = 8192

// drivers keeps a worker from taking one booking's steps twice at once. That only saves
// requests: between workers, the booking's revision does the job.
type drivers struct {
	mu sync.Mutex
	// reminded has the bookings being driven. True means that one changed meanwhile.
	reminded       map[string]bool
	closed, gaveUp bool
	busy           sync.WaitGroup
}

func newDrivers(closed bool) *drivers { return &drivers{reminded: map[string]bool{}, closed: closed} }

func (d *drivers) acquire(id string) bool { return d.enter(id, false) }

// acquireOrRemind leaves word for the booking's driver if it has one.
func (d *drivers) acquireOrRemind(id string) bool { return d.enter(id, true) }

func (d *drivers) enter(id string, remind bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if reminded, taken := d.reminded[id]; taken {
		d.reminded[id] = reminded || remind
		return false
	}
	if d.closed || len(d.reminded) >= maxDrivers {
		return false
	}
	d.reminded[id] = false
	d.busy.Add(1)
	return true
}

func (d *drivers) release(id string) (reminded bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	reminded = d.reminded[id]
	delete(d.reminded, id)
	d.busy.Done()
	return reminded
}

func (d *drivers) closing() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.closed
}

// abandoned reports that close has stopped waiting.
func (d *drivers) abandoned() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.gaveUp
}

func (d *drivers) close(ctx context.Context) error {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()

	idle := make(chan struct{})
	go func() {
		d.busy.Wait()
		close(idle)
	}()
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		d.mu.Lock()
		defer d.mu.Unlock()
		d.gaveUp = true
		return ctx.Err()
	}
}

func (d *drivers) count() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.reminded)
}
