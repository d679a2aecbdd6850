package inventory

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/places"
)

// hubCodes is a model-labelled list of the airports where travelers change planes.
const hubCodes = `ATL BOS CLT DEN DFW DTW EWR IAD IAH JFK LAX MIA MSP ORD PHX SEA SFO SLC ANC HNL GUM YUL YVR YYC YYZ
	MEX PTY SJU BOG LIM SCL EZE GRU BSB MAO REC LHR DUB CDG AMS FRA MUC ZRH VIE CPH OSL ARN HEL KEF WAW MAD BCN LIS
	FCO ATH IST SVO OVB DXB DOH RUH IKA CAI CMN ADD NBO JNB LOS DSS LAD MRU DEL BOM BLR KHI ALA TAS BKK SIN KUL CGK
	UPG SGN MNL HKG TPE CAN PVG PEK CTU URC ICN NRT HND SYD MEL BNE PER POM AKL NAN PPT`

const (
	hubClass    = int(places.Large) + 1
	maxOneStops = 3
	shortestHop = 150 // km; nobody connects to a shorter flight
)

// nonstopKM is the longest flight between airports of two classes: small, medium, large, hub.
var nonstopKM = [4][4]int{
	{300, 400, 600, 900},
	{400, 600, 1200, 2200},
	{600, 1200, 2500, 4200},
	{900, 2200, 4200, 13_000},
}

// field is an airport prepared for routing.
type field struct {
	travel.Airport
	point places.Point
	class int
}

var hubs = sync.OnceValue(func() (hubs []*field) {
	for code := range strings.FieldsSeq(hubCodes) {
		airport, _ := world.Airport(code)
		hubs = append(hubs, &field{airport, places.At(airport.Latitude, airport.Longitude), hubClass})
	}
	return hubs
})

func newField(airport travel.Airport) *field {
	if i := slices.IndexFunc(hubs(), func(hub *field) bool { return hub.Code == airport.Code }); i >= 0 {
		return hubs()[i]
	}
	return &field{airport, places.At(airport.Latitude, airport.Longitude), int(world.AirportSize(airport.Code))}
}

// km is whole, so that prices and times do not depend on a processor's rounding.
func (f *field) km(to *field) int { return int(math.Round(f.point.KM(to.point))) }

func (f *field) reach(to *field) int { return nonstopKM[f.class][to.class] }

// route lists the airports of a journey, from its origin to its destination.
type route []*field

func (r route) km() (total int) {
	for i := 1; i < len(r); i++ {
		total += r[i-1].km(r[i])
	}
	return total
}

const rememberedPairs = 4096

var knownRoutes = eventlog.NewCache[[]route](rememberedPairs)

// routesBetween remembers, since every search, quote and order of a flight needs its routes.
func routesBetween(from, to travel.Airport) []route {
	ways, known := knownRoutes.Get(from.Code + to.Code)
	if !known {
		ways = routes(newField(from), newField(to))
		knownRoutes.Add(from.Code+to.Code, ways)
	}
	return ways
}

// routes gives at least one way between two airports, the shortest first.
func routes(from, to *field) []route {
	type stopover struct {
		hub *field
		km  int
	}
	stopovers, direct := make([]stopover, 0, 32), from.km(to)
	longest := direct*5/4 + 200
	for _, hub := range hubs() {
		if from.Country == to.Country && hub.Country != from.Country {
			continue
		}
		first := from.km(hub)
		if first < shortestHop || first > min(longest, from.reach(hub)) {
			continue
		}
		if second := hub.km(to); second >= shortestHop && second <= min(longest-first, hub.reach(to)) {
			stopovers = append(stopovers, stopover{hub, first + second})
		}
	}
	slices.SortStableFunc(stopovers, func(a, b stopover) int { return cmp.Compare(a.km, b.km) })
	ways := make([]route, 0, 1+maxOneStops)
	if direct <= from.reach(to) {
		ways = append(ways, route{from, to})
	}
	for _, s := range stopovers[:min(maxOneStops, len(stopovers))] {
		ways = append(ways, route{from, s.hub, to})
	}
	if len(ways) == 0 {
		return []route{longWay(from, to)}
	}
	return ways
}

// longWay joins remote airports through a hub near each, and one between those if need be.
// Where every hub is far out of the way, a regional flight goes straight there.
func longWay(from, to *field) route {
	first, last := gateway(from, to), gateway(to, from)
	way := route{from, first, last, to}
	if first.km(last) > first.reach(last) {
		way = slices.Insert(way, 2, bestHub(func(hub *field) int {
			out, on := first.km(hub), hub.km(last)
			return out + on + 10*max(0, max(out, on)-hub.reach(hub))
		}))
	}
	way = slices.Compact(way)
	if first == to || last == from || way.km() > from.km(to)*2+500 {
		return route{from, to}
	}
	return way
}

func gateway(near, toward *field) *field {
	if near.class == hubClass {
		return near
	}
	return bestHub(func(hub *field) int {
		if near.km(hub) < shortestHop {
			return math.MaxInt
		}
		return 2*near.km(hub) + hub.km(toward)
	})
}

func bestHub(cost func(*field) int) (best *field) {
	lowest := math.MaxInt
	for _, hub := range hubs() {
		if c := cost(hub); c < lowest {
			best, lowest = hub, c
		}
	}
	return best
}
