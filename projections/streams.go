// Package projections turns the log into what is read: compact results folded from one stream,
// and tables that follow the whole log.
package projections

import (
	"context"

	"github.com/waybill/waybill/domain/action"
	"github.com/waybill/waybill/domain/approval"
	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/trip"
	"github.com/waybill/waybill/internal/eventlog"
)

// A trip or a booking as folded from its stream.
type (
	Trip    = eventlog.Folded[trip.Trip]
	Booking = eventlog.Folded[booking.Booking]
)

// Streams are the aggregates in a log.
type Streams struct {
	Trips    *eventlog.Aggregates[trip.Trip, trip.Event]
	Bookings *eventlog.Aggregates[booking.Booking, booking.Event]
	// Approvals are by call, Rules and Wallets by user, and Actions by idempotency key.
	Approvals *eventlog.Aggregates[approval.Approval, approval.Event]
	Rules     *eventlog.Aggregates[approval.Rules, *approval.RuleSet]
	Actions   *eventlog.Aggregates[action.Action, action.Event]
	Wallets   *eventlog.Aggregates[payment.Wallet, *payment.CustomerCreated]
}

// NewStreams reads and writes trips and bookings in a store.
func NewStreams(store eventlog.Store, keys *eventlog.Keyring) Streams {
	return Streams{
		Trips:     eventlog.NewAggregates(store, keys, "trip", trip.Events, trip.Evolve),
		Bookings:  eventlog.NewAggregates(store, keys, "booking", booking.Events, booking.Evolve),
		Approvals: eventlog.NewAggregates(store, keys, "approval", approval.Events, approval.Evolve),
		Rules:     eventlog.NewAggregates(store, keys, "rules", []*approval.RuleSet{{}}, approval.EvolveRules),
		Actions:   eventlog.NewAggregates(store, keys, "action", action.Events, action.Evolve),
		Wallets:   eventlog.NewAggregates(store, keys, "wallet", []*payment.CustomerCreated{{}}, payment.EvolveWallet),
	}
}

// WakeOnChanges ends this node's status waits when another node changes their bookings.
// It runs until ctx ends, and reads nothing while nobody waits.
func (s Streams) WakeOnChanges(ctx context.Context, store eventlog.Store) {
	s.Bookings.WakeOnChanges(ctx, store)
}
