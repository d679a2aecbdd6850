package esdbstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/esdbstore/standin"
	"github.com/waybill/waybill/internal/eventlog/storetest"
)

var oneEvent = []eventlog.Event{{Type: "trip.Noted", Version: 1, Data: []byte("{}")}}

func open(t *testing.T, url string) *Store {
	store, err := Open(t.Context(), url, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

func runSuite(t *testing.T, url string) {
	storetest.Run(t, func(t *testing.T) (eventlog.Store, eventlog.Store) { return open(t, url), open(t, url) })
}

func TestOnTheStandIn(t *testing.T) { runSuite(t, standin.Start(t)) }

func TestOnARealServer(t *testing.T) {
	url := os.Getenv("WAYBILL_TEST_EVENTSTORE")
	if url == "" {
		t.Skip("WAYBILL_TEST_EVENTSTORE does not name a throwaway server, such as esdb://127.0.0.1:2113?tls=false")
	}
	runSuite(t, url)
}

func TestOtherApplicationsStreamsAreInvisible(t *testing.T) {
	store := open(t, standin.Start(t))
	foreign := make([]esdb.EventData, 3*minScan)
	for i := range foreign {
		foreign[i].EventType = "trip.Noted"
	}
	if _, err := store.bare.AppendToStream(t.Context(), "trip-1", esdb.AppendToStreamOptions{}, foreign...); err != nil {
		t.Fatal(err)
	}
	if err := store.Append(t.Context(), "trip-1", 0, oneEvent); err != nil {
		t.Fatal(err)
	}
	page, err := store.ReadAll(t.Context(), eventlog.Position{}, eventlog.Everything, 2)
	if err != nil || len(page.Events) != 1 || !page.End {
		t.Errorf("got %+v, %v", page, err)
	}
}

func TestAnotherNodesAppendsAreAnnounced(t *testing.T) {
	url := standin.Start(t)
	writer, reader := open(t, url), open(t, url)
	announced := reader.appended.Next()
	for revision, heard := int64(0), 0; heard < 3; revision++ { // subscribing raises the signal once by itself
		if err := writer.Append(t.Context(), "trip-1", revision, oneEvent); err != nil || revision == 20000 {
			t.Fatalf("%d of %d appends were announced: %v", heard, revision, err)
		}
		select {
		case <-announced:
			announced, heard = reader.appended.Next(), heard+1
		default:
		}
	}
}

func TestAnOutageGivesErrorsAndThenHeals(t *testing.T) {
	for name, fail := range map[string]func(*storetest.Link){"cut": (*storetest.Link).Cut, "hung": (*storetest.Link).Hang} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			link := storetest.NewLink(t, standin.Start(t))
			// With these settings the library's own client would give up at once.
			store := open(t, link.URL+"&maxDiscoverAttempts=1&discoveryInterval=10")
			fail(link)
			for range 3 {
				failAppends(t, store)
			}
			link.Mend()
			for tries := 0; store.Append(t.Context(), fmt.Sprint("trip-after", tries), 0, oneEvent) != nil; tries++ {
				if tries == 10 {
					t.Fatal("the store did not recover")
				}
			}
			if lost, err := store.Read(t.Context(), "trip-lost", 0); err != nil || len(lost) > 0 {
				t.Errorf("%d appends that were given up were sent later: %v", len(lost), err)
			}
		})
	}
}

func failAppends(t *testing.T, store *Store) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if err := store.Append(ctx, "trip-lost", 0, oneEvent); err == nil || errors.Is(err, eventlog.ErrConflict) {
				t.Errorf("an append without a server: %v", err)
			}
		})
	}
	callers.Wait()
}

func TestClosingDuringAnOutageEndsEveryCall(t *testing.T) {
	t.Parallel()
	link := storetest.NewLink(t, standin.Start(t))
	store := open(t, link.URL)
	link.Cut()
	failAppends(t, store)
	waiting := make(chan error)
	go func() { waiting <- store.Append(t.Context(), "trip-1", 0, oneEvent) }()
	store.Close()
	if err := <-waiting; err == nil {
		t.Error("an append succeeded without a server")
	}
	if _, err := store.Head(t.Context()); !errors.Is(err, errClosed) {
		t.Errorf("after Close: %v", err)
	}
	link.Mend() // which lets the library's client end
}

func TestOpenFailsWithoutQuotingThePassword(t *testing.T) {
	link := storetest.NewLink(t, standin.Start(t))
	link.Cut()
	host := strings.TrimSuffix(strings.TrimPrefix(link.URL, "esdb://"), "?tls=false")
	for _, form := range []string{"esdb://admin:secret@%s?maxDiscoverAttempts=1", "esdb://admin:secret%%zz@%s", "esdb://%s/secret@x", "esdb://%s?secret@x"} {
		_, err := Open(t.Context(), fmt.Sprintf(form, host), slog.New(slog.DiscardHandler))
		if err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", form, err)
		}
	}
}
