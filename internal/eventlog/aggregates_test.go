package eventlog_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
)

// A guest list is the names that signed it.
type (
	guestList = eventlog.Folded[[]string]
	guests    struct {
		*eventlog.Aggregates[[]string, any]
	}
	Signed struct {
		Name string `json:"-"`
	}
	Dusted struct{}
)

func (e *Signed) Personal() any { return &e.Name }

func (n node) guests() guests {
	return guests{eventlog.NewAggregates(n.store, n.keys, "list", []any{&Signed{}, &Dusted{}}, func(names []string, e any, _ time.Time) []string {
		if signed, ok := e.(*Signed); ok {
			return append(slices.Clip(names), signed.Name)
		}
		return names
	})}
}

func (g guests) signIf(t *testing.T, name string, allowed func(guestList) error) (guestList, error) {
	return g.Update(t.Context(), "1", func(f guestList) (eventlog.Change[any], error) {
		meta := eventlog.Meta{User: "ana", Receipt: eventlog.Receipt{Key: "key" + name[:1]}}
		return eventlog.Change[any]{Events: []any{&Signed{name}}, Meta: meta}, allowed(f)
	})
}

func (g guests) sign(t *testing.T, name string) guestList {
	return must(g.signIf(t, name, func(guestList) error { return nil }))
}

var errRefused = errors.New("refused")

func ifCount(count int) func(guestList) error {
	return func(f guestList) error {
		if len(f.State) != count {
			return errRefused
		}
		return nil
	}
}

func TestAStaleCacheNeverDecides(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		here, there := start().guests(), start().guests()
		here.sign(t, "a")
		there.sign(t, "b")
		if _, err := here.signIf(t, "wrongly allowed", ifCount(1)); !errors.Is(err, errRefused) {
			t.Errorf("a change that only the stale state allows: %v", err)
		}
		there.sign(t, "c")
		if _, err := here.signIf(t, "d", ifCount(3)); err != nil {
			t.Errorf("a change that only the stale state refuses: %v", err)
		}
		f := must(there.Load(t.Context(), "1"))
		if _, found := f.Receipt("keyd"); !found || strings.Join(f.State, "") != "abcd" || f.User != "ana" {
			t.Errorf("loaded %+v", f)
		}
	})
}

func TestRacingUpdatesEachSeeTheOneBefore(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		nodes := []guests{start().guests(), start().guests()}
		revisions := make([]int64, 40)
		var racers sync.WaitGroup
		for i := range revisions {
			racers.Go(func() { revisions[i] = nodes[i%2].sign(t, "x").Revision })
		}
		racers.Wait()
		slices.Sort(revisions)
		if stored := len(must(start().guests().Load(t.Context(), "1")).State); stored != 40 || len(slices.Compact(revisions)) != 40 {
			t.Errorf("%d names are stored, at revisions %v", stored, revisions)
		}
	})
}

func TestAnAppendWhoseAnswerIsLostIsFoundByItsReceipt(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n := start()
		g := n.guests()
		once := func(f guestList) error {
			if _, done := f.Receipt("keya"); done {
				return errRefused
			}
			return nil
		}
		n.store.afterAppend = func() error { return errOutage }
		if _, err := g.signIf(t, "a", once); !errors.As(err, new(eventlog.Fault)) {
			t.Errorf("first try: %v", err)
		}
		if f, err := g.signIf(t, "a", once); !errors.Is(err, errRefused) || len(f.State) != 1 {
			t.Errorf("second try: %q, %v", f.State, err)
		}
	})
}

func TestALoneProcessTrustsItsCacheUntilAnAnswerIsLost(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n, reads := start(), 0
		g := n.guests()
		g.Alone = true
		g.sign(t, "a")
		n.store.afterRead = func() { reads++ }
		if f := must(g.Load(t.Context(), "1")); len(f.State) != 1 || reads != 0 {
			t.Errorf("loaded %q with %d reads", f.State, reads)
		}
		n.store.afterAppend = func() error { return errOutage }
		_, err := g.signIf(t, "b", ifCount(1))
		if f := must(g.Load(t.Context(), "1")); len(f.State) != 2 || !errors.Is(err, errOutage) {
			t.Errorf("loaded %q after %v", f.State, err)
		}
	})
}

func TestEventsFromANewerBinaryAreRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n := start()
		for id, event := range map[string]eventlog.Event{
			"type":    {Type: "list.Burned", Version: 1},
			"version": {Type: "list.Signed", Version: 2},
			"sealed":  {Type: "list.Dusted", Version: 1, Sealed: must(n.keys.For(t.Context(), "")).Seal([]byte("{}"), "list-sealed")},
		} {
			event.Data = []byte("{}")
			must(0, n.store.Append(t.Context(), "list-"+id, 0, []eventlog.Event{event}))
			if _, err := n.guests().Load(t.Context(), id); err == nil || !strings.Contains(err.Error(), "newer waybill") {
				t.Errorf("unknown %s: %v", id, err)
			}
		}
	})
}

func TestNothingPersonalIsStoredInTheClear(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n := start()
		n.guests().sign(t, "Lovelace")
		if e := n.wholeLog(t)[0]; bytes.Contains(slices.Concat(e.Data, e.Sealed), []byte("Lovelace")) {
			t.Errorf("stored %s and %q", e.Data, e.Sealed)
		}
		must(n.db.Write(t.Context(), `DELETE FROM user_keys WHERE user_id = 'ana'`))
		if f, _ := start().guests().Load(t.Context(), "1"); slices.Contains(f.State, "Lovelace") {
			t.Error("the name was read without the user's key")
		}
	})
}

// await waits for a number of names, and fails the test rather than run out of patience.
func (g guests) await(t *testing.T, known guestList, names int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	if f, err := g.Await(ctx, "1", known, time.Hour, func(f guestList) bool { return len(f.State) >= names }); err != nil || len(f.State) != names {
		t.Errorf("awaited %d names and got %q, %v", names, f.State, err)
	}
}

func TestAwaitEndsWithAChangeOnThisNode(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n := start()
		g := n.guests()
		known := g.sign(t, "a")
		n.store.afterRead = sync.OnceFunc(func() { g.sign(t, "b") })
		g.await(t, known, 2)
	})
}

func TestAwaitLooksPastACacheThatIsNewerButStillStale(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		here, there := start().guests(), start().guests()
		known := here.sign(t, "a")
		here.sign(t, "b")
		there.sign(t, "c")
		here.await(t, known, 3)
	})
}

func TestAwaitGivesThePresentStateWhenPatienceRunsOut(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n, there := start(), start().guests()
		n.store.afterRead = sync.OnceFunc(func() { there.sign(t, "a") })
		if f := must(n.guests().Await(t.Context(), "1", guestList{}, 0, func(guestList) bool { return false })); len(f.State) != 1 {
			t.Errorf("got %q", f.State)
		}
	})
}

func TestAwaitEndsWithAChangeOnAnotherNode(t *testing.T) {
	follow := func(t *testing.T, g guests, store eventlog.Store) {
		var follower sync.WaitGroup
		follower.Go(func() { g.WakeOnChanges(t.Context(), store) })
		t.Cleanup(follower.Wait)
	}
	t.Run("before the follower has its place", func(t *testing.T) {
		onBoth(t, func(t *testing.T, start func() node) {
			n, there := start(), start().guests()
			here := n.guests()
			n.store.afterRead = sync.OnceFunc(func() {
				there.sign(t, "a")
				follow(t, here, n.store)
			})
			here.await(t, guestList{}, 1)
		})
	})
	t.Run("while it follows", func(t *testing.T) {
		onBoth(t, func(t *testing.T, start func() node) {
			n, there := start(), start().guests()
			here, placed := n.guests(), make(chan struct{})
			n.store.afterHead = sync.OnceFunc(func() { close(placed) })
			signed := 0
			n.store.afterRead = func() { // each change comes just after a read that it makes stale
				if <-placed; signed < 3 {
					signed++
					there.sign(t, "a")
				}
			}
			follow(t, here, n.store)
			here.await(t, guestList{}, 3)
		})
	})
}
