package catalog

import (
	"context"
	"iter"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/ports"
)

// ImportCountry stores all that the supplier lists in a country, from where an earlier import
// stopped. It skips a country that is fresh, unless again. total is 0 if the supplier gives none.
func (c Catalog) ImportCountry(ctx context.Context, country string, again bool, report func(read, total int)) (skipped bool, err error) {
	read, fresh, err := c.progress(ctx, country)
	if err != nil || fresh && !again {
		return fresh, err
	}
	for {
		page, err := c.Supplier.List(ctx, ports.HotelListQuery{Area: travel.Area{Country: country}, Offset: read})
		if err != nil {
			return false, err
		}
		if _, err := projections.WriteBulk(ctx, c.DB, c.advance(country, page.Next, page.Next == 0, page.Hotels)...); err != nil {
			return false, err
		}
		if report(max(page.Next, read+len(page.Hotels)), page.Total); page.Next == 0 {
			return false, nil
		}
		read = page.Next
	}
}

// ImportFile adds or updates hotels, skipping those that an interrupted import of the same
// content has stored. It returns how many it skipped.
func (c Catalog) ImportFile(ctx context.Context, fingerprint string, hotels iter.Seq2[travel.Listing, error]) (skipped int, err error) {
	name := "file " + fingerprint
	if skipped, _, err = c.progress(ctx, name); err != nil {
		return 0, err
	}
	var batch []travel.Listing
	read := 0
	write := func(finished bool) error {
		_, err := projections.WriteBulk(ctx, c.DB, c.advance(name, read, finished, batch)...)
		batch = batch[:0]
		return err
	}
	for hotel, err := range hotels {
		if err == nil && len(batch) == projections.BulkRows {
			err = write(false)
		}
		if err != nil {
			return skipped, err
		}
		if read++; read > skipped {
			batch = append(batch, hotel)
		}
	}
	return skipped, write(true)
}
