package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/waybill/waybill/internal/copydata"
)

type migrateCommand struct {
	dataFlag
	clusterStores
}

func (migrateCommand) Help() string {
	return "Stop the server first. The folder's data is left as it is, and an interrupted copy can be run again."
}

func (c migrateCommand) Run(ctx context.Context) (err error) {
	if c.Database == "" {
		return errors.New("--database is missing: name the empty PostgreSQL database to copy into")
	}
	source := storageFlags{dataFlag: c.dataFlag}
	if source.isNew() {
		return fmt.Errorf("%s holds no %s: name the server's data folder with --data", c.Data, databaseFile)
	}
	var undo closers
	defer func() { err = errors.Join(err, undo.close()) }()
	if err := c.claim(&undo); err != nil {
		return err
	}
	from, err := source.openStores(ctx, &undo)
	if err != nil {
		return err
	}
	if err := source.checkEventsHome(ctx, from); err != nil {
		return err
	}
	target := storageFlags{clusterStores: c.clusterStores}
	to, err := target.openStores(ctx, &undo)
	if err != nil {
		return err
	}
	bar := newProgress("Copying and verifying")
	summary, err := copydata.Copy(ctx, copydata.Stores{DB: from.DB, Log: from.Log}, copydata.Stores{DB: to.DB, Log: to.Log}, bar.show)
	if bar.end(); err == nil {
		err = target.checkEventsHome(ctx, to)
	}
	if err != nil {
		return err
	}
	fmt.Printf("Copied and verified %d events in %d streams, and these rows:\n", summary.Events, summary.Streams)
	for _, table := range slices.Sorted(maps.Keys(summary.Rows)) {
		fmt.Printf("  %-16s %d\n", table, summary.Rows[table])
	}
	fmt.Printf("Start the cluster with the same master key: --master-key, or the contents of %s in the data folder.\n", masterKeyFile)
	return nil
}
