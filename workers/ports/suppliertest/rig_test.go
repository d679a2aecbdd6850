package suppliertest

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/duffel"
	"github.com/waybill/waybill/internal/liteapi"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/internal/sandbox/duffeldoor"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/internal/sandbox/liteapidoor"
	"github.com/waybill/waybill/workers/ports"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is one supplier under test.
type rig struct {
	*testing.T
	ports.Supplier
	kind  travel.Kind
	world *sandbox.World // nil for a real supplier
	url   string         // of the door, if there is one
	ahead *atomic.Int64  // how far the world's clock runs ahead
}

type backend struct {
	name string
	kind travel.Kind
	open func(*rig) ports.Supplier
}

var (
	portFlights = backend{"sandbox flights", travel.KindFlight, func(r *rig) ports.Supplier { return r.openWorld().Flights() }}
	portHotels  = backend{"sandbox hotels", travel.KindHotel, func(r *rig) ports.Supplier { return r.openWorld().Hotels() }}
	duffelDoor  = backend{"Duffel door", travel.KindFlight, func(r *rig) ports.Supplier {
		r.serve(duffeldoor.New(r.openWorld()))
		return must(duffel.New(duffel.Config{Token: "duffel_test_" + currency, URL: r.url}))
	}}
	liteAPIDoor = backend{"LiteAPI door", travel.KindHotel, func(r *rig) ports.Supplier {
		r.serve(liteapidoor.New(r.openWorld()))
		return must(liteapi.New(liteapi.Config{Key: "sand_any", URL: r.url}))
	}}
	duffelTestMode = backend{"Duffel test mode", travel.KindFlight, func(r *rig) ports.Supplier {
		return testMode(r, must(duffel.New(duffel.Config{Token: r.secret("WAYBILL_TEST_DUFFEL_TOKEN")})))
	}}
	liteAPITestMode = backend{"LiteAPI test mode", travel.KindHotel, func(r *rig) ports.Supplier {
		return testMode(r, must(liteapi.New(liteapi.Config{Key: r.secret("WAYBILL_TEST_LITEAPI_KEY")})))
	}}

	sandboxFlights = []backend{portFlights, duffelDoor}
	sandboxHotels  = []backend{portHotels, liteAPIDoor}
	sandboxes      = slices.Concat(sandboxFlights, sandboxHotels)
	everyBackend   = slices.Concat(sandboxes, []backend{duffelTestMode, liteAPITestMode})
)

func each(t *testing.T, backends []backend, test func(r *rig)) {
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) {
			r := &rig{T: t, kind: b.kind, ahead: new(atomic.Int64)}
			r.Supplier = b.open(r)
			test(r)
		})
	}
}

func (r *rig) secret(name string) string {
	if os.Getenv(name) == "" {
		r.Skipf("%s is not set", name)
	}
	return os.Getenv(name)
}

func testMode(r *rig, client interface {
	ports.Supplier
	Live() bool
}) ports.Supplier {
	if client.Live() {
		r.Fatal("the key is live, and this suite books: use a test key")
	}
	return client
}

func (r *rig) openWorld() *sandbox.World {
	r.world = must(sandbox.Open(r.Context(), sandbox.Config{
		Dir: r.TempDir(), Now: func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) },
	}))
	r.Cleanup(func() { r.world.Close() })
	return r.world
}

func (r *rig) serve(door http.Handler) {
	server := httptest.NewServer(http.StripPrefix("/door", checkedAgainstSpec(r, door)))
	r.Cleanup(server.Close)
	r.url = server.URL + "/door"
}

func (r *rig) fault(op string, effect faults.Effect) {
	if err := r.world.Faults().Add(faults.Fault{Op: string(r.kind) + "." + op, Effect: effect}); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) want(outcome string, err error) {
	r.Helper()
	if got := Outcome(err); got != outcome {
		r.Fatalf("got %s (%v), want %s", got, err, outcome)
	}
}

// ledger lists the statuses of the world's orders.
func (r *rig) ledger() (statuses []string) {
	for _, order := range must(r.world.Ledger(r.Context(), "")).Orders {
		statuses = append(statuses, order.Status)
	}
	return statuses
}

var (
	day      = travel.DateOf(time.Now()).AddDays(60)
	oneAdult = travel.Occupancy{Adults: 1}
	currency = cmp.Or(os.Getenv("WAYBILL_TEST_CURRENCY"), "USD")
)

