// Package storetest is the suite that every eventlog.Store passes.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// Run checks a store. open returns two handles on one log, as two processes would have.
// The log need not be empty.
func Run(t *testing.T, open func(t *testing.T) (eventlog.Store, eventlog.Store)) {
	for name, test := range map[string]func(suite){
		"keeps every field":                          keepsEveryField,
		"refuses any revision but the expected one":  refusesUnexpectedRevisions,
		"lets one of many racing appends win":        oneRacerWins,
		"shows a follower every event once in order": followerMissesNothing,
		"selects call records or the rest":           selects,
		"keeps an id that is not text apart":         refusesBadNames,
		"deletes one stream only":                    deletes,
	} {
		t.Run(name, func(t *testing.T) {
			a, b := open(t)
			s := suite{T: t, a: a, b: b, id: eventlog.NewID()}
			var err error
			s.start, err = a.Head(t.Context())
			s.must(err)
			test(s)
		})
	}
}

type suite struct {
	*testing.T
	a, b  eventlog.Store
	id    string
	start eventlog.Position
}

func (s suite) stream(name string) string { return "trip-" + name + s.id }

func events(count int) []eventlog.Event {
	list := make([]eventlog.Event, count)
	for i := range list {
		list[i] = eventlog.Event{Type: "test.Happened", Version: 1, At: time.Unix(1800000000, 0).UTC(), Data: fmt.Appendf(nil, `{"n":%d}`, i)}
	}
	return list
}

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) read(stream string, after int64) []eventlog.Event {
	s.Helper()
	list, err := s.b.Read(s.Context(), stream, after)
	s.must(err)
	return list
}

func (s suite) readToEnd(after eventlog.Position, of eventlog.Selection) (all []eventlog.Event, end eventlog.Position) {
	s.Helper()
	for {
		const limit = 50
		page, err := s.b.ReadAll(s.Context(), after, of, limit)
		s.must(err)
		if len(page.Events) > limit {
			s.Fatalf("a page has %d events", len(page.Events))
		}
		all, after = append(all, page.Events...), page.Next
		if page.End {
			return all, after
		}
	}
}

func keepsEveryField(s suite) {
	want := eventlog.Event{
		Type: "trip.Edited", Version: 3, At: time.Date(2027, 3, 1, 12, 0, 0, 123456000, time.UTC),
		Meta: eventlog.Meta{User: "ü'1", Call: "c", Conversation: "v", Receipt: eventlog.Receipt{Key: "k", Arguments: "a", Subject: "s"}},
		Data: []byte(`{"b": "Þór\u0000", "a": 1.10}`), Sealed: []byte{0, 255, 10, 0},
	}
	s.must(s.a.Append(s.Context(), s.stream("x"), 0, append(events(1), want)))

	got := s.read(s.stream("x"), 1)
	all, _ := s.readToEnd(s.start, eventlog.Everything)
	if len(got) != 1 || len(all) != 2 {
		s.Fatalf("read %d events of the stream and %d of the log", len(got), len(all))
	}
	want.Stream, want.Revision, want.Position = s.stream("x"), 2, all[1].Position
	if !reflect.DeepEqual(got[0], want) || !reflect.DeepEqual(all[1], want) {
		s.Errorf("stream has %+v\nlog has %+v\nwant %+v", got[0], all[1], want)
	}
	if one, err := s.b.ReadOne(s.Context(), s.stream("x"), 1); err != nil || len(one) != 1 || one[0].Revision != 1 {
		s.Errorf("reading the first event alone gave %+v, %v", one, err)
	}
	head, err := s.a.Head(s.Context())
	s.must(err)
	if rest, _ := s.readToEnd(head, eventlog.Everything); len(rest) != 0 {
		s.Errorf("%d events lie past the head", len(rest))
	}
	if len(all[0].Sealed) != 0 || len(s.read(s.stream("x"), 2)) != 0 || len(s.read(s.stream("missing"), 0)) != 0 {
		s.Error("read something that was never appended")
	}
}

func refusesUnexpectedRevisions(s suite) {
	s.must(s.a.Append(s.Context(), s.stream("x"), 0, events(2)))
	for stream, revisions := range map[string][]int64{"x": {0, 1, 3, 9}, "missing": {1}} {
		for _, expected := range revisions {
			if err := s.b.Append(s.Context(), s.stream(stream), expected, events(3)); !errors.Is(err, eventlog.ErrConflict) {
				s.Errorf("append to %s at %d: %v", stream, expected, err)
			}
		}
	}
	if all, _ := s.readToEnd(s.start, eventlog.Everything); len(all) != 2 {
		s.Errorf("the log has %d events, want 2", len(all))
	}
	s.must(s.b.Append(s.Context(), s.stream("x"), 2, events(1)))
}

