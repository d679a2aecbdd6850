package fares

import (
	"slices"
	"strings"
)

// Window is the dates on which a traveler can go.
type Window struct {
	// Departures are in order, and at least one. So are Returns, unless any day will do.
	Departures, Returns []Day
	// MinStay and MaxStay count days, on a round trip.
	MinStay, MaxStay int
	RoundTrip        bool
}

// Has reports whether a trip is in the window.
func (w Window) Has(d Dates) bool {
	_, departs := slices.BinarySearch(w.Departures, d.Departs)
	_, returns := slices.BinarySearch(w.Returns, d.Returns)
	stay := int(d.Returns - d.Departs)
	return departs && (!w.RoundTrip || (returns || w.Returns == nil) && w.MinStay <= stay && stay <= w.MaxStay)
}

// Trips lists all in the window.
func (w Window) Trips() (trips []Dates) {
	for _, departs := range w.Departures {
		if !w.RoundTrip {
			trips = append(trips, Dates{Departs: departs})
		}
		for stay := w.MinStay; w.RoundTrip && stay <= w.MaxStay; stay++ {
			if trip := (Dates{departs, departs + Day(stay)}); w.Has(trip) {
				trips = append(trips, trip)
			}
		}
	}
	return trips
}

// inWindow is Has in SQL, with the arguments $5 to $11. A mask has a digit for each day from the first departure.
const inWindow = `substr($7, CAST(departs - $5 + 1 AS INTEGER), 1) = '1' AND (returns = 0 OR returns - departs BETWEEN $9 AND $10
	AND ($8 = '' OR substr($8, CAST(returns - $5 + 1 AS INTEGER), 1) = '1')) AND expires_at > $11`

func (w Window) arguments() []any {
	first, last := w.Departures[0], w.Departures[len(w.Departures)-1]
	mask := func(days []Day) string {
		if days == nil {
			return ""
		}
		digits := []byte(strings.Repeat("0", max(1, int(days[len(days)-1]-first)+1)))
		for _, day := range days {
			if day >= first {
				digits[day-first] = '1'
			}
		}
		return string(digits)
	}
	return []any{int(first), int(last), mask(w.Departures), mask(w.Returns), w.MinStay, w.MaxStay}
}

// spread picks up to most trips, evenly from the first to the last.
func spread(trips []Dates, most int) []Dates {
	if len(trips) <= most {
		return trips
	}
	picked := make([]Dates, most)
	for i := range picked {
		picked[i] = trips[i*(len(trips)-1)/max(most-1, 1)]
	}
	return picked
}
