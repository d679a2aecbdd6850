package engine

import (
	"context"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/internal/travelerpage"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/offers"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/process"
	"github.com/waybill/waybill/workers/tools"
	"github.com/waybill/waybill/workers/tools/operations"
	"github.com/waybill/waybill/workers/tools/trips"
)

// addBookings adds trips, the booking process and what follows them, and makes the kit for all tools.
func (e *Engine) addBookings() error {
	c, storage := e.config, e.config.Storage
	streams := projections.NewStreams(storage.Log, storage.Keys)
	streams.Trips.Alone, streams.Bookings.Alone = storage.Alone, storage.Alone
	for name, deliver := range c.Announcers {
		e.follow(projections.Announcements(name, streams, deliver))
	}
	e.pages = &travelerpage.Pages{Streams: streams, Keys: storage.Keys, PublicURL: c.PublicURL, Sandbox: !c.Providers.Live, Log: c.Log}
	e.Process = process.New(process.Config{
		Streams: streams, Due: projections.DueWork{DB: storage.DB}, Payments: c.Providers.Payments,
		Suppliers: map[travel.Kind]ports.Supplier{travel.KindFlight: c.Providers.Flights, travel.KindHotel: c.Providers.Hotels},
		Pricing:   c.Pricing, QuoteTTL: c.QuoteTTL, ReturnURL: e.returnURL, RecordOnly: c.Bus.Commands == nil, Now: time.Now, Log: c.Log,
	})
	e.pages.Refresh = e.Process.Refresh
	e.kit = &tools.Kit{
		Streams: streams, Lists: projections.Lists{DB: storage.DB, Index: e.follow(projections.Index(streams))}, Keys: storage.Keys,
		Offers: offers.New(storage.DB), Process: e.Process, Places: places.World{}, Flights: c.Providers.Flights, Hotels: c.Providers.Hotels,
		Pricing: c.Pricing, PageURL: e.pages.URL, Sandbox: !c.Providers.Live, Now: time.Now, Log: c.Log,
	}
	e.kit.Draining, e.drain = context.WithCancel(context.Background())

	e.tools = append(append(e.tools, trips.Handlers(e.kit)...), operations.Handlers(e.kit)...)
	e.routes = append(e.routes, e.pages.Mount)
	e.jobs = append(e.jobs, e.Process.Sweep)
	if !storage.Alone {
		e.jobs = append(e.jobs, func(ctx context.Context) { streams.WakeOnChanges(ctx, storage.Log) })
	}
	e.chores = append(e.chores, e.kit.Offers.Purge)
	return nil
}

func (e *Engine) returnURL(ctx context.Context, b projections.Booking) (string, error) {
	if e.config.ReturnURL == nil {
		return e.pages.URL(ctx, b)
	}
	target := *e.config.ReturnURL
	query := target.Query()
	query.Set("booking_id", b.State.ID)
	target.RawQuery = query.Encode()
	return target.String(), nil
}
