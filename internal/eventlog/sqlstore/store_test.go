package sqlstore_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqlstore"
	"github.com/waybill/waybill/internal/eventlog/storetest"
	"github.com/waybill/waybill/internal/testenv"
)

func TestStore(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		storetest.Run(t, func(*testing.T) (eventlog.Store, eventlog.Store) { return sqlstore.New(open()), sqlstore.New(open()) })
	})
}

func BenchmarkAppendToSQLite(b *testing.B)   { benchmarkAppend(b, testenv.SQLiteDatabase(b)) }
func BenchmarkAppendToPostgres(b *testing.B) { benchmarkAppend(b, testenv.PostgresDatabase(b)) }

func benchmarkAppend(b *testing.B, open testenv.Database) {
	store := sqlstore.New(open())
	event := eventlog.Event{Type: "booking.Quoted", At: time.Now(), Data: bytes.Repeat([]byte("x"), 300)}
	b.SetParallelism(32)
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := store.Append(b.Context(), "booking-"+eventlog.NewID(), 0, []eventlog.Event{event, event}); err != nil {
				b.Error(err)
			}
		}
	})
}
