package pipeline

import (
	"runtime"
	"sync"
	"time"

	"github.com/waybill/waybill/toolbus"
)

const (
	// fewCalls running are never too many, however slow the machine.
	fewCalls = 512
	// Searches go first, since an agent who has searched has been spent on already.
	longestQueueForSearch  = 20 * time.Millisecond
	longestQueueForNewWork = 200 * time.Millisecond
	// A queue that ends within longestBurst is a burst, and is served.
	longestBurst = 2 * time.Second
)

// shedder refuses new work while many calls are running and the queue for the processors will
// not go away. Calls that wait for a supplier make no queue. Status calls, cancellations,
// webhooks and booking steps do not come here.
type shedder struct {
	queue   func() time.Duration
	running func() int64

	mu sync.Mutex
	// queuedSince is zero while there is no queue.
	queuedSince, lastShed time.Time
}

// queueForCPU goes behind every goroutine that is ready to run, and returns how long they took.
func queueForCPU() time.Duration {
	began := time.Now()
	runtime.Gosched()
	return time.Since(began)
}

func (s *shedder) admit(longestQueue time.Duration) error {
	var queued time.Duration
	if s.running() > fewCalls {
		queued = s.queue()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if queued <= longestQueueForSearch {
		s.queuedSince = time.Time{}
		return nil
	}
	if s.queuedSince.IsZero() {
		s.queuedSince = now
	}
	// Shedding empties the queue, so its return soon after is the same overload and no new burst.
	overloaded := now.Sub(s.queuedSince) > longestBurst || now.Sub(s.lastShed) < longestBurst
	if !overloaded || queued <= longestQueue {
		return nil
	}
	s.lastShed = now
	return toolbus.Overloaded("The server is too busy for new searches, trips and bookings. This call changed nothing.")
}

func (w *Worker) countRunning() (count int64) {
	for _, tool := range w.running {
		count += tool.taken.Load()
	}
	return count
}
