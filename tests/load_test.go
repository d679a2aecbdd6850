package tests

import (
	"context"
	"fmt"
	"net/url"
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

// audit stops the crowd, waits for every booking to settle, and holds each to the ledger.
// It returns how many ended in each way.
func (c *crowd) audit() map[string]int {
	c.Helper()
	c.stop()
	outcomes, trips := map[string]int{}, map[agent]int{}
	for _, b := range c.bookings {
		var state doc
		eventually(c, b.id+" to settle", func() bool {
			state = c.insist(b.agent, "book", `{"status":{"booking_id":%q,"wait_seconds":2}}`, b.id).at("booking")
			return state.text("status") != "pricing" && state.text("status") != "processing"
		})
		outcome, books := state.text("status"), c.ledger(b.id)
		switch {
		case state.text("needs_attention") != "":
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
	c.Logf("bookings ended %v", outcomes)
	return outcomes
}
