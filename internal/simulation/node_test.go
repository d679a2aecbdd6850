package simulation

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/pipeline"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/process"
	"github.com/waybill/waybill/workers/tools"
	"github.com/waybill/waybill/workers/tools/consent"
	"github.com/waybill/waybill/workers/tools/trips"
)

const quoteTTL = 90 * time.Second

var pricing = travel.Pricing{Currency: "USD", Step: 1, Markup: map[travel.Kind]travel.Markup{
	travel.KindFlight: {BasisPoints: 300}, travel.KindHotel: {BasisPoints: 1500},
}}

// node is one life of a worker. Once it is dead, nothing that it does reaches the world.
type node struct {
	*world
	name     string
	place    int
	bus      *toolbus.Local
	process  *process.Process
	life     context.Context
	die      context.CancelFunc
	resumeAt atomic.Int64 // in Unix nanoseconds
}

// tokens are "user.role.".
type tokens struct{}

func (tokens) Verify(token string) (toolbus.Caller, error) {
	parts := strings.Split(token, ".")
	return toolbus.Caller{User: parts[0], Roles: parts[1:2]}, nil
}

func (w *world) startNode(place int) {
	n := &node{world: w, name: fmt.Sprint("worker", place), place: place, bus: toolbus.NewLocal()}
	n.life, n.die = context.WithCancel(w.running)
	streams := projections.NewStreams(nodeLog{node: n}, w.keys)
	page := func(context.Context, projections.Booking) (string, error) { return "https://waybill.test/done", nil }
	n.process = process.New(process.Config{
		Streams: streams, Due: nodeDue{projections.DueWork{DB: w.db}, n}, Payments: nodePayments{w.sandbox.Payments(), n},
		Suppliers: map[travel.Kind]ports.Supplier{
			travel.KindFlight: nodeSupplier{w.sandbox.Flights(), n}, travel.KindHotel: nodeSupplier{w.sandbox.Hotels(), n},
		},
		Pricing: pricing, QuoteTTL: quoteTTL, ReturnURL: page, Now: time.Now, Log: w.logger,
	})
	kit := &tools.Kit{
		Streams: streams, Lists: projections.Lists{DB: w.db, Index: w.index}, Keys: w.keys, Offers: w.offers, Process: n.process,
		Places: places.World{}, Pricing: pricing, PageURL: page, ApprovalTTL: 10 * time.Minute, Draining: n.life, Now: time.Now, Log: w.logger,
	}
	registry, err := toolbus.NewRegistry(append(trips.Handlers(kit), consent.Handlers(kit, nil)...)...)
	w.must(err)
	worker, err := pipeline.New(pipeline.Config{Registry: registry, Verifier: tokens{}, Log: w.logger}, n.bus, n.bus)
	w.must(err)
	w.background.Go(func() { _ = worker.Run(n.life) }) // a dead worker's complaints go unheard
	<-worker.Running()
	w.background.Go(func() {
		n.process.Sweep(n.life)
		_ = n.process.Close(n.life)
	})
	w.nodes[place].Store(n)
}

func (n *node) dead() bool { return n.life.Err() != nil }

func (n *node) crash(downFor time.Duration) {
	n.die()
	n.stragglers.Go(func() {
		time.Sleep(downFor)
		n.turn(n.name + " restart")
		n.startNode(n.place)
	})
}

// pause holds all that the worker sends and hears, while its leases and time-outs run on.
func (n *node) pause(d time.Duration) { n.resumeAt.Store(time.Now().Add(d).UnixNano()) }

func (n *node) pausedFor() time.Duration { return time.Until(time.Unix(0, n.resumeAt.Load())) }

// awake takes a turn while the worker is not paused, and reports whether it is alive.
func (n *node) awake(label string) bool {
	for !n.dead() {
		if n.turn(label); n.pausedFor() <= 0 {
			break
		}
		// Timers that end together would fire in a random order.
		eventlog.Pause(n.life, n.pausedFor()+time.Duration(n.dice.IntN(1e6)))
	}
	return !n.dead()
}

// wakeOthers stands in for following the log, which ends status waits on other workers.
func (n *node) wakeOthers(bookingID string) {
	for i := range n.nodes {
		if other := n.nodes[i].Load(); other != n {
			other.process.Streams.Bookings.Wake(bookingID)
		}
	}
}

// reach picks a worker for a caller, in the caller's turn. It is nil if that one is down.
func (w *world) reach(actor string) *node {
	w.turn(actor)
	if n := w.nodes[w.dice.IntN(len(w.nodes))].Load(); !n.dead() && n.pausedFor() <= 0 {
		return n
	}
	return nil
}
