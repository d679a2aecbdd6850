package pipeline

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/waybill/waybill/toolbus"
)

const (
	maxIDBytes    = 256 // of a call id, conversation id or idempotency key
	maxToolBytes  = 64
	maxToolsNamed = 30 // in the answer to an unknown tool
)

// gate makes middleware of a step that lets a job pass or refuses it.
func gate(step func(*job) error) message.HandlerMiddleware {
	return func(next message.HandlerFunc) message.HandlerFunc {
		return func(msg *message.Message) ([]*message.Message, error) {
			if err := step(jobOf(msg)); err != nil {
				return nil, err
			}
			return next(msg)
		}
	}
}

func (w *Worker) authenticate(j *job) error {
	caller, err := w.config.Verifier.Verify(j.cmd.Token)
	if err == nil {
		j.call.Caller, j.call.Token = caller, j.cmd.Token
	}
	return err
}

// lookUp answers for a hidden tool exactly as for one that does not exist.
func (w *Worker) lookUp(j *job) error {
	if h := w.config.Registry.Lookup(j.cmd.Tool); h != nil && h.Spec.VisibleTo(j.call.Caller, j.cmd.Domain) {
		j.handler = h
		return nil
	}
	names := toolbus.Names(w.config.Registry.For(j.call.Caller, j.cmd.Domain))
	next := "List your tools and use one of them."
	if near := toolbus.Closest(j.cmd.Tool, names); near != "" {
		next = "Did you mean " + near + "?"
	} else if len(names) > 0 && len(names) <= maxToolsNamed {
		next = "Use one of: " + strings.Join(names, ", ") + "."
	}
	return &toolbus.Error{
		Code: toolbus.CodeUnknownTool, Next: next,
		Message: fmt.Sprintf("You have no tool named %q.", toolbus.Clip(j.cmd.Tool, maxToolBytes)),
	}
}

func (w *Worker) limitRate(j *job) error {
	if w.limiter == nil {
		return nil
	}
	wait := w.limiter.take(j.call.Caller.User)
	if wait <= 0 {
		return nil
	}
	seconds := int(math.Ceil(wait.Seconds()))
	return &toolbus.Error{
		Code:    toolbus.CodeRateLimited,
		Message: fmt.Sprintf("This user is over the limit of %d calls a minute. Nothing was done.", w.config.RateLimit),
		Next:    fmt.Sprintf("Repeat the call in %d s.", seconds), Retryable: true, RetryAfter: seconds,
	}
}

func validate(j *job) (err error) {
	var problems toolbus.Problems
	if j.cmd.CallID == "" {
		problems.Add("call_id", "is required")
	}
	checkID(&problems, "call_id", j.cmd.CallID)
	checkID(&problems, "conversation_id", j.cmd.ConversationID)
	checkID(&problems, "idempotency_key", j.cmd.IdempotencyKey)
	if err := problems.Err(); err != nil {
		return err
	}
	j.call.Key = cmp.Or(j.cmd.IdempotencyKey, j.cmd.CallID)
	j.run, err = j.handler.Accept(&j.call, j.cmd.Arguments)
	return err
}

func checkID(problems *toolbus.Problems, name, id string) {
	if len(id) > maxIDBytes || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) {
		problems.Add(name, "must be plain text of at most %d bytes", maxIDBytes)
	}
}
