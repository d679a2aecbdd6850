package tests

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/internal/testenv"
)

// These run only with -bench, once each: add -benchtime 1x. WAYBILL_TEST_ROWS replaces their sizes.

func rowCount(full int) int {
	rows, _ := strconv.Atoi(os.Getenv("WAYBILL_TEST_ROWS"))
	return cmp.Or(rows, full)
}

func writeRows(b *testing.B, write func(out *bufio.Writer)) string {
	path := filepath.Join(b.TempDir(), "rows.csv")
	file, err := os.Create(path)
	must(b, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	write(out)
	must(b, out.Flush())
	return path
}

// atScale imports a file beside a running server on each database, then measures.
func atScale(b *testing.B, what, file string, measure func(b *testing.B, u agent)) {
	for _, database := range []string{"SQLite", "PostgreSQL"} {
		b.Run(database, func(b *testing.B) {
			flags := []string{"--master-key", masterKey}
			if database == "PostgreSQL" {
				flags = append(flags, "--database", testenv.Postgres(b))
			}
			s := dev(b, append(flags, "--log-level", "info")...)
			u, began, done := s.user("u"), time.Now(), make(chan struct{})
			go func() {
				defer close(done)
				if out, ok := run(b, append([]string{"import", what, file, "--data", s.data}, flags...)...); !ok {
					b.Error(out)
				}
			}()
			var writes stopwatch
			for importing := true; importing; {
				select {
				case <-done:
					importing = false
				case <-time.After(100 * time.Millisecond):
					writes.time(func() { u.trip() })
				}
			}
			b.ReportMetric(time.Since(began).Seconds(), "import-s")
			writes.report(b, "write-during-import")
			measure(b, u)
			if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.servers[0].cmd.Process.Pid)); err == nil {
				peak, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
				b.ReportMetric(float64(peak>>10), "server-peak-MB")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

type stopwatch []time.Duration

func (s *stopwatch) time(call func()) {
	began := time.Now()
	call()
	*s = append(*s, time.Since(began))
}

func (s stopwatch) report(b *testing.B, name string) {
	if slices.Sort(s); len(s) > 0 {
		b.ReportMetric(s[len(s)/2].Seconds()*1000, name+"-p50-ms")
		b.ReportMetric(s[len(s)*99/100].Seconds()*1000, name+"-p99-ms")
	}
}

// BenchmarkFaresAtScale has 180 days of fares between the largest airports, London's six among them.
func BenchmarkFaresAtScale(b *testing.B) {
	const days = 180
	var world places.World
	london, _ := world.Metro("LON")
	airports := london.AirportCodes()
	for _, code := range world.Destinations("")[1:] {
		city, _ := world.CityOf(code)
		airports = append(airports, city.Airports[0].Code)
	}
	for _, airport := range world.AirportsIn(travel.Area{Latitude: 48, Longitude: 10, RadiusKM: 20_100}) {
		if world.AirportSize(airport.Code) == places.Large && !slices.Contains(airports, airport.Code) {
			airports = append(airports, airport.Code)
		}
	}
	airports = airports[:max(50, int(math.Sqrt(float64(rowCount(10_000_000))/days))+2)]
	random, dates := rand.New(rand.NewPCG(1, 1)), make([]string, days)
	for i := range dates {
		dates[i] = day(i + 2)
	}
	file := writeRows(b, func(out *bufio.Writer) {
		fmt.Fprintln(out, "origin,destination,departure_date,price,stops")
		for _, from := range airports {
			for _, to := range airports {
				for i, base := 0, 40+random.IntN(600); from != to && i < days; i++ {
					fmt.Fprintf(out, "%s,%s,%s,%d.%02d,%d\n", from, to, dates[i], base+random.IntN(base), random.IntN(100), random.IntN(3))
				}
			}
		}
	})
	atScale(b, "fares", file, func(b *testing.B, u agent) {
		b.ReportMetric(float64(len(airports)*(len(airports)-1)*days), "fares")
		var calendar, anywhere stopwatch
		for i := range 1000 {
			from, to, start := airports[random.IntN(6)], airports[46+random.IntN(len(airports)-46)], random.IntN(days-60)
			if i%2 == 0 {
				from = "LON"
			}
			calendar.time(func() {
				found := u.ok("flight_calendar", `{"origin":%q,"destination":%q,"trip_type":"oneway","departure_date_ranges":[{"start":%q,"end":%q}]}`, from, to, dates[start], dates[start+59])
				equal(b, "the days", len(found.list("fares")), 60)
			})
		}
		for i := range 400 {
			start, when := random.IntN(days-60), ""
			if length := []int{0, 3, 30, 60}[i%4]; length > 0 {
				when = fmt.Sprintf(`,"departure_date_ranges":[{"start":%q,"end":%q}]`, dates[start], dates[start+length-1])
			}
			anywhere.time(func() {
				equal(b, "the destinations", len(u.ok("find_destination", `{"origins":["LON"],"trip_type":"oneway"%s}`, when).list("fares")), 10)
			})
		}
		calendar.report(b, "calendar")
		anywhere.report(b, "anywhere")
	})
}

type inventedHotel struct {
	name                string
	town                travel.City
	latitude, longitude float64
}

// inventHotels gives towns hotels by their size, up to 12,000, with names that share many words.
func inventHotels(count int, random *rand.Rand) (hotels []inventedHotel) {
	var world places.World
	var towns []travel.City
	weight, total := func(town travel.City) float64 { return float64(min(town.Population, 5_000_000)) }, 0.0
	for _, country := range strings.Fields("FR IT ES DE GB US PT NL TR TH") {
		for _, town := range world.Towns(country) {
			towns, total = append(towns, town), total+weight(town)
		}
	}
	pick := func(list string) string { words := strings.Split(list, "|"); return words[random.IntN(len(words))] }
	coin := func() (word string) {
		for range 2 + random.IntN(2) {
			word += pick("b|c|d|f|g|l|m|n|p|r|s|t|v|br|ch|st") + pick("a|e|i|o|u|a|e|o|é|an|er|ol")
		}
		return strings.ToUpper(word[:1]) + word[1:]
	}
	for _, town := range towns {
		taken := map[string]bool{}
		for n := int(weight(town)/total*float64(count) + random.Float64()); n > 0; {
			name := strings.NewReplacer("1", coin(), "2", coin(), "T", town.Name,
				"C", pick("Royal|Park|Central|Plaza|Garden|Palace|Station|Riverside|Old Town|Airport|Bella Vista|Europa"),
			).Replace(pick("Hotel 1|Hotel 1|1 Hotel|Hotel 1 2|1 C Hotel|Hotel C 1|1 inn T|Villa 1|Grand Hotel 1|1 Apartments T C|1 Suites|Residence 1 2|Hotel C T"))
			if spread := town.Area().RadiusKM / 111; !taken[name] {
				angle, far := random.Float64()*2*math.Pi, spread*random.Float64()
				hotels = append(hotels, inventedHotel{name, town, town.Latitude + far*math.Sin(angle), town.Longitude + far*math.Cos(angle)})
				taken[name], n = true, n-1
			}
		}
	}
	return hotels
}

// misspell makes a typo, and in some names also drops the accents or "Hotel", or moves a word.
func misspell(name string, random *rand.Rand) string {
	words := strings.Fields(name)
	switch random.IntN(5) {
	case 0:
		words = slices.DeleteFunc(words, func(word string) bool { return word == "Hotel" })
	case 1:
		words = append(words[1:], words[0])
	case 2:
		words = strings.Fields(strings.ToLower(strings.ReplaceAll(name, "é", "e")))
	}
	text := []rune(strings.Join(words, " "))
	at, letter := random.IntN(len(text)-1), rune('a'+random.IntN(26))
	switch random.IntN(4) {
	case 0:
		text = slices.Delete(text, at, at+1)
	case 1:
		text = slices.Insert(text, at, letter)
	case 2:
		text[at] = letter
	default:
		text[at], text[at+1] = text[at+1], text[at]
	}
	return string(text)
}

// BenchmarkHotelsAtScale misspells other names on each run.
func BenchmarkHotelsAtScale(b *testing.B) {
	hotels := inventHotels(rowCount(1_740_000), rand.New(rand.NewPCG(1, 1)))
	file := writeRows(b, func(out *bufio.Writer) {
		fmt.Fprintln(out, "id,name,city,country,latitude,longitude,stars,reviews")
		for i, h := range hotels {
			fmt.Fprintf(out, "h%07d,%q,%q,%s,%.5f,%.5f,%d,%d\n", i, h.name, h.town.Name, h.town.Country, h.latitude, h.longitude, 1+i%5, i*7919%3000)
		}
	})
	atScale(b, "hotels", file, func(b *testing.B, u agent) {
		const search, asked = `{"destination":%s,"checkin":%q,"checkout":%q}`, 1000
		random := rand.New(rand.NewPCG(rand.Uint64(), 2))
		var byName, byRadius stopwatch
		right, wrong := 0, 0
		for len(byName) < asked {
			i := random.IntN(len(hotels))
			h := hotels[i]
			// A town that shares its name cannot be asked for by name.
			if areas, sure := (places.World{}).Locate(h.town.Name, h.town.Country); !sure || areas[0] != h.town.Area() {
				continue
			}
			named := fmt.Sprintf(`{"hotel_name":%q,"city_name":%q,"country_code":%q}`, misspell(h.name, random), h.town.Name, h.town.Country)
			byName.time(func() {
				if found := u.call("hotel_search", search, named, day(30), day(32)).text("result.match.hotel_id"); found == fmt.Sprintf("h%07d", i) {
					right++
				} else if found != "" {
					wrong++
				}
			})
			byRadius.time(func() {
				found := u.ok("hotel_search", search, fmt.Sprintf(`{"latitude":%v,"longitude":%v,"radius_km":3}`, h.latitude, h.longitude), day(30), day(32))
				lacks(b, found.text("reason"), "No hotel is known")
			})
		}
		b.ReportMetric(float64(len(hotels)), "hotels")
		b.ReportMetric(100*float64(right)/asked, "right-%")
		b.ReportMetric(100*float64(wrong)/asked, "wrong-%")
		byName.report(b, "name")
		byRadius.report(b, "radius")
	})
}
