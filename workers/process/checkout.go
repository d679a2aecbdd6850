package process

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/ports"
)

// closePatience is how long one try at a quote waits for an earlier checkout to close.
const closePatience = 3 * time.Second

func (p *Process) quote(ctx context.Context, b booking.Booking) (learned, error) {
	if err := p.awaitEarlierCheckouts(ctx, b); err != nil {
		return func(d *booking.Decision) { d.QuoteFailed("", faultOf(err, booking.PaymentUnavailable)) }, err
	}
	offers, errs := make([]travel.Offer, len(b.Items)), make([]error, len(b.Items))
	var others sync.WaitGroup
	for i, item := range b.Items[1:] {
		others.Go(func() {
			errs[i+1] = ErrPanicked
			defer p.Survive(b.ID)
			offers[i+1], errs[i+1] = p.Reprice(ctx, item.Offer)
		})
	}
	offers[0], errs[0] = p.Reprice(ctx, b.Items[0].Offer)
	others.Wait()
	for i, err := range errs {
		if err != nil {
			return func(d *booking.Decision) { d.QuoteFailed(b.Items[i].ID, faultOf(err, booking.SupplierUnavailable)) }, err
		}
	}
	return func(d *booking.Decision) { d.Priced(offers, p.QuoteTTL) }, nil
}

// ErrPanicked is the outcome of work that Survive has caught.
var ErrPanicked = errors.New("the work panicked")

// Reprice asks the supplier what an offer costs now, and prices it.
func (p *Process) Reprice(ctx context.Context, offer travel.Offer) (travel.Offer, error) {
	fresh, err := p.Supplier(offer.Kind).Quote(ctx, offer)
	if err != nil {
		return offer, err
	}
	if len(fresh.Extras) != len(offer.Extras) {
		return offer, &ports.Refusal{Reason: ports.TermsChanged, Detail: "a bag or seat is no longer for sale"}
	}
	// What we added to the offer is not the supplier's to keep.
	fresh.Cities, fresh.Extras = offer.Cities, slices.Clone(fresh.Extras)
	for i, extra := range offer.Extras {
		fresh.Extras[i].ID, fresh.Extras[i].Nth = extra.ID, extra.Nth
	}
	fresh, sellable := p.Pricing.Price(fresh)
	if !sellable || fresh.Price.Currency != offer.Price.Currency {
		return offer, &ports.Refusal{Reason: ports.WrongCurrency, Detail: "quoted " + fresh.Cost.String()}
	}
	return fresh, nil
}

// awaitEarlierCheckouts keeps a trip from having two links that can be paid.
func (p *Process) awaitEarlierCheckouts(ctx context.Context, b booking.Booking) error {
	for _, id := range b.Earlier {
		p.Advance(id)
		earlier, err := p.Streams.Bookings.Await(ctx, id, projections.Booking{}, closePatience, func(b projections.Booking) bool { return b.State.CheckoutClosed() })
		if err != nil {
			return err
		}
		if !earlier.State.CheckoutClosed() {
			return fmt.Errorf("the checkout of %s is not closed yet", id)
		}
	}
	return nil
}

func (p *Process) openCheckout(ctx context.Context, f projections.Booking) (learned, error) {
	b := f.State
	attempt := b.Checkout.Attempt
	request := ports.CheckoutRequest{
		Key: b.ID + ":checkout:" + strconv.Itoa(attempt), BookingID: b.ID, Note: checkoutNote(b),
		Email: b.Party.Buyer.Or(b.Party.Contact).Email, RequestedAt: b.Checkout.RequestedAt, Deadline: b.Deadline,
	}
	if b.Checkout.SavedCard {
		request.Customer, request.SavedCard = b.Method.Customer, b.Method.SavedCard
	} else if b.Method.SavedCard == "" {
		request.Customer = b.Method.Customer
	}
	for _, item := range b.Items {
		request.Lines = append(request.Lines, ports.CheckoutLine{Name: item.Offer.Summary(), Amount: item.Price()})
	}
	var page payment.Checkout
	var err error
	if request.ReturnURL, err = p.ReturnURL(ctx, f); err == nil {
		page, err = p.Payments.Open(ctx, request)
	}
	if err != nil {
		fault, keySpent := faultOf(err, booking.PaymentUnavailable), refusedFor(err, ports.KeySpent)
		if !refusedFor(err, ports.AmountOutOfRange) {
			fault.Reason = booking.PaymentUnavailable
		}
		return func(d *booking.Decision) { d.CheckoutFailed(attempt, fault, keySpent) }, err
	}
	return func(d *booking.Decision) { d.CheckoutReady(attempt, page) }, nil
}

func checkoutNote(b booking.Booking) string {
	var notes []string
	for _, item := range b.Items {
		if item.Price() != item.Seen {
			notes = append(notes, fmt.Sprintf("The price of the %s has changed from %s to %s.", item.Offer.Kind, item.Seen, item.Price()))
		}
		if item.Offer.Stay == nil {
			continue
		}
		for _, due := range item.Offer.Stay.DueAtHotel {
			notes = append(notes, fmt.Sprintf("%s in taxes and fees is paid at the hotel.", due))
		}
	}
	return strings.Join(notes, " ")
}
