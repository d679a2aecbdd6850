package tests

import (
	"strings"
	"testing"
)

func TestFiftyRacingRepeatsHaveOneEffect(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		token := u.flight()
		once := func(idPath string, call func(int) doc) string {
			answers, firsts := race(50, call), 0
			for _, answer := range answers {
				equal(s, "a repeat", answer.text("status")+" "+answer.text(idPath), "ok "+answers[0].text(idPath))
				if answer.text("meta.replayed") == "" {
					firsts++
				}
			}
			equal(s, "the answers that were no replay", firsts, 1)
			return answers[0].text(idPath)
		}
		trip := once("result.trip_id", func(int) doc {
			return u.call("trip", `{"add_item":{"trip_item_token":%q},"idempotency_key":"k"}`, token)
		})
		version := once("result.version", func(int) doc {
			return u.call("trip", `{"trip_id":%q,"upsert_travelers":%s,"idempotency_key":"k2"}`, trip, solo)
		})
		equal(s, "the version", version, "2")
		id := once("result.pending_booking.id", func(int) doc { return u.call("book", `{"create":{"trip_id":%q},"idempotency_key":"k"}`, trip) })

		for _, answer := range race(50, func(i int) doc {
			return u.call("book", `{"create":{"trip_id":%q},"idempotency_key":"other%d"}`, trip, i)
		}) {
			equal(s, "the booking under another key", answer.text("result.pending_booking.id"), id)
		}
		order{agent: u, id: id}.await("awaiting_payment")
		s.wantLedger("", "| open")
		equal(s, "the trips", len(u.ok("trips_list", `{}`).list("trips")), 1)
	})
}

func TestRacingBookingsUnderDifferentKeysShareOneCheckout(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		trip := u.trip(u.flight()).text("trip_id")
		answers := race(30, func(int) doc { return u.call("book", `{"create":{"trip_id":%q}}`, trip) })
		for _, answer := range answers {
			equal(s, "the answer", answer.text("status")+answer.text("result.pending_booking.id"), "ok"+answers[0].text("result.pending_booking.id"))
		}
		s.awaitLedger("", "| open")
	})
}

func TestAKeyBelongsToItsArgumentsAndItsUser(t *testing.T) {
	t.Parallel()
	s := dev(t)
	u := s.user("u")
	u.refused("NOT_FOUND", "trip", `{"add_item":{"trip_item_token":"offer__nothing"},"idempotency_key":"k"}`)
	first := u.ok("trip", `{"upsert_travelers":%s,"idempotency_key":"k","user_intent":"one"}`, solo) // the refusal did not use the key up
	u.refused("IDEMPOTENCY_KEY_REUSED", "trip", `{"add_item":{"trip_item_token":%q},"idempotency_key":"k"}`, u.flight())
	u.ok("trip", `{"trip_id":%q,"add_item":{"trip_item_token":%q}}`, first.text("trip_id"), u.flight())

	s.crash()
	replay := u.call("trip", `{"idempotency_key":"k","user_intent":"two","upsert_travelers":%q}`, solo) // as a string, too
	equal(s, "the replay", replay.text("meta.replayed")+" "+replay.text("result.trip_id"), "true "+first.text("trip_id"))
	equal(s, "the version that it shows", replay.text("result.version"), "2")
	if s.user("v").ok("trip", `{"upsert_travelers":%s,"idempotency_key":"k"}`, solo).text("trip_id") == first.text("trip_id") {
		t.Error("two users share a trip through one key")
	}
}

func TestAKeyThatOnlyFoundABookingNeverMakesAnother(t *testing.T) {
	t.Parallel()
	o := dev(t).user("u").flightAndHotel()
	create := `{"create":{"trip_id":%q},"idempotency_key":"late"}`
	o.ok("book", create, o.cart.text("trip_id"))
	o.ok("trip", `{"trip_id":%q,"remove_item":{"item_id":"item_1"}}`, o.cart.text("trip_id"))
	replay := o.ok("book", create, o.cart.text("trip_id")).at("pending_booking")
	equal(t, "the replay", replay.text("id")+" "+replay.text("status"), o.id+" cancelled")
}

func TestAStrangerFindsNothing(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("owner").flightAndHotel()
		trip, token := o.cart.text("trip_id"), o.flight()
		quote := o.ok("booking_cancel", `{"preview":{"booking_id":%q}}`, o.id).text("quote_id")
		stranger := s.user("stranger")
		for _, call := range [][3]string{
			{"trip", `{"trip_id":%q}`, trip},
			{"trip", `{"trip_id":%q,"remove_item":{"item_id":"item_1"}}`, trip},
			{"trip", `{"copy_travelers_from":%q}`, trip},
			{"trip", `{"add_item":{"trip_item_token":%q}}`, token},
			{"flight_search", `{"price_check":{"trip_item_token":%q}}`, token},
			{"flight_search", `{"trip_id":%q,"search":{"origin":"CDG","destination":"JFK","departure_date":"` + day(9) + `"}}`, trip},
			{"flight_details", `{"trip_item_token":%q}`, token},
			{"book", `{"create":{"trip_id":%q}}`, trip},
			{"book", `{"status":{"booking_id":%q}}`, o.id},
			{"booking_cancel", `{"preview":{"booking_id":%q}}`, o.id},
			{"booking_cancel", `{"commit":{"quote_id":%q,"acknowledged_refund":"0"}}`, quote},
		} {
			missing := call[2][:12] + strings.Repeat("0", 6) + call[2][18:]
			equal(s, call[0]+" "+call[1], stranger.refused("NOT_FOUND", call[0], call[1], call[2]).String(), o.refused("NOT_FOUND", call[0], call[1], missing).String())
		}
		stranger.refused("UNKNOWN_TOOL", "booking_inspect", `{"booking_id":%q}`, o.id)
		equal(s, "the stranger's trips", stranger.ok("trips_list", `{}`).text("trips"), "[]")
		o.await("awaiting_payment")
	})
}
