package recovery

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/process"
)

const (
	// lookUpTimeout bounds the reads for one booking or payment.
	lookUpTimeout = 2 * time.Minute
	scanTimeout   = time.Hour
)

// MarkRestored makes the next start Reconcile. The mark is the time of the backup's last event.
func (d Data) MarkRestored(ctx context.Context) error {
	ctx, stop := context.WithTimeout(ctx, scanTimeout)
	defer stop()
	var last sql.NullInt64
	if err := d.DB.QueryRow(ctx, `SELECT max(at) FROM events`).Scan(&last); err != nil {
		return err
	}
	if !last.Valid {
		return errors.New("the backup holds no events: check that it is the right one, and was loaded")
	}
	_, err := d.DB.Write(ctx, `INSERT INTO installation (name, value) VALUES ('restored', $1) ON CONFLICT DO NOTHING`, strconv.FormatInt(last.Int64, 10))
	return err
}

// Unchecked reports restored data that no start has reconciled yet.
func Unchecked(ctx context.Context, db *sqldb.DB) (unchecked bool, err error) {
	err = db.QueryRow(ctx, `SELECT count(*) > 0 FROM installation WHERE name = 'restored'`).Scan(&unchecked)
	return unchecked, err
}

// Reconcile does nothing unless the data was restored. Then it reads what became of each unfinished
// booking, and lists the payments that the log does not know. It sends nothing, and several nodes
// may run it at once. No booking step may be taken until it has succeeded.
func (d Data) Reconcile(ctx context.Context, config process.Config) error {
	var micros int64
	switch err := d.DB.QueryRow(ctx, `SELECT CAST(value AS BIGINT) FROM installation WHERE name = 'restored'`).Scan(&micros); {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	}
	config.RecordOnly = true
	r := reconciler{d, process.New(config), time.UnixMicro(micros)}
	if err := r.run(ctx); err != nil {
		return fmt.Errorf("this data was restored, and nothing is sent until it has been checked against the providers; start again once they answer: %w", err)
	}
	_, err := d.DB.Write(ctx, `DELETE FROM installation WHERE name = 'restored'`)
	return err
}

type reconciler struct {
	data Data
	*process.Process
	// backedUp is the time of the last event that was not lost.
	backedUp time.Time
}

func (r reconciler) run(ctx context.Context) error {
	rows, err := r.data.bookings(ctx, r.Streams, `due_at IS NOT NULL OR status IN ($1, $2, $3)`,
		string(booking.Pricing), string(booking.AwaitingPayment), string(booking.Processing))
	if err != nil {
		return err
	}
	r.Log.Info("checking restored bookings against the providers", "bookings", len(rows), "backup", r.backedUp)
	for _, row := range rows {
		if err := r.check(ctx, row); err != nil {
			return fmt.Errorf("booking %s: %w", row.id, err)
		}
	}
	return r.flagUnknownPayments(ctx)
}

func (r reconciler) check(ctx context.Context, row bookingRow) error {
	ctx, stop := context.WithTimeout(ctx, lookUpTimeout)
	defer stop()
	b, err := r.Streams.Bookings.Load(ctx, row.id)
	if err != nil || b.State.UpdatedAt.After(r.backedUp) { // an earlier start, or another node, has checked it
		return err
	}
	if b.Revision == 0 {
		return r.abandonClaim(ctx, row.tripID)
	}
	seen, err := r.look(ctx, b.State)
	if err == nil {
		_, err = r.Change(ctx, row.id, func(latest projections.Booking, d *booking.Decision, _ *eventlog.Meta) error {
			if latest.Revision == b.Revision {
				d.Recover(seen)
			}
			return nil
		})
	}
	return err
}

// abandonClaim is for a backup that fell between a trip's claim and the opening of its booking.
func (r reconciler) abandonClaim(ctx context.Context, tripID string) error {
	t, err := r.Streams.Trips.Load(ctx, tripID)
	if err == nil && t.State.Claim != nil && !t.State.Claim.At.After(r.backedUp) {
		_, err = r.Unlock(ctx, tripID, t)
	}
	return err
}

func (r reconciler) look(ctx context.Context, b booking.Booking) (seen booking.Outside, err error) {
	if b.Checkout.ID == "" {
		return seen, nil
	}
	if seen.Payment, err = r.Payments.Read(ctx, b.Checkout.ID); err != nil || seen.Payment.State == payment.Open || seen.Payment.State == payment.Expired {
		return seen, err
	}
	seen.Orders = map[string]*travel.Order{}
	for _, item := range b.Items {
		if item.Status != booking.Pending && item.Status != booking.Ordering {
			continue
		}
		order, err := r.findOrder(ctx, b, item)
		if order != nil || errors.Is(err, ports.ErrUndecided) {
			seen.Orders[item.ID] = order
		} else if err != nil {
			return seen, err
		}
	}
	return seen, nil
}

func (r reconciler) findOrder(ctx context.Context, b booking.Booking, item booking.Item) (*travel.Order, error) {
	return r.Supplier(item.Offer.Kind).FindOrder(ctx, ports.OrderRequest{BookingID: b.ID, ItemID: item.ID, Offer: item.Offer})
}
