package sandbox

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/sandbox/inventory"
	"github.com/waybill/waybill/workers/ports"
)

// ErrAlreadyOrdered refuses a second order with the same Offer.Exclusive. Only the doors set that.
var ErrAlreadyOrdered = &ports.Refusal{Reason: ports.Rejected, Detail: "sandbox: already ordered"}

// Sale is an order as its supplier keeps it.
type Sale struct {
	travel.Order
	BookingID, ItemID string
	// Offer is what was sold, without extras, on today's schedule.
	Offer travel.Offer
	// Delay is how far the airline has moved the flights.
	Delay     time.Duration
	Cancelled *travel.Cancellation
}

type orderRow struct {
	id, bookingID, itemID, offerRef string
	kind                            travel.Kind
	amount                          money.Money
	rises, delayMinutes             int
	exclusive                       sql.NullString
	cancellation                    []byte
}

func (w *World) record(ctx context.Context, request ports.OrderRequest, offer travel.Offer, rises int) (travel.Order, error) {
	unique, err := uuid.NewV7()
	if err != nil {
		return travel.Order{}, err
	}
	id, cost := hex.EncodeToString(unique[:]), offer.TotalCost()
	added, err := w.db.Write(ctx, `INSERT INTO orders (id, booking_id, item_id, kind, amount, offer_ref, rises, exclusive)
		VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, '')) ON CONFLICT DO NOTHING`,
		id, request.BookingID, request.ItemID, string(offer.Kind), cost.String(), offer.Ref, rises, request.Offer.Exclusive)
	if err != nil {
		return travel.Order{}, err
	}
	if added == 0 {
		return travel.Order{}, ErrAlreadyOrdered
	}
	return newOrder(id, cost, offer), nil
}

func (w *World) eachOrder(ctx context.Context, visit func(orderRow), clauses string, args ...any) error {
	return w.db.Query(ctx, func(row sqldb.Row) error {
		var o orderRow
		var amount []byte
		if err := row.Scan(&o.id, &o.bookingID, &o.itemID, &o.kind, &amount, &o.offerRef, &o.rises, &o.exclusive, &o.cancellation, &o.delayMinutes); err != nil {
			return err
		}
		if err := o.amount.UnmarshalText(amount); err != nil {
			return err
		}
		visit(o)
		return nil
	}, `SELECT id, booking_id, item_id, kind, amount, offer_ref, rises, exclusive, cancellation, delay_minutes FROM orders `+clauses, args...)
}

// Sale finds an order by its id. It is nil if there is none.
func (w *World) Sale(ctx context.Context, id string) (*Sale, error) {
	return w.firstSale(ctx, `id = $1`, id)
}

// ExclusiveSale finds the order that was placed with an Offer.Exclusive.
func (w *World) ExclusiveSale(ctx context.Context, exclusive string) (*Sale, error) {
	return w.firstSale(ctx, `exclusive = $1`, exclusive)
}

// FlightSale finds a booking's first flight order.
func (w *World) FlightSale(ctx context.Context, bookingID string) (*Sale, error) {
	return w.firstSale(ctx, `booking_id = $1 AND kind = 'flight'`, bookingID)
}

func (w *World) firstSale(ctx context.Context, condition string, args ...any) (*Sale, error) {
	var o orderRow
	if err := w.eachOrder(ctx, func(found orderRow) { o = found }, `WHERE `+condition+` ORDER BY id LIMIT 1`, args...); err != nil || o.id == "" {
		return nil, err
	}
	offer, ok := inventory.Remake(o.offerRef, o.rises)
	if !ok {
		return nil, fmt.Errorf("sandbox: order %s names an offer that this version cannot make", o.id)
	}
	offer.Exclusive = o.exclusive.String
	sale := &Sale{Order: newOrder(o.id, o.amount, offer), BookingID: o.bookingID, ItemID: o.itemID, Offer: offer, Delay: time.Duration(o.delayMinutes) * time.Minute}
	if offer.Flight != nil {
		for _, slice := range offer.Flight.Slices {
			for i := range slice.Segments {
				segment := &slice.Segments[i]
				segment.Departs, segment.Arrives = segment.Departs.Add(sale.Delay), segment.Arrives.Add(sale.Delay)
			}
		}
	}
	if o.cancellation == nil {
		return sale, nil
	}
	return sale, json.Unmarshal(o.cancellation, &sale.Cancelled)
}

// Reschedule moves every flight of an order by some minutes.
func (w *World) Reschedule(ctx context.Context, id string, minutes int) error {
	_, err := w.db.Write(ctx, `UPDATE orders SET delay_minutes = delay_minutes + $2 WHERE id = $1`, id, minutes)
	return err
}

func newOrder(id string, cost money.Money, offer travel.Offer) travel.Order {
	order, digest := travel.Order{ID: id, Reference: reference(id), Cost: cost}, sha256.Sum256([]byte(id))
	serial := binary.BigEndian.Uint64(digest[8:]) % 9_000_000_000
	if offer.Flight == nil {
		order.Documents = []travel.Document{{Type: "voucher", Number: fmt.Sprintf("V%010d", serial)}}
		return order
	}
	for passenger := range uint64(offer.Flight.Party.Size()) {
		order.Documents = append(order.Documents, travel.Document{Type: "ticket", Number: fmt.Sprintf("000%010d", serial+passenger)})
	}
	return order
}

// reference is six characters, as an airline's is, and no more unique than that.
func reference(id string) string {
	const alphabet = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
	digest := sha256.Sum256([]byte(id))
	for i := range 6 {
		digest[i] = alphabet[digest[i]%32]
	}
	return string(digest[:6])
}
