package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/waybill/waybill/toolbus"
)

// job is one command on its way through the middleware, which fill it in turn. Once the tool has
// started, only its atomic parts change.
type job struct {
	cmd     *toolbus.Command
	started time.Time
	call    toolbus.Call
	handler *toolbus.Handler // nil unless the caller has this tool
	run     toolbus.Run
	retries atomic.Int32
}

type jobKey struct{}

func jobOf(msg *message.Message) *job { return msg.Context().Value(jobKey{}).(*job) }

// trace is the outermost middleware. Inside it, a handler returns an error or one message whose
// payload is the tool's output; trace turns either into a result, and accounts for the call.
func (w *Worker) trace(next message.HandlerFunc) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		ctx, cmd := msg.Context(), toolbus.CommandOf(msg)
		if cmd == nil {
			return nil, errors.New("the message carries no command")
		}
		j := &job{cmd: cmd, started: time.Now()}
		j.call.ID, j.call.ConversationID = toolbus.Clip(cmd.CallID, maxIDBytes), toolbus.Clip(cmd.ConversationID, maxIDBytes)
		if traceID(cmd.TraceParent) != "" {
			j.call.TraceParent = traceParent.FindString(cmd.TraceParent)
		}
		msg.SetContext(context.WithValue(ctx, jobKey{}, j))

		out, err := recovering(next, msg)
		result := toolbus.Result{CallID: j.call.ID, Status: toolbus.StatusOK}
		switch pending, waits := errors.AsType[*toolbus.Pending](err); {
		case waits:
			result.Status = toolbus.StatusPendingApproval
			result.Result, err = toolbus.Marshal(pending)
		case err == nil:
			result.Result, result.Meta.Replayed = json.RawMessage(out[0].Payload), j.call.Replayed()
		}
		if err != nil {
			result = toolbus.Failure(j.call.ID, j.answer(err))
		}
		if j.handler != nil {
			result.Meta.Deprecated, result.Meta.ReplacedBy = j.handler.Spec.Deprecated, j.handler.Spec.ReplacedBy
		}
		w.account(ctx, j, &result, err)
		return []*message.Message{toolbus.ResultMessage(ctx, &result)}, nil
	}
}

func recovering(next message.HandlerFunc, msg *message.Message) (out []*message.Message, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return next(msg)
}

// answer is what the caller learns of err. The text of any error but a *toolbus.Error stays inside.
func (j *job) answer(err error) *toolbus.Error {
	if refusal, ok := errors.AsType[*toolbus.Error](err); ok && refusal != nil {
		return refusal
	}
	if toolbus.IsTransient(err) {
		return &toolbus.Error{
			Code: toolbus.CodeOverloaded, Message: "A temporary fault interrupted the call.",
			Next: "Wait a second. " + j.howToRepeat(), Retryable: true, RetryAfter: 1,
		}
	}
	return &toolbus.Error{
		Code: toolbus.CodeInternal, Message: "The call failed inside waybill. Reference: " + j.call.ID + ".",
		Next: "Tell the user that it did not work, and give the operator this reference.",
	}
}

func (j *job) changesState() bool {
	return j.handler != nil && j.handler.Spec.SideEffects != toolbus.Read
}

func (j *job) howToRepeat() string {
	if !j.changesState() {
		return "Repeat the call."
	}
	return fmt.Sprintf("Repeat the call with the same arguments and idempotency_key %q; it will not take effect twice.", j.call.Key)
}
