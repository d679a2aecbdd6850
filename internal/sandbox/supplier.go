package sandbox

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/internal/sandbox/inventory"
	"github.com/waybill/waybill/workers/ports"
)

const orderTimeout = 10 * time.Second

// supplier is what flights and hotels share. Of an offer that it is given it trusts only its
// refs, as a real supplier knows nothing else.
type supplier struct {
	*World
	kind travel.Kind
}

type flights struct{ supplier }

func (s flights) Search(ctx context.Context, query ports.FlightQuery) ([]travel.Offer, error) {
	return under(ctx, s.faults.Take(ctx, "flight.search"), func() ([]travel.Offer, error) {
		return inventory.Flights(query, s.now()), nil
	})
}

func (s flights) Extras(_ context.Context, offer travel.Offer) ([]travel.Extra, error) {
	current, err := s.Offer(s.kind, offer.Ref)
	if err != nil {
		return nil, err
	}
	return inventory.Extras(current), nil
}

type hotels struct{ supplier }

func (s hotels) Search(ctx context.Context, query ports.HotelQuery) ([]travel.Offer, error) {
	return under(ctx, s.faults.Take(ctx, "hotel.search"), func() ([]travel.Offer, error) {
		return inventory.Hotels(query, s.now()), nil
	})
}

func (hotels) List(_ context.Context, query ports.HotelListQuery) (ports.HotelPage, error) {
	return inventory.List(query), nil
}

func (hotels) Details(_ context.Context, id, _ string) (*travel.HotelDetails, error) {
	return inventory.Details(id), nil
}

// Offer is the offer that ref names, at today's cost. No fault applies.
func (w *World) Offer(kind travel.Kind, ref string) (travel.Offer, error) {
	offer, ok := inventory.Remake(ref, w.rises.of(ref))
	switch {
	case !ok || offer.Kind != kind:
		return travel.Offer{}, refuse(ports.OfferGone, "no such offer")
	case !w.now().Before(offer.ExpiresAt):
		return travel.Offer{}, refuse(ports.OfferGone, "the offer has expired")
	}
	return offer, nil
}

func (s supplier) Quote(ctx context.Context, offer travel.Offer) (travel.Offer, error) {
	effect := s.faults.Take(ctx, string(s.kind)+".quote")
	return under(ctx, effect, func() (travel.Offer, error) { return s.reprice(offer, effect) })
}

func (s supplier) reprice(asked travel.Offer, effect faults.Effect) (travel.Offer, error) {
	if effect == faults.PriceRise {
		s.rises.add(asked.Ref)
	}
	offer, err := s.Offer(s.kind, asked.Ref)
	if err != nil || len(asked.Extras) == 0 {
		return offer, err
	}
	var forSale []travel.Extra
	if offer.Flight != nil {
		forSale = inventory.Extras(offer)
	}
	for _, chosen := range asked.Extras {
		i := slices.IndexFunc(forSale, func(e travel.Extra) bool { return e.Ref == chosen.Ref })
		if i < 0 {
			return travel.Offer{}, refuse(ports.OfferGone, "a bag or seat is not for sale")
		}
		extra := forSale[i]
		extra.ID, extra.Nth = chosen.ID, chosen.Nth
		offer.Extras = append(offer.Extras, extra)
	}
	return offer, nil
}

func (s supplier) Order(ctx context.Context, request ports.OrderRequest) (travel.Order, error) {
	fault := s.faults.Next(string(s.kind) + ".order")
	if fault.DelayMS == 0 {
		return s.order(ctx, request, fault.Effect)
	}
	// A supplier goes on with a slow order after its caller has given up.
	var order travel.Order
	done := make(chan error, 1)
	s.closing.Lock()
	if s.open.Err() == nil {
		s.lateOrders.Go(func() {
			var err error
			order, err = s.order(s.open, request, fault.Serve(s.open))
			done <- err
		})
	} else {
		done <- ports.ErrUnavailable
	}
	s.closing.Unlock()
	select {
	case err := <-done:
		return order, err
	case <-ctx.Done():
		return travel.Order{}, ctx.Err()
	}
}

func (s supplier) order(ctx context.Context, request ports.OrderRequest, effect faults.Effect) (travel.Order, error) {
	return under(ctx, effect, func() (travel.Order, error) {
		offer, err := s.reprice(request.Offer, effect)
		if err != nil {
			return travel.Order{}, err
		}
		if err := checkOrder(offer, request); err != nil {
			return travel.Order{}, err
		}
		if offer.TotalCost() != request.Offer.TotalCost() {
			return travel.Order{}, refuse(ports.PriceChanged, "the cost is now "+offer.TotalCost().String())
		}
		return s.record(ctx, request, offer, s.rises.of(offer.Ref))
	})
}

func (s supplier) FindOrder(ctx context.Context, request ports.OrderRequest) (*travel.Order, error) {
	sale, err := s.firstSale(ctx, `booking_id = $1 AND item_id = $2`, request.BookingID, request.ItemID)
	if sale == nil || err != nil {
		return nil, err
	}
	sale.Order.Cancelled = sale.Cancelled != nil
	return &sale.Order, nil
}

func (s supplier) QuoteCancellation(ctx context.Context, _ travel.Offer, order travel.Order) (travel.Cancellation, error) {
	terms, _, err := s.cancellation(ctx, order.ID)
	return terms, err
}

// cancellation is what cancelling would give back now or, if it is done, what it gave.
func (s supplier) cancellation(ctx context.Context, orderID string) (terms travel.Cancellation, done bool, err error) {
	sale, err := s.Sale(ctx, orderID)
	switch {
	case err != nil:
		return terms, false, err
	case sale == nil || sale.Offer.Kind != s.kind:
		return terms, false, refuse(ports.NotCancellable, "no such order")
	case sale.Cancelled != nil:
		return *sale.Cancelled, true, nil
	}
	terms, ok := inventory.Refund(sale.Offer, sale.Cost, s.now())
	if !ok {
		return travel.Cancellation{}, false, refuse(ports.NotCancellable, "the travel has begun")
	}
	return terms, false, nil
}

func (s supplier) Cancel(ctx context.Context, _ travel.Offer, order travel.Order, quoted travel.Cancellation) (travel.Cancellation, error) {
	return under(ctx, s.faults.Take(ctx, string(s.kind)+".cancel"), func() (travel.Cancellation, error) {
		terms, done, err := s.cancellation(ctx, order.ID)
		if done || err != nil {
			return terms, err
		}
		if quoted.Refund != nil && (terms.Refund == nil || *terms.Refund != *quoted.Refund) || terms.Credit != quoted.Credit {
			return travel.Cancellation{}, refuse(ports.TermsChanged, "the refund is not the quoted one")
		}
		terms.ExpiresAt = time.Time{}
		stored, err := json.Marshal(terms)
		if err == nil {
			_, err = s.db.Write(ctx, `UPDATE orders SET cancellation = $2 WHERE id = $1 AND cancellation IS NULL`, order.ID, string(stored))
		}
		return terms, err
	})
}

func (supplier) OrderTimeout() time.Duration { return orderTimeout }
