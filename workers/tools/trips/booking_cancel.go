package trips

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/process"
	"github.com/waybill/waybill/workers/tools"
)

var bookingCancel = toolbus.Tool[CancelInput, CancelResult]{
	Name: "booking_cancel",
	Description: "Cancel a booking, or some of its items, in two steps. Use it when the traveler asks to cancel, or what that would cost. " +
		"Give exactly one of preview and commit. " +
		"preview says what would be refunded and changes nothing. Tell the traveler the refund and the fee, " +
		"and use commit only when they have agreed to them: it cannot be undone. Cancelling an unpaid booking closes its link and keeps the cart. " +
		"Do not use it to change an unpaid trip (use trip).",
	Domain: toolbus.DomainManagement, Roles: tools.Travelers, SideEffects: toolbus.External, Timeout: 30 * time.Second, Cost: 5,
}

// CancelInput is the arguments of booking_cancel.
type CancelInput struct {
	Preview *struct {
		BookingID string   `json:"booking_id"`
		ItemIDs   []string `json:"item_ids,omitempty" max:"20" doc:"Default: every confirmed item."`
	} `json:"preview,omitempty"`
	Commit *struct {
		QuoteID      string `json:"quote_id"`
		Acknowledged string `json:"acknowledged_refund" doc:"The preview's refund, which the traveler accepted; \"unknown\" if it gave none."`
	} `json:"commit,omitempty"`
}

const (
	quotePrefix    = "cq_"
	unknownRefund  = "unknown"
	commitPatience = 10 * time.Second
)

var errNoQuote = refusal.New(refusal.NotFound, "Call booking_cancel with preview first.", "No cancellation quote has that id.")

func checkCancel(in CancelInput, p *toolbus.Problems) {
	if (in.Preview == nil) == (in.Commit == nil) {
		p.Add("preview", "give exactly one of preview and commit")
	}
}

func (t trips) cancel(ctx context.Context, call *toolbus.Call, in CancelInput) (CancelResult, error) {
	if in.Preview != nil {
		return t.preview(ctx, call, in.Preview.BookingID, in.Preview.ItemIDs)
	}
	return t.commit(ctx, call, in.Commit.QuoteID, strings.ToLower(strings.TrimSpace(in.Commit.Acknowledged)))
}

func (t trips) preview(ctx context.Context, call *toolbus.Call, id string, itemIDs []string) (CancelResult, error) {
	b, err := t.ownBooking(ctx, call, id)
	if err != nil {
		return CancelResult{}, err
	}
	items, err := t.Process.Reread(ctx, b).State.Cancellable(itemIDs)
	if err != nil {
		return CancelResult{}, err
	}
	given := make([]travel.Cancellation, len(items))
	var asking errgroup.Group
	for i, item := range items {
		asking.Go(func() (err error) {
			err = process.ErrPanicked
			defer t.Process.Survive(id)
			if item.Order.ID == "" { // an operator marked it ordered without one
				return t.quoteFailed(ctx, call, item, &ports.Refusal{Reason: ports.NotCancellable})
			}
			given[i], err = t.Process.Supplier(item.Offer.Kind).QuoteCancellation(ctx, item.Offer, *item.Order)
			return t.quoteFailed(ctx, call, item, err)
		})
	}
	if err := asking.Wait(); err != nil {
		return CancelResult{}, err
	}
	// The id leads back to the booking, whose stream holds the quote.
	quoteID := quotePrefix + strings.TrimPrefix(id, process.BookingPrefix) + "_" + eventlog.NewID()[18:]
	var quote booking.CancelQuote
	b, err = t.Process.Change(ctx, id, func(b projections.Booking, d *booking.Decision, meta *eventlog.Meta) error {
		if b.Revision == 0 {
			return tools.ErrNoBooking
		}
		meta.Call, meta.Conversation = call.ID, call.ConversationID
		quote = d.PreviewCancel(quoteID, items, given, t.Pricing.Step)
		return tools.HasRoom(b)
	})
	if err != nil {
		return CancelResult{}, err
	}
	return t.viewPreview(b.State, quote), nil
}

func (t trips) quoteFailed(ctx context.Context, call *toolbus.Call, item booking.Item, err error) error {
	if refused, ok := errors.AsType[*ports.Refusal](err); ok && refused.Reason == ports.NotCancellable {
		return refusal.Invalid("preview.item_ids", "the supplier does not let %s be cancelled here; leave it out, and send the traveler "+
			"to the %s's own service with reference %s", item.ID, item.Offer.Kind, item.Order.Reference)
	}
	if err != nil {
		return t.SupplierFailed(ctx, call, item.Offer.Kind, err)
	}
	return nil
}

func (t trips) commit(ctx context.Context, call *toolbus.Call, quoteID, acknowledged string) (CancelResult, error) {
	once, err := t.Once(ctx, bookingCancel.Name, call)
	if err != nil {
		return CancelResult{}, err
	}
	suffix, _, _ := strings.Cut(strings.TrimPrefix(quoteID, quotePrefix), "_")
	id := process.BookingPrefix + suffix
	var quote booking.CancelQuote
	b, err := t.Process.Change(ctx, id, func(b projections.Booking, d *booking.Decision, meta *eventlog.Meta) error {
		var found bool
		if quote, found = b.State.CancelQuote(quoteID); !found || b.User != call.Caller.User {
			return errNoQuote
		}
		if _, done, err := tools.Done(once, b); done || err != nil {
			return err
		}
		accepted, err := t.acceptedRefund(acknowledged, b.State.Total().Currency)
		if err != nil {
			return err
		}
		*meta = once.Meta(quoteID)
		return d.CommitCancel(quote, accepted)
	})
	if err == nil {
		b, err = t.Bookings.Await(ctx, id, b, tools.Patience(ctx, commitPatience), func(b projections.Booking) bool { return !b.State.Busy() })
	}
	if err != nil {
		return CancelResult{}, err
	}
	if len(quote.Terms) > 0 && !slices.ContainsFunc(quote.Terms, func(terms booking.CancelTerms) bool {
		item, _ := b.State.Item(terms.Item)
		return item.Status != booking.Ordered
	}) {
		return CancelResult{}, refusal.New(refusal.RefundChanged, "Preview again, and commit with a new idempotency_key if the traveler accepts the new terms.",
			"The supplier would not cancel on the previewed terms. Nothing was cancelled.")
	}
	return t.viewCommit(b.State, quote), nil
}

// acceptedRefund is nil for a refund that was accepted as unknown.
func (t trips) acceptedRefund(acknowledged, currency string) (*money.Money, error) {
	if acknowledged == unknownRefund {
		return nil, nil
	}
	amount, err := money.Parse(acknowledged, currency)
	if err != nil {
		return nil, refusal.Invalid("commit.acknowledged_refund", "%v", err)
	}
	return &amount, nil
}
