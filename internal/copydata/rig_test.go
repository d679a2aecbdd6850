package copydata_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/copydata"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/esdbstore"
	"github.com/waybill/waybill/internal/eventlog/esdbstore/standin"
	"github.com/waybill/waybill/internal/eventlog/sqlstore"
	"github.com/waybill/waybill/internal/testenv"
)

var masterKey = make([]byte, eventlog.KeySize)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inDatabase(open testenv.Database) copydata.Stores {
	db := open()
	return copydata.Stores{DB: db, Log: sqlstore.New(db)}
}

func eventStore(t *testing.T) eventlog.Store {
	store := must(esdbstore.Open(t.Context(), standin.Start(t), slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { store.Close() })
	return store
}

// toBothClusters runs a test with a used data folder and each kind of empty target.
func toBothClusters(t *testing.T, test func(t *testing.T, from, to copydata.Stores)) {
	t.Parallel()
	t.Run("PostgreSQL", func(t *testing.T) { test(t, usedFolder(t), inDatabase(testenv.PostgresDatabase(t))) })
	t.Run("EventStoreDB", func(t *testing.T) {
		test(t, usedFolder(t), copydata.Stores{DB: testenv.PostgresDatabase(t)(), Log: eventStore(t)})
	})
}

const (
	trips, rounds, perRound = 20, 3, 20
	largeCalls, offerRows   = 30, 600
	allEvents               = trips*rounds*perRound + largeCalls
)

// usedFolder has more than a page of events, more than an append of call records, more than a
// batch of offers, and followers that have seen none, a third, two thirds and all of the trips.
func usedFolder(t *testing.T) copydata.Stores {
	s := inDatabase(testenv.SQLiteDatabase(t))
	key := must(must(eventlog.OpenKeyring(t.Context(), s.DB, masterKey)).For(t.Context(), "ana"))
	mark := func(name string) {
		must(s.DB.Write(t.Context(), `INSERT INTO checkpoints (name, position) VALUES ($1, $2)`, name, must(s.Log.Head(t.Context())).String()))
	}
	add := func(stream string, expected, count int, secret []byte) {
		events := make([]eventlog.Event, count)
		for i := range events {
			events[i] = eventlog.Event{Type: "test.Happened", Version: 1, At: time.Now(), Meta: eventlog.Meta{User: "ana"}, Data: []byte("{}"), Sealed: key.Seal(secret, stream)}
		}
		must(0, s.Log.Append(t.Context(), stream, int64(expected), events))
	}
	mark("after 0")
	add("calls-half-deleted", 0, 5, nil)
	must(s.DB.Write(t.Context(), `DELETE FROM events WHERE revision < 3`))
	add("calls-large", 0, largeCalls, bytes.Repeat([]byte("x"), 50<<10))
	for round := range rounds {
		for trip := range trips {
			add(fmt.Sprint("trip-", trip), round*perRound, perRound, []byte("Lovelace"))
		}
		mark(fmt.Sprint("after ", round+1))
	}
	must(s.DB.Write(t.Context(), `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
		INSERT INTO offers SELECT 'o' || i, 'ana', i, '{}' FROM n`, offerRows))
	return s
}

var errOutage = errors.New("the connection broke")

// failing loses the answer to every append but the first few.
type failing struct {
	eventlog.Store
	left atomic.Int64
}

func (s *failing) Append(ctx context.Context, stream string, expected int64, events []eventlog.Event) error {
	if err := s.Store.Append(ctx, stream, expected, events); s.left.Add(-1) >= 0 {
		return err
	}
	return errOutage
}

func failingAfter(appends int64, s copydata.Stores) copydata.Stores {
	log := &failing{Store: s.Log}
	log.left.Store(appends)
	return copydata.Stores{DB: s.DB, Log: log}
}
