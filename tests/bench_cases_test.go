package tests

import (
	"fmt"
	"sync"
)

// benchCase makes the arguments of one call. It may make other calls first, which are not timed.
type benchCase struct {
	by         agent
	tool, name string
	arguments  func() string
}

func fixed(format string, args ...any) func() string {
	return func() string { return fmt.Sprintf(format, args...) }
}

// benchCases has each built-in tool at its usual size, and then at ten times each size that it has.
func benchCases(s *stack) []benchCase {
	u, operator, owner := s.user("u"), s.user("o", "operator"), s.user("u", "approver")
	flight, hotel, booked := u.flight(), u.hotels().text("hotels.0.hotel_ref"), u.flightAndHotel()
	booked.payUntil("confirmed")
	s.load(true, "visas", saved(s, "Passport,Destination,Requirement\nDE,JP,90\n"), "--as-of", "2025-01-12")
	const visa = `{"passport_country":"DE","destination_country":"JP"}`
	eventually(s, "the visa table", func() bool { return u.call("visa_requirements", visa).text("status") == "ok" })
	card := u.saveCard(goodCard)
	approval := func() string { return u.pending("book", bookWithCard, u.savedCardTrip().text("trip_id"), card) }
	recorded := u.call("trips_list", `{}`).text("call_id")
	eventually(s, "a call's record", func() bool { return operator.call("call_inspect", `{"call_id":%q}`, recorded).text("status") == "ok" })
	const stay = `{"destination":{"city_name":"Rome","country_code":"IT"},"checkin":%q,"checkout":%q,"adults":%d%s}`
	const route = `{"search":{"origin":%q,"destination":%q,"departure_date":%q%s}}`

	return append([]benchCase{
		{u, "airport_lookup", "", fixed(`{"query":"Lisbon"}`)},
		{u, "currency_convert", "", fixed(`{"amount":"10","from":"USD","to":"EUR"}`)},
		{u, "weather_forecast", "", fixed(`{"location":"Roma"}`)},
		{u, "visa_requirements", "", fixed(visa)},
		{u, "find_tools", "", fixed(`{"query":"cancel my hotel"}`)},
		{u, "flight_search", "", fixed(route, "CDG", "JFK", day(60), "")},
		{u, "flight_search", "_50_offers", fixed(route, "LON", "NYC", day(60), fmt.Sprintf(`,"return_date":%q,"limit":50`, day(67)))},
		{u, "flight_details", "", fixed(`{"trip_item_token":%q}`, flight)},
		{u, "flight_calendar", "", fixed(`{"origin":"CDG","destination":"JFK","trip_type":"oneway","departure_dates":[%q,%q]}`, day(40), day(41))},
		{u, "flight_calendar", "_20_days", fixed(`{"origin":"CDG","destination":"JFK","trip_type":"oneway","departure_date_ranges":[{"start":%q,"end":%q}]}`, day(40), day(59))},
		{u, "find_destination", "", fixed(`{"origins":["LHR"],"trip_type":"oneway","departure_dates":[%q]}`, day(40))},
		{u, "hotel_search", "", fixed(stay, day(60), day(63), 1, "")},
		{u, "hotel_search", "_30_nights", fixed(stay, day(60), day(90), 2, "")},
		{u, "hotel_details", "", fixed(`{"hotel_ref":%q,"checkin":%q,"checkout":%q}`, hotel, day(60), day(63))},
		{u, "trips_list", "", fixed(`{}`)},
		{u, "payment_methods_list", "", fixed(`{}`)},
		{u, "booking_cancel", "", fixed(`{"preview":{"booking_id":%q,"item_ids":["item_1"]}}`, booked.id)},
		{u, "approval_status", "", fixed(`{"approval_id":%q}`, approval())},
		{owner, "approvals_list", "", fixed(`{}`)},
		{owner, "approval_decide", "", func() string { return fmt.Sprintf(decline, approval()) }},
		{owner, "approval_automate", "", fixed(`{"tool":"book","automatic":false}`)},
		{operator, "bookings_attention", "", fixed(`{}`)},
		{operator, "booking_inspect", "", fixed(`{"booking_id":%q}`, booked.id)},
		{operator, "booking_resolve", "", fixed(`{"booking_id":%q,"action":"refund","item_id":"item_2","amount":"0.01","note":"goodwill"}`, booked.id)},
		{operator, "call_inspect", "", fixed(`{"call_id":%q}`, recorded)},
	}, tripCases(u, flight)...)
}

func tripCases(u agent, flight string) []benchCase {
	var people []string
	for i := range 10 {
		people = append(people, person(fmt.Sprintf("A%c", 'a'+i), "Lastname", "adult", "1988-04-12"))
	}
	flights := func(count int) (tokens []string) {
		for i := range count {
			tokens = append(tokens, u.ok("flight_search", `{"search":{"origin":"CDG","destination":"JFK","departure_date":%q}}`, day(60+2*i)).text("offers.0.trip_item_token"))
		}
		return tokens
	}
	// editing keeps a trip between count and twice count edits long.
	editing := func(count int, tokens func() []string) func() string {
		id, edits := "", 0
		edit := func() string {
			edits++
			return fmt.Sprintf(`{"trip_id":%q,"upsert_travelers":%s}`, id, party(people[edits%2]))
		}
		return func() string {
			if edits%count == 0 {
				id = u.trip(tokens()...).text("trip_id")
				for range count {
					u.ok("trip", "%s", edit())
				}
			}
			return edit()
		}
	}
	creating := func(items int) func() string {
		return func() string {
			return fmt.Sprintf(`{"create":{"trip_id":%q}}`, u.trip(flights(items)...).text("trip_id"))
		}
	}
	confirmed := func(items int) func() string {
		return sync.OnceValue(func() string {
			o := u.book(u.trip(flights(items)...))
			o.payUntil("confirmed")
			return fmt.Sprintf(`{"status":{"booking_id":%q}}`, o.id)
		})
	}
	return []benchCase{
		{u, "trip", "", fixed(`{"add_item":{"trip_item_token":%q}}`, flight)},
		{u, "trip", "_10_travelers", fixed(`{"upsert_travelers":%s}`, party(people...))},
		{u, "trip", "_10_items", editing(10, func() []string { return flights(10) })},
		{u, "trip", "_100_edits", editing(100, func() []string { return flights(1) })},
		{u, "book", "_create", creating(1)},
		{u, "book", "_create_10_items", creating(10)},
		{u, "book", "_status", confirmed(1)},
		{u, "book", "_status_10_items", confirmed(10)},
		{u, "trips_list", "_100_of_many", fixed(`{"limit":100}`)},
		{u, "trips_list", "_query_of_many", fixed(`{"query":"nowhere"}`)},
	}
}
