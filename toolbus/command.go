// Package toolbus is what an agent runtime imports: the command and result of a tool call, tool
// declarations and their registry, a client, and the transports that carry calls to a worker.
package toolbus

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Command asks for one tool call. The fields without a JSON name travel as headers, or not at all.
type Command struct {
	CallID         string          `json:"call_id"` // the transport makes one when it is empty
	Tool           string          `json:"tool"`
	Arguments      json.RawMessage `json:"arguments,omitempty"`
	ReplyTo        string          `json:"reply_to,omitempty"`
	ConversationID string          `json:"conversation_id,omitempty"`
	Deadline       time.Time       `json:"deadline,omitzero"` // the call is not started after it

	Token          string    `json:"-"` // the bearer token, without the scheme
	IdempotencyKey string    `json:"-"` // one in the arguments beats it
	TraceParent    string    `json:"-"`
	OrderKey       string    `json:"-"` // commands that share one run in order
	Domain         string    `json:"-"` // when set, the tools of other domains are unknown
	Transport      string    `json:"-"` // the way in, for the call record
	Sent           time.Time `json:"-"`
}

// Transport carries a command to a worker. An error means that no answer came, so the call may or
// may not have run; every answer, a refusal too, is a Result.
type Transport interface {
	Call(ctx context.Context, cmd Command) (Result, error)
}

// Status is the outcome of a call.
type Status string

const (
	StatusOK              Status = "ok"
	StatusError           Status = "error"
	StatusTimeout         Status = "timeout"
	StatusPendingApproval Status = "pending_approval"
)

// Result is the answer to a command, the same on every transport.
type Result struct {
	CallID string          `json:"call_id"`
	Status Status          `json:"status"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *Error          `json:"error,omitempty"`
	Meta   Meta            `json:"meta,omitzero"`
}

// Meta describes how a result came about.
type Meta struct {
	Replayed   bool   `json:"replayed,omitempty"`
	Deprecated bool   `json:"deprecated,omitempty"`
	ReplacedBy string `json:"replaced_by,omitempty"`
}

// Pending is what a tool returns, as its error, when it did nothing because a person must approve
// first. It is the result of a call with StatusPendingApproval.
type Pending struct {
	ApprovalID string          `json:"approval_id"`
	Draft      json.RawMessage `json:"draft"`
	// URL is the owner's page. It is no credential: they sign in there.
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
	Next      string    `json:"next"`
}

func (*Pending) Error() string { return string(StatusPendingApproval) }

// Failure is the result that carries err.
func Failure(callID string, err *Error) Result {
	if err.Code == CodeTimeout {
		return Result{CallID: callID, Status: StatusTimeout, Error: err}
	}
	return Result{CallID: callID, Status: StatusError, Error: err}
}

// Decode unmarshals an ok result into out, which may be nil. For any other it returns the *Error.
func (r Result) Decode(out any) error {
	switch {
	case r.Error != nil:
		return r.Error
	case r.Status != StatusOK:
		return fmt.Errorf("call %s has status %q", r.CallID, r.Status)
	case out == nil:
		return nil
	}
	return json.Unmarshal(r.Result, out)
}

// Encode is Marshal for a result whose Result is valid JSON, which it does not read again.
func (r Result) Encode() []byte {
	output := r.Result
	r.Result = nil
	rest, _ := Marshal(&r) // strings and numbers cannot fail
	if len(output) == 0 {
		return rest
	}
	return slices.Concat(rest[:len(rest)-1], []byte(`,"result":`), output, []byte("}"))
}

// HTTPStatus is the status code that the result is served with.
func (r Result) HTTPStatus() int {
	if r.Error != nil {
		return r.Error.Code.HTTPStatus()
	}
	return http.StatusOK
}
