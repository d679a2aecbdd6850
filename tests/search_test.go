package tests

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestFlightSearchIsCompactAndCheapestFirst(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		for _, route := range [][2]string{{"CDG", "JFK"}, {"LON", "NYC"}, {"BOD", "CHC"}, {"KEF", "NAN"}} {
			answer := u.call("flight_search", `{"search":{"origin":%q,"destination":%q,"departure_date":%q}}`, route[0], route[1], day(40))
			offers := answer.list("result.offers")
			if size := len(answer.String()); len(offers) != 5 || size > 2500 {
				s.Fatalf("%v: %d offers take %d bytes: %s", route, len(offers), size, answer)
			}
			if !slices.IsSortedFunc(offers, func(a, b doc) int { return a.cents("price") - b.cents("price") }) {
				s.Errorf("%v is not cheapest first", route)
			}
			for _, offer := range offers {
				departs, _ := time.Parse(time.RFC3339, offer.text("departure_time"))
				arrives, _ := time.Parse(time.RFC3339, offer.text("arrival_time"))
				equal(s, "the local day", departs.Format(time.DateOnly), day(40))
				equal(s, "the duration", offer.number("duration_minutes"), arrives.Sub(departs).Minutes())
				equal(s, "a token of at most 40 characters", len(offer.text("trip_item_token")) <= 40, true)
			}
		}
	})
}

func TestFlightSearchTakesReturnCabinPartyAndLimit(t *testing.T) {
	everywhere(t, func(s *stack) {
		found := s.user("u").ok("flight_search", `{"search":{"origin":"AMS","destination":"BCN","departure_date":%q,"return_date":%q,
			"trip_type":"roundtrip","cabin_class":"business","limit":2},"traveler_counts":{"adults":2,"children":1,"infants":1}}`, day(40), day(45))
		equal(s, "the offers", len(found.list("offers")), 2)
		equal(s, "the offer", found.text("offers.0.cabin_class")+found.text("offers.0.return.origin")+found.text("offers.0.return.departure_time")[:10], "businessBCN"+day(45))
		equal(s, "the party", found.text("party"), `{"adults":2,"ages_assumed":true,"children_ages":[8,1]}`)
	})
}

func TestPriceCheck(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		offer := u.flights().at("offers.0")
		check := fmt.Sprintf(`{"search":null,"price_check":{"trip_item_token":%q}}`, offer.text("trip_item_token"))
		equal(s, "an unmoved price", u.ok("flight_search", "%s", check).text("previous_price"), "")
		s.fault("flight.quote", "price_rise")
		moved := u.ok("flight_search", "%s", check)
		equal(s, "the previous price", moved.text("previous_price"), offer.text("price"))
		equal(s, "the cart with both tokens", u.trip(offer.text("trip_item_token"), moved.text("offers.0.trip_item_token")).text("total"), moved.text("offers.0.price"))
		s.fault("flight.quote", "reject")
		contains(s, u.refused("OFFER_EXPIRED", "flight_search", "%s", check).text("next"), `"origin":"CDG"`, day(60))
	})
}

func TestSearchesNameEveryBadField(t *testing.T) {
	t.Parallel()
	u := dev(t).user("u")
	for _, c := range [][3]string{
		{"flight_search", `{}`, "search"},
		{"flight_search", `{"search":{"origin":"Paris","destination":"QQQ","departure_date":"2020-01-01","return_date":"1 May","limit":0,"seats":2},
			"traveler_counts":{"infants":2}}`, "search.departure_date search.destination search.limit search.origin search.return_date search.seats traveler_counts"},
		{"flight_search", `{"search":{"origin":"NYC","destination":"EWR","departure_date":"` + day(9) + `","return_date":"` + day(8) + `"}}`, "search.destination search.return_date"},
		{"hotel_search", `{"destination":{"city_name":"Rome","country_code":"Italy"},"checkin":"` + day(9) + `","checkout":"` + day(9) + `","adults":0}`,
			"adults checkout destination.country_code"},
	} {
		equal(t, c[1], fieldPaths(u.refused("INVALID_ARGUMENTS", c[0], "%s", c[1])), c[2])
	}
	contains(t, u.refused("DESTINATION_LOW_CONFIDENCE", "hotel_search",
		`{"destination":{"city_name":"Lisbonn","country_code":"PT"},"checkin":%q,"checkout":%q}`, day(9), day(10)).String(), "Lisbon")
}

func TestMalformedArgumentsGiveTheCleanAnswer(t *testing.T) {
	t.Parallel()
	u := dev(t).user("u")
	answer := func(arguments string) (flights string) {
		for _, offer := range u.ok("flight_search", arguments, day(40)).list("offers") {
			flights += offer.text("departure_time") + offer.text("price") + offer.text("cabin_class")
		}
		return flights
	}
	clean := answer(`{"search":{"origin":"CDG","destination":"JFK","departure_date":"%s","limit":3,"cabin_class":"business"},"traveler_counts":{"adults":1,"children_ages":[5]}}`)
	for _, malformed := range []string{
		`{"search":"{\"origin\":\"CDG\",\"destination\":\"JFK\",\"departure_date\":\"%s\",\"limit\":3,\"cabin_class\":\"business\"}","traveler_counts":{"children_ages":"[5]"}}`,
		`{"search":{"origin":" cdg","destination":"jfk","departure_date":"%s","limit":"3","cabin_class":"BUSINESS "},"traveler_counts":{"adults":"1","children_ages":["5"]}}`,
		`{"search":{"origin":"CDG","destination":"JFK","departure_date":"%s","limit":3,"cabin_class":"business","return_date":"","trip_type":null},
			"price_check":"null","trip_id":"null","user_intent":7,"traveler_counts":{"adults":1,"children":0,"infants":0,"children_ages":[5]}}`,
	} {
		equal(t, malformed, answer(malformed), clean)
	}
	equal(t, "a call without arguments", u.ok("trips_list", "").text("trips"), "[]")
}

func TestASlowOrFailingSupplierGivesAResult(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		const search = `{"search":{"origin":"CDG","destination":"JFK","departure_date":%q}}`
		s.fault("flight.search", "delay", `"delay_ms":60000`)
		contains(s, u.call("flight_search", search, day(9)).String(), `"status":"timeout"`, `"code":"TIMEOUT"`)
		s.fault("flight.search", "error", `"times":2`)
		equal(s, "retryable", u.refused("SUPPLIER_UNAVAILABLE", "flight_search", search, day(9)).text("retryable"), "true")
	}, "--tool-timeout", "flight_search=3s")
}
