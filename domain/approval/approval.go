// Package approval is a person's consent to one call: one user, one tool, exactly these arguments.
// It is pure: time is an argument, and nothing here does I/O.
package approval

import (
	"encoding/json"
	"time"

	"github.com/waybill/waybill/domain/refusal"
)

// Status is where an approval stands.
type Status string

// The statuses. Only Expired is never stored.
const (
	Pending  Status = "pending"
	Approved Status = "approved"
	Declined Status = "declined"
	Used     Status = "used"
	Expired  Status = "expired"
)

// Approval is the latest request for one call. The same call can be asked for again later,
// as a new round that no earlier answer covers.
type Approval struct {
	Requested
	Round       int
	RequestedAt time.Time
	status      Status
	usedBy      string
}

// Draft is what the owner is asked about.
type Draft struct {
	Tool string `json:"tool"`
	// Summary says what the call does, in the tool's words.
	Summary   string          `json:"summary"`
	Arguments json.RawMessage `json:"arguments"`
}

// Event is something that happened to an approval.
type Event interface {
	evolve(a *Approval, at time.Time)
}

// Events has a sample of every event type.
var Events = []Event{&Requested{}, &Answered{}, &Spent{}}

// Requested starts a round.
type Requested struct {
	Tool      string    `json:"tool"`
	ExpiresAt time.Time `json:"expires_at"`
	// Asker is a hash of the credential that asked, which therefore cannot answer.
	Asker string `json:"asker"`
	Draft Draft  `json:"-"`
}

// Personal points at the draft, whose arguments can be anything.
func (e *Requested) Personal() any { return &e.Draft }

// Answered is the owner's decision.
type Answered struct {
	Status Status `json:"status"`
}

// Spent gives the approval to one call, and to the repeats of that call's idempotency key.
type Spent struct {
	By string `json:"by"`
}

// Evolve returns the approval after an event.
func Evolve(a Approval, e Event, at time.Time) Approval {
	e.evolve(&a, at)
	return a
}

func (e *Requested) evolve(a *Approval, at time.Time) {
	*a = Approval{Requested: *e, Round: a.Round + 1, RequestedAt: at, status: Pending}
}

func (e *Answered) evolve(a *Approval, _ time.Time) { a.status = e.Status }
func (e *Spent) evolve(a *Approval, _ time.Time)    { a.status, a.usedBy = Used, e.By }

// Status is as of now.
func (a Approval) Status(now time.Time) Status {
	if (a.status == Pending || a.status == Approved) && !now.Before(a.ExpiresAt) {
		return Expired
	}
	return a.status
}

// Use is a call's attempt to go ahead. It returns the events, and whether the call may. If not,
// a request is pending. by is the same for the repeats of one call.
func (a Approval) Use(by string, request Requested, now time.Time) (events []Event, granted bool, err error) {
	switch live := now.Before(a.ExpiresAt); {
	case live && a.status == Approved:
		return []Event{&Spent{by}}, true, nil
	case live && a.status == Used && a.usedBy == by:
		return nil, true, nil
	case live && a.status == Pending:
		return nil, false, nil
	case live && a.status == Declined: // so that an agent cannot wear the owner down
		return nil, false, refusal.New(refusal.Forbidden, "Do not repeat it. Ask the user what they want instead.", "The user declined this call. Nothing was done.")
	}
	return []Event{&request}, false, nil
}

// Answer is the owner's decision on a round. An approval can be taken back until it is used.
func (a Approval) Answer(round int, answer Status, answerer string, now time.Time) ([]Event, error) {
	status := a.Status(now)
	switch {
	case answerer == a.Asker:
		return nil, refusal.New(refusal.Forbidden, "Answer with a token that the agent does not hold.", "The token that asked for an approval cannot give it.")
	case round != a.Round:
		return nil, refusal.Invalid("approval_id", "that request is over, and a later one has taken its place")
	case status == answer, status == Used && answer == Approved:
		return nil, nil
	case status == Pending, status == Approved:
		return []Event{&Answered{answer}}, nil
	}
	return nil, refusal.Invalid("approval_id", "that request is %s, so it cannot be answered any more", status)
}
