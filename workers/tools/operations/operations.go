// Package operations has the tools with which an operator finds and mends stuck bookings.
package operations

import (
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var (
	operators    = []string{toolbus.RoleOperator}
	errNoBooking = refusal.New(refusal.NotFound, "Take a booking_id from bookings_attention.", "No booking has that id.")
)

type operations struct{ *tools.Kit }

// Handlers returns the tools.
func Handlers(kit *tools.Kit) []toolbus.Handler {
	o := operations{kit}
	return []toolbus.Handler{
		tools.Bind(bookingsAttention, nil, o.attention),
		tools.Bind(bookingInspect, nil, o.inspect),
		tools.Bind(bookingResolve, checkResolve, o.resolve),
	}
}
