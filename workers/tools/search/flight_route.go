package search

import (
	"fmt"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/ports"
)

// nearby_airports adds up to maxNearby airports within nearbyKM of each place.
const (
	nearbyKM  = 120
	maxNearby = 3
)

// FlightQuery is where, when and how.
type FlightQuery struct {
	Origin                string       `json:"origin,omitempty" format:"code" doc:"IATA airport or city code, such as CDG or NYC."`
	Destination           string       `json:"destination,omitempty" format:"code"`
	DepartureDate         travel.Date  `json:"departure_date,omitempty" format:"date"`
	ReturnDate            travel.Date  `json:"return_date,omitempty" format:"date" doc:"Makes it a round trip."`
	Legs                  []FlightLeg  `json:"legs,omitempty" max:"6" doc:"Multi-city, instead of the four above."`
	TripType              string       `json:"trip_type,omitempty" enum:"oneway,roundtrip,multicity"`
	OriginType            string       `json:"origin_type,omitempty" enum:"city,airport" doc:"Without it, a code such as LAX means its city."`
	DestinationType       string       `json:"destination_type,omitempty" enum:"city,airport"`
	OriginAlternates      []string     `json:"origin_alternate_airports,omitempty" format:"code" max:"5"`
	DestinationAlternates []string     `json:"destination_alternate_airports,omitempty" format:"code" max:"5"`
	Nearby                bool         `json:"nearby_airports,omitempty" doc:"Add airports within 120 km."`
	CabinClass            travel.Cabin `json:"cabin_class,omitempty" enum:"economy,premium_economy,business,first"`
	Limit                 int          `json:"limit,omitempty" min:"1" max:"100" doc:"Default 5."`
	FlightFilters
}

// FlightLeg is one journey of several.
type FlightLeg struct {
	Origin        string      `json:"origin" format:"code"`
	Destination   string      `json:"destination" format:"code"`
	DepartureDate travel.Date `json:"departure_date" format:"date"`
}

// asked is the legs as given, without the way back.
func (q *FlightQuery) asked() []FlightLeg {
	if len(q.Legs) > 0 {
		return q.Legs
	}
	return []FlightLeg{{q.Origin, q.Destination, q.DepartureDate}}
}

func (s searches) checkRoute(p *toolbus.Problems, q *FlightQuery) {
	q.checkShape(p)
	sound := true
	for i, leg := range q.asked() {
		path := "search."
		if len(q.Legs) > 0 {
			path = fmt.Sprintf("search.legs[%d].", i)
		}
		origin, destination := s.checkPlace(p, path+"origin", leg.Origin, q.OriginType), s.checkPlace(p, path+"destination", leg.Destination, q.DestinationType)
		sound = sound && origin.Airports != nil && destination.Airports != nil
		if overlap(origin, destination) {
			p.Add(path+"destination", "is the same place as the origin")
		}
		if leg.DepartureDate == "" {
			p.Add(path+"departure_date", "is required")
		} else if i > 0 && leg.DepartureDate < q.Legs[i-1].DepartureDate {
			p.Add(path+"departure_date", "%s is before the previous leg on %s", leg.DepartureDate, q.Legs[i-1].DepartureDate)
		}
		zone, name := zoneOf(origin)
		s.checkNotPast(p, path+"departure_date", leg.DepartureDate, zone, name)
	}
	for i, code := range q.OriginAlternates {
		s.checkPlace(p, fmt.Sprintf("search.origin_alternate_airports[%d]", i), code, "airport")
	}
	for i, code := range q.DestinationAlternates {
		s.checkPlace(p, fmt.Sprintf("search.destination_alternate_airports[%d]", i), code, "airport")
	}
	if widened := q.Nearby || len(q.Legs)+len(q.OriginAlternates)+len(q.DestinationAlternates) > 0; sound && widened {
		if _, few := ports.Routings(s.legs(q), travel.Place.SearchCodes); !few {
			p.Add("search", "combines airports in more than %d ways; name airports instead of cities, or fewer alternate and nearby ones", ports.MaxRoutings)
		}
	}
}

