package operations

import (
	"cmp"
	"context"
	"time"

	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var bookingsAttention = toolbus.Tool[AttentionInput, AttentionResult]{
	Name: "bookings_attention",
	Description: "List the bookings of all users that need an operator, longest waiting first, each with the reason and what to do. " +
		"Use it to work through the queue. Do not use it to find a healthy booking (use booking_inspect with its id).",
	Domain: toolbus.DomainOperations, Roles: operators, SideEffects: toolbus.Read, Timeout: 5 * time.Second, Cost: 1,
}

// AttentionInput is the arguments of bookings_attention.
type AttentionInput struct {
	Cursor string `json:"cursor,omitempty" doc:"next_cursor of the page before."`
	Limit  int    `json:"limit,omitempty" min:"1" max:"200" doc:"Default 50."`
}

// AttentionResult is the result of bookings_attention.
type AttentionResult struct {
	Bookings   []projections.Flagged `json:"bookings"`
	NextCursor string                `json:"next_cursor,omitempty"`
	tools.Closing
}

const defaultBookings = 50

func (o operations) attention(ctx context.Context, _ *toolbus.Call, in AttentionInput) (result AttentionResult, err error) {
	result.Bookings, result.NextCursor, err = o.Lists.Attention(ctx, in.Cursor, cmp.Or(in.Limit, defaultBookings))
	if result.Closing = o.Close(""); len(result.Bookings) > 0 {
		result.Next = "Look at one with booking_inspect, then act with booking_resolve."
	}
	return result, err
}
