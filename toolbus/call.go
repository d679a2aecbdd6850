package toolbus

import (
	"sync/atomic"
	"time"
)

// Caller is the identity in a verified token.
type Caller struct {
	User    string
	Roles   []string
	Channel string
}

// Call is what a tool knows about the call that it serves. Its methods are safe for concurrent use.
type Call struct {
	ID, ConversationID string
	Caller             Caller
	// Token is the verified bearer token. It must reach no log, error or result.
	Token string
	// TraceParent is the W3C trace context to pass on, or empty.
	TraceParent string

	// Key is idempotency_key in the arguments, else the header's, else the call id.
	Key string
	// Arguments is the canonical JSON of the repaired arguments, less user_intent and
	// idempotency_key: calls that mean the same have the same bytes.
	Arguments []byte
	// Valid is Arguments, or for a refused call what is left of them without the bad values.
	Valid []byte
	// Repairs lists the paths of the arguments that were repaired.
	Repairs []string
	// OnWait is the pipeline's side of StartWaiting. It may be nil.
	OnWait func() error
	// OnNewWork is the pipeline's side of StartNewWork. It may be nil.
	OnNewWork func() error

	asking       atomic.Pointer[time.Time]
	supplierTime atomic.Int64
	replayed     atomic.Bool
	emptyReason  atomic.Value
}

// MarkReplayed says that the key had been used, and that this call had no effect of its own.
func (c *Call) MarkReplayed() { c.replayed.Store(true) }

// Replayed reports whether MarkReplayed was called.
func (c *Call) Replayed() bool { return c.replayed.Load() }

// MarkEmpty notes in the call record why a search found nothing. The reason is stored unsealed.
func (c *Call) MarkEmpty(reason string) { c.emptyReason.Store(reason) }

// EmptyReason is the reason given to MarkEmpty, if any.
func (c *Call) EmptyReason() string {
	reason, _ := c.emptyReason.Load().(string)
	return reason
}

// AskSupplier starts counting time as spent on an outside service, until answered is called.
func (c *Call) AskSupplier() (answered func()) {
	start := time.Now()
	c.asking.Store(&start)
	return func() {
		c.asking.CompareAndSwap(&start, nil)
		c.supplierTime.Add(int64(time.Since(start)))
	}
}

// SupplierTime is what AskSupplier has counted, a wait that is still going on included.
func (c *Call) SupplierTime() time.Duration {
	spent := time.Duration(c.supplierTime.Load())
	if start := c.asking.Load(); start != nil {
		spent += time.Since(*start)
	}
	return spent
}

// StartWaiting moves the call from its tool's bound on running calls to the larger bound for
// status waits. It returns an OVERLOADED *Error when that is full.
func (c *Call) StartWaiting() error {
	if c.OnWait == nil {
		return nil
	}
	return c.OnWait()
}

// StartNewWork comes before a call takes on work that the server could do without, such as a new
// trip. It lets work in hand go first, and returns an OVERLOADED *Error if there is too much of that.
func (c *Call) StartNewWork() error {
	if c.OnNewWork == nil {
		return nil
	}
	return c.OnNewWork()
}
