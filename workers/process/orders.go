package process

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
)

func (p *Process) order(ctx context.Context, b booking.Booking, item booking.Item) (learned, error) {
	order, err := p.sendOrder(ctx, b, item)
	if err != nil {
		return func(d *booking.Decision) {
			d.OrderFailed(item.ID, item.Sender, faultOf(err, booking.SupplierUnavailable))
		}, err
	}
	return func(d *booking.Decision) { d.OrderPlaced(item.ID, order) }, nil
}

// sendOrder reprices and orders within the item's lease. The margin absorbs a rise, as far as it goes.
func (p *Process) sendOrder(ctx context.Context, b booking.Booking, item booking.Item) (travel.Order, error) {
	supplier := p.Supplier(item.Offer.Kind)
	leased, stop := context.WithTimeout(ctx, item.Lease.Sub(p.Now()))
	defer stop()
	offer, err := p.Reprice(leased, item.Offer)
	if _, refused := errors.AsType[*ports.Refusal](err); refused {
		return travel.Order{}, err
	}
	switch {
	case err != nil: // whatever became of the quote, no order was sent
		return travel.Order{}, fmt.Errorf("%w: repricing: %s", ports.ErrUnavailable, err.Error())
	case offer.TotalCost().Exceeds(item.Price()):
		return travel.Order{}, &ports.Refusal{Reason: ports.PriceChanged, Detail: "the cost rose to " + offer.TotalCost().String()}
	case offer.Stay != nil && offer.Stay.DueMoreThan(*item.Offer.Stay):
		return travel.Order{}, &ports.Refusal{Reason: ports.TermsChanged, Detail: "more is now due at the hotel"}
	case !p.Now().Before(item.Lease):
		return travel.Order{}, fmt.Errorf("%w: the lease ended before the order was sent", ports.ErrUnavailable)
	}
	sending, stop := context.WithTimeout(ctx, supplier.OrderTimeout())
	defer stop()
	order, err := supplier.Order(sending, ports.OrderRequest{
		BookingID: b.ID, ItemID: item.ID, Offer: offer,
		Travelers: travel.Manifest(offer, b.Party.People, item.Travelers), Contact: b.Party.Contact.Or(b.Party.Buyer),
	})
	if refusedFor(err, ports.PriceChanged) && item.Price().Exceeds(offer.TotalCost()) {
		return order, fmt.Errorf("%w: the cost moved, and the margin may cover it", ports.ErrUnavailable)
	}
	return order, err
}

func (p *Process) findOrder(ctx context.Context, b booking.Booking, step booking.Step, item booking.Item) (learned, error) {
	order, err := p.Supplier(item.Offer.Kind).FindOrder(ctx, ports.OrderRequest{BookingID: b.ID, ItemID: item.ID, Offer: item.Offer})
	switch {
	case err != nil:
		return func(d *booking.Decision) { d.OrderNotFound(step, new(faultOf(err, booking.SupplierUnavailable))) }, err
	case order == nil:
		return func(d *booking.Decision) { d.OrderNotFound(step, nil) }, nil
	}
	return func(d *booking.Decision) { d.OrderPlaced(item.ID, *order) }, nil
}

func (p *Process) cancel(ctx context.Context, step booking.Step, item booking.Item) (learned, error) {
	supplier, agreed := p.Supplier(item.Offer.Kind), item.Terms.Supplier
	ctx, stop := context.WithTimeout(ctx, supplier.OrderTimeout())
	defer stop()
	given, err := supplier.Cancel(ctx, item.Offer, *item.Order, agreed)
	if refusedFor(err, ports.TermsChanged) {
		// A supplier's quote goes stale when it makes another, though the terms may be the same.
		switch fresh, quoteErr := supplier.QuoteCancellation(ctx, item.Offer, *item.Order); {
		case quoteErr == nil && fresh.AsGoodAs(agreed):
			if given, err = supplier.Cancel(ctx, item.Offer, *item.Order, fresh); refusedFor(err, ports.TermsChanged) {
				err = fmt.Errorf("%w: the fresh quote went stale too", ports.ErrUnavailable)
			}
		case quoteErr != nil: // perhaps another worker has just cancelled it, which the next try will see
			err = fmt.Errorf("%w: quoting again: %s", ports.ErrUnavailable, quoteErr.Error())
		}
	}
	if err != nil {
		return func(d *booking.Decision) { d.CancelNotDone(step, faultOf(err, booking.SupplierUnavailable)) }, err
	}
	return func(d *booking.Decision) { d.CancelDone(item.ID, given, p.Pricing.Step) }, nil
}

// Supplier returns the supplier of a kind. One that is not configured is always unavailable,
// so its bookings wait or fail as they would in an outage.
func (p *Process) Supplier(kind travel.Kind) ports.Supplier {
	if supplier := p.Suppliers[kind]; supplier != nil {
		return supplier
	}
	return absent{fmt.Errorf("%w: no %s supplier is configured", ports.ErrUnavailable, kind)}
}

func (p *Process) orderTimeout(kind travel.Kind) time.Duration {
	return p.Supplier(kind).OrderTimeout()
}

type absent struct{ err error }

func (a absent) Quote(_ context.Context, o travel.Offer) (travel.Offer, error) { return o, a.err }

func (a absent) Order(context.Context, ports.OrderRequest) (travel.Order, error) {
	return travel.Order{}, a.err
}

func (a absent) FindOrder(context.Context, ports.OrderRequest) (*travel.Order, error) {
	return nil, a.err
}

func (a absent) QuoteCancellation(context.Context, travel.Offer, travel.Order) (travel.Cancellation, error) {
	return travel.Cancellation{}, a.err
}

func (a absent) Cancel(_ context.Context, _ travel.Offer, _ travel.Order, c travel.Cancellation) (travel.Cancellation, error) {
	return c, a.err
}

func (absent) OrderTimeout() time.Duration { return stepTimeout }