func (q *FlightQuery) checkShape(p *toolbus.Problems) {
	switch several := len(q.Legs) > 1; {
	case len(q.Legs) > 0 && (q.ReturnDate != "" || q.Origin+q.Destination+string(q.DepartureDate) != "" && q.Legs[0] != FlightLeg{q.Origin, q.Destination, q.DepartureDate}):
		p.Add("search.legs", "replaces origin, destination, departure_date and return_date; give the route one way")
	case several && q.TripType != "" && q.TripType != "multicity":
		p.Add("search.trip_type", "contradicts legs; make it multicity")
	case !several && q.TripType == "multicity":
		p.Add("search.legs", "needs 2 to 6 legs for a multi-city trip")
	case q.ReturnDate == "" && q.TripType == "roundtrip":
		p.Add("search.return_date", "is required for a round trip")
	case q.ReturnDate != "" && q.TripType == "oneway":
		p.Add("search.return_date", "contradicts trip_type oneway; leave one of them out")
	case q.ReturnDate != "" && q.ReturnDate < q.DepartureDate:
		p.Add("search.return_date", "%s is before the departure on %s", q.ReturnDate, q.DepartureDate)
	}
	if len(q.Legs) > 1 && len(q.OriginAlternates)+len(q.DestinationAlternates) > 0 {
		p.Add("search.legs", "cannot have alternate airports; use city codes or nearby_airports")
	}
}

func zoneOf(place travel.Place) (*time.Location, string) {
	if len(place.Airports) == 0 {
		return latestZone, "the last time zone"
	}
	return place.Airports[0].Zone, place.Name
}

func overlap(a, b travel.Place) bool {
	return slices.ContainsFunc(a.Airports, func(airport travel.Airport) bool { return b.Has(airport.Code) })
}

func (s searches) checkPlace(p *toolbus.Problems, path, code, kind string) travel.Place {
	place, found := s.place(code, kind)
	if found {
		return place
	}
	if city, isCity := s.Places.Metro(code); isCity {
		p.Add(path, "%s is a city, not an airport; its airports are %v", code, city.AirportCodes())
	} else if code == "" {
		p.Add(path, "is required")
	} else {
		p.Add(path, "%q is not the IATA code of a city or of an airport with scheduled flights; use a three-letter code such as CDG or NYC, "+
			"which airport_lookup finds", toolbus.Clip(code, 40))
	}
	return travel.Place{}
}

// place reads an untyped code as a city where it names one with several airports.
func (s searches) place(code, kind string) (travel.Place, bool) {
	if kind == "city" {
		return s.Places.CityOf(code)
	}
	if city, found := s.Places.Metro(code); found && kind == "" {
		return city, true
	}
	airport, found := s.Places.Airport(code)
	return airport.Place(), found
}

// legs has the way back too, and every airport that may be used.
func (s searches) legs(q *FlightQuery) (legs []ports.Leg) {
	for _, leg := range q.asked() {
		origin, _ := s.place(leg.Origin, q.OriginType)
		destination, _ := s.place(leg.Destination, q.DestinationType)
		origin = s.widen(origin, q.OriginAlternates, q.Nearby, destination)
		destination = s.widen(destination, q.DestinationAlternates, q.Nearby, origin)
		legs = append(legs, ports.Leg{Origin: origin, Destination: destination, Date: leg.DepartureDate})
	}
	if q.ReturnDate != "" {
		legs = append(legs, ports.Leg{Origin: legs[0].Destination, Destination: legs[0].Origin, Date: q.ReturnDate})
	}
	return legs
}

// widen adds no airport of the leg's other end.
func (s searches) widen(place travel.Place, alternates []string, nearby bool, otherEnd travel.Place) travel.Place {
	for _, code := range alternates {
		if airport, found := s.Places.Airport(code); found && !otherEnd.Has(code) {
			place = place.With(airport)
		}
	}
	if !nearby {
		return place
	}
	main, most := place.Airports[0], len(place.Airports)+maxNearby
	for _, airport := range s.Places.AirportsIn(travel.Area{Latitude: main.Latitude, Longitude: main.Longitude, RadiusKM: nearbyKM}) {
		if len(place.Airports) < most && !otherEnd.Has(airport.Code) {
			place = place.With(airport)
		}
	}
	return place
}

// cityNames has more than two only for a multi-city trip.
func cityNames(legs []ports.Leg, multiCity bool) []string {
	names := []string{legs[0].Origin.Name, legs[0].Destination.Name}
	for i := 1; multiCity && i < len(legs); i++ {
		if legs[i].Origin.Name != legs[i-1].Destination.Name {
			names = append(names, legs[i].Origin.Name)
		}
		names = append(names, legs[i].Destination.Name)
	}
	return names
}
