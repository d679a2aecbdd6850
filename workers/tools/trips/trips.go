// Package trips has the tools that fill a trip, book it, find it again and cancel it.
package trips

import (
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

const (
	tripPrefix = "trip_"
	// maxBackgroundQuotes bounds the trips being repriced for schedule_quote.
	maxBackgroundQuotes = 64
)

type trips struct {
	*tools.Kit
	quoting chan struct{}
}

// Handlers returns the tools.
func Handlers(kit *tools.Kit) []toolbus.Handler {
	t := trips{kit, make(chan struct{}, maxBackgroundQuotes)}
	return []toolbus.Handler{
		tools.Bind(tripTool, t.checkTrip, t.trip),
		tools.Bind(bookTool, t.checkBook, t.book),
		tools.Bind(tripsList, nil, t.list),
		tools.Bind(paymentMethodsList, nil, t.listCards),
		tools.Bind(bookingCancel, checkCancel, t.cancel),
	}
}
