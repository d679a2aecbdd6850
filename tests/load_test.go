package tests

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybill/waybill/toolbus"
)

// crowd is agents who book without pause and, as the docs tell them to, repeat with the same key
// whatever gets no answer or a retryable one.
type crowd struct {
	*stack
	stopping  atomic.Bool
	confirmed atomic.Int64
	agents    sync.WaitGroup

	mu       sync.Mutex
	bookings []crowdBooking
}

type crowdBooking struct {
	agent
	id, trip, total string
}

func (s *stack) crowd(agents int) *crowd {
	c := &crowd{stack: s}
	for i := range agents {
		a := s.user(fmt.Sprint("crowd", i))
		c.agents.Go(func() {
			for n := 0; !c.stopping.Load() && !s.Failed(); n++ {
				c.bookOnce(a, n)
			}
		})
	}
	s.Cleanup(c.stop)
	return c
}

func (c *crowd) stop() {
	c.stopping.Store(true)
	c.agents.Wait()
}

// progress waits for some more bookings to be confirmed.
func (c *crowd) progress() {
	c.Helper()
	target := c.confirmed.Load() + 10
	eventually(c, "more confirmed bookings", func() bool { return c.confirmed.Load() >= target || c.Failed() })
}

func (c *crowd) insist(a agent, tool, format string, args ...any) (result doc) {
	for limit := time.Now().Add(patience); c.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(c.Context(), patience)
		answer, err := a.client.Call(ctx, tool, fmt.Sprintf(format, args...))
		cancel()
		switch {
		case err == nil && answer.Status == toolbus.StatusOK:
			_ = answer.Decode(&result.value) // it is JSON
			return result
		case err == nil && !answer.Error.Retryable, time.Now().After(limit):
			c.Errorf("%s: %v %+v", tool, err, answer.Error)
			return result
		}
	}
	return result
}

func (c *crowd) bookOnce(a agent, n int) {
	offer := c.insist(a, "flight_search", `{"search":{"origin":"CDG","destination":"JFK","departure_date":%q}}`, day(30+n%100)).text("offers.0.trip_item_token")
	trip := c.insist(a, "trip", `{"add_item":{"trip_item_token":%q},"idempotency_key":"new%d"}`, offer, n).text("trip_id")
	cart := c.insist(a, "trip", `{"trip_id":%q,"upsert_travelers":%s,"idempotency_key":"people"}`, trip, solo)
	id := c.insist(a, "book", `{"create":{"trip_id":%q},"idempotency_key":"book"}`, trip).text("pending_booking.id")
	c.mu.Lock()
	c.bookings = append(c.bookings, crowdBooking{a, id, trip, cart.text("total")})
	c.mu.Unlock()

	// A booking that is slow to settle is left to the audit, so that its agent goes on.
	for range 5 {
		state := c.insist(a, "book", `{"status":{"booking_id":%q,"wait_seconds":2}}`, id)
		if state.text("booking.status") == "confirmed" {
			c.confirmed.Add(1)
			return
		}
		if link := state.text("checkout_session.url"); link != "" {
			if response, err := web.PostForm(link, url.Values{"card": {goodCard}}); err == nil {
				response.Body.Close()
			}
		}
	}
}

var soaking = os.Getenv("WAYBILL_SOAK") != ""

// An order that a crash kept from being sent is given up and flagged after three of Duffel's time-outs.
const givingUpTakes = 3 * 130 * time.Second

// settled waits for a booking's outcome. Only a soak waits for an order to be given up; other runs
// return such a booking while it is still processing.
func (c *crowd) settled(b crowdBooking, since time.Time) doc {
	c.Helper()
	for {
		state := c.insist(b.agent, "book", `{"status":{"booking_id":%q,"wait_seconds":0.2}}`, b.id).at("booking")
		if status := state.text("status"); status != "pricing" && status != "processing" {
			return state
		}
		waited, limit := time.Since(since), patience
		if state.text("items.0.status") == "ordering" && !strings.Contains(c.ledger(b.id), "flight") {
			if limit += givingUpTakes; !soaking && waited > 10*time.Second {
				return state
			}
		}
		if waited > limit {
			c.Fatalf("%s did not settle: %s", b.id, state)
		}
	}
}

// audit stops the crowd, waits for every booking to settle, and holds each to the ledger.
// It returns how many ended in each way.
func (c *crowd) audit() map[string]int {
	c.Helper()
	c.stop()
	stopped := time.Now()
	outcomes, trips := map[string]int{}, map[agent]int{}
	for _, b := range c.bookings {
		state := c.settled(b, stopped)
		outcome, books := state.text("status"), c.ledger(b.id)
		switch {
		case state.text("needs_attention") != "", outcome == "processing":
			outcome = "flagged"
			lacks(c, books, "captured", ", flight")
		case outcome == "confirmed":
			equal(c, "the ledger of "+b.id, books, "flight confirmed | captured "+b.total)
		default:
			lacks(c, books, "flight", "captured", "held")
		}
		outcomes[outcome]++
		trips[b.agent]++
		equal(c, "the edits of "+b.trip, c.insist(b.agent, "trip", `{"trip_id":%q}`, b.trip).text("version"), "2")
	}
	for a, want := range trips {
		got := 0
		for page := (doc{map[string]any{}}); got == 0 || page.text("next_cursor") != ""; got += len(page.list("trips")) {
			page = c.insist(a, "trips_list", `{"limit":100,"cursor":%q}`, page.text("next_cursor"))
			equal(c, "an empty page of trips", len(page.list("trips")) == 0, false)
		}
		equal(c, "an agent's trips", got, want)
	}
	c.auditStrays()
	c.Logf("bookings ended %v", outcomes)
	return outcomes
}

// auditStrays finds orders and payments for bookings that no agent was told of.
func (c *crowd) auditStrays() {
	c.Helper()
	known := map[string]bool{}
	for _, b := range c.bookings {
		known[b.id] = true
	}
	books := parse(c, c.get(c.sandbox+"/sandbox/ledger"))
	for _, entry := range append(books.list("orders"), books.list("payments")...) {
		equal(c, "whether an agent knows of "+entry.String(), known[entry.text("booking_id")], true)
	}
}
