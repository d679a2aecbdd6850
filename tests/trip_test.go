package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func fieldPaths(refusal doc) string {
	var paths []string
	for _, field := range refusal.list("fields") {
		paths = append(paths, field.text("path"))
	}
	slices.Sort(paths)
	return strings.Join(paths, " ")
}

func TestTripNamesEveryBadFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	u := dev(t).user("u")
	cart := u.trip(u.flight())
	refusal := u.refused("INVALID_ARGUMENTS", "trip", `{"trip_id":%q,"remove_item":{"item_id":"item_1"},"colour":1,"upsert_travelers":{
		"travelers":[%s,%s],"contact":{"email":"nobody","phone":"020 7946 0000"}}}`, cart.text("trip_id"),
		person("A", "B", "adult", "12/04/1988", `"nationality":"UK"`), person("C", "D", "infant", "2001-01-01", `"title":"sir"`))
	equal(t, "the bad fields", strings.ReplaceAll(fieldPaths(refusal), "upsert_travelers.", ""),
		"colour contact.email contact.phone travelers[0].date_of_birth travelers[0].nationality travelers[1].date_of_birth travelers[1].title")
	contains(t, refusal.String(), "YYYY-MM-DD", "country code")

	u.refused("NOT_FOUND", "trip", `{"trip_id":%q,"remove_item":{"item_id":"item_1"},"add_item":{"trip_item_token":"htl_x"}}`, cart.text("trip_id"))
	u.refused("VERSION_CONFLICT", "trip", `{"trip_id":%q,"version":1,"remove_item":{"item_id":"item_1"}}`, cart.text("trip_id"))
	equal(t, "the trip", u.ok("trip", `{"trip_id":%q}`, cart.text("trip_id")).String(), cart.String())
}

func TestARefusedEditLeavesTheLinkAlive(t *testing.T) {
	t.Parallel()
	o := dev(t).user("u").flightAndHotel()
	o.refused("NOT_FOUND", "trip", `{"trip_id":%q,"remove_item":{"item_id":"item_9"}}`, o.cart.text("trip_id"))
	o.payUntil("confirmed")
}

func TestTripActions(t *testing.T) {
	t.Parallel()
	u := dev(t).user("u")
	empty := u.ok("trip", `{}`)
	equal(t, "the empty total", empty.text("total")+empty.text("currency"), "0.00USD")
	equal(t, "what is missing", fieldPaths(u.refused("TRIP_INCOMPLETE", "book", `{"create":{"trip_id":%q}}`, empty.text("trip_id"))),
		"contact.email contact.phone items travelers")

	source := u.trip(u.hotel())
	cart := u.ok("trip", `{"trip_id":%q,"version":1,"offer_id":%q,"copy_travelers_from":%q,"payment_type":"checkout"}`,
		empty.text("trip_id"), u.flight(), source.text("trip_id"))
	equal(t, "the traveler", cart.text("travelers.0.traveler_id")+" "+cart.text("travelers.0.title"), "traveler_1 ms")
	equal(t, "what is missing", cart.text("missing"), "[]")
	lacks(t, cart.String(), "PX7654321")

	swapped := u.ok("trip", `{"trip_id":%q,"remove_item":{"item_id":"item_1"},"add_item":{"trip_item_token":%q}}`, cart.text("trip_id"), u.hotel())
	equal(t, "the items", fmt.Sprint(len(swapped.list("items")), " ", swapped.text("items.0.item_id"), " ", swapped.text("version")), "1 item_2 3")
}

func TestTheBuyerStandsInForTheContact(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		cart := u.ok("trip", `{"add_item":{"trip_item_token":%q},"upsert_travelers":{"travelers":[%s]}}`, u.flight(), adult)
		create := `{"create":{"trip_id":%q,"buyer_contact":{"email":"buyer@example.com"%s}}}`
		equal(s, "what is missing", fieldPaths(u.refused("TRIP_INCOMPLETE", "book", create, cart.text("trip_id"), "")), "contact.phone")
		u.ok("book", create, cart.text("trip_id"), `,"phone":"0044 (20) 7946-0000"`)
		u.book(cart).payUntil("confirmed")
	})
}

func TestScheduleQuoteRepricesInTheBackground(t *testing.T) {
	t.Parallel()
	u := dev(t).user("u")
	cart := u.trip(u.flight())
	u.fault("flight.quote", "price_rise")
	read := u.ok("trip", `{"trip_id":%q,"schedule_quote":true}`, cart.text("trip_id"))
	eventually(t, "the new price", func() bool {
		read = u.ok("trip", `{"trip_id":%q}`, cart.text("trip_id"))
		return read.text("total") != cart.text("total")
	})
	equal(t, "the previous price and version", read.text("items.0.previous_price")+read.text("version"), cart.text("total")+cart.text("version"))
	equal(t, "the change at booking", u.book(cart).read().text("booking.price_changes.0.previous_price"), cart.text("total"))
}

func TestAFamilyBooksWithNamesThatAirlinesRespell(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		cart := u.ok("trip", `{"upsert_travelers":%s}`, party(
			person("Ása", "Þórsdóttir", "child", day(-8*365-30)), person("Thị Hồng", "Nguyễn", "adult", "1990-02-03"),
			person("Siobhán", "O’Brien", "adult", "1985-06-07"), person("Søren", "Kjær", "infant", day(-100))))
		found := u.flights(fmt.Sprintf(`"trip_id":%q`, cart.text("trip_id")))
		equal(s, "the party", found.text("party"), `{"adults":2,"children_ages":[8,0]}`)
		cart = u.ok("trip", `{"trip_id":%q,"add_item":{"trip_item_token":%q}}`, cart.text("trip_id"), found.text("offers.0.trip_item_token"))
		booking := u.book(cart).payUntil("confirmed")
		contains(s, booking.text("passengers"), "Ása Thorsdottir", "Thi Hong Nguyen", "Siobhán O'Brien", "Kjaer")
	})
}

