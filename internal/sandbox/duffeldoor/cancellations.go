package duffeldoor

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/internal/sandbox/door"
	"github.com/waybill/waybill/workers/ports"
)

const cancellationLife = 30 * time.Minute

var errAlreadyCancelled = wrongState("already_cancelled", "The order is cancelled already.")

// wireCancellation's id holds the order and the expiry, so that a quote stores nothing.
func wireCancellation(sale sandbox.Sale, terms travel.Cancellation) door.Object {
	wire := door.Object{
		"id": fmt.Sprintf("ore_%s_%d", sale.ID, max(0, terms.ExpiresAt.Unix())), "order_id": "ord_" + sale.ID, "live_mode": false,
		"refund_to": "balance", "refund_amount": nil, "refund_currency": nil, "confirmed_at": nil, "expires_at": terms.ExpiresAt,
	}
	if terms.Refund != nil {
		wire["refund_amount"], wire["refund_currency"] = terms.Refund.Decimal(), terms.Refund.Currency
	}
	if terms.Credit {
		wire["refund_to"] = "airline_credits"
	}
	return wire
}

func confirmed(sale sandbox.Sale, terms travel.Cancellation) door.Object {
	wire := wireCancellation(sale, terms)
	wire["confirmed_at"], wire["expires_at"] = time.Now().UTC(), nil // the ledger does not keep when
	return wire
}

// pending is what cancelling would give back. Unlike the ports, Duffel refuses a repeat.
func (s *server) pending(r *http.Request, orderID string) (sandbox.Sale, travel.Cancellation, error) {
	sale, err := s.sale(r, orderID)
	if err == nil && sale.Cancelled != nil {
		err = errAlreadyCancelled
	}
	if err != nil {
		return sale, travel.Cancellation{}, err
	}
	terms, err := s.world.Flights().QuoteCancellation(r.Context(), sale.Offer, sale.Order)
	return sale, terms, err
}

func (s *server) quoteCancellation(r *http.Request) (door.Reply, error) {
	var body struct {
		Data struct {
			OrderID string `json:"order_id"`
		}
	}
	if !door.Read(r, &body) {
		return door.Reply{}, invalid("/order_id", "Name the order.")
	}
	sale, terms, err := s.pending(r, body.Data.OrderID)
	if err != nil {
		return door.Reply{}, err
	}
	terms.ExpiresAt = s.world.Now().Add(cancellationLife).UTC().Truncate(time.Second)
	return data(http.StatusCreated, wireCancellation(sale, terms))
}

func (s *server) confirmCancellation(r *http.Request) (door.Reply, error) {
	orderID, expiry, _ := strings.Cut(strings.TrimPrefix(r.PathValue("id"), "ore_"), "_")
	sale, terms, err := s.pending(r, orderID)
	if err != nil {
		return door.Reply{}, err
	}
	if expires, _ := strconv.ParseInt(expiry, 10, 64); s.world.Now().Unix() >= expires {
		return door.Reply{}, wrongState("order_cancellation_expired", "Make a new cancellation.")
	}
	terms, err = s.world.Flights().Cancel(r.Context(), sale.Offer, sale.Order, terms)
	if door.ReasonOf(err) == ports.Rejected {
		err = wrongState(refusalCodes[ports.NotCancellable], err.Error())
	}
	if err != nil {
		return door.Reply{}, err
	}
	return data(http.StatusOK, confirmed(sale, terms))
}
