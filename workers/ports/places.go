package ports

import (
	"time"

	"github.com/waybill/waybill/domain/travel"
)

// Places is reference data on the real world.
type Places interface {
	// Airport finds an airport by its IATA code.
	Airport(code string) (travel.Airport, bool)
	// Metro finds a city with several airports by its IATA code, such as NYC.
	Metro(code string) (travel.Place, bool)
	// City finds the largest city of that name in a country, by its English or a local name,
	// whatever the letter case and accents.
	City(name, country string) (travel.City, bool)
	// CityOf finds the city of an airport or of a city's code. Most airports are their own city.
	CityOf(code string) (travel.Place, bool)
	// AirportsIn lists the airports of an area, the most useful first.
	AirportsIn(area travel.Area) []travel.Airport
	// AirportsNamed lists the airports whose name and city fit a text, the best first.
	AirportsNamed(text string) []travel.Airport
	// Locate finds a town, island, region, landmark or airport. country may be empty. Unless it
	// is sure of the first, the areas are what may have been meant.
	Locate(text, country string) (areas []travel.Area, sure bool)
	// ZoneAt is the time zone of the nearest airport.
	ZoneAt(area travel.Area) *time.Location
	// Destinations lists the city codes that are known for a theme, or with none the popular ones.
	Destinations(theme string) []string
	// Country gives the alpha-2 code for an English name or a code of two or three letters.
	Country(text string) (string, bool)
	// IsCountry reports whether code is an ISO 3166-1 alpha-2 code.
	IsCountry(code string) bool
}
