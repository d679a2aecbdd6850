package toolbus_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/waybill/waybill/toolbus"
)

// rig is a dispatcher whose subscriber settles messages only when the test says so.
type rig struct {
	*toolbus.Dispatcher
	t       *testing.T
	out     <-chan *message.Message
	held    map[string]*message.Message
	settled chan bool
}

func newRig(t *testing.T, limit int) *rig {
	r := &rig{Dispatcher: toolbus.NewDispatcher(limit), t: t, held: map[string]*message.Message{}, settled: make(chan bool, 10)}
	var err error
	if r.out, err = r.Subscribe(t.Context(), toolbus.TopicCommands); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) send(key, id string, want error) {
	r.t.Helper()
	if err := r.Dispatch(key, message.NewMessage(id, nil), func(acked bool) { r.settled <- acked }); !errors.Is(err, want) {
		r.t.Fatalf("dispatching %s gave %v, want %v", id, err, want)
	}
}

func (r *rig) expect(want ...string) {
	r.t.Helper()
	var got []string
	for synctest.Wait(); ; synctest.Wait() {
		select {
		case msg := <-r.out:
			r.held[msg.UUID], got = msg, append(got, msg.UUID)
		default:
			if slices.Sort(got); !slices.Equal(got, want) {
				r.t.Fatalf("delivered %q, want %q", got, want)
			}
			return
		}
	}
}

func TestMessagesWaitOnlyForTheirOwnKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 10)
		for _, m := range [][2]string{{"a", "a1"}, {"a", "a2"}, {"a", "a3"}, {"b", "b1"}, {"", "x"}, {"", "y"}} {
			r.send(m[0], m[1], nil)
		}
		r.expect("a1", "b1", "x", "y")
		r.held["a1"].Nack()
		r.expect("a2")
		r.held["a2"].Ack()
		r.expect("a3")
		if first, second := <-r.settled, <-r.settled; first || !second {
			t.Errorf("settled as %t and %t, want a nack and an ack", first, second)
		}
		for _, msg := range r.held {
			msg.Ack()
		}
	})
}

func TestAFullDispatcherRefusesAndAClosingOneDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 2)
		r.send("a", "a1", nil)
		r.send("a", "a2", nil)
		r.send("b", "b1", toolbus.ErrFull)
		r.expect("a1")
		r.held["a1"].Ack()
		r.expect("a2")
		r.send("a", "a3", nil)

		go r.Close()
		r.expect()
		r.send("b", "b2", toolbus.ErrClosed)
		r.held["a2"].Ack()
		r.expect("a3")
		r.held["a3"].Ack()
		if _, open := <-r.out; open {
			t.Error("the subscription is still open")
		}
	})
}

func TestLocalAnswersOverloadedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		local := &toolbus.Local{Dispatcher: toolbus.NewDispatcher(1)}
		client, first := toolbus.NewClient(local, "token"), make(chan error)
		go func() {
			_, err := client.Call(t.Context(), "plan", nil)
			first <- err
		}()
		synctest.Wait()
		result, err := client.Call(t.Context(), "plan", nil)
		if err != nil || result.Error.Code != toolbus.CodeOverloaded || !result.Error.Retryable || result.CallID == "" {
			t.Errorf("got %+v, %v", result, err)
		}
		local.Close()
		if <-first == nil {
			t.Error("a call that no worker took has an answer")
		}
	})
}
