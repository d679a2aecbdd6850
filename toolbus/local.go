package toolbus

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/google/uuid"
)

// maxLocalInFlight leaves room for other calls when status waits and two tools are at their bounds.
const maxLocalInFlight = 49152

// Local is the in-process transport: a Transport for callers, and the subscriber and publisher of
// one worker.
type Local struct{ *Dispatcher }

// NewLocal returns a transport whose calls wait until a worker subscribes.
func NewLocal() *Local { return &Local{NewDispatcher(maxLocalInFlight)} }

type replyKey struct{}

// Call hands the command to the worker. When ctx ends it returns at once, but a call that changes
// state still runs to its end.
func (l *Local) Call(ctx context.Context, cmd Command) (Result, error) {
	if cmd.CallID == "" {
		cmd.CallID = uuid.NewString()
	}
	cmd.Transport, cmd.Sent = cmp.Or(cmd.Transport, "local"), time.Now()

	reply := make(chan *Result, 2) // the result, then the nil that says the message has settled
	msg := CommandMessage(context.WithValue(ctx, replyKey{}, reply), &cmd)
	switch err := l.Dispatch(cmd.OrderKey, msg, func(bool) { reply <- nil }); {
	case errors.Is(err, ErrFull):
		return Failure(cmd.CallID, Overloaded("The server has too many calls in flight.")), nil
	case errors.Is(err, ErrClosed):
		return Failure(cmd.CallID, Overloaded("The server is shutting down.")), nil
	}
	select {
	case result := <-reply:
		if result == nil {
			return Result{}, errors.New("toolbus: the worker gave no answer")
		}
		return *result, nil
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
}

// Publish hands results to the callers that wait for them.
func (l *Local) Publish(_ string, messages ...*message.Message) error {
	for _, msg := range messages {
		reply, ok := msg.Context().Value(replyKey{}).(chan *Result)
		if !ok {
			return errors.New("toolbus: the message answers no local call")
		}
		reply <- ResultOf(msg)
	}
	return nil
}
