package inventory

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
)

var now = time.Date(2030, 1, 15, 12, 0, 0, 0, time.UTC)

func place(code string) travel.Place {
	if metro, ok := world.Metro(code); ok && (code == "NYC" || code == "LON") {
		return metro
	}
	airport, _ := world.Airport(code)
	return travel.Place{Code: code, Airports: []travel.Airport{airport}}
}

func oneWay(from, to string, date travel.Date) ports.FlightQuery {
	return ports.FlightQuery{Legs: []ports.Leg{{Origin: place(from), Destination: place(to), Date: date}}, Party: travel.Occupancy{Adults: 1}, Currency: "USD"}
}

func cheapest(offers []travel.Offer) travel.Offer {
	return slices.MinFunc(offers, func(a, b travel.Offer) int { return int(a.Cost.Minor - b.Cost.Minor) })
}

func airportCodes(t *testing.T) (codes []string) {
	table, err := os.ReadFile("../../places/data/airports.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(table)) {
		codes = append(codes, row[:3])
	}
	return codes
}

func TestEveryHubIsARealAirport(t *testing.T) {
	for i, hub := range hubs() {
		if hub.Zone == nil {
			t.Errorf("%s is no airport", strings.Fields(hubCodes)[i])
		}
	}
}

func TestAnyTwoAirportsHaveFlightsThatCanBeFlown(t *testing.T) {
	codes := airportCodes(t)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			ends := rapid.SliceOfNDistinct(rapid.SampledFrom(codes), 2, 2, rapid.ID).Draw(t, "ends")
			date := travel.DateOf(now).AddDays(rapid.IntRange(2, 365).Draw(t, "days"))
			offers := Flights(oneWay(ends[0], ends[1], date), now)
			if len(offers) != 16 || cheapest(offers).Flight.PassportRequired {
				t.Fatalf("%d offers, or the cheapest needs a passport", len(offers))
			}
			for _, offer := range offers {
				slice := offer.Flight.Slices[0]
				if slice.First().Origin != ends[0] || slice.Last().Destination != ends[1] || travel.DateOf(slice.First().Departs) != date {
					t.Fatalf("not the journey asked for: %+v", slice)
				}
				checkFlyable(t, slice)
			}
		}
	})
}

func checkFlyable(t *rapid.T, slice travel.Slice) {
	var way route
	for i, s := range slice.Segments {
		from, to := newField(place(s.Origin).Airports[0]), newField(place(s.Destination).Airports[0])
		if s.Departs.Location() != from.Zone || s.Arrives.Location() != to.Zone {
			t.Fatalf("not in local time: %+v", s)
		}
		if flying := s.Arrives.Sub(s.Departs); s.Origin == s.Destination || flying < 30*time.Minute || flying > 19*time.Hour {
			t.Fatalf("flies for %s: %+v", flying, slice)
		}
		if i == 0 {
			way = route{from}
		} else if before := slice.Segments[i-1]; before.Destination != s.Origin || s.Departs.Sub(before.Arrives) < time.Hour || from.class != hubClass {
			t.Fatalf("no legal connection at a hub: %+v", slice)
		}
		way = append(way, to)
	}
	if direct := way[0].km(way[len(way)-1]); way.km() > 2*direct+500 {
		t.Fatalf("%d km for %d: %+v", way.km(), direct, slice)
	}
}

func TestLegsFollowOneAnotherAndRemakeFromTheRef(t *testing.T) {
	cities := rapid.SampledFrom(strings.Fields("NYC LON CDG LAX NRT SYD AKL HNL APW BCN FAI"))
	rapid.Check(t, func(t *rapid.T) {
		query := ports.FlightQuery{
			Party:    travel.Occupancy{Adults: rapid.IntRange(1, 4).Draw(t, "adults"), ChildAges: rapid.SliceOfN(rapid.IntRange(0, 17), 0, 3).Draw(t, "ages")},
			Cabin:    rapid.SampledFrom(cabins).Draw(t, "cabin"),
			Currency: rapid.SampledFrom([]string{"USD", "JPY", "KWD", "IRR"}).Draw(t, "currency"),
		}
		if len(query.Party.ChildAges) == 0 {
			query.Party.ChildAges = nil
		}
		date := travel.DateOf(now)
		for range rapid.IntRange(1, 5).Draw(t, "legs") {
			date = date.AddDays(rapid.IntRange(0, 3).Draw(t, "stay"))
			query.Legs = append(query.Legs, ports.Leg{Origin: place(cities.Draw(t, "from")), Destination: place(cities.Draw(t, "to")), Date: date})
		}
		again := Flights(query, now)
		for i, offer := range Flights(query, now) {
			free := now
			for _, slice := range offer.Flight.Slices {
				if !slice.First().Departs.After(free) {
					t.Fatalf("departs before %s: %+v", free, slice)
				}
				free = slice.Last().Arrives
			}
			if remade, _ := Remake(offer.Ref, 0); !reflect.DeepEqual(remade, offer) {
				t.Fatalf("%+v remade as %+v", offer, remade)
			}
			if again[i].Cost != offer.Cost || !reflect.DeepEqual(again[i].Flight, offer.Flight) || again[i].Ref == offer.Ref {
				t.Fatalf("a second search must differ in its refs alone: %+v, %+v", offer, again[i])
			}
		}
	})
}

