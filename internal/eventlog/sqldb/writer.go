package sqldb

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	maxWaitingWrites = 4096
	maxGroupWrites   = 512
	// patience bounds a write's wait for its turn and, on PostgreSQL, a commit or a read.
	patience = 10 * time.Second
)

// ErrClosed is a write after Close.
var ErrClosed = errors.New("the database is closed")

var errBacklog = errors.New("the database did not get to this write in time")

// Statement is one change.
type Statement struct {
	Query string
	Args  []any
}

// SQL builds a Statement.
func SQL(query string, args ...any) Statement { return Statement{query, args} }

// Write commits one statement, sharing a transaction with all writes that wait at the time,
// and returns how many rows it changed. A statement that may lose a race says so by changing
// no row. Once queued, a write runs even if ctx ends, but it fails if the database keeps it
// waiting too long. After a lost connection its outcome is unknown.
func (db *DB) Write(ctx context.Context, query string, args ...any) (int64, error) {
	return db.WriteAll(ctx, Statement{query, args})
}

// WriteAll is Write for statements that apply together. The first is their guard: if it
// changes no row, the rest do not run. It returns how many rows the guard changed.
// The guard of a concurrent write may run between this guard and the rest.
func (db *DB) WriteAll(ctx context.Context, statements ...Statement) (int64, error) {
	return db.tables.write(ctx, &write{statements: statements})
}

// WriteUnsynced is WriteAll for what can be made again, such as a search's offers. It need not wait
// for the disk: it survives the process, but a power cut may undo it, whole.
func (db *DB) WriteUnsynced(ctx context.Context, statements ...Statement) (int64, error) {
	return db.tables.write(ctx, &write{statements: statements, unsynced: true})
}

// WriteLog is WriteAll for appends to the log, and nothing else. Across all nodes, the positions
// that they draw are in commit order. Other nodes hear of them through OnLogWritten.
func (db *DB) WriteLog(ctx context.Context, statements ...Statement) (int64, error) {
	return db.log.write(ctx, &write{statements: statements})
}

type write struct {
	statements []Statement
	unsynced   bool
	queued     time.Time
	changed    int64
	done       chan error
}

func needsSync(group []*write) bool {
	return slices.ContainsFunc(group, func(w *write) bool { return !w.unsynced })
}

// committer runs writes in one transaction and sets their counts.
type committer interface {
	commit(group []*write) error
	close() error
}

// statementError is a failure that rolled the transaction back before any attempt to commit.
type statementError struct{ error }

func (e statementError) Unwrap() error { return e.error }

type writer struct {
	committer committer
	patience  time.Duration
	queue     chan *write
	stopped   chan struct{}

	closing sync.RWMutex
	closed  bool
}

func newWriter(c committer, patience time.Duration) *writer {
	w := &writer{committer: c, patience: patience, queue: make(chan *write, maxWaitingWrites), stopped: make(chan struct{})}
	go w.run()
	return w
}

func (w *writer) write(ctx context.Context, next *write) (int64, error) {
	for _, statement := range next.statements {
		if !storable(statement.Args) {
			return 0, ErrUnstorable
		}
	}
	next.queued, next.done = time.Now(), make(chan error, 1)
	if err := w.enqueue(ctx, next); err != nil {
		return 0, err
	}
	if err := <-next.done; err != nil {
		return 0, err
	}
	return next.changed, nil
}

func (w *writer) enqueue(ctx context.Context, next *write) error {
	w.closing.RLock()
	defer w.closing.RUnlock()
	if w.closed {
		return ErrClosed
	}
	select {
	case w.queue <- next:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) run() {
	defer close(w.stopped)
	var group []*write
	crowded := false
	for first := range w.queue {
		group = append(group, first)
		// A commit costs more than a write, so goroutines that are about to write go first.
		// A lone caller is spared that, since yielding wakes another thread.
		for gathered := 0; gathered < len(group) && len(group) < maxGroupWrites; {
			if gathered = len(group); crowded {
				runtime.Gosched()
			}
			for len(w.queue) > 0 && len(group) < maxGroupWrites {
				group = append(group, <-w.queue)
			}
		}
		w.finish(group)
		crowded = len(group) > 1 || len(w.queue) > 0
		clear(group)
		group = group[:0]
	}
}

func (w *writer) finish(group []*write) {
	for len(group) > 0 && time.Since(group[0].queued) > w.patience {
		group[0].done <- errBacklog
		group = group[1:]
	}
	if len(group) == 0 {
		return
	}
	err := w.committer.commit(group)
	if _, rolledBack := errors.AsType[statementError](err); rolledBack && len(group) > 1 {
		// One bad write must not fail its neighbours.
		w.finish(group[:len(group)/2])
		w.finish(group[len(group)/2:])
		return
	}
	for _, each := range group {
		each.done <- err
	}
}

func (w *writer) close() error {
	w.closing.Lock()
	already := w.closed
	w.closed = true
	w.closing.Unlock()
	if already {
		return nil
	}
	close(w.queue)
	<-w.stopped
	return w.committer.close()
}
