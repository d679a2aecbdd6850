package fares

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/workers/ports"
)

const (
	fillersAtOnce = 4
	maxQueued     = 5000
	// maxBacklog keeps filling from outrunning the database, so that a question has little to write before it answers.
	maxBacklog    = 64
	searchTimeout = 20 * time.Second
	// restFor follows a search that the supplier had no room for, or failed.
	restFor     = 5 * time.Second
	giveUpAfter = 15 * time.Minute
)

type task struct {
	search
	asked time.Time
	// ended is for good; answered is if the supplier gave an answer.
	running, ended, answered bool
}

// queue serves the latest question first, since its asker is still waiting.
type queue struct {
	mu       sync.Mutex
	waiting  []*task // may repeat a task, or hold one that has ended
	byKey    map[string]*task
	resting  int
	progress eventlog.Signal
}

// ask queues searches, the most wanted first. The oldest make room.
func (q *queue) ask(searches []search, now time.Time) []*task {
	q.mu.Lock()
	defer q.mu.Unlock()
	tasks := make([]*task, len(searches))
	for i, s := range slices.Backward(searches) {
		key := s.key()
		if q.byKey[key] == nil {
			q.byKey[key] = &task{search: s}
		}
		tasks[i] = q.byKey[key]
		tasks[i].asked, q.waiting = now, append(q.waiting, tasks[i])
	}
	if over := len(q.waiting) - maxQueued; over > 0 {
		kept := map[*task]bool{}
		for _, t := range q.waiting[over:] {
			kept[t] = true
		}
		for _, t := range q.waiting[:over] {
			if !kept[t] && !t.running {
				q.end(t)
			}
		}
		q.waiting = slices.Delete(q.waiting, 0, over)
	}
	q.progress.Raise()
	return tasks
}

func (q *queue) end(t *task) {
	if !t.ended {
		t.ended = true
		delete(q.byKey, t.key())
	}
}

func (q *queue) take(now time.Time) *task {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 {
		t := q.waiting[len(q.waiting)-1]
		q.waiting = slices.Delete(q.waiting, len(q.waiting)-1, len(q.waiting))
		if !t.running && now.Sub(t.asked) > giveUpAfter {
			q.end(t)
		}
		if !t.running && !t.ended {
			t.running = true
			return t
		}
	}
	return nil
}

func (q *queue) change(apply func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	apply()
	q.progress.Raise()
}

// await returns when the tasks have ended, the supplier has no room, or ctx ends.
func (q *queue) await(ctx context.Context, tasks []*task) (answered, queued int) {
	for left := tasks; ctx.Err() == nil; {
		next := q.progress.Next()
		q.mu.Lock()
		for len(left) > 0 && left[0].ended {
			left = left[1:]
		}
		stalled := q.resting == fillersAtOnce
		q.mu.Unlock()
		if len(left) == 0 || stalled {
			break
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, t := range tasks {
		if t.answered {
			answered++
		} else if !t.ended {
			queued++
		}
	}
	return answered, queued
}

func (c *Cache) work(ctx context.Context) {
	q := &c.queue
	for ctx.Err() == nil {
		next := q.progress.Next()
		t := q.take(c.now())
		if t == nil {
			select {
			case <-next:
			case <-ctx.Done():
			}
			continue
		}
		err := c.fetch(ctx, t.search)
		if _, refused := errors.AsType[*ports.Refusal](err); refused || err == nil {
			q.change(func() {
				t.running, t.answered = false, err == nil
				q.end(t)
			})
			continue
		}
		c.log.Debug("filling the fare cache pauses", "error", err)
		q.change(func() { t.running, q.waiting, q.resting = false, append(q.waiting, t), q.resting+1 })
		eventlog.Pause(ctx, restFor)
		q.change(func() { q.resting-- })
	}
}

func (c *Cache) fetch(ctx context.Context, s search) error {
	query := ports.FlightQuery{
		Legs:  []ports.Leg{{Origin: s.origin, Destination: s.destination, Date: s.Departs.Date()}},
		Party: travel.Occupancy{Adults: 1}, Cabin: s.Cabin, Currency: s.Currency, Background: true,
	}
	if s.RoundTrip {
		query.Legs = append(query.Legs, ports.Leg{Origin: s.destination, Destination: s.origin, Date: s.Returns.Date()})
	}
	ctx, stop := context.WithTimeout(ctx, searchTimeout)
	defer stop()
	offers, err := c.flights.Search(ctx, query)
	if err != nil {
		return err
	}
	c.Observe(query, offers)
	c.mu.Lock()
	behind := len(c.unwritten) >= maxBacklog
	c.mu.Unlock()
	if behind {
		return c.write(ctx)
	}
	return nil
}
