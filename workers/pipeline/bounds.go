package pipeline

import (
	"sync"
	"sync/atomic"

	"github.com/waybill/waybill/toolbus"
)

// Each tool has its own bound, so that a hung supplier cannot starve the others. Status waits cost
// little and last long, so they share a larger one.
const (
	maxRunningPerTool = 8192
	maxWaiting        = 16384
)

type bound struct {
	limit int64
	taken atomic.Int64
}

func (b *bound) take() bool {
	if b.taken.Add(1) > b.limit {
		b.taken.Add(-1)
		return false
	}
	return true
}

// slot is a call's place in one bound at a time.
type slot struct {
	mu sync.Mutex
	in *bound // nil once released
}

func (s *slot) moveTo(waiting *bound) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.in == nil || s.in == waiting {
		return nil
	}
	if !waiting.take() {
		return toolbus.Overloaded("Too many calls are waiting for a status.")
	}
	s.in.taken.Add(-1)
	s.in = waiting
	return nil
}

func (s *slot) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.in.taken.Add(-1)
	s.in = nil
}
