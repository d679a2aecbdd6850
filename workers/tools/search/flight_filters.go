package search

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/ports"
)

// FlightFilters hold for every leg. A fact that the airline did not state matches no filter.
type FlightFilters struct {
	MaxStops        *int     `json:"max_stops,omitempty" min:"0" doc:"0 is nonstop."`
	MaxPrice        string   `json:"max_price,omitempty" format:"decimal" doc:"For the whole party."`
	IncludeCarriers []string `json:"include_carriers,omitempty" format:"code" doc:"IATA airline codes."`
	ExcludeCarriers []string `json:"exclude_carriers,omitempty" format:"code"`
	SingleCarrier   bool     `json:"single_carrier_only,omitempty"`
	TimeRanges
	ConnectionMin  int      `json:"connection_time_min_minutes,omitempty" min:"0"`
	ConnectionMax  int      `json:"connection_time_max_minutes,omitempty" min:"1"`
	MaxDuration    int      `json:"max_total_duration_minutes,omitempty" min:"1" doc:"Each way."`
	Refundable     bool     `json:"refundable_only,omitempty"`
	Changeable     bool     `json:"changeable_only,omitempty"`
	CheckedBag     bool     `json:"checked_bag_included,omitempty"`
	Via            []string `json:"via_airports,omitempty" format:"code" doc:"Each way stops at one of these."`
	ExcludeVia     []string `json:"exclude_via_airports,omitempty" format:"code"`
	Aircraft       []string `json:"aircraft_types,omitempty" format:"code" doc:"IATA codes, such as 789."`
	SameConnection bool     `json:"same_connection_airport_only,omitempty" doc:"No change of airport to connect."`
	SameOrigin     bool     `json:"same_origin_airport_only,omitempty" doc:"Come back to the airport left from."`
	SameTurnaround bool     `json:"same_turnaround_airport_only,omitempty" doc:"Fly on from the airport arrived at."`
}

// TimeRanges bound the first leg and the way back.
type TimeRanges struct {
	Departure       TimeRange `json:"departure_time_range,omitzero" doc:"Local times; a range may cross midnight."`
	Arrival         TimeRange `json:"arrival_time_range,omitzero"`
	ReturnDeparture TimeRange `json:"return_departure_time_range,omitzero"`
	ReturnArrival   TimeRange `json:"return_arrival_time_range,omitzero"`
}

// TimeRange includes both ends.
type TimeRange struct {
	Earliest string `json:"earliest,omitempty" format:"clock" doc:"HH:MM"`
	Latest   string `json:"latest,omitempty" format:"clock" doc:"HH:MM"`
}

var timeRangeNames = [4]string{"departure_time_range", "arrival_time_range", "return_departure_time_range", "return_arrival_time_range"}

// inOrder follows travel.Flight.Clocks.
func (t TimeRanges) inOrder() [4]TimeRange {
	return [4]TimeRange{t.Departure, t.Arrival, t.ReturnDeparture, t.ReturnArrival}
}

func (t TimeRanges) check(p *toolbus.Problems, prefix string, roundTrip bool) {
	for i, r := range t.inOrder() {
		if i >= 2 && r != (TimeRange{}) && !roundTrip {
			p.Add(prefix+timeRangeNames[i], "applies only to a round trip")
		}
	}
}

// has takes HH:MM, or nothing for a time that is unknown.
func (r TimeRange) has(clock string) bool {
	earliest, latest := cmp.Or(r.Earliest, "00:00"), cmp.Or(r.Latest, "23:59")
	if earliest > latest {
		return clock != "" && (clock >= earliest || clock <= latest)
	}
	return clock >= earliest && clock <= latest
}

var twoCharacters, threeCharacters = regexp.MustCompile(`^[A-Z0-9]{2}$`), regexp.MustCompile(`^[A-Z0-9]{3}$`)

func (q *FlightQuery) checkFilters(p *toolbus.Problems) {
	checkBudget(p, "search.max_price", q.MaxPrice)
	q.check(p, "search.", q.ReturnDate != "")
	if q.ConnectionMax > 0 && q.ConnectionMax < q.ConnectionMin {
		p.Add("search.connection_time_max_minutes", "is less than connection_time_min_minutes")
	}
	codes := func(name string, list []string, form *regexp.Regexp, example string) {
		for i, code := range list {
			if !form.MatchString(code) {
				p.Add(fmt.Sprintf("search.%s[%d]", name, i), "%q is not an IATA code such as %s", toolbus.Clip(code, 40), example)
			}
		}
	}
	codes("include_carriers", q.IncludeCarriers, twoCharacters, "AF")
	codes("exclude_carriers", q.ExcludeCarriers, twoCharacters, "AF")
	codes("via_airports", q.Via, threeCharacters, "AMS")
	codes("exclude_via_airports", q.ExcludeVia, threeCharacters, "AMS")
	codes("aircraft_types", q.Aircraft, threeCharacters, "789")
}

