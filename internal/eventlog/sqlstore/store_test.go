package sqlstore_test

import (
	"bytes"
	"path/filepath"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/eventlog/sqlstore"
	"github.com/waybill/waybill/internal/eventlog/storetest"
	"github.com/waybill/waybill/migrations"
)

func openSQLite(t testing.TB, path string) *sqlstore.Store {
	db, err := sqldb.OpenSQLite(t.Context(), path, migrations.SQLite(), sqldb.SurvivesPowerLoss)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return sqlstore.New(db)
}

func TestSQLite(t *testing.T) {
	storetest.Run(t, func(t *testing.T) (eventlog.Store, eventlog.Store) {
		path := filepath.Join(t.TempDir(), "a folder?#%.db")
		return openSQLite(t, path), openSQLite(t, path)
	})
}

func BenchmarkAppendToSQLite(b *testing.B) {
	store := openSQLite(b, filepath.Join(b.TempDir(), "log.db"))
	event := eventlog.Event{Type: "booking.Quoted", At: time.Now(), Data: bytes.Repeat([]byte("x"), 300)}
	b.SetParallelism(32)
	b.ReportAllocs()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := store.Append(b.Context(), "booking-"+eventlog.NewID(), 0, []eventlog.Event{event, event}); err != nil {
				b.Error(err)
			}
		}
	})
}
