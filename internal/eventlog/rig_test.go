package eventlog_test

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/eventlog/sqlstore"
	"github.com/waybill/waybill/internal/testenv"
)

var (
	masterKey = bytes.Repeat([]byte{7}, eventlog.KeySize)
	errOutage = errors.New("the connection broke")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// node is one process's view of the data.
type node struct {
	db    *sqldb.DB
	store *watchedStore
	keys  *eventlog.Keyring
}

// onBoth runs a test on each database. Every call of start gives another node on the same data.
func onBoth(t *testing.T, test func(t *testing.T, start func() node)) {
	t.Parallel()
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		test(t, func() node {
			db := open()
			return node{db, &watchedStore{Store: sqlstore.New(db)}, must(eventlog.OpenKeyring(t.Context(), db, masterKey))}
		})
	})
}

func (n node) wholeLog(t *testing.T) []eventlog.Event {
	return must(n.store.ReadAll(t.Context(), eventlog.Position{}, eventlog.Everything, 100000)).Events
}

// watchedStore lets a test step in after a call to the real store.
type watchedStore struct {
	eventlog.Store
	afterAppend func() error
	afterRead   func()
	afterHead   func()
}

func (s *watchedStore) Append(ctx context.Context, stream string, expected int64, events []eventlog.Event) error {
	err := s.Store.Append(ctx, stream, expected, events)
	if err == nil && s.afterAppend != nil {
		return s.afterAppend()
	}
	return err
}

func (s *watchedStore) Read(ctx context.Context, stream string, after int64) ([]eventlog.Event, error) {
	if s.afterRead != nil {
		defer s.afterRead()
	}
	return s.Store.Read(ctx, stream, after)
}

func (s *watchedStore) Head(ctx context.Context) (eventlog.Position, error) {
	if s.afterHead != nil {
		defer s.afterHead()
	}
	return s.Store.Head(ctx)
}
