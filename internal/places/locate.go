package places

import (
	"cmp"
	_ "embed"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/waybill/waybill/domain/travel"
)

const (
	airportRadiusKM = 10
	// A town is sure when it is so many times as large as the next of its name.
	leadInCountry, leadInWorld = 2, 4
	sameTownKM                 = 30
)

// famous is a model-labelled list of towns that a traveler means rather than a namesake of like size.
const famous = `|Barcelona ES|Venice IT|Valencia ES|Granada ES|Cordoba ES|Córdoba ES|Santiago CL|Nice FR|Bath GB|Oxford GB|York GB|Manchester GB|Cartagena CO|Geneva CH|Lagos NG|Perth AU|Wellington NZ|Hyderabad IN|Washington US|Porto PT|Split HR|Faro PT|`

var (
	//go:embed data/areas.tsv
	areaTable string // names between bars, country, latitude, longitude, radius in km
	//go:embed data/themes.tsv
	themeTable string // theme, city codes

	areasByName = sync.OnceValue(func() map[string]travel.Area {
		areas := map[string]travel.Area{}
		for row := range strings.Lines(areaTable) {
			f := strings.Split(strings.TrimSpace(row), "\t")
			names := strings.Split(f[0], "|")
			for _, name := range names {
				areas[Fold(name)] = travel.Area{Name: names[0], Country: f[1], Latitude: number(f[2]), Longitude: number(f[3]), RadiusKM: number(f[4])}
			}
		}
		return areas
	})
	padding = regexp.MustCompile(`(?i)^\s*(hotels? )?((in|near|around) )?(downtown |central )?|( (hotels?|downtown|city cent(er|re)))*\s*$`)
)

// Destinations lists the city codes that are known for a theme, or with none the popular ones.
func (World) Destinations(theme string) []string {
	_, codes, _ := strings.Cut(byFirstField(themeTable)[cmp.Or(theme, "popular")], "\t")
	return strings.Fields(codes)
}

// Locate reads texts such as "Roma", "Lisbon, Portugal", "Mallorca", "Louvre, Paris" and "JFK".
func (w World) Locate(text, country string) (areas []travel.Area, sure bool) {
	if len(text) > maxNameBytes {
		return nil, false
	}
	if areas, sure = w.locate(text, country); areas != nil {
		return areas, sure
	}
	text = padding.ReplaceAllString(text, "")
	if name, within, found := w.cutCountry(text); found && (country == "" || country == within) {
		// "San Francisco, CA" is not in Canada.
		if areas, sure = w.Locate(name, within); sure {
			return areas, true
		}
	}
	name, qualifier, qualified := strings.Cut(text, ",")
	if areas, sure = w.locate(name, country); areas == nil {
		return w.guess(name, country), false
	}
	if !qualified {
		return areas, sure
	}
	// What follows the comma must bear the place out: "Paris, Texas" is not the Paris that is sure.
	if around, _ := w.locate(qualifier, country); around != nil {
		for _, area := range areas {
			if area.KMTo(around[0].Latitude, around[0].Longitude) <= around[0].RadiusKM+sameTownKM {
				return []travel.Area{area}, true
			}
		}
	}
	return areas, false
}

func (w World) cutCountry(text string) (rest, country string, found bool) {
	for i, r := range text {
		if r == ',' || r == ' ' {
			if country, found = w.Country(text[i:]); found {
				return text[:i], country, true
			}
		}
	}
	return text, "", false
}

// locate takes a name as it stands.
func (w World) locate(name, country string) ([]travel.Area, bool) {
	key := Fold(name)
	if area, found := areasByName()[key]; found && (country == "" || country == area.Country) {
		return []travel.Area{area}, true
	}
	if airport, found := w.Airport(strings.TrimSpace(name)); found && (country == "" || country == airport.Country) {
		return []travel.Area{airportArea(airport)}, true
	}
	if areas, sure := w.towns(key, country); areas != nil {
		return areas, sure
	}
	if city, found := w.Metro(strings.ToUpper(strings.TrimSpace(name))); found {
		return w.towns(Fold(city.Name), city.Airports[0].Country)
	}
	if strings.HasSuffix(key, "airport") {
		areas := w.airportAreas(name, country)
		return areas, len(areas) == 1
	}
	return nil, false
}

func (w World) towns(key, country string) (areas []travel.Area, sure bool) {
	if key == "" {
		return nil, false
	}
	countries, lead := []string{country}, float64(leadInCountry)
	if country == "" {
		countries, lead = countriesWithTown(key), leadInWorld
	}
	weights := map[travel.Area]float64{}
	for _, country := range countries {
		for city, own := range named(cityTable(country), key) {
			weight := float64(city.Population)
			if !own {
				weight /= 2
			}
			if strings.Contains(famous, "|"+city.Name+" "+country+"|") {
				weight *= ownNameWeight
			}
			areas, weights[city.Area()] = append(areas, city.Area()), weight
		}
	}
	slices.SortStableFunc(areas, func(a, b travel.Area) int { return cmp.Compare(weights[b], weights[a]) })
	if len(areas) == 0 {
		return nil, false
	}
	best := areas[0]
	areas = slices.DeleteFunc(areas, func(a travel.Area) bool { return a != best && best.KMTo(a.Latitude, a.Longitude) < sameTownKM })
	return areas[:min(len(areas), 2*maxSimilar)], len(areas) == 1 || weights[best] >= lead*weights[areas[1]]
}

// guess lists near spellings, and airports of that name.
func (w World) guess(name, country string) (areas []travel.Area) {
	for _, key := range slices.Sorted(maps.Keys(areasByName())) {
		if area := areasByName()[key]; len(key) > 4 && Within(2, key, Fold(name)) && !slices.Contains(areas, area) {
			areas = append(areas, area)
		}
	}
	for _, city := range w.SimilarCities(name, country) {
		areas = append(areas, city.Area())
	}
	areas = append(areas, w.airportAreas(name, country)...)
	return areas[:min(len(areas), maxSimilar)]
}

func (w World) airportAreas(name, country string) (areas []travel.Area) {
	for _, airport := range w.AirportsNamed(name) {
		if len(areas) < maxSimilar && (country == "" || country == airport.Country) {
			areas = append(areas, airportArea(airport))
		}
	}
	return areas
}

func airportArea(a travel.Airport) travel.Area {
	return travel.Area{Name: a.Name, Country: a.Country, Latitude: a.Latitude, Longitude: a.Longitude, RadiusKM: airportRadiusKM}
}

// ZoneAt is the time zone of the area's town, or else of the nearest airport.
func (w World) ZoneAt(area travel.Area) *time.Location {
	if city, found := w.City(area.Name, area.Country); found && city.Area() == area {
		return city.Zone
	}
	center, nearest, least := At(area.Latitude, area.Longitude), "", math.Inf(1)
	for _, a := range airportIndex() {
		if km := center.KM(a.point); km < least {
			nearest, least = a.code, km
		}
	}
	airport, _ := w.Airport(nearest)
	return airport.Zone
}

// Towns lists a country's towns, the largest first.
func (World) Towns(country string) (towns []travel.City) {
	for row := range strings.Lines(cityTable(country)) {
		towns = append(towns, parseCity(row))
	}
	return towns
}
