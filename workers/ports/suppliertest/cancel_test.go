package suppliertest

import (
	"slices"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

// cancellable is an order and the quote for cancelling it.
type cancellable struct {
	*rig
	offer  travel.Offer
	order  travel.Order
	quoted travel.Cancellation
}

func (r *rig) cancellable(fits func(travel.Offer) bool) cancellable {
	request, order := r.book(r.find(fits))
	return cancellable{r, request.Offer, order, must(r.QuoteCancellation(r.Context(), request.Offer, order))}
}

func (c cancellable) cancel() (travel.Cancellation, error) {
	return c.Cancel(c.Context(), c.offer, c.order, c.quoted)
}

func (c cancellable) wantStatus(status string) {
	c.Helper()
	if got := c.ledger(); !slices.Equal(got, []string{status}) {
		c.Fatalf("the ledger has %v, want %s", got, status)
	}
}

// percentBack is -1 for an unknown refund.
func (c cancellable) percentBack(terms travel.Cancellation) int64 {
	if terms.Refund == nil {
		return -1
	}
	return 100 * terms.Refund.Minor / c.order.Cost.Minor
}

func TestCancellingIsSafeToRepeat(t *testing.T) {
	each(t, everyBackend, func(r *rig) {
		c := r.cancellable(anyOffer)
		for range 2 {
			_, err := c.cancel()
			r.want(Done, err)
		}
	})
}

func TestACancellationGivesWhatItsFareOrRateSays(t *testing.T) {
	for name, want := range map[string]struct {
		on      []backend
		fits    func(travel.Offer) bool
		percent int64
		credit  bool
	}{
		"free":       {sandboxes, freeToCancel, 100, false},
		"nothing":    {sandboxes, anyOffer, 0, false},
		"less a fee": {sandboxFlights, fare("Classic"), 80, false},
		"a credit":   {sandboxFlights, fare("Wallet"), 100, true},
		"unknown":    {sandboxFlights, fare("Partner"), -1, false},
		"a deposit":  {sandboxHotels, func(o travel.Offer) bool { return len(o.Stay.Penalties) == 3 }, 70, false},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, want.on, func(r *rig) {
				c := r.cancellable(want.fits)
				c.wantStatus("confirmed")
				first := must(c.cancel())
				r.ahead.Store(int64(59 * 24 * time.Hour))
				for step, terms := range []travel.Cancellation{c.quoted, first, must(c.cancel())} {
					if c.percentBack(terms) != want.percent || terms.Credit != want.credit {
						r.Errorf("step %d gives %d%%, credit %t", step, c.percentBack(terms), terms.Credit)
					}
				}
				c.wantStatus("cancelled")
			})
		})
	}
}

func TestAFaultyCancellationSaysNoMoreThanIsTrue(t *testing.T) {
	each(t, sandboxes, func(r *rig) {
		c := r.cancellable(freeToCancel)
		r.fault("cancel", faults.Error)
		_, err := c.cancel()
		r.want(Retry, err)

		r.fault("cancel", faults.Reject)
		if _, err := c.cancel(); Outcome(err) != string(ports.NotCancellable) && Outcome(err) != string(ports.Rejected) {
			r.Fatalf("rejected with %v", err)
		}
		c.wantStatus("confirmed")

		r.fault("cancel", faults.LoseReply)
		_, err = c.cancel()
		r.want(Unknown, err)
		c.wantStatus("cancelled")
		if back := c.percentBack(must(c.cancel())); back != 100 {
			r.Errorf("the repeat gives %d%%", back)
		}
	})
}

func TestNothingIsCancelledForLessThanWasQuoted(t *testing.T) {
	each(t, sandboxes, func(r *rig) {
		c := r.cancellable(anyOffer)
		c.quoted.Refund = &c.order.Cost
		r.ahead.Store(int64(time.Hour)) // Duffel honors its quote while that lasts
		_, err := c.cancel()
		r.want(string(ports.TermsChanged), err)
		c.wantStatus("confirmed")
	})
}

func TestALapsedQuoteCancelsIfItsTermsStillHold(t *testing.T) {
	each(t, sandboxes, func(r *rig) {
		c := r.cancellable(freeToCancel)
		r.ahead.Store(int64(time.Hour))
		if back := c.percentBack(must(c.cancel())); back != 100 {
			r.Errorf("got %d%% back", back)
		}
	})
}

func TestAFlownOrUnknownOrderCannotBeCancelled(t *testing.T) {
	each(t, sandboxes, func(r *rig) {
		c := r.cancellable(anyOffer)
		_, err := r.QuoteCancellation(r.Context(), c.offer, travel.Order{ID: "none"})
		r.want(string(ports.NotCancellable), err)
		r.ahead.Store(int64(90 * 24 * time.Hour))
		_, err = c.cancel()
		r.want(string(ports.NotCancellable), err)
	})
}
