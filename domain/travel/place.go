package travel

import (
	"math"
	"slices"
	"time"
)

// Airport is a real airport with scheduled service.
type Airport struct {
	Code, Name, City    string
	Country             string // ISO 3166-1 alpha-2
	Latitude, Longitude float64
	Zone                *time.Location
}

// Place is where a flight starts or ends: one airport, or a city with several.
type Place struct {
	Code     string
	Name     string
	Airports []Airport // at least one, the main one first
	// Codes, if there are several airports, are the fewest IATA codes that cover them all for
	// any supplier: a city's code stands only for the airports that IATA gives it.
	Codes []string
}

// Place is the airport alone.
func (a Airport) Place() Place { return Place{Code: a.Code, Name: a.City, Airports: []Airport{a}} }

// Has reports whether an airport is one of the place's.
func (p Place) Has(airport string) bool {
	return slices.ContainsFunc(p.Airports, func(a Airport) bool { return a.Code == airport })
}

// With adds an airport.
func (p Place) With(airport Airport) Place {
	if !p.Has(airport.Code) {
		p.Codes, p.Airports = append(slices.Clip(p.SearchCodes()), airport.Code), append(slices.Clip(p.Airports), airport)
	}
	return p
}

// AirportCodes lists the airports.
func (p Place) AirportCodes() []string {
	codes := make([]string, len(p.Airports))
	for i, airport := range p.Airports {
		codes[i] = airport.Code
	}
	return codes
}

// SearchCodes are what to ask a supplier for.
func (p Place) SearchCodes() []string {
	if p.Codes != nil {
		return p.Codes
	}
	return p.AirportCodes()
}

// City is a real town.
type City struct {
	Name                string
	Country             string // ISO 3166-1 alpha-2
	Latitude, Longitude float64
	Population          int
	Zone                *time.Location
}

// Area is a circle on the map. One that is not a known place has no name or country.
type Area struct {
	Name      string  `json:"name,omitempty"`
	Country   string  `json:"country_code,omitempty"`
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
	RadiusKM  float64 `json:"radius_km"`
}

// Area goes from 3 km around a village to 15 km around a city of four million.
func (c City) Area() Area {
	return Area{c.Name, c.Country, c.Latitude, c.Longitude, math.Round(min(150, 30+0.06*math.Sqrt(float64(c.Population)))) / 10}
}

// EarthRadiusKM is the mean.
const EarthRadiusKM = 6371

// KMTo is the great-circle distance from the center to a position.
func (a Area) KMTo(latitude, longitude float64) float64 {
	const radians = math.Pi / 180
	north, east := math.Sin((latitude-a.Latitude)*radians/2), math.Sin((longitude-a.Longitude)*radians/2)
	chord := math.Sqrt(north*north + math.Cos(latitude*radians)*math.Cos(a.Latitude*radians)*east*east)
	return 2 * EarthRadiusKM * math.Asin(min(chord, 1))
}
