package ports

import "github.com/waybill/waybill/domain/travel"

// Places is reference data on the real world.
type Places interface {
	// Airport finds an airport by its IATA code.
	Airport(code string) (travel.Airport, bool)
	// Metro finds a city with several airports by its IATA code, such as NYC.
	Metro(code string) (travel.Place, bool)
	// City finds the largest city of that name in a country, by its English or a local name,
	// whatever the letter case and accents.
	City(name, country string) (travel.City, bool)
	// SimilarCities lists up to five cities that may have been meant, best first: near spellings
	// in that country, and the same name elsewhere.
	SimilarCities(name, country string) []travel.City
	// IsCountry reports whether code is an ISO 3166-1 alpha-2 code.
	IsCountry(code string) bool
}
