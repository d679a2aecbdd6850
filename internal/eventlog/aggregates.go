package eventlog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	cachedStreams = 4096
	maxConflicts  = 32
)

// Fault is a failure of the log or the database. Repeating the call with the same key is safe.
type Fault struct{ Err error }

func (f Fault) Error() string { return f.Err.Error() }
func (f Fault) Unwrap() error { return f.Err }

// NewCache returns a cache that keeps the size most recently used values.
func NewCache[V any](size int) *lru.Cache[string, V] {
	cache, err := lru.New[string, V](size)
	if err != nil {
		panic(err) // sizes are positive constants
	}
	return cache
}

// Folded is a stream's state at a revision. Revision 0 means that the stream does not exist.
type Folded[S any] struct {
	State    S
	Revision int64
	// User owns the stream. Conversation is that of the latest call that named one.
	User, Conversation string
	receipts           *receiptList
	// appended means that this process appended the revision, rather than read it.
	appended bool
}

// receiptList is shared between revisions, newest first.
type receiptList struct {
	Receipt
	earlier *receiptList
}

// Receipt finds the latest call that used an idempotency key on this stream.
func (f Folded[S]) Receipt(key string) (Receipt, bool) {
	for list := f.receipts; list != nil; list = list.earlier {
		if list.Key == key {
			return list.Receipt, true
		}
	}
	return Receipt{}, false
}

// Change is what to append. Meta.User is needed only on a new stream.
type Change[E any] struct {
	Events []E
	At     time.Time
	Meta   Meta
}

// Aggregates folds and extends the streams of one category. Its cache only saves reads:
// every change is appended at an expected revision, and every other answer is checked
// against the log, unless nobody else can have appended.
type Aggregates[S, E any] struct {
	// Alone, set before first use, says that no other process appends to these streams.
	Alone bool

	store  Store
	keys   *Keyring
	prefix string
	codec  codec[E]
	evolve func(S, E, time.Time) S
	cache  *lru.Cache[string, *Folded[S]]
	rooms  rooms

	remembering sync.Mutex

	awaiting atomic.Int64
	awaited  Signal
}

// NewAggregates takes a sample of each event type. evolve must not modify what its state shares.
// Without keys it can only read, and leaves out what is sealed.
func NewAggregates[S, E any](store Store, keys *Keyring, category string, samples []E, evolve func(S, E, time.Time) S) *Aggregates[S, E] {
	return &Aggregates[S, E]{
		store: store, keys: keys, prefix: category + "-", codec: newCodec(category, samples),
		evolve: evolve, cache: NewCache[*Folded[S]](cachedStreams),
	}
}

// IDOf returns the id in a stream's name, if the stream is of this category.
func (a *Aggregates[S, E]) IDOf(stream string) (string, bool) {
	return strings.CutPrefix(stream, a.prefix)
}

// StreamOf names the stream of an id.
func (a *Aggregates[S, E]) StreamOf(id string) string { return a.prefix + id }

// Load returns the present state.
func (a *Aggregates[S, E]) Load(ctx context.Context, id string) (Folded[S], error) {
	f := a.cached(id)
	if a.isLatest(f) {
		return f, nil
	}
	return a.catchUp(ctx, id, f)
}

// isLatest trusts only appends, which take turns. A read may be cached after a later append.
func (a *Aggregates[S, E]) isLatest(cached Folded[S]) bool {
	return a.Alone && cached.appended
}

// LoadAtLeast returns the state at a revision or any later one.
func (a *Aggregates[S, E]) LoadAtLeast(ctx context.Context, id string, revision int64) (Folded[S], error) {
	f := a.cached(id)
	if f.Revision >= revision {
		return f, nil
	}
	return a.catchUp(ctx, id, f)
}

// Replay calls visit with each event of a stream and the state after it.
func (a *Aggregates[S, E]) Replay(ctx context.Context, id string, visit func(Event, E, Folded[S])) error {
	_, err := a.read(ctx, id, Folded[S]{}, visit)
	return err
}

