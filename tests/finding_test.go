package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (a agent) route(origin, destination, more string) doc {
	a.Helper()
	return a.ok("flight_search", `{"search":{"origin":%q,"destination":%q,"departure_date":%q%s}}`, origin, destination, day(40), more)
}

func (a agent) stay(destination, more string) doc {
	a.Helper()
	return a.call("hotel_search", `{"destination":%s,"checkin":%q,"checkout":%q%s}`, destination, day(40), day(42), more)
}

// distinct joins the values at a path in each of a list.
func distinct(list []doc, path string) string {
	var values []string
	for _, each := range list {
		values = append(values, each.text(path))
	}
	slices.Sort(values)
	return strings.Join(slices.Compact(values), " ")
}

func saved(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "rows.csv")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s *stack) load(succeeds bool, args ...string) string {
	s.Helper()
	if s.database != "" {
		args = append(args, "--master-key", masterKey)
	}
	out, ok := run(s, slices.Concat([]string{"import"}, args, s.storage())...)
	if ok != succeeds {
		s.Fatalf("import %v: %s", args, out)
	}
	return out
}

func TestFlightSearchCoversCitiesLegsFiltersAndCurrencies(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		all := u.route("CDG", "NYC", `,"limit":100`).list("offers")
		equal(s, "New York", fmt.Sprint(len(all), distinct(all, "destination")), "48EWR JFK LGA")
		equal(s, "LAX as an airport", distinct(u.route("SEA", "LAX", `,"limit":100,"destination_type":"airport"`).list("offers"), "destination"), "LAX")
		equal(s, "alternates", distinct(u.route("AMS", "BCN", `,"limit":100,"origin_alternate_airports":["BRU"]`).list("offers"), "origin"), "AMS BRU")
		contains(s, distinct(u.route("AMS", "BCN", `,"limit":100,"nearby_airports":true`).list("offers"), "destination"), "BCN", "GRO")

		flexible := all[slices.IndexFunc(all, func(offer doc) bool { return offer.text("refundable")+offer.text("stops") == "true0" })]
		equal(s, "the cheapest that passes", u.route("CDG", "NYC", `,"refundable_only":true,"max_stops":0`).text("offers.0.price"), flexible.text("price"))
		equal(s, "a cap at the cheapest price", distinct(u.route("CDG", "NYC", `,"max_price":`+all[0].text("price")).list("offers"), "price"), all[0].text("price"))
		none := u.route("CDG", "NYC", `,"max_price":5,"max_stops":2`).text("reason")
		contains(s, none, "max_price", all[0].text("price"))
		lacks(s, none, "max_stops")

		const inEuros = `{"search":{"origin":"CDG","destination":"NYC","departure_date":%q,"max_price":%q},"currency":"eur"}`
		euros := u.ok("currency_convert", `{"amount":%s,"from":"usd","to":"EUR"}`, all[0].text("price")).text("amount")
		equal(s, "a budget in euros", distinct(u.ok("flight_search", inEuros, day(40), euros).list("offers"), "display_price"), euros)

		tour := u.ok("flight_search", `{"search":{"legs":[{"origin":"LIS","destination":"ROM","departure_date":%q},{"origin":"NAP","destination":"LIS","departure_date":%q}]}}`, day(40), day(44))
		equal(s, "the second leg", tour.text("offers.0.legs.1.origin")+tour.text("offers.0.return"), "NAP")
		cart := u.trip(tour.text("offers.0.trip_item_token"))
		_, proposal, _ := strings.Cut(cart.text("next"), "hotel_search ")
		equal(s, "the proposed hotel", u.ok("hotel_search", "%s", proposal).text("place.name")+parse(s, proposal).text("checkout"), "Rome"+day(44))
		u.book(cart).payUntil("confirmed")
	}, "--markup", "flight=10%+5")
}

