package main

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/waybill/waybill/internal/eventlog"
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