// filters takes priced offers. airports spells out the city codes in a list.
func (f *FlightFilters) filters(legs []ports.Leg, budget *money.Money, airports func([]string) []string) (s sieve[travel.Offer]) {
	if reflect.ValueOf(f).Elem().IsZero() {
		return nil
	}
	flight := func(name string, used bool, keep func(*travel.Flight) bool) {
		s.add(name, used, func(o travel.Offer) bool { return keep(o.Flight) })
	}
	eachWay := func(name string, used bool, keep func(travel.Slice) bool) {
		flight(name, used, func(fl *travel.Flight) bool { return every(fl.Slices, keep) })
	}
	s.add("max_price", budget != nil, func(o travel.Offer) bool { return o.Price.Minor <= budget.Minor })
	flight("refundable_only", f.Refundable, func(fl *travel.Flight) bool { return fl.Refundable != nil && *fl.Refundable })
	flight("changeable_only", f.Changeable, func(fl *travel.Flight) bool { return fl.Changeable != nil && *fl.Changeable })
	flight("checked_bag_included", f.CheckedBag, func(fl *travel.Flight) bool { return fl.CheckedBags != nil && *fl.CheckedBags > 0 })
	flight("include_carriers", len(f.IncludeCarriers) > 0, func(fl *travel.Flight) bool { return every(fl.Sellers(), in(f.IncludeCarriers)) })
	flight("exclude_carriers", len(f.ExcludeCarriers) > 0, func(fl *travel.Flight) bool { return !slices.ContainsFunc(fl.Airlines(), in(f.ExcludeCarriers)) })
	flight("single_carrier_only", f.SingleCarrier, func(fl *travel.Flight) bool { return len(slices.Compact(fl.Airlines())) == 1 })
	for i, r := range f.inOrder() {
		flight(timeRangeNames[i], r != TimeRange{}, func(fl *travel.Flight) bool { return r.has(fl.Clocks()[i]) })
	}
	via, notVia := in(airports(f.Via)), in(airports(f.ExcludeVia))
	eachWay("max_stops", f.MaxStops != nil, func(way travel.Slice) bool { return way.Stops() <= *f.MaxStops })
	eachWay("max_total_duration_minutes", f.MaxDuration > 0, func(way travel.Slice) bool { return minutes(way.Duration()) <= f.MaxDuration })
	eachWay("via_airports", len(f.Via) > 0, func(way travel.Slice) bool { return slices.ContainsFunc(way.Via(), via) })
	eachWay("exclude_via_airports", len(f.ExcludeVia) > 0, func(way travel.Slice) bool { return !slices.ContainsFunc(way.Via(), notVia) })
	eachWay("aircraft_types", len(f.Aircraft) > 0, func(way travel.Slice) bool {
		return every(way.Segments, func(segment travel.Segment) bool { return slices.Contains(f.Aircraft, segment.Aircraft) })
	})
	eachWay("connection_time_min_minutes", f.ConnectionMin > 0, eachConnection(func(a, b travel.Segment) bool { return minutes(b.Departs.Sub(a.Arrives)) >= f.ConnectionMin }))
	eachWay("connection_time_max_minutes", f.ConnectionMax > 0, eachConnection(func(a, b travel.Segment) bool { return minutes(b.Departs.Sub(a.Arrives)) <= f.ConnectionMax }))
	eachWay("same_connection_airport_only", f.SameConnection, eachConnection(func(a, b travel.Segment) bool { return a.Destination == b.Origin }))
	last := len(legs) - 1
	flight("same_origin_airport_only", f.SameOrigin, func(fl *travel.Flight) bool { return joins(fl, legs, last, 0) })
	flight("same_turnaround_airport_only", f.SameTurnaround, func(fl *travel.Flight) bool {
		for i := range last {
			if !joins(fl, legs, i, i+1) {
				return false
			}
		}
		return true
	})
	return s
}

// joins reports whether one leg ends at the airport where another starts, if they share a place.
func joins(flight *travel.Flight, legs []ports.Leg, ends, starts int) bool {
	return !overlap(legs[ends].Destination, legs[starts].Origin) || flight.Slices[ends].Last().Destination == flight.Slices[starts].First().Origin
}

func eachConnection(keep func(arriving, leaving travel.Segment) bool) func(travel.Slice) bool {
	return func(way travel.Slice) bool {
		for i := 1; i < len(way.Segments); i++ {
			if !keep(way.Segments[i-1], way.Segments[i]) {
				return false
			}
		}
		return true
	}
}

func in(codes []string) func(string) bool {
	return func(code string) bool { return slices.Contains(codes, code) }
}

func minutes(d time.Duration) int { return int(d / time.Minute) }

// airports replaces a code that is only a city's with those of its airports.
func (s searches) airports(codes []string) (all []string) {
	for _, code := range codes {
		if city, found := s.Places.Metro(code); found && !city.Has(code) {
			all = append(all, city.AirportCodes()...)
		} else {
			all = append(all, code)
		}
	}
	return all
}
