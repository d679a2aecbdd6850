// Package calls has the tool with which an operator opens a call record.
package calls

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections/monitor"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var callInspect = toolbus.Tool[Input, Result]{
	Name: "call_inspect",
	Description: "Open any user's call record: all its arguments and its answer, personal details included. Each use is itself recorded. " +
		"Use it when a call cannot be understood from its readable part. Do not use it to browse.",
	Domain: toolbus.DomainOperations, Roles: []string{toolbus.RoleOperator}, SideEffects: toolbus.Read, Timeout: 5 * time.Second, Cost: 1,
}

// Input is the arguments of call_inspect.
type Input struct {
	CallID string `json:"call_id"`
	UserID string `json:"user_id,omitempty" doc:"Tells apart two users' calls with one id."`
}

// Result is the result of call_inspect.
type Result struct {
	CallID    string    `json:"call_id"`
	At        time.Time `json:"at"`
	Tool      string    `json:"tool"`
	UserID    string    `json:"user_id"`
	Status    string    `json:"status"`
	Arguments string    `json:"arguments" doc:"JSON, as it was sent."`
	Answer    string    `json:"answer" doc:"JSON: the result or the error."`
}

// ErrNoCall answers for a call that does not exist, and for somebody else's.
var ErrNoCall = refusal.New(refusal.NotFound, "A record is stored a moment after its call, and kept for the retention period.", "No call has that id.")

// Finder looks calls up.
type Finder struct {
	monitor.Monitor
	// CatchUp brings the monitor's tables up to date.
	CatchUp func(context.Context) error
	Keys    *eventlog.Keyring
}

const (
	// A record waits in its worker for a moment before it is stored.
	tries   = 4
	between = 100 * time.Millisecond
	// deliveries bounds the records of one call id that are looked at.
	deliveries = 20
)

// Open returns the first record of a call, with its content. An empty user matches any.
func (f Finder) Open(ctx context.Context, id, user string) (eventlog.Call, error) {
	for try := range tries {
		if try > 0 && !eventlog.Pause(ctx, between) {
			break
		}
		if err := f.CatchUp(ctx); err != nil {
			return eventlog.Call{}, err
		}
		records, err := f.Calls(ctx, monitor.Filter{CallID: id, User: user, Limit: deliveries})
		if err != nil {
			return eventlog.Call{}, err
		}
		if len(records) > 0 {
			return eventlog.DecodeCall(ctx, records[len(records)-1].Event, f.Keys)
		}
	}
	return eventlog.Call{}, ErrNoCall
}

// Result gives a call's owner its answer again.
func (f Finder) Result(ctx context.Context, caller toolbus.Caller, id string) (toolbus.Result, error) {
	call, err := f.Open(ctx, id, caller.User)
	if err != nil {
		return toolbus.Result{}, tools.Answer(err)
	}
	// A token with fewer roles must not read what one with more was told.
	if slices.ContainsFunc(call.Roles, func(role string) bool { return !slices.Contains(caller.Roles, role) }) || call.Channel != caller.Channel {
		return toolbus.Result{}, tools.Answer(ErrNoCall)
	}
	result := toolbus.Result{CallID: call.ID, Status: toolbus.Status(call.Status), Meta: toolbus.Meta{Replayed: call.Replayed}}
	if call.Code != "" {
		err := json.Unmarshal(call.Content.Answer, &result.Error)
		return result, err
	}
	if bytes.HasPrefix(call.Content.Answer, []byte("{")) { // and not the excerpt of a very large one
		result.Result = call.Content.Answer
	}
	return result, nil
}

// Handler returns the tool. Its own record says who opened which call, and not what they saw.
func (f Finder) Handler() toolbus.Handler {
	h := tools.Bind(callInspect, nil, func(ctx context.Context, _ *toolbus.Call, in Input) (Result, error) {
		call, err := f.Open(ctx, in.CallID, in.UserID)
		return Result{call.ID, call.At, call.Tool, call.User, call.Status, string(call.Content.Arguments), string(call.Content.Answer)}, err
	})
	h.Unrecorded = true
	return h
}
