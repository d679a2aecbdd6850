package places

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/waybill/waybill/domain/travel"
)

// Size is how much traffic an airport has.
type Size int

// The sizes.
const (
	Small Size = iota
	Medium
	Large
)

var (
	//go:embed data/airports.tsv
	airportTable string // code, name, city, country, latitude, longitude, zone, size
	//go:embed data/metros.tsv
	metroTable string // code, name, airports

	airportRows = sync.OnceValue(func() map[string]string { return byFirstField(airportTable) })
	metroRows   = sync.OnceValue(func() map[string]string { return byFirstField(metroTable) })
	// parsedAirports has those that were asked for, by code.
	parsedAirports sync.Map
)

func byFirstField(table string) map[string]string {
	rows := make(map[string]string, strings.Count(table, "\n"))
	for line := range strings.Lines(table) {
		key, _, _ := strings.Cut(line, "\t")
		rows[key] = strings.TrimRight(line, "\r\n")
	}
	return rows
}

// Airport finds an airport with scheduled service by its upper-case IATA code.
func (World) Airport(code string) (travel.Airport, bool) {
	if known, ok := parsedAirports.Load(code); ok {
		return *known.(*travel.Airport), true
	}
	row, ok := airportRows()[code]
	if !ok {
		return travel.Airport{}, false
	}
	f := strings.Split(row, "\t")
	zone, ok := Zone(f[6])
	airport := travel.Airport{Code: f[0], Name: f[1], City: f[2], Country: f[3], Latitude: number(f[4]), Longitude: number(f[5]), Zone: zone}
	if ok {
		parsedAirports.Store(airport.Code, &airport)
	}
	return airport, ok
}

// AirportSize is Small for an unknown code.
func (World) AirportSize(code string) Size {
	row := airportRows()[code]
	if row == "" {
		return Small
	}
	return Size(row[len(row)-1] - '0')
}

// Metro finds a city with several airports by its upper-case IATA code.
func (w World) Metro(code string) (travel.Place, bool) {
	row, ok := metroRows()[code]
	if !ok {
		return travel.Place{}, false
	}
	f := strings.Split(row, "\t")
	place := travel.Place{Code: f[0], Name: f[1]}
	for member := range strings.FieldsSeq(f[2]) {
		airport, _ := w.Airport(member)
		place.Airports = append(place.Airports, airport)
	}
	// A code that is an airport's too may be read as either.
	if airportRows()[code] == "" && len(place.Airports) > 1 {
		place.Codes = append([]string{code}, slices.DeleteFunc(place.AirportCodes(), func(airport string) bool { return !strings.Contains(beyondIATA, airport) })...)
	}
	return place, true
}

// beyondIATA are the airports that our table adds to a city's code.
const beyondIATA = "EWR SEN YHU BBU"

var metroByAirport = sync.OnceValue(func() map[string]string {
	metros := map[string]string{}
	for code, row := range metroRows() {
		for airport := range strings.FieldsSeq(row[strings.LastIndexByte(row, '\t'):]) {
			metros[airport] = code
		}
	}
	return metros
})

// CityOf finds the city of an airport or of a city's code. Most airports are their own city.
func (w World) CityOf(code string) (travel.Place, bool) {
	if city, found := w.Metro(cmp.Or(metroByAirport()[code], code)); found {
		return city, true
	}
	airport, found := w.Airport(code)
	return airport.Place(), found
}

type indexedAirport struct {
	code  string
	words []string // of its name and city
	point Point
	size  Size
}

var airportIndex = sync.OnceValue(func() (index []indexedAirport) {
	for row := range strings.Lines(airportTable) {
		f := strings.Split(row, "\t")
		index = append(index, indexedAirport{f[0], Words(f[1] + " " + f[2]), At(number(f[4]), number(f[5])), World{}.AirportSize(f[0])})
	}
	return index
})

// AirportsIn lists the airports of an area. A larger one goes before a somewhat nearer one.
func (w World) AirportsIn(area travel.Area) []travel.Airport {
	const kmPerSize = 40
	center := At(area.Latitude, area.Longitude)
	return w.rankAirports(func(a indexedAirport) (float64, bool) {
		km := center.KM(a.point)
		return km - kmPerSize*float64(a.size), km <= area.RadiusKM
	})
}

// AirportsNamed lists the airports whose name and city have every word of a text, give or take
// a typo. Exact spellings go first, then larger airports.
func (w World) AirportsNamed(text string) []travel.Airport {
	words := slices.DeleteFunc(Words(text), func(word string) bool { return word == "airport" || word == "international" })
	if len(words) == 0 || len(text) > maxNameBytes {
		return nil
	}
	return w.rankAirports(func(a indexedAirport) (float64, bool) {
		rank := -float64(a.size)
		for _, word := range words {
			if slices.Contains(a.words, word) {
				continue
			}
			if rank += 10; len(word) < 5 || !slices.ContainsFunc(a.words, func(own string) bool { return Within(1, word, own) }) {
				return 0, false
			}
		}
		return rank, true
	})
}

func (w World) rankAirports(rank func(indexedAirport) (float64, bool)) (airports []travel.Airport) {
	ranks := map[string]float64{}
	for _, a := range airportIndex() {
		if value, kept := rank(a); kept {
			airport, _ := w.Airport(a.code)
			airports, ranks[a.code] = append(airports, airport), value
		}
	}
	slices.SortStableFunc(airports, func(a, b travel.Airport) int { return cmp.Compare(ranks[a.Code], ranks[b.Code]) })
	return airports
}
