// Package eventlog is the append-only log that holds trips, bookings and call records.
package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ErrConflict means that the stream was not at the expected revision. Nothing was appended.
var ErrConflict = errors.New("the stream has moved on")

// Store is all that waybill asks of a log. Any other error from Append leaves its outcome unknown.
type Store interface {
	// Append adds all the events or none, durably, if the stream holds exactly expected events.
	Append(ctx context.Context, stream string, expected int64, events []Event) error
	// Read returns a stream's events past a revision. A stream that does not exist is empty.
	Read(ctx context.Context, stream string, after int64) ([]Event, error)
	// ReadOne returns the event at a revision, or none if there is no such event.
	ReadOne(ctx context.Context, stream string, revision int64) ([]Event, error)
	// ReadAll returns up to limit events past a position, in commit order. Reading on from
	// Page.Next never misses or repeats one.
	ReadAll(ctx context.Context, after Position, of Selection, limit int) (Page, error)
	// Head is a position that no event lies past, and that ReadAll reaches.
	Head(ctx context.Context) (Position, error)
	// Wait returns when the log may have grown past a position, and sometimes before.
	Wait(ctx context.Context, after Position) error
	// Delete removes a stream for good. Its name must not be used again, and ReadAll may
	// show its events for a while longer.
	Delete(ctx context.Context, stream string) error
}

// Event is the stored envelope. The store sets Position, Stream and Revision.
type Event struct {
	Position Position
	// Stream is a category, a dash and an id.
	Stream string
	// Revision counts from 1.
	Revision int64
	Type     string
	// Version is that of the type's schema.
	Version int
	At      time.Time
	Meta    Meta
	// Data is JSON with nothing personal. Sealed is the personal part, under the user's key.
	Data, Sealed []byte
}

// Meta says whose event it is and which call caused it.
type Meta struct {
	User         string  `json:"user,omitempty"`
	Call         string  `json:"call,omitempty"`
	Conversation string  `json:"conversation,omitempty"`
	Receipt      Receipt `json:"receipt,omitzero"`
}

// Receipt proves that a call had its effect. Key and Arguments are keyed hashes.
type Receipt struct {
	Key       string `json:"key"`
	Arguments string `json:"arguments"`
	// Subject names what the call made or pointed at, where the stream alone does not.
	Subject string `json:"subject,omitempty"`
}

// Page is a run of the log.
type Page struct {
	Events []Event
	Next   Position
	// End reports that the page reaches what was the end of the log.
	End bool
}

// Selection narrows ReadAll.
type Selection int

// Call records outnumber the rest and have other readers.
const (
	Everything Selection = iota
	OnlyCalls
	NoCalls
	// OnlyPlaces is NoCalls for a reader that needs only Position, Stream, Revision and At.
	OnlyPlaces
	// OnlyCallData is OnlyCalls for a reader that needs neither Meta nor Sealed.
	OnlyCallData
)

// CallsPrefix starts the name of every stream of call records.
const CallsPrefix = "calls-"

// Includes reports whether the selection covers a stream.
func (s Selection) Includes(stream string) bool {
	return s == Everything || strings.HasPrefix(stream, CallsPrefix) == (s == OnlyCalls || s == OnlyCallData)
}

// Position is a place in the whole log; the zero value is its start. Positions are ordered but
// not consecutive. Only EventStoreDB uses Prepare.
type Position struct{ Commit, Prepare uint64 }

// Before reports whether p comes earlier in the log than q.
func (p Position) Before(q Position) bool { return p.Compare(q) < 0 }

// Compare orders positions as the log does.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Commit, q.Commit), cmp.Compare(p.Prepare, q.Prepare))
}

func (p Position) String() string {
	if p.Prepare == 0 {
		return strconv.FormatUint(p.Commit, 10)
	}
	return fmt.Sprintf("%d/%d", p.Commit, p.Prepare)
}

// ParsePosition reads what String wrote.
func ParsePosition(text string) (p Position, err error) {
	commit, prepare, pair := strings.Cut(text, "/")
	if p.Commit, err = strconv.ParseUint(commit, 10, 63); err == nil && pair {
		p.Prepare, err = strconv.ParseUint(prepare, 10, 63)
	}
	if err != nil {
		return Position{}, fmt.Errorf("%q is not a log position, such as 1200", text)
	}
	return p, nil
}
