package toolbus

import (
	"context"
	"errors"
	"sync"

	"github.com/ThreeDotsLabs/watermill/message"
)

// Why a dispatcher refuses a message.
var (
	ErrFull   = errors.New("toolbus: too many calls in flight")
	ErrClosed = errors.New("toolbus: closed")
)

// Dispatcher is the Watermill subscriber under every transport. It keeps a bounded number of
// messages in flight, and holds one back until those before it with the same key have settled.
type Dispatcher struct {
	limit     int
	out       chan *message.Message
	abandoned chan struct{} // closed when no subscriber will ever read out
	draining  sync.Once
	unsettled sync.WaitGroup

	mu         sync.Mutex
	inFlight   int
	lastOfKey  map[string]chan struct{} // closed when that key's newest message has settled
	subscribed bool
	closed     bool
}

// NewDispatcher bounds the messages in flight, those held back included, at limit.
func NewDispatcher(limit int) *Dispatcher {
	return &Dispatcher{
		limit: limit, out: make(chan *message.Message), abandoned: make(chan struct{}),
		lastOfKey: map[string]chan struct{}{},
	}
}

// Dispatch never blocks: it admits the message or returns ErrFull or ErrClosed. An empty key orders
// nothing. settled is called once, before the key's next message is delivered; a nacked message is
// not delivered again.
func (d *Dispatcher) Dispatch(key string, msg *message.Message, settled func(acked bool)) error {
	return d.DispatchUntil(context.Background(), key, msg, settled)
}

// DispatchUntil is Dispatch, except that a message whose turn comes after ctx has ended settles
// without being delivered.
func (d *Dispatcher) DispatchUntil(ctx context.Context, key string, msg *message.Message, settled func(acked bool)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return ErrClosed
	}
	if d.inFlight >= d.limit {
		return ErrFull
	}
	d.inFlight++
	var previous, done chan struct{}
	if key != "" {
		previous, done = d.lastOfKey[key], make(chan struct{})
		d.lastOfKey[key] = done
	}
	d.unsettled.Go(func() {
		if previous != nil {
			<-previous
		}
		settled(ctx.Err() == nil && d.deliver(msg))
		d.release(key, done)
	})
	return nil
}

func (d *Dispatcher) deliver(msg *message.Message) (acked bool) {
	select {
	case d.out <- msg:
	case <-d.abandoned:
		return false
	}
	select {
	case <-msg.Acked():
		return true
	case <-msg.Nacked():
		return false
	}
}

func (d *Dispatcher) release(key string, done chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inFlight--
	if done == nil {
		return
	}
	close(done)
	if d.lastOfKey[key] == done {
		delete(d.lastOfKey, key)
	}
}

// Subscribe serves one subscriber, whatever the topic. The end of ctx closes the dispatcher.
func (d *Dispatcher) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, ErrClosed
	}
	if d.subscribed {
		return nil, errors.New("toolbus: a dispatcher serves one subscriber")
	}
	d.subscribed = true
	context.AfterFunc(ctx, func() { _ = d.Close() })
	return d.out, nil
}

// Close admits nothing more, and returns when every admitted message has settled.
func (d *Dispatcher) Close() error {
	d.draining.Do(func() {
		d.mu.Lock()
		d.closed = true
		if !d.subscribed {
			close(d.abandoned)
		}
		d.mu.Unlock()
		d.unsettled.Wait()
		close(d.out)
	})
	return nil
}
