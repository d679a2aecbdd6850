package operations

import (
	"context"
	"time"

	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var bookingInspect = toolbus.Tool[InspectInput, InspectResult]{
	Name: "booking_inspect",
	Description: "Show any user's booking as an operator needs it: its timeline, the supplier's and Stripe's ids, cost and margin, and refunds. " +
		"It leaves out the travelers' details. Use it before booking_resolve. Do not show its result to a traveler.",
	Domain: toolbus.DomainOperations, Roles: operators, SideEffects: toolbus.Read, Timeout: 5 * time.Second, Cost: 1,
}

// InspectInput is the arguments of booking_inspect.
type InspectInput struct {
	BookingID string `json:"booking_id"`
}

// InspectResult is the result of booking_inspect.
type InspectResult struct {
	Booking  projections.Books   `json:"booking"`
	Timeline []projections.Entry `json:"timeline"`
	tools.Closing
}

func (o operations) inspect(ctx context.Context, _ *toolbus.Call, in InspectInput) (InspectResult, error) {
	b, timeline, err := o.Timeline(ctx, in.BookingID)
	if err != nil {
		return InspectResult{}, err
	}
	if b.Revision == 0 {
		return InspectResult{}, errNoBooking
	}
	return InspectResult{projections.ViewBooks(b), timeline, o.Close("")}, nil
}