func TestAColdCacheAnswersAsLiveSearchesDo(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		const calendar = `{"origin":"CDG","destination":"NYC","trip_type":"roundtrip","stay_days":4,"departure_date_ranges":[{"start":%q,"end":%q}]%s}`
		for _, c := range [][2]string{{"", ""}, {`,"direct_only":true`, `,"max_stops":0`}, {`,"return_departure_time_range":{"earliest":"15:00"}`, `,"return_departure_time_range":{"earliest":"15:00"}`}} {
			found := u.ok("flight_calendar", calendar, day(38), day(42), c[0])
			fares := found.list("fares")
			equal(s, "the coverage", fmt.Sprint(len(fares), found.text("coverage"), found.text("revalidate_before_booking")), `5{"complete":true,"covered":5,"requested":5}true`)
			fare := fares[slices.IndexFunc(fares, func(f doc) bool { return f.text("departure_date") == day(40) })]
			equal(s, "the fare with "+c[0], fare.text("price_per_adult"), u.route("CDG", "NYC", `,"return_date":"`+day(44)+`"`+c[1]).text("offers.0.price"))
		}
		ski := u.ok("find_destination", `{"origins":["LHR"],"trip_type":"oneway","themes":["ski"],"destinations":["GVA","MUC","MIA"],"departure_dates":[%q]}`, day(40))
		equal(s, "the ski places", distinct(ski.list("fares"), "destination"), "GVA MUC")
		contains(s, ski.text("notice"), "model-labelled")
		equal(s, "the cheapest", ski.text("fares.0.price_per_adult"), u.route("LHR", ski.text("fares.0.destination"), "").text("offers.0.price"))

		u.route("AMS", "TRD", "")
		s.fault("flight.search", "error", `"times":1000`)
		eventually(s, "the fare to be stored", func() bool { // which happens after the search has answered
			return len(u.call("flight_calendar", `{"origin":"AMS","destination":"TRD","trip_type":"oneway","departure_dates":[%q]}`, day(40)).list("result.fares")) > 0
		})
		anywhere := u.ok("find_destination", `{"origins":["AMS"],"trip_type":"oneway","departure_dates":[%q]}`, day(40))
		equal(s, "what a live search left", distinct(anywhere.list("fares"), "destination")+anywhere.text("coverage.complete"), "TRDfalse")
		equal(s, "the queue", anywhere.text("coverage.queued"), anywhere.text("coverage.requested"))
	}, "--markup", "flight=10%+5", "--tool-timeout", "flight_calendar=60s,find_destination=60s")
}

func TestHotelsAreFoundByPlaceFilterPageAndName(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		all := u.stay(`{"query":"Lisboa"}`, `,"filters":{"max_results":100}`).list("result.hotels")
		var paged []doc
		for page := u.stay(`{"city_name":"Lisbon","country_code":"PT"}`, "").at("result"); ; page = u.ok("hotel_search", `{"next_handle":%q}`, page.text("next_handle")) {
			if paged = append(paged, page.list("hotels")...); page.text("next_handle") == "" {
				break
			}
			s.user("other").refused("NOT_FOUND", "hotel_search", `{"next_handle":%q}`, page.text("next_handle"))
		}
		equal(s, "the pages", fmt.Sprint(len(paged), distinct(paged, "hotel_id")), fmt.Sprint(25, distinct(all, "hotel_id")))
		good := slices.DeleteFunc(slices.Clone(all), func(h doc) bool { return h.number("stars") < 4 || h.cents("rates.0.price") > 2*200_00 })
		filtered := u.stay(`{"query":"Lisbon, Portugal"}`, `,"filters":{"min_star_rating":4,"max_budget_per_night":200,"max_results":100}`)
		equal(s, "the filtered", distinct(filtered.list("result.hotels"), "hotel_id"), distinct(good, "hotel_id"))
		contains(s, u.stay(`{"query":"Lisboa"}`, `,"filters":{"min_rating":5,"chain_ids":[99]}`).text("result.reason"), "by chain_ids.")
		contains(s, u.stay(`{"query":"Springfield"}`, "").String(), "DESTINATION_LOW_CONFIDENCE", "Springfield, US (latitude")

		name := all[3].text("name")
		named := u.stay(fmt.Sprintf(`{"hotel_name":%q,"city_name":"Lisboa"}`, name[:7]+name[8:]), "").at("result")
		equal(s, "the named hotel", distinct(named.list("hotels"), "hotel_id"), all[3].text("hotel_id"))
		equal(s, "an alternative within 3 km", named.number("nearby_alternatives.0.distance_km") > 0 && named.number("nearby_alternatives.0.distance_km") <= 3, true)
		equal(s, "an unknown name", u.stay(`{"hotel_name":"Zyxxor Palazzo","city_name":"Lisboa"}`, "").text("error.code"), "HOTEL_NAME_LOW_CONFIDENCE")
		equal(s, "a filter on a name", u.stay(`{"hotel_ids":["x"]}`, `,"filters":{"min_rating":8}`).text("error.fields.0.path"), "filters.min_rating")
		details := u.ok("hotel_details", `{"hotel_ref":%q,"checkin":%q,"checkout":%q}`, all[3].text("hotel_ref"), day(40), day(42))
		equal(s, "the details", details.text("facilities.0.name")+details.text("policies.checkin_from")+details.text("rates.0.price"), "Free WiFi15:00"+all[3].text("rates.0.price"))
		u.refused("NOT_FOUND", "hotel_details", `{"hotel_id":"nope"}`)
		contains(s, u.trip(details.text("rates.0.trip_item_token")).text("next"), `flight_search {"search":{"destination":"LIS","departure_date":"`+day(40))
	})
}

