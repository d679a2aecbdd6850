package inventory

import (
	"math"
	"strconv"
	"strings"

	"github.com/waybill/waybill/domain/travel"
)

// With a prime count, stepping through these by any stride repeats none, so a city's names differ.
var hotelWords = [41]string{
	"Amberly", "Bellwether", "Birchgate", "Brightwater", "Candlewick", "Cinderhall", "Copperleaf", "Dovecote", "Elmstead",
	"Fallowmere", "Fernhollow", "Foxglove", "Gildersea", "Harrowfield", "Hazelmoor", "Heronwalk", "Ivorygate", "Juniper Lane",
	"Kestrel", "Lanternside", "Larkspur", "Lindenrow", "Marigold", "Mistral Quay", "Nightjar", "Oakhaven", "Orchard Key",
	"Pearlwick", "Quillon", "Ravensmere", "Rosewater", "Saffron Yard", "Silverfern", "Starling", "Tamarind", "Thistledown",
	"Umberfield", "Vesper", "Willowmark", "Wrenfield", "Yarrow",
}

var (
	hotelNames  = []string{"Hotel %", "The %", "% House", "% Suites", "% Inn", "% Residence", "Grand % Hotel", "% Lodge"}
	streetKinds = []string{"Street", "Avenue", "Square", "Road", "Walk"}
)

// hotel is the nth of a city.
type hotel struct {
	travel.Hotel
	city       travel.City
	number     int
	nightCents int
	cityTax    bool
}

// hotelCount goes from 10 in a village to 40 in a city of two million.
func hotelCount(city travel.City) int {
	return min(40, 10+int(math.Sqrt(float64(city.Population)))/47)
}

// An id is "sb", the country, the city's position in thousandths of a degree, and the hotel's number.
const (
	longitudes = 360_001
	hotelSlots = 40
)

func newHotel(city travel.City, n int) hotel {
	north, east := int(math.Round((city.Latitude+90)*1000)), int(math.Round((city.Longitude+180)*1000))
	id := "sb" + city.Country + strconv.FormatInt(int64((north*longitudes+east)*hotelSlots+n), 36)
	town, d := seeded(city.Name, city.Country), seeded(id)
	word := hotelWords[(town.roll(0, 40)+n*town.roll(1, 40))%len(hotelWords)]
	stars := pick(&d, []int{2, 3, 3, 3, 4, 4, 4, 5})
	spread := 50 + 8*hotelCount(city) // ten-thousandths of a degree
	return hotel{
		Hotel: travel.Hotel{
			ID: id, Name: strings.Replace(pick(&d, hotelNames), "%", word, 1), City: city.Name, Country: city.Country,
			Address:   strconv.Itoa(d.roll(1, 180)) + " " + pick(&d, hotelWords[:]) + " " + pick(&d, streetKinds),
			Latitude:  float64(north*10-900_000+d.roll(-spread, spread)) / 10_000,
			Longitude: float64(min(3_600_000, max(0, east*10+d.roll(-spread, spread)))-1_800_000) / 10_000,
			Stars:     float64(stars), Rating: float64(55+5*stars+d.roll(0, 17)) / 10, Reviews: d.roll(12, 4000),
		},
		city: city, number: n,
		nightCents: percent([]int{5500, 9000, 15_000, 29_000}[stars-2], town.roll(80, 115)+hotelCount(city)/2, d.roll(80, 125)),
		cityTax:    d.roll(0, 2) == 0,
	}
}

func findHotel(id string) (hotel, bool) { return towns{}.hotel(id) }

// towns remembers the town at each position for the length of one search.
type towns map[int]travel.City

func (t towns) hotel(id string) (hotel, bool) {
	if len(id) < 5 || !strings.HasPrefix(id, "sb") {
		return hotel{}, false
	}
	var r refReader
	number := r.number(id[4:], 36, 0, math.MaxInt)
	position, n := number/hotelSlots, number%hotelSlots
	city, ok := t[position]
	if !ok {
		city, _ = world.CityNear(float64(position/longitudes)/1000-90, float64(position%longitudes)/1000-180, id[2:4])
		t[position] = city
	}
	if city.Name == "" || n >= hotelCount(city) {
		return hotel{}, false
	}
	h := newHotel(city, n)
	return h, h.ID == id
}
