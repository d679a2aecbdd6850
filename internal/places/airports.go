package places

import (
	_ "embed"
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
	row, ok := airportRows()[code]
	if !ok {
		return travel.Airport{}, false
	}
	f := strings.Split(row, "\t")
	zone, ok := Zone(f[6])
	return travel.Airport{Code: f[0], Name: f[1], City: f[2], Country: f[3], Latitude: number(f[4]), Longitude: number(f[5]), Zone: zone}, ok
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
	return place, true
}
