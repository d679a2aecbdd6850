// Package recovery erases users, and brings a restored log up to date with erasures, the card
// processor and the suppliers.
package recovery

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/projections"
)

// Data is an installation's storage.
type Data struct {
	DB   *sqldb.DB
	Log  eventlog.Store
	Keys *eventlog.Keyring
}

// Erasure is a line of the journal, which is kept outside the database so that it outlives a restore.
type Erasure struct {
	User  string    `json:"user"`
	KeyID string    `json:"key_id"`
	At    time.Time `json:"at,omitzero"`
}

// Erase destroys a user's key, unless a booking of theirs is unsettled. The journal hears of it
// first, so no restore can miss it. No server may be running.
func (d Data) Erase(ctx context.Context, user, journal string, now time.Time) error {
	keyID, err := d.Keys.KeyID(ctx, user)
	if err != nil {
		return err
	}
	if keyID == "" {
		return fmt.Errorf("there is no user %q: give the id that is the subject of their tokens", user)
	}
	if err := d.checkSettled(ctx, user); err != nil {
		return err
	}
	erasure := Erasure{user, keyID, now.UTC().Truncate(time.Second)}
	if err := d.record(ctx, journal, erasure); err != nil {
		return fmt.Errorf("nothing was erased, because the list of erasures cannot be written: %w", err)
	}
	_, err = d.Reapply(ctx, []Erasure{erasure})
	return err
}

// Reapply destroys those keys of a journal that are still stored, and returns how many.
func (d Data) Reapply(ctx context.Context, erasures []Erasure) (count int, err error) {
	for _, e := range erasures {
		erased, err := d.Keys.Erase(ctx, e.User, e.KeyID)
		if err != nil {
			return count, err
		}
		if erased {
			count++
		}
	}
	if len(erasures) == 0 { // otherwise an earlier try may have erased and not scrubbed
		return 0, nil
	}
	if err := d.DB.Scrub(ctx); err != nil {
		return count, fmt.Errorf("an erased key may still be in the database's free space, so run this again: %w", err)
	}
	return count, nil
}

func (d Data) checkSettled(ctx context.Context, user string) error {
	streams := projections.NewStreams(d.Log, d.Keys)
	rows, err := d.bookings(ctx, streams, `user_id = $1`, user)
	if err != nil {
		return err
	}
	var open []string
	for _, row := range rows {
		b, err := streams.Bookings.Load(ctx, row.id)
		if err != nil {
			return err
		}
		if !settled(b.State) {
			open = append(open, row.id)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("nothing was erased, because these bookings are unsettled: %s. Let a server finish them, or resolve them as an operator", strings.Join(open, ", "))
	}
	return nil
}

// settled means that neither the process nor an operator has anything left to do.
func settled(b booking.Booking) bool {
	for _, refund := range b.Refunds {
		if refund.State == payment.RefundPending {
			return false
		}
	}
	return b.CheckoutClosed() && b.Status != booking.Processing && b.DueAt().IsZero() && len(b.Attention) == 0
}

type bookingRow struct{ id, tripID string }

// bookings reads the index once it has the whole log.
func (d Data) bookings(ctx context.Context, streams projections.Streams, where string, args ...any) ([]bookingRow, error) {
	index := projections.NewRunner(projections.Index(streams), d.Log, d.DB, "recovery")
	if err := index.Register(ctx); err != nil {
		return nil, err
	}
	if err := index.CatchUp(ctx); err != nil {
		return nil, err
	}
	return sqldb.Collect(ctx, d.DB, func(r *bookingRow) []any { return []any{&r.id, &r.tripID} }, `SELECT id, trip_id FROM bookings WHERE `+where, args...)
}

// record also adds the earlier erasures that the journal lacks, since a new or stale one would
// otherwise replace the whole list where the backups are.
func (d Data) record(ctx context.Context, journal string, erasure Erasure) (err error) {
	earlier, err := sqldb.Collect(ctx, d.DB, func(e *Erasure) []any { return []any{&e.User, &e.KeyID} }, `SELECT user_id, key_id FROM erasures`)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(journal, os.O_APPEND|os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	text, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	listed, err := ReadJournal(bytes.NewReader(text))
	if err != nil {
		return fmt.Errorf("%s: %w", journal, err)
	}
	has := map[string]bool{}
	for _, e := range listed {
		has[e.KeyID] = true
	}
	var lines bytes.Buffer
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		lines.WriteByte('\n')
	}
	for _, e := range append(earlier, erasure) {
		if !has[e.KeyID] {
			_ = json.NewEncoder(&lines).Encode(e) // strings and a time of today
		}
	}
	_, err = lines.WriteTo(file)
	return errors.Join(err, file.Sync())
}

// ReadJournal refuses a journal with any line that it cannot read.
func ReadJournal(journal io.Reader) (erasures []Erasure, err error) {
	lines := bufio.NewScanner(journal)
	for n := 1; lines.Scan(); n++ {
		var e Erasure
		if json.Unmarshal(lines.Bytes(), &e) != nil || e.User == "" || e.KeyID == "" {
			return nil, fmt.Errorf("line %d is not an erasure as `waybill erase` writes it", n)
		}
		erasures = append(erasures, e)
	}
	return erasures, lines.Err()
}
