package pipeline

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waybill/waybill/toolbus"
)

func TestShedding(t *testing.T) {
	tool := func(_ context.Context, call *toolbus.Call, in note) (note, error) {
		switch in.Text {
		case "new":
			return in, call.StartNewWork()
		case "hang":
			err := call.StartNewWork()
			time.Sleep(toolTimeout / 2)
			return in, err
		}
		return in, nil
	}
	newWork, inHand := command("write", `{"text":"new"}`), command("write", "")
	busy := func(t *testing.T, calls int64, queue *time.Duration) *rig {
		r := newRig(t, tool)
		r.worker.running["inspect"].taken.Add(calls)
		r.worker.shedder.queue = func() time.Duration { return *queue }
		r.expect(newWork, "")
		time.Sleep(longestBurst)
		r.expect(newWork, "")
		time.Sleep(time.Millisecond)
		return r
	}
	bubble(t, "a standing queue refuses new work only, until it ends", func(t *testing.T) {
		queue := time.Second
		r := busy(t, fewCalls, &queue)
		r.expect(newWork, toolbus.CodeOverloaded)
		r.expect(inHand, "")
		queue = 0
		r.expect(newWork, "")
		queue = time.Second
		r.expect(newWork, toolbus.CodeOverloaded)
		queue = 0
		r.expect(newWork, "")
		time.Sleep(longestBurst)
		queue = time.Second
		r.expect(newWork, "")
		time.Sleep(2 * longestBurst)
		r.expect(newWork, "") // two queues with no call between them are two bursts
	})
	bubble(t, "searches go first", func(t *testing.T) {
		r := busy(t, fewCalls, new(longestQueueForNewWork))
		r.registry.Lookup("read").Spec.Domain = toolbus.DomainSearch
		r.expect(command("read", ""), toolbus.CodeOverloaded)
		if !r.worker.Shedding() {
			t.Error("the worker does not say that it sheds")
		}
		r.expect(newWork, "")
		if held := r.worker.running["read"].taken.Load(); held != 0 {
			t.Errorf("the refused search holds %d places", held)
		}
	})
	bubble(t, "256 clients are served however slow the machine", func(t *testing.T) {
		busy(t, 256, new(time.Minute)).expect(newWork, "")
	})
	bubble(t, "5,000 calls may wait on a supplier", func(t *testing.T) {
		r := newRig(t, tool)
		for range 5000 {
			go r.expect(command("read", `{"text":"hang"}`), "")
		}
		synctest.Wait()
		r.expect(newWork, "")
		time.Sleep(toolTimeout)
	})
}