func oneRacerWins(s suite) {
	const racers = 50
	var wins atomic.Int32
	var wg sync.WaitGroup
	for i := range racers {
		store := []eventlog.Store{s.a, s.b}[i%2]
		wg.Go(func() {
			if err := store.Append(s.Context(), s.stream("contested"), 0, events(1+i%3)); err == nil {
				wins.Add(int32(1 + i%3))
			} else if !errors.Is(err, eventlog.ErrConflict) {
				s.Error(err)
			}
		})
		wg.Go(func() {
			if err := store.Append(s.Context(), s.stream(fmt.Sprint(i)), 0, events(1)); err != nil {
				s.Errorf("a neighbour's conflict failed an append: %v", err)
			}
		})
	}
	wg.Wait()
	if stored := len(s.read(s.stream("contested"), 0)); stored == 0 || stored != int(wins.Load()) {
		s.Errorf("%d events were acknowledged and %d stored", wins.Load(), stored)
	}
}

func followerMissesNothing(s suite) {
	const writers, appends = 8, 25
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	var wg sync.WaitGroup
	defer wg.Wait()
	for w := range writers {
		wg.Go(func() {
			for n := range int64(appends) {
				if err := []eventlog.Store{s.a, s.b}[w%2].Append(ctx, s.stream(fmt.Sprint(w)), 2*n, events(2)); err != nil {
					s.Error(err)
				}
			}
		})
	}
	revisions, at := map[string]int64{}, s.start
	for seen := 0; seen < 2*writers*appends; {
		s.must(s.b.Wait(ctx, at))
		var list []eventlog.Event
		list, at = s.readToEnd(at, eventlog.Everything)
		for _, e := range list {
			if revisions[e.Stream]++; e.Revision != revisions[e.Stream] {
				s.Fatalf("%s: got revision %d, want %d", e.Stream, e.Revision, revisions[e.Stream])
			}
		}
		seen += len(list)
	}
}

func selects(s suite) {
	s.must(s.a.Append(s.Context(), s.stream("x"), 0, events(2)))
	s.must(s.a.Append(s.Context(), eventlog.CallsPrefix+s.id, 0, events(120)))
	s.must(s.a.Append(s.Context(), s.stream("x"), 2, events(1)))
	for of, want := range map[eventlog.Selection]int{eventlog.Everything: 123, eventlog.OnlyCalls: 120, eventlog.NoCalls: 3, eventlog.OnlyPlaces: 3} {
		got, end := s.readToEnd(s.start, of)
		if rest, _ := s.readToEnd(end, eventlog.Everything); len(got) != want || len(rest) != 0 {
			s.Errorf("selection %d has %d events, want %d; %d lie past its end", of, len(got), want, len(rest))
		}
		if first, err := s.b.ReadAll(s.Context(), got[len(got)-2].Position, of, 1); err != nil || len(first.Events) != 1 {
			s.Errorf("selection %d has %d events after its last but one: %v", of, len(first.Events), err)
		}
	}
}

func deletes(s suite) {
	s.must(s.a.Append(s.Context(), s.stream("kept"), 0, events(1)))
	s.must(s.a.Append(s.Context(), s.stream("deleted"), 0, events(2500)))
	_, end := s.readToEnd(s.start, eventlog.OnlyCalls)
	s.must(s.a.Delete(s.Context(), s.stream("deleted")))
	s.must(s.a.Delete(s.Context(), s.stream("missing")))
	if deleted, kept := len(s.read(s.stream("deleted"), 0)), len(s.read(s.stream("kept"), 0)); deleted != 0 || kept != 1 {
		s.Errorf("the deleted stream has %d events and the other %d", deleted, kept)
	}
	s.must(s.a.Append(s.Context(), s.stream("kept"), 1, events(1)))
	if later, _ := s.readToEnd(end, eventlog.Everything); len(later) != 1 {
		s.Errorf("a follower that was past the deleted events sees %d new ones, want 1", len(later))
	}
}

func refusesBadNames(s suite) {
	s.must(s.a.Append(s.Context(), s.stream("\uFFFD"), 0, events(1)))
	for _, name := range []string{"\x00", "\xff"} {
		if err := s.a.Append(s.Context(), s.stream(name), 0, events(1)); !errors.Is(err, sqldb.ErrUnstorable) {
			s.Errorf("append to %q: %v", name, err)
		}
		if found := s.read(s.stream(name), 0); len(found) != 0 {
			s.Errorf("%q has %d events", name, len(found))
		}
	}
}
