package eventlog

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// CallRecorded is the type of a call record's event.
const CallRecorded = "calls.Recorded"

const (
	maxWaitingCalls     = 16384
	maxWaitingCallBytes = 32 << 20
	// maxBatchBytes stays under the smallest append that EventStoreDB allows.
	maxBatchBytes = 512 << 10
	// recordOverhead is about what a record takes besides its content.
	recordOverhead    = 512
	fingerprintLength = 12
	gatherCalls       = 100 * time.Millisecond
	retryCalls        = time.Second
	flushTimeout      = 10 * time.Second
)

// Recorder appends call records in batches, off the callers' path, to a stream per process and day.
type Recorder struct {
	store Store
	keys  *Keyring
	db    *sqldb.DB
	log   *slog.Logger

	waiting      chan *Call
	waitingBytes atomic.Int64
	dropped      atomic.Int64

	day, stream string
	revision    int64
}

// NewRecorder returns a recorder that stores nothing until it is Run.
func NewRecorder(store Store, keys *Keyring, db *sqldb.DB, log *slog.Logger) *Recorder {
	return &Recorder{store: store, keys: keys, db: db, log: log, waiting: make(chan *Call, maxWaitingCalls)}
}

// Record never blocks. While the log is down and the queue is full, records are dropped and counted.
func (r *Recorder) Record(call Call) {
	if r.waitingBytes.Add(sizeOf(&call)) <= maxWaitingCallBytes {
		select {
		case r.waiting <- &call:
			return
		default:
		}
	}
	r.waitingBytes.Add(-sizeOf(&call))
	r.dropped.Add(1)
}

// Dropped counts the records that were lost.
func (r *Recorder) Dropped() int64 { return r.dropped.Load() }

// Run stores records until ctx ends, and then those still waiting.
func (r *Recorder) Run(ctx context.Context) {
	for ctx.Err() == nil || len(r.waiting) > 0 {
		select {
		case <-ctx.Done():
		case first := <-r.waiting:
			if r.waitingBytes.Load() < maxBatchBytes {
				Pause(ctx, gatherCalls)
			}
			if batch := r.gather(first); !r.storeBatch(ctx, batch) {
				r.dropped.Add(int64(len(batch) + len(r.waiting)))
				return
			}
		}
	}
}

func (r *Recorder) gather(first *Call) []*Call {
	batch, size := []*Call{first}, sizeOf(first)
	for len(r.waiting) > 0 && size < maxBatchBytes {
		next := <-r.waiting
		batch, size = append(batch, next), size+sizeOf(next)
	}
	r.waitingBytes.Add(-size)
	return batch
}

// storeBatch tries until it succeeds or ctx ends.
func (r *Recorder) storeBatch(ctx context.Context, batch []*Call) bool {
	for {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		err := r.append(attempt, batch)
		cancel()
		if err == nil {
			return true
		}
		r.log.Error("storing call records failed", "records", len(batch), "error", err)
		if !Pause(ctx, retryCalls) {
			return false
		}
	}
}

func (r *Recorder) append(ctx context.Context, batch []*Call) error {
	if day := batch[0].At.UTC().Format(time.DateOnly); day > r.day {
		stream := CallsPrefix + day + "_" + NewID()
		if _, err := r.db.Write(ctx, `INSERT INTO call_streams (stream, day) VALUES ($1, $2)`, stream, day); err != nil {
			return err
		}
		r.day, r.stream, r.revision = day, stream, 0
	}
	events := make([]Event, len(batch))
	for i, call := range batch {
		var err error
		if events[i], err = r.encode(ctx, call); err != nil {
			return err
		}
	}
	// Nobody else writes this stream, so a conflict means that an earlier try got through.
	if err := r.store.Append(ctx, r.stream, r.revision, events); err != nil && !errors.Is(err, ErrConflict) {
		return err
	}
	r.revision += int64(len(events))
	return nil
}

func (r *Recorder) encode(ctx context.Context, call *Call) (event Event, err error) {
	event = Event{Type: CallRecorded, Version: schemaVersion, At: call.At}
	call.At, call.Arguments = call.At.UTC().Truncate(time.Microsecond), readable(call.Canonical, call.Public, misunderstood.MatchString(call.Code))
	if call.User != "" {
		key, err := r.keys.For(ctx, call.User)
		if _, passing := errors.AsType[Fault](err); passing {
			return Event{}, err
		}
		if err == nil {
			call.Fingerprint = key.Hash("call", string(call.Canonical))[:fingerprintLength]
			event.Meta.User, event.Sealed = call.User, key.Seal(call.Content.encode(), r.stream)
		} else { // waiting for this key would hold up every later record
			r.log.Warn("a call is recorded without its content", "call", call.ID, "error", err)
		}
	}
	event.Data, err = json.Marshal(call)
	return event, err
}

// DeleteCallsBefore deletes the call records of every day that ended before a time.
func (r *Recorder) DeleteCallsBefore(ctx context.Context, limit time.Time) error {
	streams, err := sqldb.Collect(ctx, r.db, func(stream *string) []any { return []any{stream} },
		`SELECT stream FROM call_streams WHERE day < $1`, limit.UTC().Format(time.DateOnly))
	for _, stream := range streams {
		if err == nil {
			err = r.store.Delete(ctx, stream)
		}
		if err == nil {
			_, err = r.db.Write(ctx, `DELETE FROM call_streams WHERE stream = $1`, stream)
		}
	}
	return err
}

func sizeOf(call *Call) int64 {
	return int64(recordOverhead + len(call.Canonical) + len(call.Content.Arguments) + len(call.Content.Answer))
}

// Pause waits, and reports whether ctx outlasted it.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
