// Package pipeline is the worker that every tool call passes through, whichever way it came in.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/spare"
)

// drainTimeout bounds the wait for calls in flight when a worker stops.
const drainTimeout = 30 * time.Second

// Verifier names the holder of a token. It refuses with a *toolbus.Error.
type Verifier interface {
	Verify(token string) (toolbus.Caller, error)
}

// Config needs Registry and Verifier. The rest is optional.
type Config struct {
	Registry  *toolbus.Registry
	Verifier  Verifier
	RateLimit int                 // calls a minute per user; 0 is none
	Record    func(eventlog.Call) // must not block
	Metrics   prometheus.Registerer
	Log       *slog.Logger
}

// Worker answers commands.
type Worker struct {
	config  Config
	router  *message.Router
	limiter *limiter // nil without a rate limit
	metrics *metrics
	running map[string]*bound // by tool
	waiting *bound
	shedder shedder
	tools   sync.WaitGroup // those that outlive their time-out too
	spare   *spare.Goroutines

	claimed atomic.Bool // by Run, or by a Close that came first
	closing context.Context
	close   context.CancelFunc
	stopped chan struct{}
	err     error // set before stopped is closed
}

// New builds a worker that reads commands from subscriber and gives results to publisher.
func New(config Config, subscriber message.Subscriber, publisher message.Publisher) (*Worker, error) {
	if config.Registry == nil || config.Verifier == nil {
		return nil, errors.New("the pipeline needs a registry and a verifier")
	}
	if config.RateLimit < 0 {
		return nil, fmt.Errorf("the rate limit is %d; give calls a minute per user, or 0 for none", config.RateLimit)
	}
	config.Log = cmp.Or(config.Log, slog.Default())
	w := &Worker{
		config: config, limiter: newLimiter(config.RateLimit), spare: spare.New(),
		running: map[string]*bound{}, waiting: &bound{limit: maxWaiting}, stopped: make(chan struct{}),
	}
	w.closing, w.close = context.WithCancel(context.Background())
	tools := toolbus.Names(config.Registry.Specs())
	for _, tool := range tools {
		w.running[tool] = &bound{limit: maxRunningPerTool}
	}
	w.shedder.queue, w.shedder.running = queueForCPU, w.countRunning
	var err error
	if w.metrics, err = newMetrics(config.Metrics, tools); err != nil {
		return nil, err
	}
	if w.router, err = message.NewRouter(message.RouterConfig{CloseTimeout: drainTimeout}, routerLog{log: config.Log}); err != nil {
		return nil, err
	}
	w.router.AddMiddleware(
		w.trace,
		gate(w.authenticate), gate(w.lookUp), gate(w.limitRate), gate(w.shedSearch), gate(validate),
		w.deadline, retry,
	)
	w.router.AddHandler("tools", toolbus.TopicCommands, subscriber, toolbus.TopicResults, publisher, runTool)
	return w, nil
}

// Run serves until ctx ends or Close is called, and returns once the calls in flight have ended.
func (w *Worker) Run(ctx context.Context) error {
	if !w.claimed.CompareAndSwap(false, true) {
		<-w.stopped
		return w.err
	}
	defer close(w.stopped)
	defer w.spare.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.closing, cancel)()
	if w.err = w.router.Run(ctx); w.err == nil {
		w.err = w.awaitTools()
	}
	return w.err
}

// Running is closed once the worker takes commands.
func (w *Worker) Running() <-chan struct{} { return w.router.Running() }

// Close stops taking commands and waits for those in flight.
func (w *Worker) Close() error {
	w.close()
	if w.claimed.CompareAndSwap(false, true) {
		close(w.stopped)
	}
	<-w.stopped
	return w.err
}

// awaitTools lets work whose caller was already told of a time-out finish before the stores close.
func (w *Worker) awaitTools() error {
	idle := make(chan struct{})
	go func() {
		w.tools.Wait()
		close(idle)
	}()
	select {
	case <-idle:
		return nil
	case <-time.After(drainTimeout):
		return fmt.Errorf("tools were still running %s after the worker stopped", drainTimeout)
	}
}

// routerLog passes on the router's errors only: it would otherwise build a line for every message.
type routerLog struct {
	watermill.NopLogger
	log *slog.Logger
}

func (l routerLog) Error(msg string, err error, _ watermill.LogFields) {
	l.log.Error(msg, "error", err)
}
