package simulation

import (
	"context"
	"slices"
	"sync"

	"github.com/waybill/waybill/internal/eventlog"
)

// memoryLog has what workers and the index use of a store.
type memoryLog struct {
	eventlog.Store
	mu      sync.Mutex
	all     []eventlog.Event
	streams map[string][]eventlog.Event
	grown   eventlog.Signal
}

func (l *memoryLog) Append(_ context.Context, stream string, expected int64, events []eventlog.Event) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if int64(len(l.streams[stream])) != expected {
		return eventlog.ErrConflict
	}
	for _, e := range events {
		e.Stream, e.Revision, e.Position.Commit = stream, int64(len(l.streams[stream])+1), uint64(len(l.all)+1)
		l.all, l.streams[stream] = append(l.all, e), append(l.streams[stream], e)
	}
	l.grown.Raise()
	return nil
}

func (l *memoryLog) Read(_ context.Context, stream string, after int64) ([]eventlog.Event, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.streams[stream][after:]), nil
}

func (l *memoryLog) ReadAll(_ context.Context, after eventlog.Position, _ eventlog.Selection, _ int) (eventlog.Page, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return eventlog.Page{Events: slices.Clip(l.all[after.Commit:]), Next: eventlog.Position{Commit: uint64(len(l.all))}, End: true}, nil
}

func (l *memoryLog) Head(context.Context) (eventlog.Position, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return eventlog.Position{Commit: uint64(len(l.all))}, nil
}
