package search

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/fares"
)

const (
	// horizonDays is further ahead than airlines sell.
	horizonDays = 550
	// Without dates, all cached fares are read, and these are priced: a stay of assumedStay
	// days, on each of the next assumedDays.
	assumedStay = 7
	assumedDays = 60
	longestStay = 90
)

// FareDates is when a traveler can go.
type FareDates struct {
	TripType        string        `json:"trip_type" enum:"oneway,roundtrip"`
	DepartureDates  []travel.Date `json:"departure_dates,omitempty" format:"date"`
	DepartureRanges []DateRange   `json:"departure_date_ranges,omitempty"`
	ReturnDates     []travel.Date `json:"return_dates,omitempty" format:"date"`
	ReturnRanges    []DateRange   `json:"return_date_ranges,omitempty"`
	StayDays        *int          `json:"stay_days,omitempty" min:"0" max:"90"`
	StayRange       *struct {
		Min int  `json:"min,omitempty" min:"0" max:"90"`
		Max *int `json:"max,omitempty" min:"0" max:"90"`
	} `json:"stay_days_range,omitempty"`
}

// DateRange includes both ends.
type DateRange struct {
	Start travel.Date `json:"start" format:"date" doc:"YYYY-MM-DD"`
	End   travel.Date `json:"end" format:"date" doc:"YYYY-MM-DD"`
}

func (d FareDates) roundTrip() bool { return d.TripType == "roundtrip" }

func (d FareDates) namesReturn() bool {
	return len(d.ReturnDates)+len(d.ReturnRanges) > 0 || d.StayDays != nil || d.StayRange != nil
}

// checkDates lets a range begin in the past, as "this month" does.
func (s searches) checkDates(p *toolbus.Problems, d FareDates, zone *time.Location, place string) {
	horizon := travel.DateOf(s.Now()).AddDays(horizonDays)
	within := func(path string, date travel.Date) {
		if s.checkNotPast(p, path, date, zone, place); date > horizon {
			p.Add(path, "%s is more than %d days ahead, and no airline sells it yet", date, horizonDays)
		}
	}
	list := func(way string, dates []travel.Date, ranges []DateRange) {
		for i, date := range dates {
			within(fmt.Sprintf("%s_dates[%d]", way, i), date)
		}
		for i, r := range ranges {
			path := fmt.Sprintf("%s_date_ranges[%d].end", way, i)
			if within(path, r.End); r.End < r.Start {
				p.Add(path, "%s is before the start on %s", r.End, r.Start)
			}
		}
	}
	list("departure", d.DepartureDates, d.DepartureRanges)
	list("return", d.ReturnDates, d.ReturnRanges)
	switch {
	case d.TripType == "oneway" && (len(d.ReturnDates)+len(d.ReturnRanges) > 0 || d.StayRange != nil || d.StayDays != nil && *d.StayDays > 0):
		p.Add("trip_type", "is oneway, which contradicts return dates and stays; make it roundtrip or leave those out")
	case d.StayDays != nil && d.StayRange != nil:
		p.Add("stay_days", "and stay_days_range both give the stay; give one of them")
	case d.StayRange != nil && d.StayRange.Max != nil && *d.StayRange.Max < d.StayRange.Min:
		p.Add("stay_days_range.max", "is less than min")
	}
}

// window gives the dates that fares may have, and those to have priced. Where the arguments
// leave the departure open, every step-th of the coming days is priced.
func (d FareDates) window(today fares.Day, step int) (w fares.Window, priced []fares.Dates, assumed string) {
	w = fares.Window{
		Departures: days(d.DepartureDates, d.DepartureRanges, today), Returns: days(d.ReturnDates, d.ReturnRanges, today),
		MaxStay: longestStay, RoundTrip: d.roundTrip(),
	}
	switch {
	case d.StayDays != nil:
		w.MinStay, w.MaxStay = *d.StayDays, *d.StayDays
	case d.StayRange != nil:
		w.MinStay, w.MaxStay = d.StayRange.Min, *cmp.Or(d.StayRange.Max, new(longestStay))
	case w.Returns != nil && w.Departures != nil:
		w.MaxStay = horizonDays
	}
	toPrice := w
	if w.Departures == nil {
		for i := range fares.Day(horizonDays) {
			if w.Departures = append(w.Departures, today+i); w.Returns != nil || i > 0 && i <= assumedDays && int(i)%step == 0 {
				toPrice.Departures = append(toPrice.Departures, today+i)
			}
		}
		if w.Returns == nil {
			assumed = fmt.Sprintf("Without dates, departures in the next %d days were priced. ", assumedDays)
		}
	}
	if w.RoundTrip && !d.namesReturn() {
		toPrice.MinStay, toPrice.MaxStay = assumedStay, assumedStay
		assumed += fmt.Sprintf("Without a return or a stay, stays of %d days were priced. ", assumedStay)
	}
	return w, toPrice.Trips(), assumed
}

// days are in order, and none is past.
func days(dates []travel.Date, ranges []DateRange, today fares.Day) (all []fares.Day) {
	for _, date := range dates {
		all = append(all, fares.DayOf(date))
	}
	for _, r := range ranges {
		for day, end := max(fares.DayOf(r.Start), today), fares.DayOf(r.End); day <= end; day++ {
			all = append(all, day)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
