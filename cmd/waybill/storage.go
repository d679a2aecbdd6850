package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/eventlog/sqlstore"
	"github.com/waybill/waybill/migrations"
)

// The files of a data folder.
const (
	databaseFile     = "waybill.db"
	masterKeyFile    = "master.key"
	authSecretFile   = "auth.secret"
	notifySecretFile = "notify.secret"
	lockFile         = "lock"
)

type dataFlag struct {
	Data string `default:"waybill-data" placeholder:"DIR" help:"The data folder. Default: ./waybill-data."`
}

type storageFlags struct {
	dataFlag
	MasterKey string `placeholder:"BASE64" help:"32 bytes that wrap every user's key. Default: master.key in the data folder, generated once."`
}

// claim creates the data folder and keeps other servers out of it.
func (f dataFlag) claim(undo *closers) error {
	if err := os.MkdirAll(f.Data, 0o700); err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	lock := flock.New(filepath.Join(f.Data, lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	if !locked {
		return fmt.Errorf("another waybill is using the data folder %s: stop it, or give this one its own --data", f.Data)
	}
	undo.add(lock.Close)
	return nil
}

// open needs the data folder claimed.
func (f storageFlags) open(ctx context.Context, undo *closers) (s engine.Storage, err error) {
	path := filepath.Join(f.Data, databaseFile)
	_, err = os.Stat(path)
	key, err := f.masterKey(errors.Is(err, fs.ErrNotExist))
	if err != nil {
		return s, err
	}
	if s.DB, err = sqldb.OpenSQLite(ctx, path, migrations.SQLite(), sqldb.SurvivesPowerLoss); err != nil {
		return s, err
	}
	undo.add(s.DB.Close)
	s.Log = sqlstore.New(s.DB)
	s.Keys, err = eventlog.OpenKeyring(ctx, s.DB, key)
	return s, err
}

// inspect checks the storage as open would, and creates nothing.
func (f storageFlags) inspect(ctx context.Context, _ bool) (good string, err error) {
	if _, err = os.Stat(filepath.Join(f.Data, databaseFile)); errors.Is(err, fs.ErrNotExist) {
		if err = nil; f.MasterKey != "" {
			_, err = f.masterKey(false)
		}
		return "the first start will create " + f.Data + "; back that folder up, with its master key", err
	}
	var undo closers
	_, err = f.open(ctx, &undo)
	return "the database opens, and the master key fits", errors.Join(err, undo.close())
}

// masterKey makes one only for new data: a fresh key beside old data would open nothing.
func (f storageFlags) masterKey(generate bool) ([]byte, error) {
	text := f.MasterKey
	if text == "" {
		var err error
		if text, err = f.secret(masterKeyFile, generate); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no master key: set --master-key, or put back the %s that this data was sealed with", filepath.Join(f.Data, masterKeyFile))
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

// secret reads a file of the data folder, or with generate makes it if it is missing.
func (f dataFlag) secret(name string, generate bool) (string, error) {
	path := filepath.Join(f.Data, name)
	text, err := os.ReadFile(path)
	if generate && errors.Is(err, fs.ErrNotExist) {
		random := make([]byte, eventlog.KeySize)
		_, _ = rand.Read(random) // never fails
		text = []byte(base64.StdEncoding.EncodeToString(random) + "\n")
		err = writeDurably(path, text)
	}
	return strings.TrimSpace(string(text)), err
}

// writeDurably leaves the whole file or none after a power loss. SQLite syncs the folder when
// it creates its own files there, before anything is sealed.
func writeDurably(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
