package travel

import "time"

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
}

// City is a real town.
type City struct {
	Name                string
	Country             string // ISO 3166-1 alpha-2
	Latitude, Longitude float64
	Population          int
	Zone                *time.Location
}
