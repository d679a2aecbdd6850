package eventlog

import (
	"context"
	"time"
)

const (
	wakePage = 2000
	// wakePause keeps a busy log from being asked after every commit.
	wakePause      = 4 * time.Millisecond
	wakeRetryPause = 250 * time.Millisecond
)

// Await returns the first state, from a known one on, that done accepts, or the present one when
// patience runs out.
func (a *Aggregates[S, E]) Await(ctx context.Context, id string, known Folded[S], patience time.Duration, done func(Folded[S]) bool) (Folded[S], error) {
	if done(known) {
		return known, nil
	}
	room := a.rooms.enter(id)
	defer a.rooms.leave(id)
	a.awaiting.Add(1)
	defer a.awaiting.Add(-1)
	a.awaited.Raise()
	limit, timer := time.Now().Add(patience), time.NewTimer(patience)
	defer timer.Stop()

	for {
		changed := room.changed.Next()
		if f := a.cached(id); f.Revision > known.Revision && done(f) {
			return f, nil
		}
		// The cache cannot say no: another node may have appended since.
		f, err := a.Load(ctx, id)
		if err != nil || done(f) {
			return f, err
		}
		// A select would choose at random among what came to pass during the read.
		if err := ctx.Err(); err != nil {
			return f, err
		} else if !time.Now().Before(limit) {
			return a.Load(ctx, id)
		}
		select {
		case <-changed:
		case <-timer.C:
			return a.Load(ctx, id)
		case <-ctx.Done():
			return f, ctx.Err()
		}
	}
}

// Wake tells those who Await a stream that another process has changed it.
func (a *Aggregates[S, E]) Wake(id string) { a.rooms.wake(id) }

// WakeOnChanges follows the log while anybody awaits a stream, and wakes them when it changes.
// It runs until ctx ends.
func (a *Aggregates[S, E]) WakeOnChanges(ctx context.Context, store Store) {
	for ctx.Err() == nil {
		awaited := a.awaited.Next()
		if a.awaiting.Load() == 0 {
			select {
			case <-awaited:
			case <-ctx.Done():
			}
		} else if a.wakeWhileAwaited(ctx, store) != nil {
			Pause(ctx, wakeRetryPause) // the log's other users report its outage
		}
	}
}

func (a *Aggregates[S, E]) wakeWhileAwaited(ctx context.Context, store Store) error {
	at, err := store.Head(ctx)
	if err != nil {
		return err
	}
	a.rooms.wakeAll() // they may have read before this head
	for a.awaiting.Load() > 0 {
		if err := store.Wait(ctx, at); err != nil {
			return err
		}
		page, err := store.ReadAll(ctx, at, OnlyPlaces, wakePage)
		if err != nil {
			return err
		}
		for _, e := range page.Events {
			if id, ours := a.IDOf(e.Stream); ours {
				a.Wake(id)
			}
		}
		if at = page.Next; page.End {
			Pause(ctx, wakePause)
		}
	}
	return nil
}
