package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/recovery"
)

const (
	erasuresFile  = "erasures.jsonl"
	nextMasterKey = "master.key.next"
)

type dataCommands struct {
	Backup          backupCommand          `cmd:"" group:"Operate" help:"Copy an embedded database to a file, while its server runs."`
	Restore         restoreCommand         `cmd:"" group:"Operate" help:"Put a backup in place, erase again, and have the next start check it against the providers."`
	UnknownPayments unknownPaymentsCommand `cmd:"" group:"Operate" help:"List the payments that a restore found and the log does not know."`
	Erase           eraseCommand           `cmd:"" group:"Operate" help:"Destroy a user's key, and so their personal data. The books stay."`
	RotateKey       rotateKeyCommand       `cmd:"" group:"Operate" help:"Wrap every user's key with a new master key."`
}

// checkExists keeps a command from creating data where it was meant to find some.
func (f storageFlags) checkExists() error {
	if f.isNew() {
		return fmt.Errorf("%s holds no %s: name the server's data with --data or --database", f.Data, databaseFile)
	}
	return nil
}

// alone runs work on existing data that no server is using.
func (f storageFlags) alone(ctx context.Context, work func(recovery.Data) error) (err error) {
	var undo closers
	defer func() { err = errors.Join(err, undo.close()) }()
	if err := f.checkExists(); err != nil {
		return err
	}
	if f.Database == "" {
		if err := f.claim(&undo); err != nil {
			return err
		}
	}
	return f.aloneInClaimed(ctx, work)
}

// aloneInClaimed is alone for a caller that holds an embedded database's folder.
func (f storageFlags) aloneInClaimed(ctx context.Context, work func(recovery.Data) error) (err error) {
	var undo closers
	defer func() { err = errors.Join(err, undo.close()) }()
	s, err := f.open(ctx, &undo)
	if err != nil {
		return err
	}
	if others, err := s.DB.OtherNodes(ctx); err != nil || others > 0 {
		return cmp.Or(err, fmt.Errorf("other waybill processes (%d) are using the database, and hold keys in memory: stop them first", others))
	}
	return work(recovery.Data{DB: s.DB, Log: s.Log, Keys: s.Keys})
}

type erasuresFlag struct {
	Erasures string `placeholder:"FILE" help:"The list of erasures, which a restore needs. Default: erasures.jsonl in the data folder."`
}

func (f erasuresFlag) journal(data string) string {
	return cmp.Or(f.Erasures, filepath.Join(data, erasuresFile))
}

type eraseCommand struct {
	User string `required:"" env:"-" placeholder:"ID" help:"The subject of the user's tokens."`
	erasuresFlag
	storageFlags
}

func (eraseCommand) Help() string { return "Stop every server first. This cannot be undone." }

func (c eraseCommand) Run(ctx context.Context) error {
	if c.Database != "" && c.Erasures == "" {
		return errors.New("--erasures is missing: name the file that lists this cluster's erasures, which a restore needs")
	}
	journal := c.journal(c.Data)
	if err := c.alone(ctx, func(d recovery.Data) error { return d.Erase(ctx, c.User, journal, time.Now()) }); err != nil {
		return err
	}
	fmt.Printf("Erased %q. Copy %s to where your backups are: a restore needs it to erase them again.\n", c.User, journal)
	return nil
}

type rotateKeyCommand struct {
	NewMasterKey string `placeholder:"BASE64" help:"The key to change to. Needed with --master-key; otherwise one is generated into the data folder."`
	storageFlags
}

func (rotateKeyCommand) Help() string {
	return "Stop every server first. If it is interrupted, run it again. Earlier backups still need the old key."
}

func (c rotateKeyCommand) Run(ctx context.Context) (err error) {
	inFolder := c.MasterKey == ""
	if inFolder == (c.NewMasterKey != "") {
		return errors.New("give both --master-key and --new-master-key, or neither to replace the master.key of a data folder")
	}
	if err := c.checkExists(); err != nil {
		return err
	}
	var undo closers
	defer func() { err = errors.Join(err, undo.close()) }()
	if inFolder || c.Database == "" { // or a second run could replace the key that this one wraps with
		if err := c.claim(&undo); err != nil {
			return err
		}
	}
	next := c.storageFlags
	if next.MasterKey = c.NewMasterKey; inFolder {
		// It is on disk before anything depends on it.
		if next.MasterKey, err = c.secret(nextMasterKey, true); err != nil {
			return err
		}
	}
	key, err := next.masterKey(false)
	if err != nil {
		return fmt.Errorf("--new-master-key: %w", err)
	}
	if old, _ := c.masterKey(false); !inFolder && bytes.Equal(old, key) {
		return errors.New("--new-master-key is the same as --master-key: make one with `openssl rand -base64 32`")
	}
	err = c.aloneInClaimed(ctx, func(d recovery.Data) error { return errors.Join(d.Keys.Rotate(ctx, key), d.DB.Scrub(ctx)) })
	if errors.Is(err, eventlog.ErrWrongMasterKey) { // perhaps an earlier run got that far
		err = next.aloneInClaimed(ctx, func(d recovery.Data) error { return d.DB.Scrub(ctx) })
	}
	if err != nil {
		return err
	}
	if inFolder {
		return c.retireKeyFile()
	}
	fmt.Println("Rotated. Start every node with the new --master-key, and keep the old one for as long as the earlier backups.")
	return nil
}

func (c rotateKeyCommand) retireKeyFile() error {
	old, err := c.secret(masterKeyFile, false)
	if err != nil {
		return err
	}
	current := filepath.Join(c.Data, masterKeyFile)
	retired := current + ".until-" + time.Now().UTC().Format("20060102T150405.000Z")
	if err := writeDurably(retired, []byte(old+"\n")); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(c.Data, nextMasterKey), current); err != nil {
		return err
	}
	fmt.Printf("Rotated. Keep a copy of the new %s. Earlier backups need %s: move it out of the data folder.\n", current, retired)
	return nil
}