func TestSeveralRoomsAreOneItemAndOneReference(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		found := u.stay(`{"query":"Roma"}`, `,"adults":3,"rooms":2`).at("result.hotels.0")
		rate := found.at("rates.0")
		equal(s, "the rooms' prices", rate.cents("rooms.0.price")+rate.cents("rooms.1.price"), rate.cents("price"))
		double, single := rate.text("rooms.0.trip_item_token"), rate.text("rooms.1.trip_item_token")
		three := party(adult, person("Second", "Lastname", "adult", "1990-01-01"), person("Third", "Lastname", "adult", "1991-01-01"))
		const add = `{"upsert_travelers":%s,"add_item":{"rooms":[{"trip_item_token":%q,"traveler_ids":["traveler_3"]},{"trip_item_token":%q,"traveler_ids":["traveler_1","traveler_2"]}]}}`
		u.refused("INVALID_ARGUMENTS", "trip", `{"add_item":{"trip_item_token":%q}}`, single)
		u.refused("INVALID_ARGUMENTS", "trip", add, three, double, double)
		u.refused("INVALID_ARGUMENTS", "trip", add, three, found.text("rates.1.rooms.1.trip_item_token"), double)
		s.user("other").refused("NOT_FOUND", "trip", add, three, single, double)
		cart := u.ok("trip", add, three, single, double)
		equal(s, "the cart", fmt.Sprint(len(cart.list("items")), cart.text("missing"), cart.text("total")), "1[]"+rate.text("price"))
		o := u.book(cart)
		o.payUntil("confirmed")
		s.awaitLedger(o.id, "hotel confirmed | captured %s", rate.text("price"))
	}, "--markup", "hotel=7.77%+1")
}

func TestInformationTools(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		for query, code := range map[string]string{"heathrow": "LHR", "Lisboa": "LIS", "New York": "JFK", "NYC": "JFK", "Mallorca": "PMI", "cdg": "CDG"} {
			equal(s, query, u.ok("airport_lookup", `{"query":%q}`, query).text("airports.0.code"), code)
		}
		week := u.ok("weather_forecast", `{"location":"Roma"}`)
		equal(s, "the forecast", fmt.Sprint(week.text("place"), len(week.list("days")), week.number("days.0.high_c") > week.number("days.0.low_c")), "Rome7 true")
		contains(s, u.ok("weather_forecast", `{"latitude":0,"longitude":0,"start_date":%q}`, day(40)).text("reason"), "only from")
		equal(s, "yen", u.ok("currency_convert", `{"amount":"9.00","from":"EUR","to":"JPY"}`).text("amount"), "1500")
	}, "--tool-timeout", "airport_lookup=60s") // the first one builds an index
}

func TestImportsReachARunningServerAndABadOneChangesNothing(t *testing.T) {
	t.Parallel()
	s := dev(t, "--markup", "flight=10%")
	u := s.user("u")
	const visa = `{"passport_country":"deu","destination_country":"Japan"}`
	u.refused("UNKNOWN_TOOL", "visa_requirements", visa)
	s.load(true, "visas", saved(t, "Passport,Destination,Requirement\nDE,JP,90\n"), "--as-of", "2025-01-12")
	contains(t, s.load(false, "visas", saved(t, "Passport,Destination,Requirement\nDE,JP,30\nDE,Atlantis,eta\n"), "--as-of", "2025-06-01"), "line 3", "Atlantis")
	eventually(t, "the tool to appear", func() bool { return u.call("visa_requirements", visa).text("status") == "ok" })
	contains(t, u.ok("visa_requirements", visa).String(), `"max_stay_days":90`, `"as_of":"2025-01-12"`)
	equal(t, "a rule that is missing", u.ok("visa_requirements", `{"passport_country":"JP","destination_country":"DE"}`).text("requirement"), "")

	const feed = "origin;destination;departure_date;price\nLON;TRD;%s;%s\n"
	fare := func() string {
		return distinct(u.ok("flight_calendar", `{"origin":"LON","destination":"TRD","trip_type":"oneway","departure_dates":[%q]}`, day(40)).list("fares"), "price_per_adult")
	}
	s.load(true, "fares", saved(t, fmt.Sprintf(feed, day(40), "10,00")))
	s.load(false, "fares", saved(t, fmt.Sprintf(feed, day(40), "free")))
	equal(t, "the fare", fare(), "11.00")
	s.load(true, "fares", saved(t, fmt.Sprintf(feed, day(40), "20")))
	equal(t, "the replaced fare", fare(), "22.00")

	s.load(true, "hotels", saved(t, "id,name,city,country,latitude,longitude\nh1,Hôtel Bellerive du Lac,Annecy,France,45.9,6.13\n"))
	s.load(false, "hotels", saved(t, "id,name,country,latitude,longitude\nh1,Renamed,FR,45.9,6.13\nh2,Other,FR,95,6\n"))
	equal(t, "the hotel", u.stay(`{"hotel_name":"du lac belerive"}`, "").text("result.match.hotel_id"), "h1")
}

func TestHotelsAreImportedFromTheSupplierOnce(t *testing.T) {
	t.Parallel()
	s, _, _ := withSandbox(t)
	flags := []string{"hotels", "--country", "Luxembourg", "--liteapi-key", "sand_1", "--liteapi-url", s.sandbox + "/liteapi"}
	contains(t, s.load(true, flags...), "LU: imported 1")
	contains(t, s.load(true, flags...), "imported already")
}
