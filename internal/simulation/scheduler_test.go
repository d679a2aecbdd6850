package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing/synctest"
	"time"
)

// gate is a goroutine that waits for its turn. Its label has no random id, so it sorts the same in every run.
type gate struct {
	label string
	open  chan struct{}
}

type actorKey struct{}

// as names whoever acts with a context, in labels.
func as(actor string) context.Context {
	return context.WithValue(context.Background(), actorKey{}, actor)
}

// turn returns when the scheduler lets the caller, and nobody else, go on. Until it next blocks,
// the caller may draw from w.dice.
func (w *world) turn(label string) {
	g := gate{label, make(chan struct{})}
	w.mu.Lock()
	w.arrived = append(w.arrived, g)
	w.mu.Unlock()
	w.knock.Raise()
	<-g.open
}

// endTurn is for the race detector, which does not see a turn end in sync.WaitGroup.Wait.
func (w *world) endTurn() { w.turns.Add(1) }

// schedule opens one gate at a time, in an order that the seed decides, until done is closed.
func (w *world) schedule(done <-chan struct{}) {
	var waiting []gate
	for {
		time.Sleep(time.Duration(1+w.pace.IntN(2000)) * time.Microsecond)
		synctest.Wait()
		w.mu.Lock()
		slices.SortStableFunc(w.arrived, func(a, b gate) int { return strings.Compare(a.label, b.label) })
		waiting, w.arrived = append(waiting, w.arrived...), w.arrived[:0]
		w.mu.Unlock()
		if len(waiting) == 0 {
			select {
			case <-w.knock.Next():
				continue
			case <-done:
				return
			}
		}
		i := w.pace.IntN(len(waiting))
		if w.trace != nil {
			fmt.Fprintln(w.trace, time.Since(w.began), waiting[i].label)
		}
		w.turns.Add(1)
		close(waiting[i].open)
		waiting = slices.Delete(waiting, i, i+1)
		synctest.Wait()
	}
}

// fault is what befalls one request from a worker to the log or a provider.
type fault string

const (
	unavailable  fault = "unavailable"
	lostRequest  fault = "lost request"
	lostReply    fault = "lost reply"
	lateRequest  fault = "late request" // done long after its sender gave up
	lateReply    fault = "late reply"
	crashBefore  fault = "crash before"
	crashAfter   fault = "crash after"
	pausedBefore fault = "paused before"
	pausedAfter  fault = "paused after"
	outage       fault = "outage" // of this operation, for all workers
)

var allFaults = []fault{unavailable, lostRequest, lostReply, lateRequest, lateReply, crashBefore, crashAfter, pausedBefore, pausedAfter, outage}

// longestDelay is well past an order's lease, and past the time at which it is given up.
const longestDelay = 45 * time.Second

var errNoAnswer = errors.New("simulated: no answer")

// operation is a kind of request, and the share of them that go wrong in an average world.
type operation struct {
	name string
	risk float64
}

func (w *world) drawFault(op operation) (fault, time.Duration) {
	switch {
	case w.healed.Load():
		return "", 0
	case time.Now().Before(w.outages[op.name]):
		return unavailable, 0
	case w.dice.Float64() >= op.risk*w.severity:
		return "", 0
	}
	f, delay := allFaults[w.dice.IntN(len(allFaults))], between(w.dice, 0, longestDelay)
	if f == outage && strings.HasPrefix(op.name, "log.") {
		delay /= 10 // or little else would happen
	}
	w.count(op.name + ": " + string(f))
	if w.trace != nil {
		fmt.Fprintln(w.trace, "  fault:", f, delay)
	}
	return f, delay
}

// request does a worker's work outside, in its turn and as a drawn fault allows.
func request[T any](ctx context.Context, n *node, op operation, subject string, work func(context.Context) (T, error)) (none T, _ error) {
	defer n.endTurn()
	actor, _ := ctx.Value(actorKey{}).(string)
	label := n.name + " " + op.name + " " + n.alias(subject, false) + " " + actor
	if !n.awake(label) {
		return none, errNoAnswer
	}
	n.alias(subject, true)
	f, delay := n.drawFault(op)
	switch f {
	case outage:
		n.outages[op.name] = time.Now().Add(delay)
		return none, errUnavailable
	case unavailable:
		return none, errUnavailable
	case lostRequest:
		return none, errNoAnswer
	case crashBefore:
		n.crash(delay / 10)
		return none, errNoAnswer
	case lateRequest:
		n.stragglers.Go(func() {
			time.Sleep(delay)
			n.turn(label + " late")
			_, _ = work(context.Background()) // nobody waits for it
		})
		return none, errNoAnswer
	case pausedBefore:
		if n.pause(delay); !n.awake(label) {
			return none, errNoAnswer
		}
	}
	result, err := work(ctx)
	switch f {
	case lostReply:
		return none, errNoAnswer
	case crashAfter:
		n.crash(delay / 10)
		return none, errNoAnswer
	case pausedAfter:
		n.pause(delay)
	case lateReply:
		time.Sleep(delay)
	default:
		return result, err
	}
	if !n.awake(label + " reply") {
		return none, errNoAnswer
	}
	return result, err
}
