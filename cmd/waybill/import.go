package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/importer"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/fares"
)

type importCommand struct {
	Fares  importFaresCommand  `cmd:"" help:"Replace the fare feed behind flight_calendar and find_destination."`
	Hotels importHotelsCommand `cmd:"" help:"Add hotels to the catalog, from LiteAPI or a file. Run it again to resume."`
	Visas  importVisasCommand  `cmd:"" help:"Replace the table behind visa_requirements."`
}

// importInto opens the database beside any server that is using it.
func (f storageFlags) importInto(ctx context.Context, load func(*sqldb.DB) error) error {
	if f.isNew() {
		if err := os.MkdirAll(f.Data, 0o700); err != nil {
			return fmt.Errorf("--data: %w", err)
		}
		fmt.Fprintf(os.Stderr, "Starting a new data folder, %s. For a server that already has one, give that as --data.\n", f.Data)
	}
	var undo closers
	storage, err := f.open(ctx, &undo)
	if err == nil {
		err = load(storage.DB)
	}
	return errors.Join(err, undo.close())
}

// importFile reads path through a progress bar.
func (f storageFlags) importFile(ctx context.Context, path string, load func(*sqldb.DB, io.Reader) error) error {
	return readFile(path, "Importing", func(file io.Reader) error {
		return f.importInto(ctx, func(db *sqldb.DB) error { return load(db, file) })
	})
}

// watched shows each good row to see, and says of a bad one what became of the import.
func watched[T any](path string, rows iter.Seq2[T, error], see func(T)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for row, err := range rows {
			if err != nil {
				err = fmt.Errorf("%s was not imported, and the old data stays:\n%w", path, err)
			} else {
				see(row)
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

type importFaresCommand struct {
	File         string `arg:"" help:"CSV with origin, destination, departure_date and price; docs/search.md has the other columns."`
	Currency     string `default:"USD" help:"The currency of prices, where the file names none."`
	ExpiresAfter days   `default:"7d" placeholder:"7d" help:"How long after its pricing a fare is shown, where the file does not say."`
	storageFlags
}

func (c importFaresCommand) Run(ctx context.Context) error {
	defaults := importer.FareDefaults{Currency: strings.ToUpper(strings.TrimSpace(c.Currency)), PricedAt: time.Now(), Life: time.Duration(c.ExpiresAfter)}
	if _, known := money.Digits(defaults.Currency); !known {
		return fmt.Errorf("--currency %q is not an ISO 4217 code such as USD or EUR", c.Currency)
	}
	counts, expired, yesterday := map[string]int{}, 0, fares.DayOf(travel.DateOf(time.Now()))-1
	err := c.importFile(ctx, c.File, func(db *sqldb.DB, file io.Reader) error {
		return fares.Import(ctx, db, watched(c.File, importer.Fares(file, defaults), func(fare fares.FeedFare) {
			if counts[fare.Cost.Currency]++; fare.Departs < yesterday || fare.ExpiresAt.Before(defaults.PricedAt) {
				expired++
			}
		}))
	})
	if err != nil {
		return err
	}
	for _, currency := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("Imported %d fares in %[2]s, which a server with --currency %[2]s shows.\n", counts[currency], currency)
	}
	if expired > 0 {
		fmt.Printf("%d of them have departed or expired, and are not shown.\n", expired)
	}
	return nil
}

type importVisasCommand struct {
	File string `arg:"" help:"CSV with passport, destination and requirement."`
	AsOf string `required:"" placeholder:"YYYY-MM-DD" help:"The table's date, which every answer gives."`
	storageFlags
}

func (c importVisasCommand) Run(ctx context.Context) error {
	if asOf, err := time.Parse(time.DateOnly, c.AsOf); err != nil || asOf.After(time.Now().AddDate(0, 0, 1)) {
		return fmt.Errorf("--as-of %q is not a date up to today, written as YYYY-MM-DD", c.AsOf)
	}
	count := 0
	err := c.importFile(ctx, c.File, func(db *sqldb.DB, file io.Reader) error {
		return (&projections.Visas{DB: db}).Import(ctx, travel.Date(c.AsOf), watched(c.File, importer.Visas(file), func(projections.VisaRule) { count++ }))
	})
	if err == nil {
		fmt.Printf("Imported %d visa rules as of %s.\n", count, c.AsOf)
	}
	return err
}

type trackedFile struct {
	file       *os.File
	bar        *progress
	read, size int64
}

func (t *trackedFile) Read(p []byte) (int, error) {
	n, err := t.file.Read(p)
	t.read += int64(n)
	t.bar.show(t.read, t.size)
	return n, err
}

// readFile shows how much of a file has been read.
func readFile(path, label string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	bar := newProgress(label)
	defer bar.end()
	return read(&trackedFile{file: file, bar: bar, size: info.Size()})
}
