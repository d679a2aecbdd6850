package places

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
)

var world ports.Places = World{}

func TestEveryAirportHasAZoneAndACountry(t *testing.T) {
	if len(airportRows()) < 3500 {
		t.Fatalf("only %d airports", len(airportRows()))
	}
	for code := range airportRows() {
		if a, ok := world.Airport(code); !ok || len(code) != 3 || a.Name == "" || a.City == "" || !world.IsCountry(a.Country) {
			t.Errorf("%s: %+v", code, a)
		}
	}
	for _, code := range []string{"TXL", "NYC", "XXX", ""} {
		if _, ok := world.Airport(code); ok {
			t.Errorf("%q is no airport in service", code)
		}
	}
}

func TestEveryCityHasAZone(t *testing.T) {
	for name := range cityTables() {
		for row := range strings.Lines(cityTable(name)) {
			if city := parseCity(row); city.Zone == nil || !world.IsCountry(city.Country) {
				t.Errorf("%+v", city)
			}
		}
	}
}

func TestAMetroListsItsMainAirportFirst(t *testing.T) {
	for code, want := range map[string]string{
		"NYC": "JFK EWR LGA", "LON": "LHR LGW STN LTN LCY SEN", "PAR": "CDG ORY", "ROM": "FCO CIA",
		"LAX": "LAX BUR LGB SNA ONT", "MIA": "MIA FLL", "LAS": "LAS", "JFK": "",
	} {
		place, _ := world.Metro(code)
		var got []string
		for _, airport := range place.Airports {
			got = append(got, airport.Code)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s has %v, want %s", code, got, want)
		}
	}
	for code := range metroRows() {
		if place, _ := world.Metro(code); len(place.Airports) == 0 || slices.Contains(place.Airports, travel.Airport{}) {
			t.Errorf("%s lacks an airport", code)
		}
	}
}

func TestACityIsFoundByAnyOfItsNames(t *testing.T) {
	for _, c := range [][3]string{
		{"Roma", "IT", "Rome"}, {" ROME ", "IT", "Rome"}, {"Lisboa", "PT", "Lisbon"}, {"München", "DE", "Munich"},
		{"Muenchen", "DE", "Munich"}, {"Cologne", "DE", "Köln"}, {"New York", "US", "New York City"},
		{"Kobenhavn", "DK", "Copenhagen"}, {"Saint Moritz", "CH", "St. Moritz"}, {"東京", "JP", "Tokyo"},
		{"İSTANBUL", "TR", "Istanbul"}, {"Positano", "IT", "Positano"}, {"Lancaster", "US", "Lancaster"},
		{"Rome", "FR", ""}, {"", "IT", ""}, {"|", "IT", ""}, {"Rome", LargeCities, ""},
	} {
		if city, ok := world.City(c[0], c[1]); city.Name != c[2] || ok != (c[2] != "") {
			t.Errorf("%s, %s is %q, want %q", c[0], c[1], city.Name, c[2])
		}
	}
}

func TestSimilarCitiesLeadWithTheLikeliest(t *testing.T) {
	for _, c := range [][3]string{
		{"Barcelnoa", "ES", "Barcelona ES"}, {"Pariss", "FR", "Paris FR"}, {"Lisbon", "ES", "Lisbon PT"},
		{"London", "UK", "London GB"}, {"San Fransisco", "US", "San Francisco US"},
	} {
		got := (World{}).SimilarCities(c[0], c[1])
		if len(got) == 0 || len(got) > 5 || fmt.Sprint(got[0].Name, " ", got[0].Country) != c[2] {
			t.Errorf("%s, %s suggests %v, want %s first", c[0], c[1], got, c[2])
		}
	}
	if got := (World{}).SimilarCities("Qqqqzzzzx", "FR"); len(got) > 0 {
		t.Errorf("nonsense suggests %v", got)
	}
}

func TestCityNear(t *testing.T) {
	if city, _ := (World{}).CityNear(46.02, 7.75, ""); city.Name != "Zermatt" {
		t.Errorf("got %+v", city)
	}
	if city, ok := (World{}).CityNear(30, -40, ""); ok {
		t.Errorf("the mid-Atlantic has %+v", city)
	}
}

func TestDistanceCrossesTheDateLine(t *testing.T) {
	lax, _ := world.Airport("LAX")
	nrt, _ := world.Airport("NRT")
	if km := At(lax.Latitude, lax.Longitude).KM(At(nrt.Latitude, nrt.Longitude)); math.Abs(km-8760) > 30 {
		t.Errorf("LAX to NRT is %.0f km", km)
	}
}
