package search

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/workers/tools"
)

// facts are what an offer is made from, so that what a filter should do is known without reading the offer.
type facts struct {
	Cost                 int64
	Seller, Operator     string
	Refund, Change, Bags int // -1 is unstated
	Ways                 [2]wayFacts
}

type wayFacts struct {
	From, To, Via, Aircraft string
	ChangesAirport          bool
	Hour, Wait              int // each segment takes three hours
}

func (w wayFacts) hours() int {
	if w.Via == "" {
		return 3
	}
	return 6 + w.Wait
}

func (w wayFacts) lands() int { return (w.Hour + w.hours()) % 24 }

func (f facts) both(holds func(wayFacts) bool) bool { return holds(f.Ways[0]) && holds(f.Ways[1]) }

var today = time.Date(2030, 3, 1, 0, 0, 0, 0, time.UTC)

func (f facts) offer(ref int) travel.Offer {
	stated := func(value int) *bool { return map[int]*bool{0: new(false), 1: new(true)}[value] }
	flight := &travel.Flight{Carrier: travel.Carrier{Code: f.Seller}, Refundable: stated(f.Refund), Changeable: stated(f.Change)}
	if f.Bags >= 0 {
		flight.CheckedBags = &f.Bags
	}
	for _, w := range f.Ways {
		segment := func(from, to string, hour int) travel.Segment {
			departs := today.Add(time.Duration(hour) * time.Hour)
			return travel.Segment{
				Origin: from, Destination: to, Departs: departs, Arrives: departs.Add(3 * time.Hour),
				Number: f.Seller + "1", OperatedBy: travel.Carrier{Code: f.Operator}, Aircraft: w.Aircraft,
			}
		}
		segments := []travel.Segment{segment(w.From, w.To, w.Hour)}
		if onward := map[bool]string{true: "RTM", false: w.Via}[w.ChangesAirport]; w.Via != "" {
			segments = []travel.Segment{segment(w.From, w.Via, w.Hour), segment(onward, w.To, w.Hour+3+w.Wait)}
		}
		flight.Slices = append(flight.Slices, travel.Slice{Segments: segments})
	}
	return travel.Offer{Kind: travel.KindFlight, Ref: fmt.Sprint(ref), Cost: money.Money{Minor: f.Cost * 100, Currency: "USD"}, ExpiresAt: today.Add(time.Hour), Flight: flight}
}

var someFacts = rapid.Custom(func(t *rapid.T) facts {
	one := func(choices string) string { return rapid.SampledFrom(strings.Split(choices, ",")).Draw(t, choices) }
	number := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "number") }
	way := func(from, to string) wayFacts {
		return wayFacts{one(from), one(to), one(",AMS,LHR"), one("789,320,"), number(0, 1) == 1, number(0, 23), number(1, 4)}
	}
	return facts{int64(number(85, 95)), one("AF,KL"), one(",DL"), number(-1, 1), number(-1, 1), number(-1, 1), [2]wayFacts{way("CDG,ORY", "JFK,EWR"), way("JFK,EWR", "CDG,ORY")}}
})

var rules = map[string]func(facts) bool{
	`"max_price":"100"`:                   func(f facts) bool { return f.Cost <= 90 }, // the markup is 10
	`"refundable_only":true`:              func(f facts) bool { return f.Refund == 1 },
	`"changeable_only":true`:              func(f facts) bool { return f.Change == 1 },
	`"checked_bag_included":true`:         func(f facts) bool { return f.Bags == 1 },
	`"include_carriers":["AF"]`:           func(f facts) bool { return f.Seller == "AF" },
	`"exclude_carriers":["KL","DL"]`:      func(f facts) bool { return f.Seller == "AF" && f.Operator == "" },
	`"single_carrier_only":true`:          func(f facts) bool { return f.Operator == "" },
	`"same_origin_airport_only":true`:     func(f facts) bool { return f.Ways[0].From == f.Ways[1].To },
	`"same_turnaround_airport_only":true`: func(f facts) bool { return f.Ways[0].To == f.Ways[1].From },

	`"departure_time_range":{"earliest":"02:00","latest":"09:00"}`:      func(f facts) bool { return f.Ways[0].Hour >= 2 && f.Ways[0].Hour <= 9 },
	`"arrival_time_range":{"latest":"09:00"}`:                           func(f facts) bool { return f.Ways[0].lands() <= 9 },
	`"return_departure_time_range":{"earliest":"03:00"}`:                func(f facts) bool { return f.Ways[1].Hour >= 3 },
	`"return_arrival_time_range":{"earliest":"20:00","latest":"04:00"}`: func(f facts) bool { return f.Ways[1].lands() >= 20 || f.Ways[1].lands() <= 4 },

	`"max_stops":0`:                       func(f facts) bool { return f.both(func(w wayFacts) bool { return w.Via == "" }) },
	`"max_total_duration_minutes":480`:    func(f facts) bool { return f.both(func(w wayFacts) bool { return w.hours() <= 8 }) },
	`"connection_time_min_minutes":120`:   func(f facts) bool { return f.both(func(w wayFacts) bool { return w.Via == "" || w.Wait >= 2 }) },
	`"connection_time_max_minutes":120`:   func(f facts) bool { return f.both(func(w wayFacts) bool { return w.Via == "" || w.Wait <= 2 }) },
	`"via_airports":["AMS"]`:              func(f facts) bool { return f.both(func(w wayFacts) bool { return w.Via == "AMS" }) },
	`"exclude_via_airports":["LON"]`:      func(f facts) bool { return f.both(func(w wayFacts) bool { return w.Via != "LHR" }) },
	`"aircraft_types":["789"]`:            func(f facts) bool { return f.both(func(w wayFacts) bool { return w.Aircraft == "789" }) },
	`"same_connection_airport_only":true`: func(f facts) bool { return f.both(func(w wayFacts) bool { return w.Via == "" || !w.ChangesAirport }) },
}

func TestEachFilterKeepsExactlyTheCheapestOffersThatSatisfyIt(t *testing.T) {
	markup, _ := travel.ParseMarkup("flight=10", "USD")
	s := searches{Kit: &tools.Kit{Places: places.World{}, Pricing: travel.Pricing{Currency: "USD", Step: 1, Markup: markup}, Now: func() time.Time { return today }}}
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfN(someFacts, 1, 30).Draw(t, "offers")
		for argument, satisfied := range rules {
			q := FlightQuery{Origin: "PAR", Destination: "NYC", DepartureDate: "2030-03-01", ReturnDate: "2030-03-01"}
			if err := json.Unmarshal([]byte("{"+argument+"}"), &q); err != nil {
				t.Fatal(err)
			}
			var offers []travel.Offer
			var want, got []string
			for i, f := range all {
				if offers = append(offers, f.offer(100+i)); satisfied(f) {
					want = append(want, fmt.Sprint(f.Cost, " ", 100+i))
				}
			}
			shown, _ := s.display(t.Context(), Display{}, q.MaxPrice, 1)
			filters := q.filters(s.legs(&q), shown.budget, s.airports)
			for _, offer := range filters.first(5, s.sellable(offers)) {
				got = append(got, fmt.Sprint(offer.Cost.Minor/100, " ", offer.Ref))
			}
			if slices.Sort(want); !slices.Equal(got, want[:min(5, len(want))]) {
				t.Fatalf("%s kept %v of %v", argument, got, want)
			}
			if names, _ := filters.blame(offers); want == nil && !strings.HasPrefix(argument, `"`+names[0]+`"`) {
				t.Fatalf("%s emptied the answer, and %v is blamed", argument, names)
			}
		}
	})
}
