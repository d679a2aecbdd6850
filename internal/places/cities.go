package places

import (
	"archive/zip"
	"cmp"
	_ "embed"
	"io/fs"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/waybill/waybill/domain/travel"
)

const (
	// LargeCities names the table that repeats the large cities of every country.
	LargeCities = "large"

	maxNameBytes = 200
	maxSimilar   = 5
	// ownNameWeight lets a town keep its name against a somewhat larger one that once bore it.
	ownNameWeight = 20
	nearKM        = 50
)

var (
	// cityArchive has a table for each country, largest city first. A row is the city's folded
	// names (its own first, each between bars), name, country, latitude, longitude, population
	// and zone. Tables are searched as text, which needs no index in memory.
	//
	//go:embed data/cities.zip
	cityArchive string
	//go:embed data/countries.tsv
	countryTable string // code, then the south, west, north and east bounds of its cities, alpha-3 code, name

	countryRows = sync.OnceValue(func() map[string]string { return byFirstField(countryTable) })
	cityTables  = sync.OnceValue(func() map[string]func() string {
		archive, err := zip.NewReader(strings.NewReader(cityArchive), int64(len(cityArchive)))
		if err != nil {
			panic(err) // the binary is damaged
		}
		tables := map[string]func() string{}
		for _, file := range archive.File {
			tables[file.Name] = sync.OnceValue(func() string {
				table, err := fs.ReadFile(archive, file.Name)
				if err != nil {
					panic(err)
				}
				return string(table)
			})
		}
		return tables
	})
)

func cityTable(name string) string {
	if read, ok := cityTables()[name]; ok {
		return read()
	}
	return ""
}

func parseCity(row string) travel.City {
	f := strings.Split(strings.TrimSuffix(row, "\n"), "\t")
	zone, _ := Zone(f[6])
	return travel.City{Name: f[1], Country: f[2], Latitude: number(f[3]), Longitude: number(f[4]), Population: int(number(f[5])), Zone: zone}
}

// named yields the cities of a table that bear a folded name, and whether it is their own.
func named(table, key string) iter.Seq2[travel.City, bool] {
	return func(yield func(travel.City, bool) bool) {
		for rest, needle := table, "|"+key+"|"; ; {
			at := strings.Index(rest, needle)
			if at < 0 {
				return
			}
			start, end := strings.LastIndexByte(rest[:at], '\n')+1, at+strings.IndexByte(rest[at:], '\n')
			if !yield(parseCity(rest[start:end]), start == at) {
				return
			}
			rest = rest[end:]
		}
	}
}

// IsCountry reports whether code is an upper-case ISO 3166-1 alpha-2 code, or XK for Kosovo.
func (World) IsCountry(code string) bool { return countryRows()[code] != "" }

// City finds the largest city of that name in a country. A city that has the name only as a
// translation or an old name wins if it is far larger than the one whose own name it is.
func (w World) City(name, country string) (travel.City, bool) {
	if len(name) > maxNameBytes || !w.IsCountry(country) {
		return travel.City{}, false
	}
	city, known := recentCities.Get(country + name)
	if !known {
		city, _ = findCity(name, country)
		recentCities.Add(country+name, city)
	}
	return city, city.Name != ""
}

// recentCities saves scanning a country's table for the few names that most calls ask for.
var recentCities, _ = lru.New[string, travel.City](4096) // only a size below one fails

func findCity(name, country string) (best travel.City, found bool) {
	for city, own := range named(cityTable(country), Fold(name)) {
		if found && city.Population*ownNameWeight < best.Population {
			break
		}
		if own {
			return city, true
		}
		if !found {
			best, found = city, true
		}
	}
	return best, found
}

// SimilarCities lists near spellings in the country, or with none among all large cities,
// and large cities of that name elsewhere.
func (w World) SimilarCities(name, country string) []travel.City {
	if len(name) > maxNameBytes {
		return nil
	}
	type candidate struct {
		city   travel.City
		weight float64
	}
	var candidates []candidate
	// Each slip of the finger counts like a tenth of the population.
	consider := func(city travel.City, slips int) {
		candidates = append(candidates, candidate{city, math.Log10(float64(city.Population+1)) - float64(slips)})
	}
	key := Fold(name)
	for city := range named(cityTable(LargeCities), key) {
		if city.Country != country {
			consider(city, 1)
		}
	}
	if w.IsCountry(country) || country == "" {
		for row, slips := range spelledLike(cityTable(cmp.Or(country, LargeCities)), []rune(key)) {
			consider(parseCity(row), slips)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.weight, a.weight) })
	var cities []travel.City
	for _, each := range candidates[:min(maxSimilar, len(candidates))] {
		cities = append(cities, each.city)
	}
	return cities
}

// spelledLike yields the rows that have a name within a few edits of key, and how many.
func spelledLike(table string, key []rune) iter.Seq2[string, int] {
	allowed := min(2, len(key)/3)
	return func(yield func(string, int) bool) {
		for row := range strings.Lines(table) {
			names, _, _ := strings.Cut(row, "|\t")
			fewest := allowed + 1
			for name := range strings.SplitSeq(names[1:], "|") {
				if longer := utf8.RuneCountInString(name) - len(key); -allowed <= longer && longer <= allowed {
					fewest = min(fewest, Edits(key, []rune(name)))
				}
			}
			if fewest <= allowed && !yield(row, fewest) {
				return
			}
		}
	}
}

// CityNear finds the city whose center is nearest to a position, within 50 km. Naming the
// country, which may be empty, narrows the search and makes it faster.
func (World) CityNear(latitude, longitude float64, country string) (travel.City, bool) {
	countries := []string{country}
	if country == "" {
		countries = countriesAround(latitude, longitude)
	}
	here, nearest, nearestKM := At(latitude, longitude), "", float64(nearKM)
	for _, country := range countries {
		for row := range strings.Lines(cityTable(country)) {
			_, position, _ := strings.Cut(row, "\t"+country+"\t")
			north, position, _ := strings.Cut(position, "\t")
			if math.Abs(number(north)-latitude) > 1 {
				continue
			}
			east, _, _ := strings.Cut(position, "\t")
			km := here.KM(At(number(north), number(east)))
			if km < 0.01 {
				return parseCity(row), true
			}
			if km < nearestKM {
				nearest, nearestKM = row, km
			}
		}
	}
	if nearest == "" {
		return travel.City{}, false
	}
	return parseCity(nearest), true
}

// countriesAround lists, in a fixed order, the countries that may have a city near a position.
func countriesAround(latitude, longitude float64) (countries []string) {
	for row := range strings.Lines(countryTable) {
		f := strings.Fields(row)
		if number(f[1])-1 < latitude && latitude < number(f[3])+1 && number(f[2])-1 < longitude && longitude < number(f[4])+1 {
			countries = append(countries, f[0])
		}
	}
	return countries
}
