package pipeline

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybill/waybill/toolbus"
)

const (
	// Under fewCalls running are never too many, however slow the machine.
	fewCalls = 512
	// Searches go first, since an agent who has searched has been spent on already.
	longestQueueForSearch  = 5 * time.Millisecond
	longestQueueForNewWork = 200 * time.Millisecond
	// A queue that ends within longestBurst is a burst, and is served.
	longestBurst = 2 * time.Second
)

// shedder refuses new work while many calls are running and the queue for the processors will
// not go away. Calls that wait for a supplier make no queue. Status calls, cancellations,
// webhooks and booking steps do not come here.
type shedder struct {
	queue    func() time.Duration
	running  func() int64
	lastShed atomic.Pointer[time.Time]

	mu sync.Mutex
	// queuedSince is zero while there is no queue.
	queuedSince, lastQueued time.Time
}

// queueForCPU goes behind every goroutine that is ready to run, and returns how long they took.
func queueForCPU() time.Duration {
	began := time.Now()
	runtime.Gosched()
	return time.Since(began)
}

// shedding outlasts the queue and the running calls, which it keeps down itself: their return soon
// after is the same overload and no new burst.
func (s *shedder) shedding() bool {
	last := s.lastShed.Load()
	return last != nil && time.Since(*last) < longestBurst
}

func (s *shedder) admit(longestQueue time.Duration) error {
	var queued time.Duration
	if s.shedding() || s.running() >= fewCalls {
		queued = s.queue()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if queued <= longestQueueForSearch {
		s.queuedSince = time.Time{}
		return nil
	}
	if s.queuedSince.IsZero() || now.Sub(s.lastQueued) > longestBurst {
		s.queuedSince = now
	}
	s.lastQueued = now
	overloaded := now.Sub(s.queuedSince) > longestBurst || s.shedding()
	if !overloaded || queued <= longestQueue {
		return nil
	}
	s.lastShed.Store(&now)
	return toolbus.Overloaded("The server is too busy for new searches, trips and bookings. This call changed nothing.")
}

func (w *Worker) countRunning() (count int64) {
	for _, tool := range w.running {
		count += tool.taken.Load()
	}
	return count + w.waiting.taken.Load()
}

// shedSearch comes before validation, since under overload most calls end here.
func (w *Worker) shedSearch(j *job) error {
	if j.handler.Spec.Domain != toolbus.DomainSearch {
		return nil
	}
	return w.shedder.admit(longestQueueForSearch)
}

// Shedding reports whether the worker has just refused calls for want of processor time.
func (w *Worker) Shedding() bool { return w.shedder.shedding() }
