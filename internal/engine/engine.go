// Package engine joins the parts of one waybill process, whichever storage, bus and providers it is given.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/gateway"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/internal/travelerpage"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/offers"
	"github.com/waybill/waybill/workers/pipeline"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/process"
	"github.com/waybill/waybill/workers/tools"
	"github.com/waybill/waybill/workers/tools/operations"
	"github.com/waybill/waybill/workers/tools/search"
	"github.com/waybill/waybill/workers/tools/trips"
)

// Storage is where everything is kept.
type Storage struct {
	DB   *sqldb.DB
	Log  eventlog.Store
	Keys *eventlog.Keyring
	// Shared means that other processes use it too.
	Shared bool
}

// Bus is this process's ends of the toolbus. A gateway has only Calls, a worker only the other two.
type Bus struct {
	Calls    toolbus.Transport
	Commands message.Subscriber
	Results  message.Publisher
	// Ready may be nil.
	Ready func(context.Context) error
}

// LocalBus keeps calls in the process.
func LocalBus() Bus {
	local := toolbus.NewLocal()
	return Bus{Calls: local, Commands: local, Results: local}
}

// Providers are the outside services. A supplier that is nil hides its tools.
type Providers struct {
	Flights  ports.Flights
	Hotels   ports.Hotels
	Payments ports.Payments
	// Live means that real money moves.
	Live bool
}

// Config is checked by whoever makes it.
type Config struct {
	Storage   Storage
	Bus       Bus
	Providers Providers
	Verifier  pipeline.Verifier

	Pricing      travel.Pricing
	QuoteTTL     time.Duration
	ToolTimeouts map[string]time.Duration
	RateLimit    int
	PublicURL    string
	// ReturnURL, if set, is where checkout ends instead of the traveler's page.
	ReturnURL *url.URL
	// Announcers get each change of a booking. Their names key their places in the log.
	Announcers    map[string]func(context.Context, []projections.Announcement) error
	CallRetention time.Duration

	Metrics *prometheus.Registry
	Version string
	Log     *slog.Logger
}

// Engine is a running process's share of waybill.
type Engine struct {
	// Mux has health and metrics, and on a gateway everything that callers use.
	Mux     *http.ServeMux
	Process *process.Process

	config   Config
	kit      *tools.Kit
	pages    *travelerpage.Pages
	runners  []*projections.Runner
	recorder *eventlog.Recorder
	worker   *pipeline.Worker

	drain, stop context.CancelFunc
	background  sync.WaitGroup
}

// Start builds the engine and starts its background work. It needs Close.
func Start(ctx context.Context, config Config) (*Engine, error) {
	e := &Engine{config: config}
	if err := e.assemble(ctx); err != nil {
		return nil, err
	}
	registry, err := newRegistry(e.kit, config.ToolTimeouts)
	if err != nil {
		return nil, err
	}
	e.registerMetrics()
	routes := gateway.Config{
		Bus: config.Bus.Calls, Registry: registry, Verifier: config.Verifier, Metrics: config.Metrics,
		Ready: e.ready, PublicURL: config.PublicURL, Version: config.Version, Log: config.Log,
	}
	if e.Mux = gateway.Health(routes); config.Bus.Calls != nil {
		e.Mux = gateway.New(routes)
		e.pages.Mount(e.Mux)
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	e.stop = stop
	if config.Bus.Commands == nil {
		return e, nil
	}
	if err := e.startWorker(running, registry); err != nil {
		stop()
		return nil, err
	}
	return e, nil
}

func (e *Engine) assemble(ctx context.Context) error {
	c, storage := e.config, e.config.Storage
	streams := projections.NewStreams(storage.Log, storage.Keys)
	node := "embedded" // so that a restart need not wait out its own holds
	if storage.Shared {
		node = eventlog.NewID()
	}
	followers := []projections.Projection{projections.Index(streams)}
	for name, deliver := range c.Announcers {
		followers = append(followers, projections.Announcements(name, streams, deliver))
	}
	for _, projection := range followers {
		runner, err := projections.NewRunner(ctx, projection, storage.Log, storage.DB, node)
		if err != nil {
			return fmt.Errorf("start the %s projection: %w", projection.Name, err)
		}
		e.runners = append(e.runners, runner)
	}

	e.pages = &travelerpage.Pages{Streams: streams, Keys: storage.Keys, PublicURL: c.PublicURL, Sandbox: !c.Providers.Live, Log: c.Log}
	e.Process = process.New(process.Config{
		Streams: streams, Due: projections.DueWork{DB: storage.DB}, Payments: c.Providers.Payments,
		Suppliers: map[travel.Kind]ports.Supplier{travel.KindFlight: c.Providers.Flights, travel.KindHotel: c.Providers.Hotels},
		Pricing:   c.Pricing, QuoteTTL: c.QuoteTTL, ReturnURL: e.returnURL, RecordOnly: c.Bus.Commands == nil, Now: time.Now, Log: c.Log,
	})
	e.pages.Refresh = e.Process.Refresh
	e.recorder = eventlog.NewRecorder(storage.Log, storage.Keys, storage.DB, c.Log)
	e.kit = &tools.Kit{
		Streams: streams, Lists: projections.Lists{DB: storage.DB, Index: e.runners[0]}, Keys: storage.Keys,
		Offers: offers.New(storage.DB), Process: e.Process, Places: places.World{}, Flights: c.Providers.Flights, Hotels: c.Providers.Hotels,
		Pricing: c.Pricing, PageURL: e.pages.URL, Sandbox: !c.Providers.Live, Now: time.Now, Log: c.Log,
	}
	e.kit.Draining, e.drain = context.WithCancel(context.WithoutCancel(ctx))
	return nil
}

// CheckTimeouts reports what Start would about the tools that the time-outs name.
func CheckTimeouts(c Config) error {
	_, err := newRegistry(&tools.Kit{Flights: c.Providers.Flights, Hotels: c.Providers.Hotels}, c.ToolTimeouts)
	return err
}

func newRegistry(kit *tools.Kit, timeouts map[string]time.Duration) (*toolbus.Registry, error) {
	registry, err := toolbus.NewRegistry(slices.Concat(search.Handlers(kit), trips.Handlers(kit), operations.Handlers(kit))...)
	if err != nil {
		return nil, err
	}
	for tool, timeout := range timeouts {
		if err := registry.SetTimeout(tool, timeout); err != nil {
			return nil, fmt.Errorf("--tool-timeout: %w", err)
		}
	}
	return registry, nil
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

func (e *Engine) ready(ctx context.Context) error {
	if e.kit.Draining.Err() != nil {
		return errors.New("shutting down")
	}
	if e.config.Bus.Ready != nil {
		if err := e.config.Bus.Ready(ctx); err != nil {
			return err
		}
	}
	if err := e.config.Storage.DB.Ping(ctx); err != nil {
		return err
	}
	_, err := e.config.Storage.Log.Head(ctx)
	return err
}

// Drain begins the shutdown: readiness fails and status waits answer at once.
func (e *Engine) Drain() { e.drain() }

// Close finishes the calls and booking steps under way, for as long as ctx lets it, and stores
// the last call records. Whatever it cuts short, the next start takes up.
func (e *Engine) Close(ctx context.Context) (err error) {
	e.Drain()
	if e.worker != nil {
		err = e.worker.Close()
	}
	if cut := e.Process.Close(ctx); cut != nil {
		e.config.Log.Warn("stopping with booking steps under way; they will be looked up")
	}
	e.stop()
	e.background.Wait()
	return err
}
