package simulation

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/internal/sandbox/inventory"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/ports"
)

// traveler is a user and their agent, who repeats with the same key whatever gets no answer.
type traveler struct {
	*world
	user  string
	whim  *rand.Rand
	calls int
}

func newTraveler(w *world, i int) *traveler {
	return &traveler{world: w, user: fmt.Sprint("user", i), whim: rand.New(rand.NewPCG(w.seed, uint64(100+i)))}
}

func (t *traveler) sometimes(percent int) bool { return t.whim.IntN(100) < percent }

// answer is what the travelers read of any tool's result.
type answer struct {
	OK       bool         `json:"-"`
	Code     toolbus.Code `json:"-"`
	TripID   string       `json:"trip_id"`
	Approval string       `json:"approval_id"`
	Draft    struct{ Arguments struct{ Total string } }
	Pending  struct{ ID, Total string } `json:"pending_booking"`
	Booking  struct {
		Status booking.Status
		Booked []string `json:"booked_items"`
		Totals projections.Totals
	}
	Checkout *projections.CheckoutView `json:"checkout_session"`
	Cards    []struct {
		ID string `json:"payment_method_id"`
	} `json:"payment_methods"`
	QuoteID string `json:"quote_id"`
	Refund  string
	Items   []struct {
		ID     string `json:"item_id"`
		Refund string
	}
}

// prepare makes a call, which may run beside others. Some are sent twice at once.
func (t *traveler) prepare(token, tool, format string, args ...any) func() answer {
	t.calls++
	key, twice := fmt.Sprint(t.user, "/", t.calls), t.sometimes(10)
	cmd := toolbus.Command{Tool: tool, Token: token, IdempotencyKey: key, Arguments: fmt.Appendf(nil, format, args...)}
	return func() answer {
		if !twice {
			return t.insist(key+" "+tool, cmd)
		}
		t.count("call: raced with its repeat")
		a, b := together(func() answer { return t.insist(key+"a "+tool, cmd) }, func() answer { return t.insist(key+"b "+tool, cmd) })
		if a.OK && b.OK && (a.TripID != b.TripID || a.Pending.ID != b.Pending.ID) {
			t.broken(noDoubleEffect, key, "a call and its repeat answered %+v and %+v", a, b)
		}
		if a.OK {
			return a
		}
		return b
	}
}

func (t *traveler) token() string { return t.user + ".traveler." }

func (t *traveler) call(tool, format string, args ...any) answer {
	return t.prepare(t.token(), tool, format, args...)()
}

func together(first, second func() answer) (a, b answer) {
	var both sync.WaitGroup
	both.Go(func() { a = first() })
	b = second()
	both.Wait()
	return a, b
}

func (t *traveler) insist(actor string, cmd toolbus.Command) (a answer) {
	for limit := time.Now().Add(2 * healAfter); time.Now().Before(limit); time.Sleep(time.Second) {
		n := t.reach(actor)
		if n == nil {
			continue
		}
		lost := t.dice.IntN(25) == 0
		result, err := n.bus.Call(as(actor), cmd)
		switch {
		case err != nil || n.dead() || result.Error != nil && result.Error.Retryable:
		case lost:
			t.count("call: answer lost")
		case result.Error != nil:
			t.count("refused: " + cmd.Tool + " " + string(result.Error.Code))
			return answer{Code: result.Error.Code}
		default:
			t.must(json.Unmarshal(result.Result, &a))
			a.OK = result.Status == toolbus.StatusOK
			return a
		}
	}
	t.broken(everythingSettles, actor, "the call never got an answer")
	return a
}

// atBank posts to a checkout's page or to one of the controls under it.
func (t *traveler) atBank(url, card string) (taken bool) {
	t.turn(t.user + " bank")
	r := httptest.NewRequest(http.MethodPost, url, strings.NewReader("card="+card))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response := httptest.NewRecorder()
	t.bank.ServeHTTP(response, r)
	return response.Code < http.StatusBadRequest
}

// search stores offers of some kinds for the user, as a search does, and returns their tokens.
func (t *traveler) search(kinds ...travel.Kind) []string {
	t.turn(t.user + " search")
	if time.Since(t.stockedAt) > 20*time.Minute {
		t.stock, t.stockedAt = restock(), time.Now()
	}
	var found []travel.Offer
	for _, kind := range kinds {
		offer, _ := pricing.Price(t.stock[kind][t.whim.IntN(len(t.stock[kind]))])
		found = append(found, offer)
	}
	tokens, err := t.offers.Put(context.Background(), t.user, found)
	t.must(err)
	return tokens
}

func restock() map[travel.Kind][]travel.Offer {
	now, adult := time.Now(), travel.Occupancy{Adults: 1}
	day := func(days int) travel.Date { return travel.DateOf(now.AddDate(0, 0, days)) }
	from, _ := places.World{}.Airport("CDG")
	to, _ := places.World{}.Airport("JFK")
	city, _ := places.World{}.City("New York", "US")
	stay := ports.HotelQuery{Checkin: day(60), Checkout: day(63), Rooms: []travel.Occupancy{adult}, Currency: pricing.Currency}
	for _, listed := range inventory.List(ports.HotelListQuery{Area: city.Area()}).Hotels {
		stay.Hotels = append(stay.Hotels, listed.Hotel)
	}
	flight := ports.FlightQuery{Legs: []ports.Leg{{Origin: from.Place(), Destination: to.Place(), Date: day(60)}}, Party: adult, Currency: pricing.Currency}
	return map[travel.Kind][]travel.Offer{travel.KindFlight: inventory.Flights(flight, now), travel.KindHotel: inventory.Hotels(stay, now)}
}

func orUnknown(refund string) string { return cmp.Or(refund, "unknown") }
