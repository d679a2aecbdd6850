package kafka

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/waybill/waybill/toolbus"
)

// handoverTimeout bounds how long a partition stands still for the calls of a worker that is giving
// it up. Slower calls are still answered, but the next owner repeats them.
const handoverTimeout = 5 * time.Second

// member is the worker as its consumer group sees it.
type member struct{ *Worker }

func (m member) Setup(sarama.ConsumerGroupSession) error {
	m.joined.Store(true)
	return nil
}

func (m member) Cleanup(sarama.ConsumerGroupSession) error {
	m.joined.Store(false)
	return nil
}

func (m member) ConsumeClaim(session sarama.ConsumerGroupSession, partition sarama.ConsumerGroupClaim) error {
	c := &claim{session: session, partition: partition, next: partition.InitialOffset()}
	m.claims.Store(c, nil)
	defer m.claims.Delete(c)
	owned, release := context.WithCancel(context.Background())
	defer release()
	defer c.awaitCalls()
	for {
		select {
		case <-session.Context().Done():
			return nil
		case record, open := <-partition.Messages():
			if !open || !m.start(owned, c, record) {
				return nil
			}
		}
	}
}

// start waits for room in the window, and reports false if the session ends first.
func (w *Worker) start(owned context.Context, c *claim, record *sarama.ConsumerMessage) bool {
	weight := int64(min(max(recordBytes(record.Key, record.Value, record.Headers), minRecordBytes), windowBytes))
	if w.window.Acquire(c.session.Context(), weight) != nil {
		return false
	}
	place := c.open(record.Offset)
	settled := func(answered bool) {
		c.settle(place, answered)
		w.window.Release(weight)
	}
	cmd, refusal := decodeCommand(record, w.results)
	d := delivery{record, cmd}
	if refusal != nil {
		w.refusing.Go(func() { settled(w.refuse(d, refusal) == nil) })
		return true
	}
	msg := toolbus.CommandMessage(context.WithValue(context.Background(), deliveryKey{}, d), cmd)
	if w.dispatcher.DispatchUntil(owned, cmd.OrderKey, msg, settled) != nil {
		settled(false)
		return false
	}
	return true
}

// claim commits a partition up to its oldest unanswered record. It forgets the answered ones at
// once, so a slow call holds back the commit and nothing else.
type claim struct {
	session   sarama.ConsumerGroupSession
	partition sarama.ConsumerGroupClaim
	calls     sync.WaitGroup

	mu         sync.Mutex
	unanswered list.List // of offsets, oldest first
	next       int64     // the offset after the newest record read; negative until that is known
	over       bool
}

func (c *claim) open(offset int64) *list.Element {
	c.calls.Add(1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next = offset + 1
	return c.unanswered.PushBack(offset)
}

func (c *claim) settle(place *list.Element, answered bool) {
	defer c.calls.Done()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !answered || c.over {
		return
	}
	wasOldest := place == c.unanswered.Front()
	c.unanswered.Remove(place)
	if wasOldest {
		mark := c.next
		if oldest := c.unanswered.Front(); oldest != nil {
			mark = oldest.Value.(int64)
		}
		c.session.MarkOffset(c.partition.Topic(), c.partition.Partition(), mark, "")
	}
}

func (c *claim) awaitCalls() {
	idle := make(chan struct{})
	go func() {
		c.calls.Wait()
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(handoverTimeout):
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.over = true
}

func (c *claim) lag() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next < 0 {
		return 0
	}
	return max(c.partition.HighWaterMarkOffset()-c.next, 0) + int64(c.unanswered.Len())
}
