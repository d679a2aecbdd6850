package endpoints

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/waybill/waybill/domain/action"
	"github.com/waybill/waybill/domain/approval"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/workers/tools"
)

const (
	// lateAnswerFor is how long a change is awaited after its call has timed out, so that a repeat
	// finds its result rather than a doubt.
	lateAnswerFor = 20 * time.Second
	// storeWithin is left of a lease for storing the outcome.
	storeWithin = 5 * time.Second
	lookEvery   = 100 * time.Millisecond
)

type folded = eventlog.Folded[action.Action]

// change sends a request at most once for its key, unless the endpoint honours the key, and
// answers repeats from the log.
func (c *Caller) change(ctx context.Context, r request) (json.RawMessage, error) {
	once, err := c.kit.Once(ctx, r.Spec.Name, r.call)
	if err != nil {
		return nil, err
	}
	// A claim can differ between two tokens of one user, and is as much a part of the call.
	values, err := encode(r.values)
	if err != nil {
		return nil, err
	}
	sender := eventlog.NewID()
	for {
		a, err := c.start(ctx, r, once, sender, values)
		if err != nil {
			return nil, err
		}
		switch status := a.State.Status(c.kit.Now()); {
		case status == action.Done:
			r.call.MarkReplayed()
			return a.State.Result, nil
		case status == action.Sending && a.State.Sender == sender:
			return c.finish(ctx, r, once, a.State.Started)
		case status == action.Unknown && !r.repeatable:
			return nil, errOutcomeUnknown
		}
		// Another call with this key is on it, perhaps on another worker.
		if _, err := c.kit.Actions.Await(ctx, once.ID(), a, lookEvery, func(later folded) bool { return later.Revision > a.Revision }); err != nil {
			return nil, err
		}
	}
}

func (c *Caller) start(ctx context.Context, r request, once tools.Once, sender string, values []byte) (folded, error) {
	// An approval must not be asked for on a stale state, so the stream is read first.
	if _, err := c.kit.Actions.Load(ctx, once.ID()); err != nil {
		return folded{}, err
	}
	return c.kit.Actions.Update(ctx, once.ID(), func(a folded) (change eventlog.Change[action.Event], err error) {
		now := c.kit.Now()
		again := a.State.Status(now) != ""
		if again { // otherwise nothing was done, and the key is not used up
			_, _, err = tools.Seen(once, a)
		}
		if err != nil || !a.State.MayStart(r.repeatable, now) {
			return change, err
		}
		if !again {
			err = cmp.Or(tools.HasRoom(a), c.approve(ctx, r, once, values))
		}
		deadline, _ := ctx.Deadline()
		started := action.Started{Tool: r.Spec.Name, Sender: sender, Again: again, Lease: now.Add(time.Until(deadline) + lateAnswerFor + storeWithin).UTC()}
		return eventlog.Change[action.Event]{Events: []action.Event{&started}, At: now, Meta: once.Meta("")}, err
	})
}

func (c *Caller) approve(ctx context.Context, r request, once tools.Once, values []byte) error {
	if !r.Spec.Approval {
		return nil
	}
	draft := approval.Draft{Tool: r.Spec.Name, Summary: r.Spec.Summary(), Arguments: r.call.Arguments}
	if automatic, err := c.kit.Automatic(ctx, r.call, draft); automatic || err != nil {
		return err
	}
	return c.kit.Approve(ctx, once, draft, string(values))
}

// finish outlives its call's time-out.
func (c *Caller) finish(ctx context.Context, r request, once tools.Once, started action.Started) (json.RawMessage, error) {
	leased, stop := context.WithTimeout(context.WithoutCancel(ctx), started.Lease.Sub(c.kit.Now()))
	defer stop()
	sending, stop := context.WithTimeout(leased, started.Lease.Sub(c.kit.Now())-storeWithin)
	defer stop()
	sent := r.send(sending)
	for {
		_, err := c.kit.Actions.Update(leased, once.ID(), func(a folded) (eventlog.Change[action.Event], error) {
			return eventlog.Change[action.Event]{Events: a.State.End(started.Sender, action.Ended{Status: sent.status, Result: sent.result}), At: c.kit.Now()}, nil
		})
		if err == nil {
			return sent.result, sent.err
		}
		if !eventlog.Pause(leased, lookEvery) {
			return nil, err
		}
	}
}
