package projections

import (
	"testing"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/domain/trip"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/eventlog/sqlstore"
	"github.com/waybill/waybill/internal/testenv"
)

var noon = time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// node is one process's view of the data.
type node struct {
	Streams
	t     *testing.T
	name  string
	db    *sqldb.DB
	store eventlog.Store
}

// onTwoNodes runs a test on each database.
func onTwoNodes(t *testing.T, test func(t *testing.T, a, b node)) {
	t.Parallel()
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		start := func(name string) node {
			db := open()
			store := sqlstore.New(db)
			return node{NewStreams(store, must(eventlog.OpenKeyring(t.Context(), db, make([]byte, eventlog.KeySize)))), t, name, db, store}
		}
		test(t, start("a"), start("b"))
	})
}

func (n node) runner(p Projection) *Runner {
	r := NewRunner(p, n.store, n.db, n.name)
	return must(r, r.Register(n.t.Context()))
}

func (n node) lists() Lists { return Lists{n.db, n.runner(Index(n.Streams))} }

func hotel(name string) travel.Offer {
	price := must(money.Parse("100.00", "EUR"))
	return travel.Offer{
		Kind: travel.KindHotel, Cost: price, Price: price, Cities: []string{"Zürich"},
		Stay: &travel.Stay{Hotel: travel.Hotel{Name: name}, Checkin: "2025-05-01", Checkout: "2025-05-03"},
	}
}

func withHotel(name string) trip.Event {
	return &trip.Edited{Put: []trip.Item{{ID: "item_1", Offer: hotel(name)}}}
}

func opened(id string) booking.Event {
	return &booking.Opened{ID: id, TripID: "trip of " + id, Lines: []booking.Line{{ID: "item_1", Offer: hotel("Adler")}}}
}

func (n node) changeTrip(user, id string, at time.Time, events ...trip.Event) {
	must(n.Trips.Update(n.t.Context(), id, func(Trip) (eventlog.Change[trip.Event], error) {
		return eventlog.Change[trip.Event]{Events: events, At: at, Meta: eventlog.Meta{User: user}}, nil
	}))
}

func (n node) changeBooking(id string, at time.Time, events ...booking.Event) Booking {
	return must(n.Bookings.Update(n.t.Context(), id, func(Booking) (eventlog.Change[booking.Event], error) {
		return eventlog.Change[booking.Event]{Events: events, At: at, Meta: eventlog.Meta{User: "ana"}}, nil
	}))
}
