package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/waybill/waybill/internal/copydata"
	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/esdbstore"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/eventlog/sqlstore"
	"github.com/waybill/waybill/migrations"
)

type clusterStores struct {
	Database   string `placeholder:"URL" help:"PostgreSQL, as postgres://…. Default: SQLite in the data folder."`
	EventStore string `name:"eventstore" placeholder:"URL" help:"EventStoreDB for the events, as esdb://…. Default: the database."`
}

type storageFlags struct {
	dataFlag
	clusterStores
	// asIs opens the storage without creating or migrating anything.
	asIs bool

	MasterKey string `placeholder:"BASE64" help:"32 bytes that wrap every user's key. Default: master.key in the data folder, generated once when embedded."`
}

// isNew reports an embedded database that does not exist yet.
func (f storageFlags) isNew() bool {
	_, err := os.Stat(filepath.Join(f.Data, databaseFile))
	return f.Database == "" && errors.Is(err, fs.ErrNotExist)
}

// open opens and migrates the storage. An embedded one needs its data folder to exist.
func (f storageFlags) open(ctx context.Context, undo *closers) (engine.Storage, error) {
	key, err := f.masterKey(f.isNew())
	if err != nil {
		return engine.Storage{}, err
	}
	s, err := f.openStores(ctx, undo)
	if err == nil {
		err = copydata.CheckFinished(ctx, s.DB)
	}
	if err == nil {
		s.Keys, err = eventlog.OpenKeyring(ctx, s.DB, key)
	}
	if err == nil {
		err = f.checkEventsHome(ctx, s)
	}
	return s, err
}

// openStores leaves out the keys.
func (f storageFlags) openStores(ctx context.Context, undo *closers) (s engine.Storage, err error) {
	schema := migrations.SQLite()
	if f.Database != "" {
		schema = migrations.Postgres()
	}
	if f.asIs {
		schema = sqldb.Unmigrated{FS: schema}
	}
	if s.Alone = f.Database == "" && f.EventStore == ""; f.Database != "" {
		s.DB, err = sqldb.OpenPostgres(ctx, f.Database, schema)
	} else {
		s.DB, err = sqldb.OpenSQLite(ctx, filepath.Join(f.Data, databaseFile), schema, sqldb.SurvivesPowerLoss)
	}
	if err != nil {
		return s, err
	}
	undo.add(s.DB.Close)
	if f.EventStore == "" {
		s.Log = sqlstore.New(s.DB)
		return s, nil
	}
	store, err := esdbstore.Open(ctx, f.EventStore, slog.Default())
	if err != nil {
		return s, fmt.Errorf("--eventstore: %w", err)
	}
	undo.add(store.Close)
	s.Log = store
	return s, nil
}

// checkEventsHome keeps a node from reading an empty log beside the tables of a full one.
func (f storageFlags) checkEventsHome(ctx context.Context, s engine.Storage) error {
	home := "the database"
	if f.EventStore != "" {
		home = "EventStoreDB"
	}
	first, err := f.settle(ctx, s.DB, "events", home)
	if err == nil && first != home {
		return fmt.Errorf("this installation keeps its events in %s: set --eventstore as its other nodes do", first)
	}
	return err
}

// checkMode keeps test keys and the sandbox from answering for real bookings, and the reverse.
func (f storageFlags) checkMode(ctx context.Context, s engine.Storage, live bool) error {
	mode := map[bool]string{true: "live", false: "test"}[live]
	first, err := f.settle(ctx, s.DB, "mode", mode)
	if err == nil && first != mode {
		return fmt.Errorf("this data holds %s bookings and the keys are for %s ones: use another --data folder or --database", first, mode)
	}
	return err
}

// settle stores a fact about the installation unless it has one, and returns the one that stands.
func (f storageFlags) settle(ctx context.Context, db *sqldb.DB, name, value string) (first string, err error) {
	if !f.asIs {
		_, err = db.Write(ctx, `INSERT INTO installation (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, value)
	}
	if err == nil {
		err = db.QueryRow(ctx, `SELECT coalesce(max(value), $2) FROM installation WHERE name = $1`, name, value).Scan(&first)
	}
	return first, err
}

// inspect checks the storage as open would, and creates nothing.
func (f storageFlags) inspect(ctx context.Context, live bool) (good string, err error) {
	if f.isNew() {
		if f.MasterKey != "" {
			_, err = f.masterKey(false)
		}
		return "the first start will create " + f.Data + "; back that folder up, with its master key", err
	}
	var undo closers
	defer func() { err = errors.Join(err, undo.close()) }()
	f.asIs = true
	s, err := f.open(ctx, &undo)
	if errors.Is(err, sqldb.ErrOlderFormat) {
		return "the database answers, and the next start will migrate it", nil
	}
	if err == nil {
		err = f.checkMode(ctx, s, live)
	}
	return "the database opens, and the master key fits", err
}

// masterKey makes one only for new data: a fresh key beside old data would open nothing.
func (f storageFlags) masterKey(generate bool) ([]byte, error) {
	text := f.MasterKey
	if text == "" {
		var err error
		if text, err = f.secret(masterKeyFile, generate); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no master key: set --master-key (for new data, from `openssl rand -base64 32`), or put back the %s that this data was sealed with", filepath.Join(f.Data, masterKeyFile))
		} else if err != nil {
			return nil, err
		}
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(key) != eventlog.KeySize {
		return nil, errors.New("the master key is not 32 bytes in base64: make one with `openssl rand -base64 32`")
	}
	return key, nil
}
