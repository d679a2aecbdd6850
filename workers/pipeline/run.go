package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/waybill/waybill/toolbus"
)

// retryPause gives a transient fault a moment to pass.
const retryPause = 25 * time.Millisecond

type outcome struct {
	out []*message.Message
	err error
}

// deadline runs the tool in a goroutine of its own, so that the answer is on time even if the tool
// ignores its context. The tool keeps its slot until it really returns.
func (w *Worker) deadline(next message.HandlerFunc) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		j, caller := jobOf(msg), msg.Context()
		place, err := w.admit(j)
		if err != nil {
			return nil, err
		}
		if j.changesState() {
			caller = context.WithoutCancel(caller)
		}
		ctx, cancel := context.WithTimeout(caller, j.handler.Spec.Timeout())
		defer cancel()
		msg.SetContext(ctx)

		done := make(chan outcome, 1)
		w.tools.Add(1)
		w.spare.Go(func() {
			defer w.tools.Done()
			out, err := recovering(next, msg)
			place.release()
			if err != nil && ctx.Err() != nil {
				w.logLate(j, err)
			}
			done <- outcome{out, err}
		})
		select {
		case o := <-done:
			if o.err == nil || ctx.Err() == nil {
				return o.out, o.err
			}
		case <-ctx.Done():
		}
		return nil, j.interrupted(caller.Err() != nil)
	}
}

func (w *Worker) admit(j *job) (*slot, error) {
	if !j.cmd.Deadline.IsZero() && time.Now().After(j.cmd.Deadline) {
		return nil, &toolbus.Error{
			Code: toolbus.CodeTimeout, Next: j.howToRepeat(), Retryable: true,
			Message: "The command arrived after its deadline and was not started. An earlier delivery of it may have run.",
		}
	}
	running := w.running[j.cmd.Tool]
	if !running.take() {
		return nil, toolbus.Overloaded("Too many calls to " + j.cmd.Tool + " are running.")
	}
	place := &slot{in: running}
	j.call.OnWait = func() error { return place.moveTo(w.waiting) }
	j.call.OnNewWork = func() error { return w.shedder.admit(longestQueueForNewWork) }
	return place, nil
}

func (j *job) interrupted(callerGone bool) *toolbus.Error {
	if callerGone {
		return &toolbus.Error{Code: toolbus.CodeCallerGone, Message: "The caller left before the answer.", Next: j.howToRepeat(), Retryable: true}
	}
	effect := "Nothing was changed."
	if j.changesState() {
		effect = "The work may still finish."
	}
	return &toolbus.Error{
		Code: toolbus.CodeTimeout, Next: j.howToRepeat(), Retryable: true,
		Message: fmt.Sprintf("%s did not answer within %s. %s", j.cmd.Tool, j.handler.Spec.Timeout(), effect),
	}
}

// retry gives a passing fault one more attempt, under the same key and deadline.
func retry(next message.HandlerFunc) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		out, err := next(msg)
		if err == nil || !mayPass(err) {
			return out, err
		}
		select {
		case <-msg.Context().Done():
			return nil, err
		case <-time.After(retryPause):
		}
		jobOf(msg).retries.Add(1)
		return next(msg)
	}
}

func mayPass(err error) bool {
	if refusal, ok := errors.AsType[*toolbus.Error](err); ok {
		return refusal.Retryable && refusal.Code == toolbus.CodeSupplierUnavailable
	}
	return toolbus.IsTransient(err)
}

func runTool(msg *message.Message) ([]*message.Message, error) {
	j := jobOf(msg)
	output, err := j.run(msg.Context(), &j.call)
	if err != nil {
		return nil, err
	}
	return []*message.Message{{Payload: message.Payload(output)}}, nil
}
