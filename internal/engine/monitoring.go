package engine

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/waybill/waybill/internal/console"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/tracing"
	"github.com/waybill/waybill/projections/monitor"
	"github.com/waybill/waybill/workers/tools/calls"
)

// MonitoringConfig is for call records.
type MonitoringConfig struct {
	Retention time.Duration
	// OTLPEndpoint is a collector for spans, or empty.
	OTLPEndpoint string
}

var fareArguments = []string{
	"trip_type", "departure_dates", "departure_date_ranges", "return_dates", "return_date_ranges", "stay_days", "stay_days_range",
	"cabin_class", "direct_only", "max_price", "sort_by", "limit", "currency", "locale",
}

// publicArguments are the ones that analysts may read. Everything else is sealed: free text,
// people, nationalities, coordinates, and whatever is not listed here.
var publicArguments = map[string][]string{
	"flight_search":    {"search", "price_check", "trip_id", "traveler_counts.adults", "traveler_counts.children", "traveler_counts.infants", "currency", "locale"},
	"flight_calendar":  append([]string{"origin", "destination"}, fareArguments...),
	"find_destination": append([]string{"origins", "destinations", "themes"}, fareArguments...),
	"flight_details":   {"trip_item_token", "seat_row"},
	"hotel_search": {
		"destination.city_name", "destination.country_code", "destination.hotel_name", "destination.hotel_ids", "destination.radius_km",
		"checkin", "checkout", "adults", "children", "rooms", "filters", "trip_id", "currency", "locale",
	},
	"hotel_details":      {"hotel_id", "hotel_ref", "checkin", "checkout"},
	"visa_requirements":  {"destination_country"},
	"weather_forecast":   {"country_code", "start_date", "end_date"},
	"currency_convert":   {"from", "to"},
	"trip":               {"trip_id", "version", "add_item", "remove_item", "offer_id", "copy_travelers_from", "schedule_quote", "payment_type"},
	"book":               {"create.trip_id", "create.save_card", "status"},
	"trips_list":         {"status", "limit"},
	"booking_cancel":     {"preview", "commit"},
	"booking_inspect":    {"booking_id"},
	"booking_resolve":    {"booking_id", "action", "item_id", "amount"},
	"call_inspect":       {"call_id", "user_id"},
	"bookings_attention": {"limit"},
}

// addMonitoring comes after the features whose tools publicArguments names.
func (e *Engine) addMonitoring() error {
	c, storage := e.config, e.config.Storage
	e.recorder = eventlog.NewRecorder(storage.Log, storage.Keys, storage.DB, c.Log)
	e.record = e.recorder.Record
	e.jobs = append(e.jobs, e.recorder.Run)
	e.chores = append(e.chores, func(ctx context.Context, now time.Time) error {
		limit := now.Add(-c.Monitoring.Retention)
		return errors.Join(e.recorder.DeleteCallsBefore(ctx, limit), monitor.Forget(ctx, storage.DB, limit))
	})

	monitoring := monitor.Projection(storage.DB, "")
	monitoring.Yields = func() bool { return e.worker.Shedding() }
	e.calls = calls.Finder{Monitor: monitor.Monitor{DB: storage.DB, Log: storage.Log}, Keys: storage.Keys, CatchUp: e.follow(monitoring).CatchUp}
	e.tools = append(e.tools, e.calls.Handler())
	for i := range e.tools {
		if public, listed := publicArguments[e.tools[i].Spec.Name]; listed {
			e.tools[i].Public = public
		}
	}
	e.routes = append(e.routes, func(mux *http.ServeMux) {
		console.Console{
			Bus: c.Bus.Calls, Verify: c.Verifier.Verify, Registry: e.Registry, Monitor: e.calls.Monitor, Streams: e.kit.Streams, Lists: e.kit.Lists,
			CatchUp: e.calls.CatchUp, PublicURL: c.PublicURL, Sandbox: !c.Providers.Live, Log: c.Log,
		}.Mount(mux)
	})
	if c.Monitoring.OTLPEndpoint == "" {
		return nil
	}
	exporter, err := tracing.New(context.Background(), c.Monitoring.OTLPEndpoint)
	if err != nil {
		return err
	}
	e.record = func(call eventlog.Call) {
		exporter.Record(call)
		e.recorder.Record(call)
	}
	e.jobs = append(e.jobs, func(ctx context.Context) {
		<-ctx.Done()
		if err := exporter.Close(); err != nil {
			c.Log.Warn("the last spans were not sent", "error", err)
		}
	})
	return nil
}
