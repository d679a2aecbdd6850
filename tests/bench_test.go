package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/toolbus/kafka"
)

// benchCase makes the arguments of one call. It may make other calls first, which are not timed.
type benchCase struct {
	name, tool string
	arguments  func() string
}

func fixed(format string, args ...any) func() string {
	return func() string { return fmt.Sprintf(format, args...) }
}

// benchCases has each tool of a traveler's that a fresh sandbox offers, some also at a larger size.
func benchCases(u agent) []benchCase {
	flight, hotel, booked := u.flight(), u.hotels().text("hotels.0.hotel_ref"), u.flightAndHotel()
	booked.payUntil("confirmed")
	var nine []string
	for _, name := range []string{"Aa", "Bb", "Cc", "Dd", "Ee", "Ff", "Gg", "Hh", "Ii"} {
		nine = append(nine, person(name, "Lastname", "adult", "1988-04-12"))
	}
	edited, edits := "", 0
	return []benchCase{
		{"", "trips_list", fixed(`{}`)},
		{"", "airport_lookup", fixed(`{"query":"Lisbon"}`)},
		{"", "currency_convert", fixed(`{"amount":"10","from":"USD","to":"EUR"}`)},
		{"", "weather_forecast", fixed(`{"location":"Roma"}`)},
		{"", "find_tools", fixed(`{"query":"cancel my hotel"}`)},
		{"", "flight_search", fixed(`{"search":{"origin":"CDG","destination":"JFK","departure_date":%q}}`, day(60))},
		{"_cities_return", "flight_search", fixed(`{"search":{"origin":"LON","destination":"NYC","departure_date":%q,"return_date":%q}}`, day(60), day(67))},
		{"", "flight_details", fixed(`{"trip_item_token":%q}`, flight)},
		{"", "flight_calendar", fixed(`{"origin":"CDG","destination":"JFK","trip_type":"oneway","departure_dates":[%q,%q]}`, day(40), day(41))},
		{"", "find_destination", fixed(`{"origins":["LHR"],"trip_type":"oneway","departure_dates":[%q]}`, day(40))},
		{"", "hotel_search", fixed(`{"destination":{"city_name":"Rome","country_code":"IT"},"checkin":%q,"checkout":%q,"adults":1}`, day(60), day(63))},
		{"", "hotel_details", fixed(`{"hotel_ref":%q,"checkin":%q,"checkout":%q}`, hotel, day(60), day(63))},
		{"", "trip", fixed(`{"add_item":{"trip_item_token":%q}}`, flight)},
		{"_9_travelers", "trip", fixed(`{"upsert_travelers":%s}`, party(nine...))},
		{"_100_edits", "trip", func() string {
			if edits++; edits%100 == 1 {
				edited = u.trip(flight).text("trip_id")
			}
			return fmt.Sprintf(`{"trip_id":%q,"upsert_travelers":%s}`, edited, party(nine[edits%2]))
		}},
		{"_create", "book", func() string { return fmt.Sprintf(`{"create":{"trip_id":%q}}`, u.trip(u.flight()).text("trip_id")) }},
		{"_status", "book", fixed(`{"status":{"booking_id":%q}}`, booked.id)},
		{"_preview", "booking_cancel", fixed(`{"preview":{"booking_id":%q,"item_ids":["item_1"]}}`, booked.id)},
		{"_many_trips", "trips_list", fixed(`{}`)},
	}
}

// BenchmarkTools times a lone caller: over HTTP and MCP on an embedded server, and over Kafka on a cluster.
func BenchmarkTools(b *testing.B) {
	type caller func(tool, arguments string) (ok bool)
	through := func(u agent) caller {
		return func(tool, arguments string) bool {
			result, err := u.client.Call(u.Context(), tool, arguments)
			return err == nil && result.Status == toolbus.StatusOK
		}
	}
	ways := map[string]func(b *testing.B) (agent, caller){
		"http": func(b *testing.B) (agent, caller) {
			u := dev(b, "--log-level", "warn").user("u")
			return u, through(u)
		},
		"mcp": func(b *testing.B) (agent, caller) {
			u := dev(b, "--log-level", "warn").user("u")
			session := u.overMCP("")
			return u, func(tool, arguments string) bool {
				result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
				return err == nil && !result.IsError
			}
		},
		"kafka": func(b *testing.B) (agent, caller) {
			u := cluster(b, "--log-level", "warn").user("u")
			broker, err := kafka.NewTransport(b.Context(), kafka.Config{Brokers: []string{u.brokers}, TopicPrefix: u.topicPrefix}, "")
			must(b, err)
			b.Cleanup(func() { broker.Close() })
			return u, through(agent{u.stack, u.token, toolbus.NewClient(broker, u.token)})
		},
	}
	for _, way := range slices.Sorted(maps.Keys(ways)) {
		b.Run(way, func(b *testing.B) {
			u, call := ways[way](b)
			for _, c := range benchCases(u) {
				b.Run(c.tool+c.name, func(b *testing.B) {
					var watch stopwatch
					for b.Loop() {
						arguments, ok := c.arguments(), false
						if watch.time(func() { ok = call(c.tool, arguments) }); !ok {
							b.Fatal(u.call(c.tool, "%s", arguments))
						}
					}
					b.ReportMetric(0, "ns/op")
					watch.report(b, "call")
				})
			}
		})
	}
}
