// Package faults makes the sandbox's next operations go wrong on request.
package faults

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Effect is what goes wrong.
type Effect string

// The effects.
const (
	None      Effect = ""
	Delay     Effect = "delay"
	Error     Effect = "error"      // transient, nothing done
	Reject    Effect = "reject"     // final
	LoseReply Effect = "lose_reply" // done, but the answer is lost
	PriceRise Effect = "price_rise"
	Drop      Effect = "drop"
	Duplicate Effect = "duplicate"
	// The provider fails inside, before or after the work, and cannot say which.
	CrashBefore Effect = "crash_before"
	CrashAfter  Effect = "crash_after"
)

// The suppliers' habits. Their doors act them out; through the ports each has the same outcome.
const (
	RateLimit    Effect = "rate_limit"    // HTTP 429, nothing done
	HTML         Effect = "html"          // a proxy's error page; nothing done, but the caller cannot know
	Truncate     Effect = "truncate"      // done, and the answer stops halfway
	NoOrderBody  Effect = "no_order_body" // done, and the answer is a success without the order
	Pending      Effect = "pending"       // done, and the answer says that it is not decided
	EmptyBalance Effect = "empty_balance"
	SwapRate     Effect = "swap_rate" // the hotel quotes worse terms
)

func supplier(more ...Effect) []Effect {
	return append([]Effect{Delay, Error, Reject, LoseReply, RateLimit, HTML, Truncate}, more...)
}

// effects lists every operation and what can go wrong with it.
var effects = map[string][]Effect{
	"flight.search":   supplier(),
	"flight.quote":    supplier(PriceRise),
	"flight.order":    supplier(PriceRise, NoOrderBody, Pending, EmptyBalance),
	"flight.cancel":   supplier(),
	"hotel.search":    supplier(),
	"hotel.quote":     supplier(PriceRise, SwapRate),
	"hotel.order":     supplier(PriceRise, NoOrderBody, Pending, EmptyBalance),
	"hotel.cancel":    supplier(),
	"payment.create":  {Delay, Error, Reject, LoseReply, CrashBefore, CrashAfter},
	"payment.expire":  {Delay, Error, Reject, LoseReply, CrashBefore, CrashAfter},
	"payment.capture": {Delay, Error, Reject, LoseReply, CrashBefore, CrashAfter},
	"payment.release": {Delay, Error, Reject, LoseReply, CrashBefore, CrashAfter},
	"payment.charge":  {Delay, Error, Reject, LoseReply, CrashBefore, CrashAfter},
	"payment.refund":  {Delay, Error, Reject, LoseReply, CrashBefore, CrashAfter},
	"payment.webhook": {Delay, Drop, Duplicate},
}

const (
	maxWaiting = 1000
	maxTimes   = 1_000_000_000
	maxDelayMS = 3_600_000
)

// Fault applies to the next Times operations named Op; zero means once. DelayMS is needed
// with Delay, and with any other effect comes before it.
type Fault struct {
	Op      string `json:"op"`
	Effect  Effect `json:"effect"`
	Times   int    `json:"times"`
	DelayMS int    `json:"delay_ms"`
}

func (f Fault) check() error {
	fitting, known := effects[f.Op]
	switch {
	case !known:
		return fmt.Errorf("op %.40q is unknown: use one of %v", f.Op, slices.Sorted(maps.Keys(effects)))
	case !slices.Contains(fitting, f.Effect):
		return fmt.Errorf("effect %.40q does not fit %s: use one of %v", f.Effect, f.Op, fitting)
	case f.Times < 0 || f.Times > maxTimes:
		return fmt.Errorf("times must be from 1 to %d", maxTimes)
	case f.DelayMS < 0 || f.DelayMS > maxDelayMS || f.Effect == Delay && f.DelayMS == 0:
		return fmt.Errorf("delay_ms must be from 1 to %d", maxDelayMS)
	}
	return nil
}

// Set holds the faults that wait for their operations. It is safe for concurrent use.
type Set struct {
	armed   atomic.Bool // whether waiting has any, to spare Take the lock
	mu      sync.Mutex
	waiting []Fault
}

// New returns an empty set.
func New() *Set { return &Set{} }

// Add queues a fault behind earlier ones for the same operation.
func (s *Set) Add(fault Fault) error {
	if err := fault.check(); err != nil {
		return err
	}
	fault.Times = max(fault.Times, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) >= maxWaiting {
		return fmt.Errorf("%d faults are waiting already: clear them with DELETE /sandbox/faults", maxWaiting)
	}
	s.waiting = append(s.waiting, fault)
	s.armed.Store(true)
	return nil
}

// Clear removes every fault.
func (s *Set) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = nil
	s.armed.Store(false)
}

// Take uses up the next fault for op and returns its effect. It serves the fault's delay
// itself, or as much of it as ctx allows, so it never returns Delay.
func (s *Set) Take(ctx context.Context, op string) Effect { return s.Next(op).Serve(ctx) }

// Next is the first half of Take, for a caller that serves the delay elsewhere.
// With nothing waiting for op it returns the zero Fault.
func (s *Set) Next(op string) Fault {
	if !s.armed.Load() {
		return Fault{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.waiting, func(f Fault) bool { return f.Op == op })
	if i < 0 {
		return Fault{}
	}
	fault := s.waiting[i]
	if s.waiting[i].Times--; s.waiting[i].Times == 0 {
		s.waiting = slices.Delete(s.waiting, i, i+1)
		s.armed.Store(len(s.waiting) > 0)
	}
	return fault
}

// Serve is the second half of Take.
func (f Fault) Serve(ctx context.Context) Effect {
	if f.DelayMS > 0 {
		select {
		case <-time.After(time.Duration(f.DelayMS) * time.Millisecond):
		case <-ctx.Done():
		}
	}
	if f.Effect == Delay {
		return None
	}
	return f.Effect
}
