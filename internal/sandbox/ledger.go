package sandbox

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/sandbox/cards"
)

// Ledger is what the suppliers and the card processor did, oldest first.
type Ledger struct {
	Orders   []LedgerOrder       `json:"orders"`
	Payments []cards.LedgerEntry `json:"payments"`
}

// LedgerOrder is one order. Amount is the supplier's cost, as a decimal in major units.
type LedgerOrder struct {
	BookingID string      `json:"booking_id"`
	ItemID    string      `json:"item_id"`
	Kind      travel.Kind `json:"kind"`
	Status    string      `json:"status"` // confirmed or cancelled
	Amount    string      `json:"amount"`
	Currency  string      `json:"currency"`
	Reference string      `json:"reference"`
}

// Ledger lists one booking's entries, or all if bookingID is empty.
func (w *World) Ledger(ctx context.Context, bookingID string) (Ledger, error) {
	clauses, args := `ORDER BY id`, []any{}
	if bookingID != "" {
		clauses, args = `WHERE booking_id = $1 ORDER BY id`, []any{bookingID}
	}
	ledger := Ledger{Orders: []LedgerOrder{}}
	err := w.eachOrder(ctx, func(o orderRow) {
		status := "confirmed"
		if o.cancellation != nil {
			status = "cancelled"
		}
		ledger.Orders = append(ledger.Orders, LedgerOrder{o.bookingID, o.itemID, o.kind, status, o.amount.Decimal(), o.amount.Currency, reference(o.id)})
	}, clauses, args...)
	if err != nil {
		return Ledger{}, err
	}
	ledger.Payments, err = w.cards.Ledger(ctx, bookingID)
	return ledger, err
}

func (w *World) serveLedger(out http.ResponseWriter, r *http.Request) {
	ledger, err := w.Ledger(r.Context(), r.URL.Query().Get("booking_id"))
	if err != nil {
		http.Error(out, "the ledger cannot be read: "+err.Error(), http.StatusInternalServerError)
		return
	}
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(ledger) // the caller has gone
}
