package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/catalog"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/importer"
	"github.com/waybill/waybill/internal/liteapi"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/workers/ports"
)

// A country is taken up again so many times, after so long, when the supplier fails.
const (
	importAttempts = 4
	importPause    = 2 * time.Second
)

type importHotelsCommand struct {
	File       string   `arg:"" optional:"" help:"CSV with id, name, country, latitude and longitude. Without it, LiteAPI's list is read."`
	Country    []string `placeholder:"FR,…" help:"Only these countries of LiteAPI's list."`
	Again      bool     `help:"Also read the countries that were imported in the last 30 days."`
	LiteAPIKey string   `name:"liteapi-key" placeholder:"KEY" help:"LiteAPI key."`
	LiteAPIURL string   `name:"liteapi-url" placeholder:"URL" help:"Another LiteAPI, such as the sandbox's."`
	storageFlags
}

func (c importHotelsCommand) Run(ctx context.Context) error {
	switch {
	case c.File != "" && c.Country != nil:
		return errors.New("--country narrows LiteAPI's list, not a file: leave one of them out")
	case c.File != "":
		return c.fromFile(ctx)
	case c.LiteAPIKey == "":
		return errors.New("give a CSV file, or --liteapi-key to read the supplier's list")
	}
	supplier, err := liteapi.New(liteapi.Config{Key: c.LiteAPIKey, URL: c.LiteAPIURL})
	if err != nil {
		return err
	}
	countries := places.World{}.Countries()
	if c.Country != nil {
		countries = nil
	}
	for _, name := range c.Country {
		code, known := places.World{}.Country(name)
		if countries = append(countries, code); !known {
			return fmt.Errorf("--country %q is not a country's English name or ISO 3166 code", name)
		}
	}
	return c.importInto(ctx, func(db *sqldb.DB) error {
		for _, country := range countries {
			if err := c.fromSupplier(ctx, catalog.Catalog{DB: db, Supplier: supplier, Now: time.Now}, country); err != nil {
				return fmt.Errorf("stopped in %s; run the same command to resume: %w", country, err)
			}
		}
		return nil
	})
}

func (c importHotelsCommand) fromSupplier(ctx context.Context, hotels catalog.Catalog, country string) error {
	bar, count := newProgress(country), 0
	for attempt := 1; ; attempt++ {
		skipped, err := hotels.ImportCountry(ctx, country, c.Again, func(read, total int) {
			count, attempt = read, 1
			bar.show(int64(read), int64(total))
		})
		if errors.Is(err, ports.ErrUnavailable) && attempt < importAttempts && eventlog.Pause(ctx, importPause) {
			continue
		}
		if bar.end(); skipped {
			fmt.Printf("%s: imported already; --again reads it anew.\n", country)
		} else if err == nil {
			fmt.Printf("%s: imported %d hotels.\n", country, count)
		}
		return err
	}
}

// fromFile checks the whole file first, since its rows go straight into the catalog.
func (c importHotelsCommand) fromFile(ctx context.Context) error {
	content, count := sha256.New(), 0
	err := readFile(c.File, "Checking", func(file io.Reader) error {
		for _, err := range watched(c.File, importer.Hotels(io.TeeReader(file, content)), func(travel.Listing) { count++ }) {
			if err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	skipped := 0
	err = c.importFile(ctx, c.File, func(db *sqldb.DB, file io.Reader) (err error) {
		skipped, err = catalog.Catalog{DB: db, Now: time.Now}.ImportFile(ctx, fmt.Sprintf("%x", content.Sum(nil)), importer.Hotels(file))
		if err != nil {
			return fmt.Errorf("stopped; run the same command to resume: %w", err)
		}
		return nil
	})
	if err == nil && skipped > 0 {
		fmt.Printf("Resumed after %d hotels.\n", skipped)
	}
	if err == nil {
		fmt.Printf("Imported %d hotels.\n", count)
	}
	return err
}
