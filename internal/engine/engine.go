// Package engine joins the parts of one waybill process, whichever storage, bus and providers it is given.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/gateway"
	"github.com/waybill/waybill/internal/travelerpage"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/pipeline"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/process"
	"github.com/waybill/waybill/workers/tools"
	"github.com/waybill/waybill/workers/tools/calls"
)

// Storage is where everything is kept.
type Storage struct {
	DB   *sqldb.DB
	Log  eventlog.Store
	Keys *eventlog.Keyring
	// Alone means that no other server uses it, as the lock on a data folder ensures.
	Alone bool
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
	Announcers map[string]func(context.Context, []projections.Announcement) error

	Search     SearchConfig
	Product    ProductConfig
	Monitoring MonitoringConfig

	Metrics *prometheus.Registry
	Version string
	Log     *slog.Logger
}

// Engine is a running process's share of waybill.
type Engine struct {
	// Mux has health and metrics, and on a gateway everything that callers use.
	Mux      *http.ServeMux
	Process  *process.Process
	Registry *toolbus.Registry

	config   Config
	kit      *tools.Kit
	pages    *travelerpage.Pages
	recorder *eventlog.Recorder
	record   func(eventlog.Call)
	calls    calls.Finder
	worker   *pipeline.Worker

	// What the features add. Routes are a gateway's; runners, jobs and chores a worker's.
	tools   []toolbus.Handler
	domains map[string]string
	routes  []func(*http.ServeMux)
	runners []*projections.Runner
	jobs    []func(context.Context)
	chores  []func(ctx context.Context, now time.Time) error

	node        string
	drain, stop context.CancelFunc
	background  sync.WaitGroup
}

// Assemble joins the parts and touches no storage, bus or provider, which may be missing.
func Assemble(config Config) (*Engine, error) {
	e := &Engine{config: config, node: "embedded"} // so that a restart need not wait out its own holds
	if !config.Storage.Alone {
		e.node = eventlog.NewID()
	}
	for _, add := range []func() error{e.addBookings, e.addSearch, e.addMonitoring, e.addProduct} {
		if err := add(); err != nil {
			return nil, err
		}
	}
	var err error
	if e.Registry, err = toolbus.NewRegistry(e.tools...); err != nil {
		return nil, err
	}
	for tool, timeout := range config.ToolTimeouts {
		if err := e.Registry.SetTimeout(tool, timeout); err != nil {
			return nil, fmt.Errorf("--tool-timeout: %w", err)
		}
	}
	return e, nil
}

// Start assembles an engine and starts its background work. It needs Close.
func Start(ctx context.Context, config Config) (*Engine, error) {
	e, err := Assemble(config)
	if err != nil {
		return nil, err
	}
	for _, runner := range e.runners {
		if err := runner.Register(ctx); err != nil {
			return nil, fmt.Errorf("start the %s projection: %w", runner.Name, err)
		}
	}
	if err := e.reconcile(ctx); err != nil {
		return nil, err
	}
	e.registerMetrics()
	routes := gateway.Config{
		Bus: config.Bus.Calls, Registry: e.Registry, Verifier: config.Verifier, Metrics: config.Metrics,
		Ready: e.ready, Domains: e.domains, PastCall: e.calls.Result, PublicURL: config.PublicURL, Version: config.Version, Log: config.Log,
	}
	if e.Mux = gateway.Health(routes); config.Bus.Calls != nil {
		e.Mux = gateway.New(routes)
		for _, mount := range e.routes {
			mount(e.Mux)
		}
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	e.stop = stop
	if config.Bus.Commands == nil {
		return e, nil
	}
	if err := e.startWorker(running); err != nil {
		stop()
		return nil, err
	}
	return e, nil
}

// follow has workers feed a projection.
func (e *Engine) follow(p projections.Projection) *projections.Runner {
	runner := projections.NewRunner(p, e.config.Storage.Log, e.config.Storage.DB, e.node)
	e.runners = append(e.runners, runner)
	return runner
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