func airport(code string) travel.Place {
	found, _ := places.World{}.Airport(code)
	return travel.Place{Code: code, Airports: []travel.Airport{found}}
}

func flightQuery(party travel.Occupancy) ports.FlightQuery {
	from, to := airport("MAD"), airport("JFK")
	return ports.FlightQuery{Party: party, Cabin: travel.Economy, Currency: currency,
		Legs: []ports.Leg{{Origin: from, Destination: to, Date: day}, {Origin: to, Destination: from, Date: day.AddDays(7)}}}
}

func hotelQuery(rooms ...travel.Occupancy) ports.HotelQuery {
	return ports.HotelQuery{Checkin: day, Checkout: day.AddDays(2), Rooms: rooms, Nationality: "GB", Currency: currency}
}

// search takes a flight's party, or one for each room.
func (r *rig) search(parties ...travel.Occupancy) ([]travel.Offer, error) {
	if flights, ok := r.Supplier.(ports.Flights); ok {
		return flights.Search(r.Context(), flightQuery(parties[0]))
	}
	query := hotelQuery(parties...)
	for _, listed := range r.listed() {
		query.Hotels = append(query.Hotels, listed.Hotel)
	}
	return r.Supplier.(ports.Hotels).Search(r.Context(), query)
}

// listed is a small town's hotels.
func (r *rig) listed() []travel.Listing {
	city, _ := places.World{}.City("Positano", "IT")
	hotels := must(r.Supplier.(ports.Hotels).List(r.Context(), ports.HotelListQuery{Area: city.Area()})).Hotels
	return hotels[:min(len(hotels), ports.HotelsPerSearch)]
}

// find is the cheapest offer that fits, by default for one adult.
func (r *rig) find(fits func(travel.Offer) bool, parties ...travel.Occupancy) travel.Offer {
	if parties == nil {
		parties = []travel.Occupancy{oneAdult}
	}
	offers := slices.DeleteFunc(must(r.search(parties...)), func(o travel.Offer) bool {
		// In Duffel's test mode only its own airline books reliably.
		return !fits(o) || r.world == nil && o.Flight != nil && o.Flight.Carrier.Code != "ZZ"
	})
	if len(offers) == 0 {
		r.Fatal("no offer fits")
	}
	return slices.MinFunc(offers, func(a, b travel.Offer) int { return cmp.Compare(a.Cost.Minor, b.Cost.Minor) })
}

func anyOffer(travel.Offer) bool { return true }

func fare(name string) func(travel.Offer) bool {
	return func(o travel.Offer) bool { return o.Flight.FareName == name && !o.Flight.PassportRequired }
}

func freeToCancel(o travel.Offer) bool {
	if o.Stay != nil {
		return o.Stay.RefundableUntil().After(time.Now())
	}
	return fare("Flex")(o)
}

// request quotes an offer and names travelers who fit it.
func (r *rig) request(offer travel.Offer) ports.OrderRequest {
	quoted, err := r.Quote(r.Context(), offer)
	r.want(Done, err)
	request := ports.OrderRequest{BookingID: "bkg_" + rand.Text(), ItemID: "item_1", Offer: quoted, Contact: travel.Contact{Email: "party@example.com", Phone: "+442079460000"}}
	if quoted.Flight != nil {
		request.Travelers = [][]travel.Traveler{travelers(quoted.Flight.Party)}
		return request
	}
	for _, room := range quoted.Stay.Rooms {
		request.Travelers = append(request.Travelers, travelers(room.Occupancy))
	}
	return request
}

func travelers(party travel.Occupancy) (all []travel.Traveler) {
	for i, age := range slices.Concat(slices.Repeat([]int{40}, party.Adults), party.ChildAges) {
		all = append(all, travel.Traveler{
			FirstName: "Zoë" + string(rune('a'+i)), LastName: "O'Tester", Gender: "female", Title: "ms",
			Born: travel.DateOf(day.In(time.UTC).AddDate(-age, -6, 0)),
		})
	}
	return all
}

func (r *rig) book(offer travel.Offer) (ports.OrderRequest, travel.Order) {
	request := r.request(offer)
	order, err := r.Order(r.Context(), request)
	r.want(Done, err)
	return request, order
}
