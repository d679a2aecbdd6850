package eventlog

import (
	"context"
	"sync"
	"time"
)

// Signal wakes everybody who waits for the next change. The zero value is ready.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next is closed by the next Raise. Take it before checking the condition that it guards.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Raise announces a change.
func (s *Signal) Raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// unannouncedPoll is how soon a reader notices an append that nothing announced.
const unannouncedPoll = 500 * time.Millisecond

// WaitForGrowth is Store.Wait for a store that raises appended for most appends.
func WaitForGrowth(ctx context.Context, store Store, after Position, appended *Signal) error {
	announced := appended.Next()
	if head, err := store.Head(ctx); err != nil || after.Before(head) {
		return err
	}
	select {
	case <-announced:
	case <-time.After(unannouncedPoll):
	case <-ctx.Done():
	}
	return ctx.Err()
}
