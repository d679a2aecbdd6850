package duffel

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
	"github.com/waybill/waybill/workers/ports"
)

// Quote reads the offer again, which has the airline reprice it.
func (c *Client) Quote(ctx context.Context, offer travel.Offer) (travel.Offer, error) {
	if _, booked := c.bookedRequests.GetIfPresent(offer.Exclusive); booked {
		return travel.Offer{}, c.api.Refusal(ports.OfferGone, "another offer of the same search is booked")
	}
	wire, fresh, err := c.reread(ctx, c.booking, offer, hasExtra(offer, travel.KindBag))
	switch {
	case err != nil:
		return travel.Offer{}, err
	case fresh.Cost.Currency != offer.Cost.Currency:
		return travel.Offer{}, c.api.Refusal(ports.WrongCurrency, "the offer is now in "+fresh.Cost.Currency)
	case isWorse(fresh, offer):
		return travel.Offer{}, c.api.Refusal(ports.TermsChanged, "the offer has other flights or worse rules")
	}
	forSale := bags(wire, fresh)
	if hasExtra(offer, travel.KindSeat) {
		seats, err := c.seats(ctx, c.booking, wire, fresh)
		if err != nil {
			return travel.Offer{}, err
		}
		forSale = append(forSale, seats...)
	}
	for _, chosen := range offer.Extras {
		extra, ok := findExtra(forSale, chosen)
		if !ok {
			return travel.Offer{}, c.api.Refusal(ports.OfferGone, "a chosen bag or seat is no longer for sale")
		}
		fresh.Extras = append(fresh.Extras, extra)
	}
	return fresh, nil
}

func (c *Client) reread(ctx context.Context, lane *providerhttp.Lane, offer travel.Offer, withBags bool) (wireOffer, travel.Offer, error) {
	r := c.request("read offer", http.MethodGet, "/air/offers/"+url.PathEscape(offer.Ref), nil)
	if withBags {
		r.URL += "?return_available_services=true"
	}
	wire, _, err := call[wireOffer](ctx, c, lane, r)
	if err != nil {
		return wire, travel.Offer{}, err
	}
	fresh, ok := c.readOffer(wire, offer.Flight.Party, offer.Exclusive)
	if !ok || fresh.Ref != offer.Ref {
		return wire, travel.Offer{}, c.api.Unavailable(r, errors.New("the offer cannot be read exactly"))
	}
	return wire, fresh, nil
}

func hasExtra(offer travel.Offer, kind travel.Kind) bool {
	return slices.ContainsFunc(offer.Extras, func(e travel.Extra) bool { return e.Kind == kind })
}

// isWorse lets a penalty grow only as much as the cost has.
func isWorse(fresh, before travel.Offer) bool {
	now, was := fresh.Flight, before.Flight
	rise := max(0, fresh.Cost.Minor-before.Cost.Minor)
	lost := func(now, was *bool) bool { return was != nil && *was && (now == nil || !*now) }
	fewer := func(now, was *int) bool { return was != nil && *was > 0 && (now == nil || *now < *was) }
	dearer := func(now, was *money.Money) bool { return was != nil && (now == nil || now.Minor > was.Minor+rise) }
	sameFlight := func(a, b travel.Segment) bool {
		return a.Number == b.Number && a.Origin == b.Origin && a.Destination == b.Destination && a.Departs.Equal(b.Departs) && a.Arrives.Equal(b.Arrives)
	}
	return !slices.EqualFunc(now.Segments(), was.Segments(), sameFlight) || was.Cabin != "" && now.Cabin != was.Cabin ||
		lost(now.Refundable, was.Refundable) || lost(now.Changeable, was.Changeable) ||
		fewer(now.CheckedBags, was.CheckedBags) || fewer(now.CabinBags, was.CabinBags) ||
		dearer(now.RefundPenalty, was.RefundPenalty) || dearer(now.ChangePenalty, was.ChangePenalty)
}
