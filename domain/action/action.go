// Package action is one change sent to a product's endpoint under one idempotency key.
// It is pure: time is an argument, and nothing here does I/O.
package action

import (
	"encoding/json"
	"time"
)

// Status is what is known of the change.
type Status string

// The zero Status means that nothing was done, so the key is free.
const (
	Sending Status = "sending"
	Done    Status = "done"
	Unknown Status = "unknown"
)

// Action is the state of one key.
type Action struct {
	Started
	status Status
	Result json.RawMessage
}

// Event is something that happened to an action.
type Event interface{ evolve(a *Action) }

// Events has a sample of every event type.
var Events = []Event{&Started{}, &Ended{}}

// Started is the intent to send. Only its sender sends, and has an answer or gives up before Lease.
type Started struct {
	Tool   string    `json:"tool"`
	Sender string    `json:"sender"`
	Lease  time.Time `json:"lease"`
	// Again means that an earlier sending may have had its effect.
	Again bool `json:"again,omitempty"`
}

// Ended is how a sending went.
type Ended struct {
	Status Status          `json:"status,omitempty"`
	Result json.RawMessage `json:"-"`
}

// Personal points at the endpoint's answer.
func (e *Ended) Personal() any { return &e.Result }

// Evolve returns the action after an event.
func Evolve(a Action, e Event, _ time.Time) Action {
	e.evolve(&a)
	return a
}

func (e *Started) evolve(a *Action) { a.Started, a.status = *e, Sending }
func (e *Ended) evolve(a *Action)   { a.status, a.Result = e.Status, e.Result }

// Status is as of now: a sender that has outlived its lease may have died after sending.
func (a Action) Status(now time.Time) Status {
	if a.status == Sending && !now.Before(a.Lease) {
		return Unknown
	}
	return a.status
}

// MayStart reports whether sending cannot double the effect. repeatable means that the endpoint
// honours the key.
func (a Action) MayStart(repeatable bool, now time.Time) bool {
	status := a.Status(now)
	return status == "" || status == Unknown && repeatable
}

// End returns the events of a sender's outcome. A success counts whenever it comes.
func (a Action) End(sender string, outcome Ended) []Event {
	if a.status == Done || sender != a.Sender && outcome.Status != Done {
		return nil
	}
	if outcome.Status == "" && a.Again {
		outcome.Status = Unknown
	}
	return []Event{&outcome}
}