func TestSupplierRulesAreCheckedBeforeALinkExists(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		needsPassport := ""
		for _, offer := range u.ok("flight_search", `{"search":{"origin":"CDG","destination":"JFK","departure_date":%q,"limit":100}}`, day(60)).list("offers") {
			if offer.text("passport_required") == "true" {
				needsPassport = offer.text("trip_item_token")
			}
		}
		for _, c := range []struct{ code, says, token, people string }{
			{"TRAVELERS_MISMATCH", "priced for 1 adult", u.flight(), party(adult, person("Other", "Adult", "adult", "1970-01-01"))},
			{"TRAVELERS_MISMATCH", "a child aged 15", u.flight(), party(person("Young", "Person", "adult", day(-15*365-30)))},
			{"TRAVELERS_MISMATCH", "aged 18", u.hotel(), party(person("Young", "Person", "child", day(-15*365)))},
			{"TRIP_INCOMPLETE", "Latin letters", u.flight(), party(person("伟", "王", "adult", "1970-01-01"))},
			{"TRIP_INCOMPLETE", "only letters", u.hotel(), party(person("<b>", "R2D2", "adult", "1970-01-01"))},
			{"TRIP_INCOMPLETE", "airlines take 20", u.flight(), party(person("One Two Three Four Five", "Six", "adult", "1970-01-01"))},
			{"TRIP_INCOMPLETE", "passport_number is required", needsPassport, party(person("No", "Papers", "adult", "1970-01-01"))},
			{"TRIP_INCOMPLETE", "passport that is valid", u.flight(), party(person("Old", "Papers", "adult", "1970-01-01", `"passport_expiry":"`+day(5)+`"`))},
		} {
			cart := u.ok("trip", `{"add_item":{"trip_item_token":%q},"upsert_travelers":%s}`, c.token, c.people)
			contains(s, cart.text("missing"), c.says)
			contains(s, u.refused(c.code, "book", `{"create":{"trip_id":%q}}`, cart.text("trip_id")).text("message"), c.says)
		}
		s.wantLedger("", "|")
		u.book(u.trip(needsPassport)).payUntil("confirmed")
	})
}

func TestBagsAndSeatsAreOrderedWithTheirFlight(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		token := u.flight()
		details := u.ok("flight_details", `{"trip_item_token":%q}`, token)
		bag, seat := details.at("bags.0"), details.at("seats.1")
		u.refused("INVALID_ARGUMENTS", "trip", `{"add_item":{"trip_item_token":%q}}`, bag.text("trip_item_token"))

		cart := u.trip(token, bag.text("trip_item_token"), bag.text("trip_item_token"), details.text("seats.0.trip_item_token"), seat.text("trip_item_token"))
		equal(s, "the items", fmt.Sprint(len(cart.list("items")), cart.text("items.1.kind"), cart.text("items.2.kind")), "3bagseat")
		equal(s, "the total", cart.cents("total"), details.cents("price")+bag.cents("price")+seat.cents("price"))

		o := u.book(cart)
		contains(s, o.payUntil("confirmed").text("items.0.summary"), bag.text("name"), seat.text("name"))
		equal(s, "the airline's charge", parse(s, s.get(s.sandbox+"/sandbox/ledger")).text("orders.0.amount"), cart.text("total"))
		s.wantLedger(o.id, "flight confirmed | captured %s", cart.text("total"))
	})
}

func TestTripsListFiltersAndPages(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		booked := u.book(u.trip(u.flight()))
		reference := booked.payUntil("confirmed").text("booking_reference")
		stay, empty := u.trip(u.hotel()).text("trip_id"), u.ok("trip", `{}`).text("trip_id")
		ids := func(format string, args ...any) (list string) {
			for _, trip := range u.ok("trips_list", format, args...).list("trips") {
				list += trip.text("trip_id")
			}
			return list
		}
		flight := booked.cart.text("trip_id")
		equal(s, "all trips", ids(`{}`), empty+stay+flight)
		equal(s, "drafts", ids(`{"status":"draft"}`), empty+stay)
		equal(s, "confirmed", ids(`{"status":" Confirmed"}`), flight)
		equal(s, "by city", ids(`{"query":"PÁRIS jfk"}`), flight)
		equal(s, "by reference", ids(`{"query":%q}`, reference), flight)
		equal(s, "by a wildcard", ids(`{"query":"%%"}`), "")
		equal(s, "the second page", ids(`{"limit":2,"cursor":%q}`, u.ok("trips_list", `{"limit":2}`).text("next_cursor")), flight)
		u.refused("INVALID_ARGUMENTS", "trips_list", `{"cursor":"?"}`)
	})
}

func TestASearchThatTheAirlineBooksOnceIsRefusedBeforeASecondLink(t *testing.T) {
	t.Parallel()
	u := wire(t).user("u")
	found := u.flights()
	u.book(u.trip(found.text("offers.0.trip_item_token"))).payUntil("confirmed")
	u.crash()
	second := u.trip(found.text("offers.1.trip_item_token"))
	contains(t, u.refused("OFFER_EXPIRED", "book", `{"create":{"trip_id":%q}}`, second.text("trip_id")).text("next"), "flight_search")
}
