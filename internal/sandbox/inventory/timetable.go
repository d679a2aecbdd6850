package inventory

import (
	"math"
	"strconv"
	"time"

	"github.com/waybill/waybill/domain/travel"
)

// Each airline flies each pair of airports in every wave of the day, the first from 06:00.
const (
	waves       = 4
	waveMinutes = 255
)

// journey is one slice and what one adult pays for it in US cents, before airline, cabin and fare.
type journey struct {
	travel.Slice
	cents         int
	international bool
}

// fly is an airline's departure in one wave of a day. Its clock time is the same every day.
func fly(ways []route, airline, wave int, date travel.Date) journey {
	way := ways[0]
	if len(ways) > 1 && (airline%3 == 2 || len(way) > 2) {
		way = ways[airline%len(ways)]
	}
	from, to, code := way[0], way[len(way)-1], airlines[airline].Code
	timetable := seeded(from.Code, to.Code, code, strconv.Itoa(wave))
	year, month, day := date.In(time.UTC).Date()
	departs := time.Date(year, month, day, 6, wave*waveMinutes+5*timetable.roll(0, waveMinutes/5-1), 0, 0, from.Zone)

	j := journey{cents: dayPrice(from, to, len(way)-2, code, departs)}
	j.Segments = make([]travel.Segment, len(way)-1)
	for i := range j.Segments {
		a, b := way[i], way[i+1]
		j.international = j.international || a.Country != b.Country
		if i > 0 {
			departs = connect(j.Segments[i-1].Arrives, j.international, &timetable)
		}
		km := a.km(b)
		j.Segments[i] = travel.Segment{
			Origin: a.Code, Destination: b.Code,
			Departs: departs, Arrives: departs.Add(blockTime(a, b, km)).In(b.Zone),
			Number:   code + strconv.Itoa(1000*wave+100+300*i+timetable.roll(0, 299)),
			Aircraft: aircraft(km, min(a.class, b.class), &timetable),
		}
	}
	return j
}

// connect leaves at least an hour, or 90 minutes abroad, and waits out the small hours.
func connect(arrives time.Time, international bool, timetable *dice) time.Time {
	minutes := 60 + 5*timetable.roll(0, 24)
	if international {
		minutes += 30
	}
	departs := arrives.Add(time.Duration(minutes) * time.Minute)
	if hour := departs.Hour(); hour >= 2 && hour < 6 {
		departs = departs.Add(time.Duration(6-hour) * time.Hour)
	}
	return departs
}

// blockTime is from gate to gate, with the west wind.
func blockTime(from, to *field, km int) time.Duration {
	speed := 850
	if east := math.Remainder(to.Longitude-from.Longitude, 360); east > 15 {
		speed = 890
	} else if east < -15 {
		speed = 800
	}
	return time.Duration((35+km*60/speed)/5*5) * time.Minute
}

func aircraft(km, class int, timetable *dice) string {
	switch {
	case km > 4500:
		return pick(timetable, []string{"789", "359", "77W", "339"})
	case class >= 2 || km > 2000:
		return pick(timetable, []string{"320", "32N", "321", "738", "7M8"})
	case km > 600:
		return pick(timetable, []string{"E90", "223", "CR9"})
	}
	return pick(timetable, []string{"AT7", "DH4"})
}

var (
	weekdayPercent = [7]int{112, 100, 92, 92, 100, 114, 98} // from Sunday
	monthPercent   = [12]int{88, 88, 96, 102, 102, 114, 122, 120, 102, 98, 90, 116}
)

func dayPrice(from, to *field, stops int, airline string, departs time.Time) int {
	km, demand := from.km(to), seeded(from.Code, to.Code, airline)+dice(departs.YearDay())<<32
	cents := 4500 + 7*min(km, 3000) + 4*max(0, km-3000)
	return percent(cents, weekdayPercent[departs.Weekday()], monthPercent[departs.Month()-1], demand.roll(88, 118), 100-8*min(stops, 1))
}
