package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/recovery"
)

type backupCommand struct {
	File string `arg:"" help:"The file to write. It must not exist."`
	dataFlag
}

func (backupCommand) Help() string {
	return "The master key is not in it: keep a copy of that elsewhere. For PostgreSQL use pg_dump."
}

func (c backupCommand) Run(ctx context.Context) error {
	if (storageFlags{dataFlag: c.dataFlag}).isNew() {
		return fmt.Errorf("%s holds no %s: name the server's data folder with --data, or for PostgreSQL use pg_dump", c.Data, databaseFile)
	}
	if _, err := os.Lstat(c.File); err == nil {
		return fmt.Errorf("%s exists: give each backup a new name", c.File)
	}
	if err := copyDatabase(ctx, filepath.Join(c.Data, databaseFile), c.File); err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	fmt.Printf("Wrote %s. To restore it you also need the master key and, once a user has been erased, %s.\n", c.File, erasuresFile)
	return nil
}

// copyDatabase leaves the whole copy or none.
func copyDatabase(ctx context.Context, from, to string) error {
	file, err := os.CreateTemp(filepath.Dir(to), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(sqldb.CopySQLite(ctx, from, file.Name()), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), to)
}

type restoreCommand struct {
	File string `arg:"" optional:"" help:"A file from waybill backup. Leave it out for a --database that pg_restore has filled."`
	erasuresFlag
	NoErasures bool `env:"-" help:"Say that no user has ever been erased, so there is no list."`
	storageFlags
}

func (restoreCommand) Help() string { return "Stop every server first." }

func (c restoreCommand) Run(ctx context.Context) error {
	switch {
	case c.EventStore != "":
		return errors.New("restore does not cover EventStoreDB, whose backup cannot be taken at the same moment as the database's")
	case (c.File == "") == (c.Database == ""):
		return errors.New("name either a backup file, or with --database the PostgreSQL database that pg_restore has filled")
	}
	erasures, err := c.erasures()
	if err != nil {
		return err
	}
	var erased int
	prepare := func(d recovery.Data) (err error) {
		if err = d.MarkRestored(ctx); err == nil {
			erased, err = d.Reapply(ctx, erasures)
		}
		return err
	}
	if c.Database != "" {
		err = c.alone(ctx, prepare)
	} else {
		err = c.putInPlace(ctx, prepare)
	}
	if err == nil {
		fmt.Printf("Restored; erasures applied again: %d. The next start checks unfinished bookings against the providers. "+
			"After it, run `waybill unknown-payments`.\n", erased)
	}
	return err
}

func (c restoreCommand) erasures() ([]recovery.Erasure, error) {
	path := c.journal(c.Data)
	journal, err := os.Open(path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && c.NoErasures:
		return nil, nil
	case missing:
		return nil, fmt.Errorf("%s is missing, so erased users would come back: name the latest list with --erasures, or say --no-erasures", path)
	case err != nil:
		return nil, err
	}
	defer journal.Close()
	erasures, err := recovery.ReadJournal(journal)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return erasures, nil
}

// putInPlace prepares a copy aside, so that no server can start on one that is not ready.
func (c restoreCommand) putInPlace(ctx context.Context, prepare func(recovery.Data) error) (err error) {
	var undo closers
	defer func() { err = errors.Join(err, undo.close()) }()
	if err := c.claim(&undo); err != nil {
		return err
	}
	target := filepath.Join(c.Data, databaseFile)
	for _, path := range []string{target, target + "-wal"} {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists, and may be newer than the backup: move %s* out of the folder first", path, databaseFile)
		}
	}
	key, err := c.masterKey(false)
	if err != nil {
		return err
	}
	aside := storageFlags{dataFlag: dataFlag{filepath.Join(c.Data, ".restoring")}, MasterKey: base64.StdEncoding.EncodeToString(key)}
	if err := errors.Join(os.RemoveAll(aside.Data), os.Mkdir(aside.Data, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(aside.Data)
	copied := filepath.Join(aside.Data, databaseFile)
	if err := copyDatabase(ctx, c.File, copied); err != nil {
		return fmt.Errorf("%s cannot be read as a backup: %w", c.File, err)
	}
	if err := aside.alone(ctx, prepare); err != nil {
		return err
	}
	return os.Rename(copied, target)
}

type unknownPaymentsCommand struct {
	Dismiss string `env:"-" placeholder:"ID" help:"Take a checkout or a refund that has been dealt with off the list."`
	storageFlags
}

func (c unknownPaymentsCommand) Run(ctx context.Context) (err error) {
	var undo closers
	defer func() { err = errors.Join(err, undo.close()) }()
	if err := c.checkExists(); err != nil {
		return err
	}
	c.asIs = true
	s, err := c.openStores(ctx, &undo)
	if err != nil {
		return err
	}
	if unchecked, err := recovery.Unchecked(ctx, s.DB); err != nil || unchecked {
		return cmp.Or(err, errors.New("the restored data has not been checked against the providers yet: start a server first"))
	}
	if c.Dismiss != "" {
		found, err := recovery.Dismiss(ctx, s.DB, c.Dismiss)
		if err != nil {
			return err
		}
		if !found {
			return fmt.Errorf("%s is not on the list: run this without --dismiss to see it", c.Dismiss)
		}
	}
	list, err := recovery.UnknownPayments(ctx, s.DB)
	for _, p := range list {
		fmt.Println(p.ID, p.BookingID, p.State, p.Amount)
	}
	if err == nil && len(list) == 0 {
		fmt.Println("There are no unknown payments.")
	}
	return err
}
