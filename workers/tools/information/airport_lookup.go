package information

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var airportLookup = toolbus.Tool[AirportInput, AirportResult]{
	Name: "airport_lookup",
	Description: "Find the IATA codes of the airports for a place, an airport's name or a code. " +
		"Use it when unsure of a code or of the nearest airport. Do not use it for codes that you know.",
	Domain: toolbus.DomainInformation, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: timeout, Cost: 1,
}

// AirportInput is the arguments of airport_lookup.
type AirportInput struct {
	Query string `json:"query"`
}

// AirportResult is the result of airport_lookup.
type AirportResult struct {
	Airports []AirportView `json:"airports" doc:"The likeliest first."`
	Reason   string        `json:"reason,omitempty" doc:"Why there are none."`
	tools.Closing
}

// AirportView is an airport with scheduled flights.
type AirportView struct {
	Code       string  `json:"code"`
	Name       string  `json:"name"`
	City       string  `json:"city"`
	CityCode   string  `json:"city_code,omitempty" doc:"Searches all the city's airports."`
	Country    string  `json:"country_code"`
	TimeZone   string  `json:"time_zone"`
	DistanceKM float64 `json:"distance_km,omitempty" doc:"From the place asked for."`
}

const (
	airportsShown = 8
	largeTownKM   = 5
	// An airport serves a place within reachKM of its edge. Of those, a few are shown.
	reachKM     = 100
	nearbyShown = 4
)

func (d desk) airportLookup(_ context.Context, call *toolbus.Call, in AirportInput) (AirportResult, error) {
	result := AirportResult{Closing: d.Close("")}
	add := func(airports []travel.Airport, from *travel.Area) {
		for _, a := range airports {
			if len(result.Airports) < airportsShown && !slices.ContainsFunc(result.Airports, func(v AirportView) bool { return v.Code == a.Code }) {
				result.Airports = append(result.Airports, d.viewAirport(a, from))
			}
		}
	}
	code := strings.ToUpper(strings.TrimSpace(in.Query))
	if city, found := d.Places.Metro(code); found {
		add(city.Airports, nil)
	} else if airport, found := d.Places.Airport(code); found {
		add([]travel.Airport{airport}, nil)
	}
	if result.Airports != nil && strings.Contains(in.Query, code) {
		return result, nil // "Goa" is a place as well as Genoa's code; "GOA" is only the code
	}
	areas, sure := d.Places.Locate(in.Query, "")
	// An airport's name goes before a small town's: Heathrow is in Florida too.
	if sure && areas[0].RadiusKM >= largeTownKM {
		add(d.serving(areas[0]), &areas[0])
	}
	add(d.Places.AirportsNamed(in.Query), nil)
	for i := range areas {
		airports := d.serving(areas[i])
		if !sure {
			airports = airports[:min(1, len(airports))]
		}
		add(airports, &areas[i])
	}
	if result.Airports == nil {
		call.MarkEmpty("no_airports")
		result.Reason, result.Next = "No airport with scheduled flights has that name or is near such a place.", "Check the spelling, or name a larger town."
	}
	return result, nil
}

// serving has all the airports of the likeliest one's city, then the next likeliest.
func (d desk) serving(area travel.Area) []travel.Airport {
	area.RadiusKM += reachKM
	near := d.Places.AirportsIn(area)
	if len(near) == 0 {
		return nil
	}
	city, _ := d.Places.CityOf(near[0].Code)
	return slices.Concat(city.Airports, near[:min(len(near), nearbyShown)])
}

func (d desk) viewAirport(a travel.Airport, from *travel.Area) AirportView {
	view := AirportView{Code: a.Code, Name: a.Name, City: a.City, Country: a.Country, TimeZone: a.Zone.String()}
	if city, _ := d.Places.CityOf(a.Code); len(city.Airports) > 1 {
		view.CityCode = city.Code
	}
	if from != nil {
		view.DistanceKM = math.Round(from.KMTo(a.Latitude, a.Longitude))
	}
	return view
}
