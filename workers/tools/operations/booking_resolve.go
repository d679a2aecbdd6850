package operations

import (
	"context"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var bookingResolve = toolbus.Tool[ResolveInput, ResolveResult]{
	Name: "booking_resolve",
	Description: "Act on a booking that needs attention; the action and its note are stored with the booking. " +
		"retry repeats a stuck capture, release, cancellation, refund or look-up, and never sends an order again. " +
		"mark_ordered and mark_failed settle an order in doubt. refund returns captured money to the card. " +
		"dismiss clears a notice that was dealt with elsewhere. " +
		"Use it after checking with the supplier or Stripe. Do not use it to cancel an order: it tells the supplier nothing.",
	Domain: toolbus.DomainOperations, Roles: operators, SideEffects: toolbus.External, Timeout: 15 * time.Second, Cost: 1,
}

// ResolveInput is the arguments of booking_resolve.
type ResolveInput struct {
	BookingID string         `json:"booking_id"`
	Action    booking.Action `json:"action" enum:"retry,mark_ordered,mark_failed,refund,dismiss"`
	Note      string         `json:"note" format:"text" max:"2000" doc:"Why, for whoever reads the timeline next."`
	ItemID    string         `json:"item_id,omitempty" doc:"Needed by mark_ordered and mark_failed; narrows refund and dismiss."`
	Reference string         `json:"reference,omitempty" doc:"For mark_ordered: the supplier's booking reference."`
	OrderID   string         `json:"supplier_order_id,omitempty" doc:"For mark_ordered: lets the traveler cancel the item later."`
	Amount    string         `json:"amount,omitempty" format:"decimal" doc:"For refund."`
}

// ResolveResult is the result of booking_resolve.
type ResolveResult struct {
	Booking projections.Books `json:"booking"`
	tools.Closing
}

// effectPatience is how long the call waits to show what the action led to.
const effectPatience = 3 * time.Second

func checkResolve(in ResolveInput, p *toolbus.Problems) {
	if strings.TrimSpace(in.Note) == "" {
		p.Add("note", "is blank; say what you checked and why you act")
	}
	if in.Action != "" && (in.Action == booking.GiveRefund) != (in.Amount != "") {
		p.Add("amount", "goes with the action refund, which needs it")
	}
	if in.Action != "" && in.Action != booking.MarkOrdered && in.Reference+in.OrderID != "" {
		p.Add("reference", "and supplier_order_id go only with the action mark_ordered")
	}
}

func (o operations) resolve(ctx context.Context, call *toolbus.Call, in ResolveInput) (ResolveResult, error) {
	once, err := o.Once(ctx, bookingResolve.Name, call)
	if err != nil {
		return ResolveResult{}, err
	}
	b, err := o.Process.Change(ctx, in.BookingID, func(b projections.Booking, d *booking.Decision, meta *eventlog.Meta) (err error) {
		if b.Revision == 0 {
			return errNoBooking
		}
		if _, done, err := tools.Done(once, b); done || err != nil {
			return err
		}
		resolution := booking.Resolution{
			Resolved: booking.Resolved{Action: in.Action, Operator: call.Caller.User, Item: in.ItemID, Note: in.Note},
			Order:    travel.Order{ID: in.OrderID, Reference: strings.TrimSpace(in.Reference)},
		}
		if in.Amount != "" {
			if resolution.Amount, err = o.Chargeable("amount", in.Amount, b.State.Total().Currency); err != nil {
				return err
			}
		}
		*meta = once.Meta("")
		meta.Conversation = "" // news of the booking still goes to the traveler's conversation
		return d.Resolve(resolution)
	})
	if err == nil {
		b, err = o.Bookings.Await(ctx, in.BookingID, b, tools.Patience(ctx, effectPatience), func(b projections.Booking) bool { return !b.State.Busy() })
	}
	if err != nil {
		return ResolveResult{}, err
	}
	return ResolveResult{projections.ViewBooks(b), o.Close("")}, nil
}