// Update appends what decide returns, and returns the state after it. decide may run several
// times, at first on a stale state; only its last answer counts.
func (a *Aggregates[S, E]) Update(ctx context.Context, id string, decide func(Folded[S]) (Change[E], error)) (Folded[S], error) {
	if err := ctx.Err(); err != nil {
		return Folded[S]{}, err
	}
	// Taking turns here spares racing calls from conflicting with each other in the log.
	room := a.rooms.enter(id)
	defer a.rooms.leave(id)
	select {
	case room.turn <- struct{}{}:
		defer func() { <-room.turn }()
	case <-ctx.Done():
		return Folded[S]{}, ctx.Err()
	}

	f := a.cached(id)
	checked := a.isLatest(f)
	for range maxConflicts {
		change, refusal := decide(f)
		unchanged := refusal != nil || len(change.Events) == 0
		if unchanged && checked {
			return f, refusal
		}
		if !unchanged {
			next, err := a.append(ctx, id, f, change)
			if !errors.Is(err, ErrConflict) {
				return next, err
			}
		}
		latest, err := a.catchUp(ctx, id, f)
		if err != nil {
			return f, err
		}
		if unchanged && latest.Revision == f.Revision {
			return f, refusal
		}
		f, checked = latest, true
	}
	return f, Fault{fmt.Errorf("%s%s: %w", a.prefix, id, ErrConflict)}
}

func (a *Aggregates[S, E]) append(ctx context.Context, id string, f Folded[S], change Change[E]) (Folded[S], error) {
	meta, at := change.Meta, change.At.UTC().Truncate(time.Microsecond)
	if f.Revision > 0 {
		meta.User = f.User
	}
	key, err := a.keys.For(ctx, meta.User)
	if err != nil {
		return f, err
	}
	next, stored := f, make([]Event, len(change.Events))
	for i, event := range change.Events {
		if stored[i], err = a.codec.encode(event, a.prefix+id, key); err != nil {
			return f, err
		}
		stored[i].At, stored[i].Meta = at, meta
		next = a.fold(next, stored[i], event)
		meta = Meta{User: meta.User} // the first event speaks for the call
	}
	if err := a.store.Append(ctx, a.prefix+id, f.Revision, stored); err != nil {
		a.cache.Remove(id) // it may have got through
		return f, Fault{fmt.Errorf("append to %s%s: %w", a.prefix, id, err)}
	}
	next.appended = true
	a.remember(id, next)
	a.rooms.wake(id)
	return next, nil
}

func (a *Aggregates[S, E]) catchUp(ctx context.Context, id string, f Folded[S]) (Folded[S], error) {
	latest, err := a.read(ctx, id, f, func(Event, E, Folded[S]) {})
	if err == nil && latest.Revision > f.Revision {
		a.remember(id, latest)
	}
	return latest, err
}

func (a *Aggregates[S, E]) read(ctx context.Context, id string, f Folded[S], visit func(Event, E, Folded[S])) (Folded[S], error) {
	events, err := a.store.Read(ctx, a.prefix+id, f.Revision)
	if err != nil {
		return f, Fault{fmt.Errorf("read %s%s: %w", a.prefix, id, err)}
	}
	for _, stored := range events {
		var key *Key
		if a.keys == nil {
			stored.Sealed = nil
		} else if key, err = a.keys.For(ctx, stored.Meta.User); err != nil {
			return f, err
		}
		event, err := a.codec.decode(stored, key)
		if err != nil {
			return f, fmt.Errorf("event %d of %s: %w", stored.Revision, stored.Stream, err)
		}
		f = a.fold(f, stored, event)
		visit(stored, event, f)
	}
	return f, nil
}

func (a *Aggregates[S, E]) fold(f Folded[S], stored Event, event E) Folded[S] {
	f.State, f.Revision, f.User, f.appended = a.evolve(f.State, event, stored.At), f.Revision+1, stored.Meta.User, false
	if stored.Meta.Conversation != "" {
		f.Conversation = stored.Meta.Conversation
	}
	if stored.Meta.Receipt.Key != "" {
		f.receipts = &receiptList{stored.Meta.Receipt, f.receipts}
	}
	return f
}

func (a *Aggregates[S, E]) cached(id string) Folded[S] {
	if f, ok := a.cache.Get(id); ok {
		return *f
	}
	return Folded[S]{}
}

func (a *Aggregates[S, E]) remember(id string, f Folded[S]) {
	a.remembering.Lock()
	defer a.remembering.Unlock()
	if known, ok := a.cache.Peek(id); !ok || known.Revision < f.Revision || known.Revision == f.Revision && f.appended {
		a.cache.Add(id, &f)
	}
}
