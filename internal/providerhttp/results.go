package providerhttp

import (
	"context"
	"errors"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
)

// Sift collects the offers of one search that were read exactly and are in its currency.
type Sift struct {
	Currency   string
	kept       []travel.Offer
	unreadable int
	foreign    string
}

// Add takes the result of reading one offer.
func (s *Sift) Add(offer travel.Offer, readable bool) {
	switch {
	case !readable:
		s.unreadable++
	case offer.Cost.Currency != s.Currency:
		s.foreign = offer.Cost.Currency
	default:
		s.kept = append(s.kept, offer)
	}
}

// Offers returns what was kept. Having dropped everything is an error, so that it does not pass
// for an empty market.
func (c *Client) Offers(s *Sift) ([]travel.Offer, error) {
	if s.unreadable > 0 {
		c.Log.Warn("offers dropped because they cannot be read exactly", "supplier", c.name, "dropped", s.unreadable, "kept", len(s.kept))
	}
	switch {
	case len(s.kept) > 0:
	case s.foreign != "":
		return nil, c.Refusal(ports.WrongCurrency, "the account sells in "+s.foreign+", not "+s.Currency)
	case s.unreadable > 0:
		return nil, c.Unavailable(Request{Op: "search"}, errors.New("none of the offers can be read"))
	}
	return s.kept, nil
}

// Adopt settles an answer which hints that the order exists. If it does not, the outcome is otherwise.
func (c *Client) Adopt(ctx context.Context, supplier ports.Supplier, request ports.OrderRequest, otherwise error) (travel.Order, error) {
	order, err := supplier.FindOrder(ctx, request)
	switch {
	case err != nil:
		// Not wrapped: that the look-up is safe to retry does not make the order so.
		return travel.Order{}, c.Unsure(Request{Op: "order", Commits: true}, errors.New(otherwise.Error()+"; then "+err.Error()))
	case order == nil:
		return travel.Order{}, otherwise
	}
	return *order, nil
}

// Honors reports whether cancelling on the present terms gives at least what was quoted, in the same form.
func Honors(present, quoted travel.Cancellation) bool {
	return present.Credit == quoted.Credit && (quoted.Refund == nil || present.Refund != nil && present.Refund.Minor >= quoted.Refund.Minor)
}