func TestBusyRoutesHaveNonstopsAtBelievablePrices(t *testing.T) {
	for route, hours := range map[string]float64{"CDG JFK": 8, "LHR JFK": 7.5, "LAX NRT": 11.5, "FRA SIN": 12, "AMS BCN": 2, "SYD SIN": 8.5, "JFK LAX": 5.5} {
		offers := Flights(oneWay(route[:3], route[4:], "2030-03-01"), now)
		slice, dollars := offers[0].Flight.Slices[0], cheapest(offers).Cost.Minor/100
		if off := slice.Duration().Hours() - hours; slice.Stops() > 0 || off < -0.5 || off > 0.5 || dollars < 60 || dollars > 700 {
			t.Errorf("%s: %d stops, %s, from %d dollars", route, slice.Stops(), slice.Duration(), dollars)
		}
	}
}

func TestACityIsServedFromAllItsAirports(t *testing.T) {
	used := map[string]bool{}
	for _, offer := range Flights(oneWay("LON", "NYC", "2030-03-01"), now) {
		used[offer.Flight.Slices[0].First().Origin], used[offer.Flight.Slices[0].Last().Destination] = true, true
	}
	if len(used) != 9 {
		t.Errorf("used %v", used)
	}
}

func TestAShortRouteHasSameDayReturns(t *testing.T) {
	query := oneWay("AMS", "BCN", "2030-03-01")
	query.Legs = append(query.Legs, oneWay("BCN", "AMS", "2030-03-01").Legs...)
	if offers := Flights(query, now); len(offers) < 5 {
		t.Errorf("%d offers", len(offers))
	}
}

func TestPricesHaveTheirCurrencysMagnitude(t *testing.T) {
	for currency := range rates() {
		if _, ok := money.Digits(currency); !ok {
			t.Errorf("%s is no currency", currency)
		}
	}
	for currency, want := range map[string]string{"USD": "100.00", "JPY": "15000", "KWD": "31.000"} {
		if till, _ := newTill(currency); till.of(100_00).Decimal() != want {
			t.Errorf("100 dollars are %s", till.of(100_00))
		}
	}
}

func stayIn(name, country string) ports.HotelQuery {
	city, _ := world.City(name, country)
	var hotels []travel.Hotel
	for _, listed := range List(ports.HotelListQuery{Area: city.Area()}).Hotels {
		hotels = append(hotels, listed.Hotel)
	}
	return ports.HotelQuery{Hotels: hotels, Checkin: "2030-03-01", Checkout: "2030-03-04", Currency: "EUR", Nationality: "US",
		Rooms: []travel.Occupancy{{Adults: 2, ChildAges: []int{11}}, {Adults: 1}}}
}

func TestACityHasHotelsByItsSizeThatRemakeFromTheRef(t *testing.T) {
	for _, c := range []struct {
		name, country string
		hotels        int
	}{{"Paris", "FR", 40}, {"Positano", "IT", 11}, {"Suva", "FJ", 15}} {
		names := map[string]bool{}
		for _, offer := range Hotels(stayIn(c.name, c.country), now) {
			names[offer.Stay.Hotel.Name] = true
			if remade, _ := Remake(offer.Ref, 0); !reflect.DeepEqual(remade, offer) {
				t.Fatalf("%+v remade as %+v", offer, remade)
			}
			if rooms := offer.Stay.Rooms; rooms[0].Cost.Plus(rooms[1].Cost) != offer.Cost {
				t.Errorf("rooms %+v do not add up to %s", rooms, offer.Cost)
			}
		}
		if len(names) != c.hotels {
			t.Errorf("%s has %d hotels, want %d", c.name, len(names), c.hotels)
		}
	}
}

func TestAHotelsRefundShrinksAsCheckinNears(t *testing.T) {
	rates := Hotels(stayIn("Paris", "FR"), now)[:3]
	eve, arrival := time.Date(2030, 2, 28, 20, 0, 0, 0, time.UTC), time.Date(2030, 3, 1, 20, 0, 0, 0, time.UTC)
	for i, want := range [][3]int64{{0, 0, 0}, {100, 50, 0}, {70, 50, 0}} {
		for j, at := range []time.Time{now, eve, arrival} {
			terms, ok := Refund(rates[i], rates[i].Cost, at)
			if got := terms.Refund.Minor * 100 / rates[i].Cost.Minor; !ok || got != want[j] {
				t.Errorf("rate %d at %s refunds %d%%, want %d%%", i, at, got, want[j])
			}
		}
	}
}

func TestADamagedRefNeverPanics(t *testing.T) {
	refs := []string{Flights(oneWay("CDG", "JFK", "2030-03-01"), now)[0].Ref, Hotels(stayIn("Paris", "FR"), now)[1].Ref}
	rapid.Check(t, func(t *rapid.T) {
		ref := rapid.SampledFrom(refs).Draw(t, "ref")
		at := rapid.IntRange(0, len(ref)-1).Draw(t, "at")
		damaged := ref[:at] + rapid.StringMatching(`[-0-9a-zA-Zé]{0,3}`).Draw(t, "damage") + ref[at+1:]
		if offer, ok := Remake(damaged, 0); ok && offer.Cost.Minor <= 0 {
			t.Fatalf("%s costs %s", damaged, offer.Cost)
		}
	})
}

func BenchmarkFlightSearch(b *testing.B) {
	query := oneWay("CDG", "JFK", "2030-03-01")
	for b.Loop() {
		Flights(query, now)
	}
}

func BenchmarkRemakeFlight(b *testing.B) {
	ref := Flights(oneWay("CDG", "JFK", "2030-03-01"), now)[0].Ref
	for b.Loop() {
		Remake(ref, 0)
	}
}
